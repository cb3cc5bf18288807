"""Edit alignment when either side has alternatives: the one case that jiwer cannot align.

The hypothesis is laid out as columns, and a row holds the least cost of reaching each column, less a gap for each
column, so that insertions are a running minimum. A reference token turns one row into the next, and a choice takes the
least of its branches' rows. Rows are kept for a few places only, and made again on the way back, which bounds memory.
"""

import math
from functools import reduce
from itertools import accumulate, islice, product
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from asrkit.errors import AsrkitError
from asrkit.scoring.alignment import edit_strings
from asrkit.scoring.markup import Items, Omissible

MOST_CELLS = 4 * 10**9
_BRANCH_COST = 500  # In a hypothesis, a branch takes as long as this many tokens.
_KEPT_ROWS = 256
_MOST_READINGS = 32
_NEVER = 2**60


class Costs(NamedTuple):
    """Of a substitution, a deletion or insertion, and leaving out an optional word."""

    substitution: int
    gap: int
    omission: int


SCLITE_COSTS = Costs(4, 3, 2)
# The fewest errors; and among alignments with that many, the one that sclite would prefer.
FEWEST_ERRORS = Costs(2**28 + 4, 2**28 + 3, 2)


def align_items(reference: Items, hypothesis: Items, costs: Costs, place: str) -> tuple[str, str, str]:
    """The best reading of each side, as tokens joined by spaces, and the edits between them."""
    if _size(reference, 1) * _size(hypothesis, _BRANCH_COST) > MOST_CELLS:
        raise AsrkitError(f"{place} is too long to align with alternatives or sclite's weights. Cut it into segments")
    if costs == FEWEST_ERRORS and (found := _by_trying_each_reading(reference, hypothesis)):
        return found
    return _by_search(reference, hypothesis, costs)


def _size(items: Items, branch_cost: int) -> int:
    """The number of tokens, plus ``branch_cost`` for each branch of a choice."""
    size = len(items)
    for item in items:
        if type(item) is not str:
            size += sum(branch_cost + _size(branch, branch_cost) for branch in _branches(item))
    return size


def _branches(choice: str | tuple[Items, ...]) -> tuple[Items, ...]:
    """In a hypothesis, an optional word is a choice between that word and nothing."""
    return ([str(choice)], []) if isinstance(choice, str) else choice


def _by_trying_each_reading(reference: Items, hypothesis: Items) -> tuple[str, str, str] | None:
    """A quicker way for few readings. It fails if jiwer's alignment of the best is not one that sclite would prefer."""
    pairs = list(islice(product(_readings(reference), _readings(hypothesis)), _MOST_READINGS + 1))
    if not 0 < len(pairs) <= _MOST_READINGS:
        return None
    substitution, gap, _ = FEWEST_ERRORS
    costs = [Levenshtein.distance(*pair, weights=(gap, gap, substitution)) for pair in pairs]
    said, heard = pairs[costs.index(min(costs))]
    [edits] = edit_strings([said], [heard])
    if substitution * edits.count("S") + gap * (edits.count("D") + edits.count("I")) > min(costs):
        return None
    return " ".join(said), " ".join(heard), edits


def _readings(items: Items) -> list[list[str]]:
    """Every way to read ``items``; none if there are too many, or they are long, or a word is optional."""
    if len(items) > _KEPT_ROWS:
        return []
    readings: list[list[str]] = [[]]
    plain: list[str] = []
    for item in items:
        if type(item) is str:
            plain.append(item)
            continue
        branches = [] if isinstance(item, str) else [_readings(branch) for branch in item]
        if not all(branches) or not 0 < len(readings) * sum(map(len, branches)) <= _MOST_READINGS:
            return []
        readings, plain = [start + plain + end for start in readings for branch in branches for end in branch], []
    return [reading + plain for reading in readings]


def _by_search(reference: Items, hypothesis: Items, costs: Costs) -> tuple[str, str, str]:
    search = _Search(hypothesis, costs)
    start = np.full(len(search.tokens), _NEVER)
    start[0] = 0
    start = search.with_insertions(start)
    column = search.trace(start, reference, len(start) - 1)
    while column:
        column = search.step_left(start, column)
    steps = search.steps[::-1]
    said, heard = (" ".join([step[side] for step in steps if step[side]]) for side in (1, 2))
    return said, heard, "".join([step[0] for step in steps])


class _Search:
    def __init__(self, hypothesis: Items, costs: Costs) -> None:
        self.costs = costs
        self.steps: list[tuple[str, str, str]] = []
        # A column with no token starts a run of tokens, and can be reached free from the columns in its sources.
        self.tokens = [""]
        self.sources: dict[int, list[int]] = {0: []}
        # To sclite, leaving out an optional word of the hypothesis has a cost, and adds a correct word.
        self.omitted: dict[int, str] = {}
        self._lay_out(hypothesis)
        self.runs = list(zip(self.sources, [*list(self.sources)[1:], len(self.tokens)], strict=True))
        self.codes = {token: code for code, token in enumerate(self.tokens)}
        self.columns = np.array([self.codes[token] for token in self.tokens[1:]], np.int32)
        self.mismatch = np.where(self.columns == self.codes[""], _NEVER, costs.substitution - costs.gap)

    def _lay_out(self, items: Items) -> int:
        for item in items:
            if type(item) is str:
                self.tokens.append(item)
                continue
            before, ends = len(self.tokens) - 1, []
            for branch in _branches(item):
                self._start_run([before])
                ends.append(self._lay_out(branch))
            if isinstance(item, str) and self.costs == SCLITE_COSTS:
                self.omitted[ends[-1]] = item
            self._start_run(ends)
        return len(self.tokens) - 1

    def _start_run(self, sources: list[int]) -> None:
        self.sources[len(self.tokens)] = sources
        self.tokens.append("")

    def with_insertions(self, row: np.ndarray) -> np.ndarray:
        for start, end in self.runs:
            for source in self.sources[start]:
                cost = (source - start) * self.costs.gap + (start in self.omitted) * self.costs.omission
                row[start] = min(row[start], row[source] + cost)
            run = row[start:end]
            np.minimum.accumulate(run, out=run)
        return row

    def advance(self, row: np.ndarray, items: Items) -> np.ndarray:
        """The row after ``items``."""
        for item in items:
            if isinstance(item, str):
                diagonal = row[:-1] + self.mismatch
                if item in self.codes:
                    diagonal[self.columns == self.codes[item]] -= self.costs.substitution
                row = row + self._deletion(item)
                np.minimum(row[1:], diagonal, out=row[1:])
                row = self.with_insertions(row)
            else:
                row = reduce(np.minimum, (self.advance(row, branch) for branch in item))
        return row

    def trace(self, row: np.ndarray, items: Items, column: int) -> int:
        """Record the best path back from ``column`` after ``items``, and return the column where it meets ``row``."""
        size = max(math.ceil(len(items) / _KEPT_ROWS), 1)
        blocks = [items[start : start + size] for start in range(0, len(items), size)]
        rows = list(accumulate(blocks, self.advance, initial=row))
        for block in reversed(blocks):
            after, before = rows.pop(), rows[-1]
            if size > 1:
                column = self.trace(before, block, column)
            elif isinstance(block[0], str):
                column = self._trace_token(before, after, block[0], column)
            else:
                best = next(branch for branch in block[0] if self.advance(before, branch)[column] == after[column])
                column = self.trace(before, best, column)
        return column

    def _trace_token(self, before: np.ndarray, after: np.ndarray, said: str, column: int) -> int:
        while True:
            heard, cost = self.tokens[column], after[column]
            if heard and cost == before[column - 1] + (said != heard) * self.costs.substitution - self.costs.gap:
                self.steps.append(("C" if said == heard else "S", said, heard))
                return column - 1
            inserted = heard and cost == after[column - 1]
            if not inserted and cost == before[column] + self._deletion(said):
                self.steps.append(("O" if isinstance(said, Omissible) else "D", said, ""))
                return column
            column = self.step_left(after, column)

    def step_left(self, row: np.ndarray, column: int) -> int:
        """Go back over an insertion, or into the best branch of a choice in the hypothesis."""
        if self.tokens[column]:
            self.steps.append(("I", "", self.tokens[column]))
            return column - 1
        if column in self.omitted:
            self.steps.append(("O", self.omitted[column], ""))
        return min(self.sources[column], key=lambda source: row[source] + source * self.costs.gap)

    def _deletion(self, token: str) -> int:
        return self.costs.omission if isinstance(token, Omissible) else self.costs.gap

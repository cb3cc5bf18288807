"""Two CTM files aligned as sclite aligns them: in pieces that end at common pauses, by words or by their times.

In a time-mediated alignment, pairing two words costs the distance between their starts plus that between their ends,
and a millisecond more if they differ. Leaving a word unpaired costs its duration.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from asrkit.corpus.timed import TimedWord
from asrkit.errors import AsrkitError
from asrkit.scoring.markup import Items, Omissible

PIECE_LINES = 50
MOST_TIMED_PAIRS = 1000**2
_TIE = 0.001

Words = Sequence[TimedWord]


def pieces(said: Words, heard: Words) -> Iterator[tuple[Words, Words]]:
    """Stretches of both sides, each to the last common pause within ``PIECE_LINES`` lines, or else twice as many."""
    first = second = 0
    while first < len(said) or second < len(heard):
        most = PIECE_LINES
        while not (cut := _last_pause(said[first : first + most + 2], heard[second : second + most + 2], most)):
            most *= 2
        yield said[first : first + cut[0]], heard[second : second + cut[1]]
        first, second = first + cut[0], second + cut[1]


def _last_pause(said: Words, heard: Words, most: int) -> tuple[int, int] | None:
    """How many words of each side come before the pause."""
    lines = [list(accumulate(map(_lines, side), initial=0)) for side in (said, heard)]
    if max(lines[0][-1], lines[1][-1]) <= most:
        return len(said), len(heard)
    sides = said, heard
    last = [sum(count <= most + 1 for count in side[1:]) - 1 for side in lines]
    if min(last) < 0:
        return None

    def catch_up(side: int) -> None:
        """Go back on one side while its word comes wholly after the other's, or is a set of alternatives."""
        other = sides[1 - side][last[1 - side]]
        while last[side] > 0 and ((word := sides[side][last[side]]).start > other.end or word.branches):
            last[side] -= 1

    catch_up(int(said[last[0]].start < heard[last[1]].start))
    while min(last) > 0:
        ends = [words[k].end for words, k in zip(sides, last, strict=True)]
        starts = [words[k + 1].start if k + 1 < len(words) else math.inf for words, k in zip(sides, last, strict=True)]
        if max(ends) <= min(starts) and not said[last[0]].branches:
            return last[0] + 1, last[1] + 1
        later = int(said[last[0]].start <= heard[last[1]].start)
        last[later] -= 1
        catch_up(1 - later)
    return None


def _lines(word: TimedWord) -> int:
    return sum(len(branch) + 1 for branch in word.branches) + 1


class _Node(NamedTuple):
    """A token with its times, or with ``""`` a place where branches meet. ``before`` indexes what can precede it."""

    token: str
    start: float
    end: float
    before: list[int]


def align_times(said: Words, heard: Words, items: Callable[[str], Items], place: str) -> tuple[str, str, str]:
    """The best reading of each side, and the edits between them. ``items`` gives the tokens of a word."""
    rows, columns = _graph(said, items), _graph(heard, items)
    if len(rows) * len(columns) > MOST_TIMED_PAIRS:
        raise AsrkitError(f"{place} is too long to align by time, with no pause on both sides. Cut it into segments")
    best: dict[tuple[int, int], tuple[float, int, int]] = {}
    for i, row in enumerate(rows):
        for j, column in enumerate(columns):
            ways = []
            if row.token and column.token:
                cost = abs(row.start - column.start) + abs(row.end - column.end) + _TIE * (row.token != column.token)
                ways += [(best[a, b][0] + cost, a, b) for a in row.before for b in column.before]
            ways += [(best[i, b][0] + column.end - column.start, i, b) for b in column.before]
            ways += [(best[a, j][0] + row.end - row.start, a, j) for a in row.before]
            best[i, j] = min(ways, key=lambda way: round(way[0], 6), default=(0.0, 0, 0))
    steps = []
    i, j = len(rows) - 1, len(columns) - 1
    while i or j:
        _, a, b = best[i, j]
        steps.append(_step(rows[i].token if a < i else "", columns[j].token if b < j else ""))
        i, j = a, b
    return joined(steps[::-1])


def joined(parts: list[tuple[str, str, str]]) -> tuple[str, str, str]:
    """The reference, hypothesis and edits of consecutive parts, as those of the whole."""
    reference, hypothesis = (" ".join([part[side] for part in parts if part[side]]) for side in (0, 1))
    return reference, hypothesis, "".join([part[2] for part in parts])


def _step(said: str, heard: str) -> tuple[str, str, str]:
    if said and heard:
        return said, heard, "C" if said == heard else "S"
    if isinstance(said or heard, Omissible):
        return said or heard, "", "O"
    return said, heard, "D" if said else "I" if heard else ""


def _graph(words: Words, items: Callable[[str], Items]) -> list[_Node]:
    nodes = [_Node("", 0, 0, [])]

    def add(words: Words, last: int) -> int:
        for word in words:
            if word.branches:
                nodes.append(_Node("", 0, 0, [add(branch, last) for branch in word.branches]))
                last = len(nodes) - 1
                continue
            tokens = [item for item in items(word.text) if isinstance(item, str)]
            for k, token in enumerate(tokens):
                each = (word.end - word.start) / len(tokens)
                nodes.append(_Node(token, word.start + k * each, word.start + (k + 1) * each, [last]))
                last = len(nodes) - 1
        return last

    add(words, 0)
    return nodes

"""One utterance's reference and hypothesis, token against token."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jiwer
from rapidfuzz.distance import Levenshtein

from asrkit.scoring.normalisation import Normalisation

_LETTERS = {"equal": "C", "replace": "S", "substitute": "S", "delete": "D"}


class Alignment(NamedTuple):
    """``reference`` and ``hypothesis`` are normalised tokens joined by spaces. ``edits`` has a letter for each step:
    Correct, Substitution, Deletion, Insertion, or O for an optional word left out, which counts as correct."""

    id: str
    speaker: str | None
    reference: str
    hypothesis: str
    edits: str

    @property
    def errors(self) -> int:
        return len(self.edits) - self.edits.count("C") - self.edits.count("O")

    @property
    def reference_length(self) -> int:
        return len(self.edits) - self.edits.count("I")

    def steps(self) -> Iterator[tuple[str, str, str]]:
        """``(edit, reference token, hypothesis token)`` for each step; a side with no token is ``""``."""
        said, heard = iter(self.reference.split()), iter(self.hypothesis.split())
        for edit in self.edits:
            yield edit, "" if edit == "I" else next(said), "" if edit in "DO" else next(heard)

    def lines(self, width: int = 120) -> list[str]:
        """The reference above the hypothesis with the errors marked, wrapped to ``width`` terminal cells."""
        from rich.cells import cell_len

        blocks: list[list[str]] = []
        used = width
        for edit, said, heard in self.steps():
            size = max(cell_len(said), cell_len(heard), 1)
            if used + 1 + size > width:
                blocks.append(["REF:", "HYP:", "    "])
                used = 4
            cells = (said or "*" * size, heard or ("" if edit == "O" else "*" * size), edit.strip("CO"))
            blocks[-1] = [
                f"{line} {cell}{' ' * (size - cell_len(cell))}" for line, cell in zip(blocks[-1], cells, strict=True)
            ]
            used += 1 + size
        return [line.rstrip() for block in blocks for line in block if line.strip()]

    def __str__(self) -> str:
        return "\n".join(self.lines())


def edit_strings(references: list[list[str]], hypotheses: list[list[str]]) -> list[str]:
    """The ``edits`` of jiwer's alignment of each pair of token lists."""
    edits, wrong, said, heard = [], [], [], []
    for index, (one, other) in enumerate(zip(references, hypotheses, strict=True)):
        # The aligner itself sets aside what the two sides start and end with, so it need not be given that.
        start = _shared_start(one, other)
        one, other = one[start:], other[start:]
        end = _shared_start(one[::-1], other[::-1])
        one, other = one[: len(one) - end], other[: len(other) - end]
        if len(one) * len(other) > 1:
            wrong.append(index)
            said.append(one)
            heard.append(other)
            middle = "?"
        else:
            middle = "S" if one and other else "D" * len(one) + "I" * len(other)
        edits.append("C" * start + middle + "C" * end)
    if not wrong:
        return edits
    as_given: Any = list
    output = jiwer.process_words(said, heard, as_given, as_given)  # type: ignore[arg-type]
    for index, chunks in zip(wrong, output.alignments, strict=True):
        middle = "".join(
            [
                "I" * (chunk.hyp_end_idx - chunk.hyp_start_idx)
                if chunk.type == "insert"
                else _LETTERS[chunk.type] * (chunk.ref_end_idx - chunk.ref_start_idx)
                for chunk in chunks
            ]
        )
        edits[index] = edits[index].replace("?", middle)
    return edits


def _shared_start(one: list[str], other: list[str]) -> int:
    count = 0
    for first, second in zip(one, other, strict=False):
        if first != second:
            break
        count += 1
    return count


def count_errors(reference: str | Sequence[str], hypothesis: str | Sequence[str], unit: str = "word") -> int:
    """The errors that ``score`` would count in one utterance, in a few microseconds.

    >>> count_errors(["ONE", "TWO", "SIX"], "one six ten")
    2
    """
    tokens = Normalisation(unit).tokens
    return Levenshtein.distance(tokens(as_text(reference)), tokens(as_text(hypothesis)))


def as_text(words: str | Sequence[str]) -> str:
    """Text as it is, or a sequence of words joined by spaces."""
    return words if isinstance(words, str) else " ".join(words)

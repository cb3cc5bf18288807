"""Words on the time axis: which are wrong, and in which lane each one's label has room."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from asrkit.alignment import Span
from asrkit.scoring import Normalisation
from asrkit.scoring.alignment import Alignment

_CELL = 0.0092  # The width of a letter, as a share of the axis. The style sheet sizes the font by the axis.


class Window(NamedTuple):
    """The seconds of an utterance that are shown."""

    start: float
    stop: float

    def share(self, seconds: float) -> float:
        """How far along the axis a time is, from 0 to 1."""
        return min(max((seconds - self.start) / ((self.stop - self.start) or 1), 0), 1)


class Word(NamedTuple):
    """``edit`` is S, D or I, or C if it is right. Its bar spans ``left`` to ``right``; ``at`` centres its label."""

    span: Span
    edit: str
    left: float
    right: float
    at: float
    lane: int


def timed_words(
    alignment: Alignment,
    rules: Normalisation,
    reference: list[Span] | None,
    hypothesis: list[Span] | None,
    window: Window,
) -> tuple[list[Word] | None, list[Word] | None]:
    """The reference's words and the hypothesis's. One with no times of its own borrows those of the reference."""
    steps = list(alignment.steps())
    said = [(edit, token) for edit, token, _ in steps if token]
    heard = [(edit, token) for edit, _, token in steps if token]
    above = None if reference is None else _placed(reference, _edits(reference, said, rules), window)
    if hypothesis is not None:
        return above, _placed(hypothesis, _edits(hypothesis, heard, rules), window)
    if not reference:
        return above, None
    owners, spans, last = iter(_owners(reference, [token for _, token in said], rules)), [], None
    for _, own, token in steps:
        last = reference[next(owners)] if own else last
        start, end = (last.start if own else last.end, last.end) if last else (reference[0].start,) * 2
        spans += [Span(token, start, end)] if token else []
    return above, _placed(spans, [edit for edit, _ in heard], window)


def _edits(words: list[Span], scored: list[tuple[str, str]], rules: Normalisation) -> list[str]:
    """A word is wrong if any of its tokens is."""
    edits = ["C"] * len(words)
    for owner, (edit, _) in zip(_owners(words, [token for _, token in scored], rules), scored, strict=False):
        edits[owner] = edit if edit in "SDI" else edits[owner]
    return edits


def _owners(words: list[Span], tokens: list[str], rules: Normalisation) -> list[int]:
    """The word that each scored token comes from. Normalisation may have dropped, split or joined words."""
    parts = [(number, token) for number, word in enumerate(words) for token in rules.tokens(word.label) or [""]]
    matcher = SequenceMatcher(None, [token for _, token in parts], tokens, autojunk=len(tokens) > 2000)
    return [
        parts[min(low + (high - low) * place // (stop - start), len(parts) - 1)][0]
        for _, low, high, start, stop in (matcher.get_opcodes() if parts else [])
        for place in range(stop - start)
    ]


def _placed(spans: Sequence[Span], edits: list[str], window: Window) -> list[Word]:
    from rich.cells import cell_len

    words: list[Word] = []
    ends: list[float] = []
    for span, edit in zip(spans, edits, strict=True):
        if span.end < window.start or span.start > window.stop:
            continue
        left, right = window.share(span.start), window.share(span.end)
        width = min(_CELL * (cell_len(span.label) + 0.3 * sum(map(str.isupper, span.label)) + 0.7), 1)
        at = min(max((left + right - width) / 2, 0), 1 - width)
        lane = next((number for number, end in enumerate(ends) if end <= at), len(ends))
        ends[lane : lane + 1] = [at + width]
        words.append(Word(span, edit, left, right, at + width / 2, lane))
    return words

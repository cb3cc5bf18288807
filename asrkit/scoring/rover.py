"""ROVER (Fiscus, 1997): align several systems' words into slots, and let the systems vote in each.

    score(word) = α · its share of the votes + (1 - α) · its highest confidence

Saying nothing is a vote too, with a fixed confidence. A tie goes to the earlier system.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from asrkit.corpus.consistency import fold
from asrkit.corpus.timed import TimedWord

ALPHA, NULL_CONFIDENCE = 0.5, 0.7
_GAP, _SUBSTITUTION = 3000, 4000
_SKIP, _FILLING = 1, 1000  # The same two for a slot that some system left empty. All four are as in NIST's rover.
_LONGEST = 200  # Words that are aligned at once.

Slot = list[TimedWord | None]
Systems = Sequence[Sequence[TimedWord]]


def rover(systems: Systems, alpha: float = ALPHA, null_confidence: float = NULL_CONFIDENCE) -> list[TimedWord]:
    """The winning words, each with the mean times of those who said it, and its score as its confidence."""
    words: list[TimedWord] = []
    for piece in _pieces(systems):
        slots: list[Slot] = []
        for earlier, system in enumerate(piece):
            slots = _with_system(slots, system, earlier)
        for word in filter(None, (_winner(slot, alpha, null_confidence) for slot in slots)):
            start = max(word.start, words[-1].start + 0.001) if words else word.start  # Sorting must keep the order.
            words.append(word._replace(start=start, end=max(word.end, start)))
    return words


def _winner(slot: Slot, alpha: float, null_confidence: float) -> TimedWord | None:
    votes: dict[str | None, Slot] = {}
    for word in slot:
        votes.setdefault(fold(word.text) if word else None, []).append(word)

    def score(same: Slot) -> float:
        confidence = max((word.confidence or 0) if word else null_confidence for word in same)
        return round(alpha * len(same) / len(slot) + (1 - alpha) * confidence, 9)

    if not (said := list(filter(None, best := max(votes.values(), key=score)))):
        return None
    start, end = sum(word.start for word in said) / len(said), sum(word.end for word in said) / len(said)
    return TimedWord(start, end, said[0].text, confidence=score(best))


def _with_system(slots: list[Slot], words: Sequence[TimedWord], earlier: int) -> list[Slot]:
    """The slots of the ``earlier`` systems with one more system's words, aligned at the least cost."""
    numbers: dict[str, int] = {}
    heard = np.array([numbers.setdefault(fold(word.text), len(numbers)) for word in words], int)
    skips = [_SKIP if None in slot else _GAP for slot in slots]
    pairs = np.empty((len(slots), len(numbers) + 1), int)
    for row, slot in zip(pairs, slots, strict=True):
        row[:] = _FILLING if None in slot else _SUBSTITUTION
        row[[numbers.get(fold(word.text), -1) for word in slot if word]] = 0
    pairs, gaps = pairs[:, heard], _GAP * np.arange(len(words) + 1)
    costs = [gaps]
    for skip, pair in zip(skips, pairs, strict=True):
        row = costs[-1] + skip
        np.minimum(row[1:], costs[-1][:-1] + pair, out=row[1:])
        costs.append(np.minimum.accumulate(row - gaps) + gaps)

    merged: list[Slot] = []
    i, j = len(slots), len(words)
    while i or j:
        if i and j and costs[i][j] == costs[i - 1][j - 1] + pairs[i - 1, j - 1]:
            i, j = i - 1, j - 1
            merged.append([*slots[i], words[j]])
        elif j and costs[i][j] == costs[i][j - 1] + _GAP:
            j -= 1
            merged.append([*[None] * earlier, words[j]])
        else:
            i -= 1
            merged.append([*slots[i], None])
    return merged[::-1]


def _pieces(systems: Systems) -> Iterator[Systems]:
    """Long systems are halved again and again, in the middle of the stretch where they agree most."""
    if max(map(len, systems)) <= _LONGEST:
        yield systems
        return
    texts = [[fold(word.text) for word in system] for system in systems]
    longest = max(texts, key=len)
    agreement, places = np.zeros(len(longest)), np.zeros((len(texts), len(longest)), int)
    for own, text in zip(places, texts, strict=True):
        for tag, low, high, start, stop in Levenshtein.opcodes(longest, text).as_list():
            own[low:high] = np.minimum(start + np.arange(high - low), stop)
            agreement[low:high] += tag == "equal"
    quarter = len(longest) // 4
    cuts = places[:, quarter + np.convolve(agreement, np.ones(8), "same")[quarter:-quarter].argmax()]
    yield from _pieces([system[:cut] for system, cut in zip(systems, cuts, strict=True)])
    yield from _pieces([system[cut:] for system, cut in zip(systems, cuts, strict=True)])

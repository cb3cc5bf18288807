"""Finding the runs of words that recognised speech and a text have in common.

A run counts only if chance is unlikely to give it: its surprise, -Σ log p(word), must exceed the log of the number of
places where it was looked for. Long runs are looked for everywhere, so the text may be in another order than the
speech. Shorter ones are then looked for only in the gaps between those.
"""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

import numpy as np

_SEED, _SHORTEST_ANCHOR = 4, 6  # Words.
_NEAREST = 100  # Occurrences of a seed that are tried on each side of the place where the last run ended.
_ANCHOR_MARGIN, _GAP_MARGIN = 9.0, 0.5
_REACH = 200  # Words, into a gap from each of its ends.
_SWALLOWED, _SHORTEST_RUN = 3, 3  # Words.


class Run(NamedTuple):
    """``length`` words, from these positions in what was heard and in the text."""

    heard: int
    text: int
    length: int


def common_runs(heard: Sequence[str | None], text: Sequence[str], vocabulary: int) -> list[Run]:
    """In the order of ``heard``, whose words are among ``vocabulary`` different ones. ``None`` matches nothing."""
    counts = Counter(text)
    surprise = np.cumsum([0, *(math.log((len(text) + vocabulary) / (counts[word] + 1)) for word in text)])
    anchors = [Run(0, 0, 0), *_anchors(heard, text, surprise), Run(len(heard), len(text), 0)]
    runs = []
    for before, after in pairwise(anchors):
        runs.append(before)
        for said, written in _gaps(before, after, len(text)):
            matcher = SequenceMatcher(None, [heard[i] for i in said], [text[i] for i in written], autojunk=False)
            for i, j, length in matcher.get_matching_blocks()[:-1]:
                evidence = surprise[written[j] + length] - surprise[written[j]]
                if evidence >= math.log((len(said) - length + 1) * (len(written) - length + 1)) + _GAP_MARGIN:
                    runs.append(Run(said[i], written[j], length))
    return runs[1:]


def sure_runs(runs: Sequence[Run], heard: int, text: int) -> Iterator[Run]:
    """``runs``, among so many words heard and written, without the words that are often wrong.

    Where a few words fewer are heard than written, the word on either side may have swallowed the sound of one. A very
    short run may be the language model's doing, unless it is a quarter of the text.
    """
    bounds = [Run(0, 0, 0), *runs, Run(heard, text, 0)]
    lost = [0 < (b.text - a.text) - (b.heard - a.heard) <= _SWALLOWED for a, b in pairwise(bounds)]
    for (at, place, length), (first, last) in zip(runs, pairwise(lost), strict=True):
        if length - first - last >= min(_SHORTEST_RUN, math.ceil(text / 4)):
            yield Run(at + first, place + first, length - first - last)


def _anchors(heard: Sequence[str | None], text: Sequence[str], surprise: np.ndarray) -> Iterator[Run]:
    """From left to right, the longest run at each place; of equal ones, that which is nearest to the last."""
    places = defaultdict[tuple[str | None, ...], list[int]](list)
    for place in range(len(text) - _SEED + 1):
        places[tuple(text[place : place + _SEED])].append(place)
    needed, at, expected = math.log(len(text) + 1) + _ANCHOR_MARGIN, 0, 0
    while at < len(heard):
        known = places.get(tuple(heard[at : at + _SEED]), [])
        middle = bisect_left(known, expected)
        nearby = sorted(known[max(middle - _NEAREST, 0) : middle + _NEAREST], key=lambda place: abs(place - expected))
        run = max((_run(heard, text, at, place) for place in nearby), key=lambda run: run.length, default=None)
        if run and run.length >= _SHORTEST_ANCHOR and surprise[run.text + run.length] - surprise[run.text] >= needed:
            yield run
            at, expected = at + run.length, run.text + run.length
        else:
            at += 1


def _run(heard: Sequence[str | None], text: Sequence[str], at: int, place: int) -> Run:
    most = min(len(heard) - at, len(text) - place)
    return Run(at, place, next((n for n in range(most) if heard[at + n] != text[place + n]), most))


def _gaps(before: Run, after: Run, words: int) -> list[tuple[range, range]]:
    """The positions in speech and text between two runs; or, if the text jumps or either is long, those beside each."""
    said, start = range(before.heard + before.length, after.heard), before.text + before.length
    if len(said) <= 2 * _REACH and -_SEED <= after.text - start <= 2 * _REACH:
        return [(said, range(start, after.text))]
    first, last = said[: len(said) // 2][:_REACH], said[len(said) // 2 :][-_REACH:]
    return [(first, range(words)[start : start + len(first)]), (last, range(after.text)[-len(last) :])]

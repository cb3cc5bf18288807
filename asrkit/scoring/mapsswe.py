"""The matched-pairs sentence-segment word error test (Gillick and Cox, 1989), as NIST's sc_stats runs it.

Utterances are cut wherever both systems have two words in a row right, so that errors in different segments are
nearly independent. With d the difference in errors in each of n segments, z = mean(d) / (std(d) / √n) is normal.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from asrkit.scoring.alignment import Alignment

_BOUNDARY_WORDS = 2


class MatchedPairs(NamedTuple):
    """``z`` is negative when the system makes fewer errors than the baseline. The p-value is two-sided."""

    segments: int
    z: float
    p_value: float


def mapsswe(baseline: Sequence[Alignment], system: Sequence[Alignment]) -> MatchedPairs:
    """Test two systems' alignments of the same utterances."""
    runs: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, utterances in enumerate((baseline, system)):
        for utterance in utterances:
            runs[utterance.id][side].append(utterance.edits)
    differences = np.array([difference for pair in runs.values() for difference in _differences(*pair)])
    count = len(differences)
    deviation = float(differences.std(ddof=1)) if count > 1 else 0.0
    if deviation < 1e-12:  # Every segment says the same, so only the sign test applies.
        return MatchedPairs(count, 0.0, 2.0 ** (1 - count) if differences.any() else 1.0)
    z = float(differences.mean()) * math.sqrt(count) / deviation
    return MatchedPairs(count, z, math.erfc(abs(z) / math.sqrt(2)))


def _differences(baseline: list[str], system: list[str]) -> Iterator[float]:
    """The system's errors less the baseline's in each segment of one utterance, averaged over repeated runs."""
    changes: dict[int, float] = defaultdict(float)
    for sign, runs in ((-1, baseline), (1, system)):
        for edits in runs:
            for place in _error_places(edits):
                changes[place] += sign / len(runs)
    places = sorted(changes)
    total = 0.0
    for place, following in zip(places, [*places[1:], None], strict=False):
        total += changes[place]
        if following is None or following // 2 - (place + 1) // 2 >= _BOUNDARY_WORDS:
            yield total
            total = 0.0


def _error_places(edits: str) -> Iterator[int]:
    """Where the errors are: 2k + 1 for reference word k, and 2k for an insertion before it."""
    word = 0
    for edit in edits:
        if edit == "I":
            yield 2 * word
        else:
            if edit in "SD":
                yield 2 * word + 1
            word += 1

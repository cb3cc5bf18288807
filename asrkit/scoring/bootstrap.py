"""95% intervals for an error rate and for the difference between two, from a seeded block bootstrap.

Whole speakers are resampled where there are enough, and otherwise whole utterances. The percentiles of a bootstrap over
a few blocks are far too narrow, so it supplies only the standard error s, and the interval is Student's:

    estimate ± t(G - 1) · s · √(G / (G - 1)),    G = (Σ n)² / Σ n²  for blocks of n reference tokens.
"""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from asrkit.scoring.alignment import Alignment

ENOUGH_SPEAKERS = 5
_RESAMPLES = 2000
_MOST_BLOCKS = 1000
_MOST_SKEW = 1 / 3
_RARE = 10
_NORMAL_QUANTILE = 1.959964


class Spread(NamedTuple):
    """An estimate's standard error, and the degrees of freedom behind it."""

    error: float
    freedom: float

    def margin(self) -> float:
        """Half the width of the 95% interval."""
        return self.error * float(critical_values(0.05, self.freedom))

    def p_value(self, estimate: float) -> float:
        """The two-sided chance of an estimate this far from a true value of zero."""
        if not self.error:
            return float(estimate == 0)
        return float(tail_chances(abs(estimate) / self.error, self.freedom))


class Resampled(NamedTuple):
    """``rates`` is (systems, resamples), with the same blocks drawn for every system."""

    rates: np.ndarray
    freedom: float

    def spread(self, values: np.ndarray) -> Spread:
        """The spread of an estimate, from its value in each resample."""
        error = float(np.std(values))
        return Spread(error * math.sqrt(1 + 1 / self.freedom) if error > 1e-12 else 0.0, self.freedom)

    def covariance(self) -> np.ndarray:
        """(systems, systems), of the error rates."""
        return np.atleast_2d(np.cov(self.rates, bias=True)) * (1 + 1 / self.freedom)


def resampled(systems: Sequence[Sequence[Alignment]], by_speaker: bool) -> Resampled:
    """The error rates of several systems on the same utterances, in each resample."""
    return _resampled(_block_counts(systems, by_speaker))


def tail_chances(values: ArrayLike, freedom: float) -> np.ndarray:
    """P(|T| > value) in Student's distribution."""
    return np.interp(np.asarray(values, float), *_student_tails(freedom))


def critical_values(chances: ArrayLike, freedom: float) -> np.ndarray:
    """The inverse of :func:`tail_chances`."""
    values, tails = _student_tails(freedom)
    return np.interp(np.asarray(chances, float), tails[::-1], values[::-1])


def has_enough_speakers(utterances: Sequence[Alignment]) -> bool:
    """Whether speakers, rather than utterances, are resampled."""
    return len({utterance.speaker for utterance in utterances} - {None}) >= ENOUGH_SPEAKERS


def rate_interval(utterances: Sequence[Alignment]) -> tuple[float, float]:
    """The interval of the pooled error rate."""
    counts = _block_counts([utterances], has_enough_speakers(utterances))
    errors, length = (float(total) for total in counts.sum(axis=0))
    rate, margin = errors / max(length, 1), _spread(counts).margin()
    bounded = not any("I" in utterance.edits for utterance in utterances)
    # A rate is skewed away from 0, and from 1 unless insertions can take it past. The logit's curvature says how much.
    skew = margin * (1 - 2 * rate) / (2 * rate * (1 - rate)) if 0 < rate < 1 else 0.0
    centre = rate + margin * min(max(skew, -_MOST_SKEW if bounded else 0.0), _MOST_SKEW)
    low, high = centre - margin, centre + margin
    if rate <= 1 and (min(errors, length - errors) < _RARE or not margin):
        least, most = _wilson(rate, length)  # Resampling cannot show errors that the sample lacks.
        low, high = min(low, least), max(high, most)
    return max(low, 0.0), min(high, 1.0) if bounded else high


def difference_spread(baseline: Sequence[Alignment], system: Sequence[Alignment]) -> Spread:
    """The spread of the difference in error rate, with the same blocks drawn for both systems."""
    spread = _spread(_block_counts([system, baseline], has_enough_speakers(baseline)))
    return spread if spread.error else _spread(_block_counts([system, baseline], False))


def _block_counts(systems: Sequence[Sequence[Alignment]], by_speaker: bool) -> np.ndarray:
    """(blocks, 2 * systems): each system's errors and reference length. Repeats of an utterance share a block."""
    blocks = {each.id: (by_speaker and each.speaker) or each.id for each in systems[-1]}
    index = {name: position for position, name in enumerate(sorted(set(blocks.values())))}
    # Very many blocks are dealt into fewer at random: the variance of the total is the same.
    bundles = (np.random.default_rng(0).permutation(len(index)) % _MOST_BLOCKS).tolist()
    rows = {name: bundles[index[block]] for name, block in blocks.items()}
    return np.concatenate([totals(system, rows) for system in systems], axis=1)


def totals(utterances: Sequence[Alignment], rows: Mapping[str, int]) -> np.ndarray:
    """(rows, 2): the errors and the reference length, summed in the row that each id is given."""
    edits = [each.edits for each in utterances]
    owners = np.array([rows[each.id] for each in utterances], int).repeat(list(map(len, edits)))
    letters, size = np.frombuffer("".join(edits).encode(), np.uint8), max(rows.values(), default=-1) + 1
    wrong, said = (letters != ord("C")) & (letters != ord("O")), letters != ord("I")
    return np.stack([np.bincount(owners[chosen], minlength=size) for chosen in (wrong, said)], axis=1).astype(float)


def _spread(counts: np.ndarray) -> Spread:
    """The spread of the first system's rate, less the second's if there is one."""
    found = _resampled(counts)
    return found.spread(found.rates[0] - found.rates[1:].sum(axis=0))


def _resampled(counts: np.ndarray) -> Resampled:
    drawn = counts.T @ _draws(len(counts), _RESAMPLES)
    effective = max(float(counts[:, 1].sum() ** 2 / max((counts[:, 1] ** 2).sum(), 1)), 2)
    return Resampled(drawn[::2] / np.maximum(drawn[1::2], 1), effective - 1)


@functools.lru_cache(4)
def _draws(blocks: int, resamples: int) -> np.ndarray:
    """(blocks, resamples): how often each block is drawn."""
    drawn = np.random.default_rng(0).integers(blocks, size=(resamples, blocks), dtype=np.int16)
    places = drawn + blocks * np.arange(resamples)[:, None]
    return np.bincount(places.ravel(), minlength=drawn.size).reshape(drawn.shape).T.astype(float)


@functools.lru_cache(16)
def _student_tails(freedom: float) -> tuple[np.ndarray, np.ndarray]:
    """Rising values of t, and P(|T| > t), without scipy's import time: θ = atan(t / √ν) has density ∝ cos(θ)^(ν-1)."""
    edges = np.linspace(0, np.pi / 2, 4001)
    tails = np.cumsum((np.cos((edges[1:] + edges[:-1]) / 2) ** (freedom - 1))[::-1])[::-1]
    return math.sqrt(freedom) * np.tan(edges[:-1]), tails / tails[0]


def _wilson(rate: float, trials: float) -> tuple[float, float]:
    """The binomial interval, as if every token were independent."""
    weight = _NORMAL_QUANTILE**2 / max(trials, 1)
    centre, margin = rate + weight / 2, math.sqrt(weight * rate * (1 - rate) + weight**2 / 4)
    return (centre - margin) / (1 + weight), (centre + margin) / (1 + weight)

"""A gain as decibels of SNR: how far one curve of error rate against SNR lies to the left of another.

    gain = mean over e of [ SNR at which the rival has error rate e  -  SNR at which the system has it ]

The mean is over the error rates that both curves reach. Points are joined by straight lines, and never extrapolated.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from asrkit.scoring.bootstrap import has_enough_speakers, resampled
from asrkit.scoring.scores import Score

_LEVELS = 64


class Gain(NamedTuple):
    """Positive ``decibels`` mean that the system bears that much more noise. The interval (95%) is not corrected."""

    decibels: float
    interval: tuple[float, float]


def snr_gain(snrs: Sequence[float], system: Sequence[Score], rival: Sequence[Score]) -> Gain | None:
    """From each one's score at each SNR. It is ``None`` if the curves do not clearly share a range of error rates."""
    scores = [*system, *rival]
    found = resampled([score.utterances for score in scores], has_enough_speakers(scores[0].utterances))
    rates = np.column_stack([[score.error_rate for score in scores], found.rates])
    order = np.argsort(snrs)
    gains = _gains(np.asarray(snrs, float)[order], rates[: len(snrs)][order], rates[len(snrs) :][order])
    if np.isnan(gains[0]) or np.isnan(gains).mean() > 0.5:
        return None
    gain, margin = float(gains[0]), found.spread(gains[1:][~np.isnan(gains[1:])]).margin()
    return Gain(gain, (gain - margin, gain + margin))


def _gains(snrs: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """The gain in each column of two (rising SNRs, columns) arrays of error rates, or NaN."""
    low, high = np.maximum(ours.min(axis=0), theirs.min(axis=0)), np.minimum(ours.max(axis=0), theirs.max(axis=0))
    levels = low + (high - low) * (np.arange(_LEVELS)[:, None] + 0.5) / _LEVELS
    gains = np.mean(_span_above(snrs, theirs, levels) - _span_above(snrs, ours, levels), axis=0)
    return np.where(high > low, gains, np.nan)


def _span_above(snrs: np.ndarray, curves: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The decibels over which a curve is above each level. If it only falls, that is how far along it crosses."""
    top, bottom = np.maximum(curves[:-1], curves[1:])[:, None], np.minimum(curves[:-1], curves[1:])[:, None]
    return np.tensordot(np.diff(snrs), np.clip((top - levels) / np.maximum(top - bottom, 1e-12), 0, 1), 1)

"""The power of a signal, over all of it or while speech is active."""

import numpy as np

_TIME_CONSTANT, _HANGOVER, _MARGIN = 0.03, 0.2, 10 ** (15.9 / 10)
_NEGLIGIBLE = 0.005  # Of the power, or 0.02 dB. A short stretch of any sound has such a mean by chance.


def power(samples: np.ndarray) -> float:
    """The mean square."""
    return float(np.square(samples).sum()) / max(len(samples), 1)  # Summed pairwise, so float32 is exact enough.


def offset(samples: np.ndarray) -> float:
    """The DC offset: the mean, or 0 if that is a negligible part of the power."""
    mean = float(samples.sum()) / max(len(samples), 1)
    if mean**2 * len(samples) <= _NEGLIGIBLE * float(np.einsum("i,i", samples, samples)):
        return 0.0
    return float(samples.mean(dtype=np.float64))


def centred(samples: np.ndarray) -> np.ndarray:
    """``samples`` without their :func:`offset`, which nobody hears."""
    return samples - np.float32(shift) if (shift := offset(samples)) else samples


def active_power(samples: np.ndarray, rate: int) -> float:
    """The active speech level of ITU-T P.56, method B, at a resolution of 2 ms: total energy over active time.

    The envelope is the magnitude, smoothed twice over 30 ms. Speech is active while that exceeds a threshold, and for
    200 ms after. The threshold is the lowest that is within 15.9 dB of the level that it gives.
    """
    size = rate // 500
    count, step = len(samples) // size, size / rate
    if count == 0:
        return power(samples)
    decay, lags = np.exp(-step / _TIME_CONSTANT), np.arange(round(12 * _TIME_CONSTANT / step))
    magnitudes = np.abs(samples[: count * size]).reshape(count, size) @ np.full(size, 1 / size, np.float32)
    held = np.convolve(magnitudes, (1 - decay) ** 2 * (lags + 1) * decay**lags)[:count]
    reach, hangover = 0, round(_HANGOVER / step)
    while shift := min(reach + 1, hangover - reach):
        held[shift:] = np.maximum(held[shift:], held[:-shift])
        reach += shift
    thresholds = np.sort(held)[::-1]
    levels = power(samples) * count / np.arange(1, count + 1)
    close = np.flatnonzero(levels <= _MARGIN * thresholds**2)
    return float(levels[close[-1] if len(close) else -1])

"""The extension to 16 kHz (clause 5.5): three more filters, for 4 to 8 kHz.

Their log energies are 0.7 of a prediction plus 0.3 of the result of spectral subtraction. The prediction takes them to
have been turned down by as much as noise reduction turned down 2 to 4 kHz.
"""

import numpy as np

from asrkit.frontends.enhancement.afe.analysis import (
    FLOOR,
    Route,
    coarse_power,
    detect_speech,
    floored_log,
    mel_bins,
    triangles,
)
from asrkit.frontends.enhancement.afe.cepstra import PREEMPHASIS
from asrkit.runtime.jit import kernel

_HALF = np.array(
    [1584, 805, -4192, -8985, -5987, 2583, 4657, -3035, -7004, 1542, 8969, 567, -10924, -3757, 12320, 7951, -12793,
     -13048, 11923, 18793, -9331, -24802, 4694, 30570, 2233, -35439, -11526, 38680, 23114, -39474, -36701, 36999, 51797,
     -30419, -67658, 18962, 83318, -1927, -97566, -21284, 108971, 51215, -115837, -88430, 116130, 133716, -107253,
     -188497, 85497, 255795, -44643, -342699, -28185, 468096, 167799, -696809, -519818, 1446093, 3562497]
)  # fmt: skip
_LOW_PASS = (np.concatenate([_HALF, _HALF[::-1]]) / 2**23).astype(np.float32)
_FILTERS = triangles(mel_bins(80, 5, 65))[:, 1:-1].astype(np.float32)
_UPPER_BANDS = [33, 39, 49]  # Where three bands from 2 to 4 kHz start, in coarse bins.
_UPPER_WEIGHTS = np.array([0.1, 0.2, 0.7])

DELAY = len(_LOW_PASS) // 2 - 1
"""Of :func:`split`, in samples at 16 kHz."""


def split(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What is below 4 kHz and what is above it, each at 8 kHz, by mirror filters. The samples' number is even."""
    even = _convolved(samples[::2].copy(), _LOW_PASS[::2].copy())
    odd = _convolved(np.append(np.float32(0), samples[1:-1:2]), _LOW_PASS[1::2].copy())
    high = even - odd
    high[1::2] *= -1
    return even + odd, high


def widened(
    energies: np.ndarray, high: np.ndarray, noisy: np.ndarray, cleaned: np.ndarray, route: Route
) -> tuple[np.ndarray, np.ndarray]:
    """The low band's log ``energies`` with three more columns, and the power that those add to each frame.

    ``noisy`` is the low band's ``coarse_power``, and ``cleaned`` its upper bands' power after noise reduction.
    """
    power, (order, steps) = coarse_power(high, 0) @ _FILTERS, route
    turned_down = floored_log(cleaned) - floored_log(np.add.reduceat(noisy, _UPPER_BANDS, axis=1))
    predicted = floored_log(power) + (turned_down @ _UPPER_WEIGHTS)[:, None]
    speech = detect_speech(np.log(np.maximum(power.sum(axis=1), 0.001))[order], 2.2, 1.2, 0.02, 0.005, -100.0, 0)
    subtracted = np.maximum(power - 1.5 * _noise(power[order], speech)[steps], 0.1 * power)
    emphasis = 1 + PREEMPHASIS
    joined = np.hstack([energies, 0.7 * (predicted + np.log(emphasis)) + 0.3 * floored_log(emphasis * subtracted)])
    seam = joined[:, -4:-2]
    seam += 0.4 * (seam.mean(axis=1, keepdims=True) - seam)
    return joined, np.exp(joined[:, -3:]).sum(axis=1) / emphasis


@kernel
def _noise(power: np.ndarray, speech: np.ndarray) -> np.ndarray:
    noise, now = np.empty_like(power), np.zeros(power.shape[1])
    for t in range(len(power)):
        for k in range(len(now)):
            if not speech[t]:
                step = max(1 / (t + 1), 0.01) if t < 9 or power[t, k] < now[k] else 0.005
                now[k] = max(now[k] + step * (power[t, k] - now[k]), FLOOR)
            noise[t, k] = now[k]
    return noise


@kernel
def _convolved(samples: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """The first ``len(samples)`` values of the convolution, in stretches that stay in the processor's cache."""
    padded, out = np.zeros(len(taps) - 1 + len(samples), np.float32), np.zeros_like(samples)
    padded[len(taps) - 1 :] = samples
    for start in range(0, len(out), 1024):
        block = out[start : start + 1024]
        for j in range(len(taps)):
            tap, source = taps[j], padded[start + len(taps) - 1 - j :]
            for i in range(len(block)):
                block[i] += tap * source[i]
    return out

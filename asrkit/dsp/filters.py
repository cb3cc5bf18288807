"""Linear filters, applied by fast convolution."""

import functools
from collections.abc import Callable

import numpy as np

Response = Callable[[np.ndarray], np.ndarray]
"""Gains at frequencies in hertz."""


class Filter:
    """``y[n] = Σ taps[k] x[n + delay - k]``: a convolution with its delay removed, as long as its input."""

    def __init__(self, taps: np.ndarray, delay: int = 0) -> None:
        self._overlap, self._delay = len(taps) - 1, delay
        self._size = max(1024, 1 << (4 * len(taps) - 1).bit_length())
        self._spectrum = np.fft.rfft(taps, self._size).astype(np.complex64)

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """Overlap-save, a few blocks at a time so that they stay in the processor's cache."""
        hop, lead = self._size - self._overlap, self._overlap - self._delay
        count = len(samples) // hop + 1
        padded = np.zeros(count * hop + self._overlap, np.float32)
        padded[lead : lead + len(samples)] = samples
        blocks = np.lib.stride_tricks.sliding_window_view(padded, self._size)[::hop]
        result = np.empty((count, hop), np.float32)
        for first in range(0, count, 64):
            spectra = np.fft.rfft(blocks[first : first + 64], norm="ortho") * self._spectrum
            result[first : first + 64] = np.fft.irfft(spectra, norm="ortho")[:, self._overlap :]
        return result.ravel()[: len(samples)]


def zero_phase(response: Response, rate: int, seconds: float) -> Filter:
    """A symmetric filter ``seconds`` long that follows ``response``, by the window method (80 dB side lobes)."""
    half = round(seconds * rate / 2)
    size = 1 << (32 * half).bit_length()
    ideal = np.roll(np.fft.irfft(response(np.fft.rfftfreq(size, 1 / rate))), half)[: 2 * half + 1]
    return Filter(ideal * np.kaiser(2 * half + 1, 8.0), half)


@functools.cache
def band_pass(low: float, high: float, rate: int) -> Filter:
    """Passes ``low`` to ``high`` Hz. The gain is -6 dB at an edge, and under -75 dB from 85 Hz outside it."""
    return zero_phase(lambda hertz: (low <= hertz) & (hertz <= high), rate, 0.032)


def biquad_response(hertz: np.ndarray, rate: int, zeros: tuple[float, float], poles: tuple[float, float]) -> np.ndarray:
    """The complex gain of ``(1 + zeros[0] z⁻¹ + zeros[1] z⁻²) / (1 + poles[0] z⁻¹ + poles[1] z⁻²)``."""
    delay = np.exp(-2j * np.pi * hertz / rate)
    return (1 + (zeros[0] + zeros[1] * delay) * delay) / (1 + (poles[0] + poles[1] * delay) * delay)

"""Stationary Gaussian noises, each defined by its amplitude spectrum."""

import functools
from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from asrkit.dsp.filters import biquad_response

Band = tuple[float, float] | None

_LOWEST = 20.0  # Hz. Without a limit, inaudible rumble would take a share of the power that grows with the duration.


def _resonant(hertz: np.ndarray, rate: int) -> np.ndarray:
    """Two poles, with a resonance at 650 Hz and a half-power bandwidth of 400 Hz."""
    radius = np.exp(-np.pi * 400 / rate)
    return np.abs(biquad_response(hertz, rate, (0, 0), (-2 * radius * np.cos(2 * np.pi * 650 / rate), radius**2)))


SPECTRA: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {
    "white": lambda hertz, rate: np.ones_like(hertz),
    "pink": lambda hertz, rate: (hertz >= _LOWEST) / np.sqrt(np.maximum(hertz, _LOWEST)),
    "car": lambda hertz, rate: (hertz >= _LOWEST) / np.sqrt(1 + (hertz / 200) ** 4),
    "resonant": _resonant,
}


def synthetic_noise(kind: str, length: int, rate: int, band: Band, random: np.random.Generator) -> np.ndarray:
    """``length`` samples, at no particular level."""
    if kind == "white" and band is None:
        return gaussian(length, random)
    step = 1 << max(length.bit_length() - 3, 0)
    size = max(-(-length // step) * step, 1 << (rate // 8).bit_length())  # 4 to 8 times a power of 2 transforms fast
    amplitudes = (_kept_amplitudes if size <= 1 << 20 else _amplitudes)(kind, size, rate, band)
    spectrum = gaussian(2 * len(amplitudes), random).view(np.complex64) * amplitudes
    return np.fft.irfft(spectrum, norm="ortho")[:length]


def gaussian(length: int, random: np.random.Generator) -> np.ndarray:
    """Standard normal float32 samples. Each is one of 65,536 quantiles, which is several times faster to draw."""
    return _quantiles().take(random.bit_generator.random_raw(-(-length // 4)).view(np.uint16)[:length], mode="wrap")


@functools.cache
def _quantiles() -> np.ndarray:
    lower = np.fromiter(map(NormalDist().inv_cdf, ((np.arange(1 << 15) + 0.5) / (1 << 16)).tolist()), np.float32)
    return np.concatenate([lower, -lower])


def _amplitudes(kind: str, size: int, rate: int, band: Band) -> np.ndarray:
    hertz = np.fft.rfftfreq(size, 1 / rate)
    low, high = band or (0, rate)
    return (SPECTRA[kind](hertz, rate) * ((low <= hertz) & (hertz <= high))).astype(np.float32)


_kept_amplitudes = functools.lru_cache(maxsize=128)(_amplitudes)

"""The log-spectral amplitude estimator: X̂ = Y ξ / (1 + ξ) · exp(½ E₁(v)), with v = γ ξ / (1 + ξ) and γ = |Y|² / N.

E₁ is the exponential integral, N is tracked by :mod:`.noise_tracking`, and the SNR ξ is decision-directed:
ξ_t = max(α |X̂_{t-1}|² / N + (1 - α) max(γ - 1, 0), ξ_min).

Ephraim and Malah, "Speech enhancement using a minimum mean-square error log-spectral amplitude estimator", 1985.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from asrkit.frontends.enhancement.gain_rule import GainRule
from asrkit.frontends.enhancement.noise_tracking import track_noise
from asrkit.frontends.features import Features
from asrkit.runtime.jit import kernel

_LARGEST, _STEPS = 12, 64  # The v past which E₁ is under 1e-6, and the table's entries for each unit of v.


@dataclass(frozen=True)
class Logmmse(GainRule):
    """Suppress noise by the log-MMSE rule, while tracking it over about ``memory`` seconds.

    ``smoothing`` is α, and ξ_min is ``floor`` dB under 1.
    """

    floor: float = 25.0
    smoothing: float = 0.98
    memory: float = 0.072

    def check(self) -> None:
        self.require(0 <= self.floor <= 100, "floor must be 0 to 100 dB")
        self.require(0 <= self.smoothing < 1, "smoothing must be at least 0, and under 1")
        self.require(0.01 <= self.memory <= 1000, "memory must be 0.01 to 1000 seconds")

    def noise_power(self, power: np.ndarray, features: Features) -> np.ndarray:
        return track_noise(power, features.layout, self.memory)

    def gains(self, power: np.ndarray, features: Features) -> np.ndarray:
        noise = self.noise_power(power, features)
        _to_gains(power, noise, _table(), self.smoothing, 10 ** (-self.floor / 10))
        return power


@cache
def _table() -> np.ndarray:
    """v (exp E₁(v) - 1), which is smooth where E₁ is not. With it, G² = ξ / (1 + ξ) · (v + table) / γ."""
    from scipy.special import exp1

    v = np.maximum(np.arange(_LARGEST * _STEPS + 2) / _STEPS, 1e-12)
    return (v * np.expm1(exp1(v))).astype(np.float32)


@kernel
def _to_gains(power: np.ndarray, noise: np.ndarray, table: np.ndarray, smoothing: float, least: float) -> None:
    """Replace each |Y|² by its gain, which is at most 1."""
    old, new, one = np.float32(smoothing), np.float32(1 - smoothing), np.float32(1)
    last = noise[0].copy()
    for t in range(len(power)):
        for k in range(len(last)):
            ratio = power[t, k] / noise[t, k]
            snr = max(old * last[k] / noise[t, k] + new * max(ratio - one, np.float32(0)), np.float32(least))
            wiener = snr / (one + snr)
            v = wiener * ratio
            place = v * np.float32(_STEPS) if v < _LARGEST else np.float32(_LARGEST * _STEPS)
            i = np.uint32(place)
            excess = table[i] + (place - np.float32(i)) * (table[i + np.uint32(1)] - table[i])
            squared = min(wiener * (v + excess) / ratio, one)
            last[k] = squared * power[t, k]
            power[t, k] = np.sqrt(squared)

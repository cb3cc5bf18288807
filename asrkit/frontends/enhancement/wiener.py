"""Wiener filtering: X̂ = Y ξ / (1 + ξ), with Ephraim and Malah's decision-directed estimate of each bin's SNR,

ξ_t = α |X̂_{t-1}|² / N + (1 - α) max(|Y_t|² / N - 1, 0).

The noise spectrum N is the mean of the quietest stretches, wherever they are, taken afresh every ten seconds or so.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from asrkit.frontends.compensation.environment import quiet_frames
from asrkit.frontends.enhancement.gain_rule import GainRule
from asrkit.frontends.features import Features
from asrkit.runtime.jit import kernel

_STRETCH = 640  # Frames that share a noise estimate.


@dataclass(frozen=True)
class Wiener(GainRule):
    """Suppress steady noise, by at most ``floor`` dB. ``smoothing`` is α."""

    floor: float = 15.0
    smoothing: float = 0.96

    def check(self) -> None:
        self.require(0 <= self.floor <= 100, "floor is the most that a bin is turned down: 0 to 100 dB")
        self.require(0 <= self.smoothing < 1, "smoothing must be at least 0, and under 1")

    def noise_power(self, power: np.ndarray, features: Features) -> np.ndarray:
        return np.concatenate([np.broadcast_to(noise, stretch.shape) for stretch, noise in _stretches(power)])

    def gains(self, power: np.ndarray, features: Features) -> np.ndarray:
        last = np.zeros(power.shape[1], np.float32)
        for stretch, noise in _stretches(power):
            _to_gains(stretch, noise, last, self.smoothing, 10 ** (-self.floor / 20))
        return power


def _stretches(power: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each stretch of the frames, with its N."""
    for start, stop in pairwise(np.linspace(0, len(power), max(1, round(len(power) / _STRETCH)) + 1).astype(int)):
        stretch = power[start:stop]
        yield stretch, quiet_frames(stretch, np.log(stretch).mean(axis=1)).mean(axis=0)


@kernel
def _to_gains(power: np.ndarray, noise: np.ndarray, last: np.ndarray, smoothing: float, floor: float) -> None:
    """Replace each |Y|² by its gain. ``last`` carries |X̂|² from frame to frame."""
    old, new, one = np.float32(smoothing), np.float32(1 - smoothing), np.float32(1)
    for t in range(len(power)):
        for k in range(len(noise)):
            speech = old * last[k] + new * max(power[t, k] - noise[k], np.float32(0))
            gain = min(max(speech / (speech + noise[k]), np.float32(floor)), one)
            last[k] = gain * gain * power[t, k]
            power[t, k] = gain

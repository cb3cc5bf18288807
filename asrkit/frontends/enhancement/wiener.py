"""Wiener filtering: X̂ = Y ξ / (1 + ξ), with Ephraim and Malah's decision-directed estimate of each bin's SNR,

ξ_t = α |X̂_{t-1}|² / N + (1 - α) max(|Y_t|² / N - 1, 0).

The noise spectrum N is the mean of the quietest stretches, wherever they are, taken afresh every ten seconds or so.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy.fft

from asrkit.dsp.mel import QUANTISATION_POWER
from asrkit.frontends.compensation.environment import quiet_frames
from asrkit.frontends.features import Features
from asrkit.frontends.stage import FeatureStage
from asrkit.runtime.jit import kernel

_HOP = 0.016  # Seconds: half a frame.
_STRETCH = 640  # Frames that share a noise estimate.


@dataclass(frozen=True)
class Wiener(FeatureStage):
    """Suppress steady noise in the audio, by at most ``floor`` dB. ``smoothing`` is α."""

    takes = ("audio",)
    test_only = True
    any_rate = True

    floor: float = 15.0
    smoothing: float = 0.96

    def check(self) -> None:
        self.require(0 <= self.floor <= 100, "floor is the most that a bin is turned down: 0 to 100 dB")
        self.require(0 <= self.smoothing < 1, "smoothing must be at least 0, and under 1")

    def apply(self, features: Features) -> np.ndarray:
        samples, hop = features.values, scipy.fft.next_fast_len(round(_HOP * features.audio.rate), real=True)
        if not len(samples):
            return samples
        count = -(-len(samples) // hop) + 1
        padded = np.pad(samples, (hop, count * hop - len(samples)), "symmetric")
        frames = np.lib.stride_tricks.sliding_window_view(padded, 2 * hop)[::hop]
        window = np.sin(np.pi * (np.arange(2 * hop, dtype=np.float32) + 0.5) / (2 * hop))  # Its square adds to 1.
        result, last = np.zeros((count + 1, hop), np.float32), np.zeros(hop + 1, np.float32)
        for start, stop in pairwise(np.linspace(0, count, max(1, round(count / _STRETCH)) + 1).astype(int)):
            spectra = scipy.fft.rfft(frames[start:stop] * window)
            power = spectra.real**2 + spectra.imag**2 + np.float32(hop * QUANTISATION_POWER)
            noise = quiet_frames(power, np.log(power).mean(axis=1)).mean(axis=0)
            _to_gains(power, noise, last, self.smoothing, 10 ** (-self.floor / 20))
            cleaned = scipy.fft.irfft(spectra * power) * window
            result[start:stop] += cleaned[:, :hop]
            result[start + 1 : stop + 1] += cleaned[:, hop:]
        return result.ravel()[hop : hop + len(samples)]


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

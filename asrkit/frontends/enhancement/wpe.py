"""Dereverberation by weighted prediction error: in each bin, X̂_t = Y_t - gᴴ ỹ_t, with ỹ_t = (Y_{t-D}, ... Y_{t-D-K+1}).

The filter g = (Σ ỹ_t ỹ_tᴴ / λ_t)⁻¹ Σ ỹ_t Y_t* / λ_t predicts the late reverberation, and the speech power
λ_t = |X̂_t|² is estimated in turn with it. The delay D spares the direct sound and early reflections.

Nakatani and others, "Speech dereverberation based on variance-normalized delayed linear prediction", 2010.
"""

from dataclasses import dataclass

import numpy as np

from asrkit.dsp.stft import Stft
from asrkit.frontends.features import Features
from asrkit.frontends.stage import FeatureStage

_FRAMES_A_TAP = 4  # With fewer, the filter would cancel the speech itself.
_BATCH = 100_000  # Bins × frames × taps that are worked on at once.


@dataclass(frozen=True)
class Wpe(FeatureStage):
    """Remove late reverberation. ``taps`` is K and ``delay`` is D, in steps of 8 ms.

    λ is averaged with ``context`` frames on either side. Each utterance has its own filter, so long ones gain most.
    """

    takes = ("audio",)
    test_only = True
    any_rate = True

    taps: int = 30
    delay: int = 3
    iterations: int = 3
    context: int = 1

    def check(self) -> None:
        self.require(1 <= self.taps <= 200 and 1 <= self.delay <= 200, "taps and delay must be 1 to 200")
        self.require(1 <= self.iterations <= 100, "iterations must be 1 to 100")
        self.require(0 <= self.context <= 100, "context must be 0 to 100")

    def apply(self, features: Features) -> np.ndarray:
        stft = Stft.of(features.audio.rate, shift=0.008, overlap=4)
        spectra = stft.transform(features.values)
        taps = min(self.taps, (len(spectra) - self.delay) // _FRAMES_A_TAP)
        if taps < 1:
            return features.values
        step = max(1, _BATCH // (len(spectra) * taps))
        for start in range(0, stft.bins, step):
            bins = spectra[:, start : start + step].T
            bins[:] = self.dereverberated(bins.astype(complex, order="C"), taps, float(stft.floor.max()))
        return stft.inverse(spectra, len(features.values))

    def dereverberated(self, heard: np.ndarray, taps: int, floor: float) -> np.ndarray:
        """X̂ for Y as (bins, frames). ``floor`` is added to λ."""
        from scipy.ndimage import correlate1d

        padded = np.pad(heard, ((0, 0), (self.delay + taps - 1, 0)))
        past = np.lib.stride_tricks.sliding_window_view(padded, heard.shape[1], axis=1)[:, :taps].copy()
        conjugate, clean, size = past.conj(), heard, 2 * self.context + 1
        for _ in range(self.iterations):
            power = correlate1d(clean.real**2 + clean.imag**2, np.full(size, 1 / size)) + floor
            weighted = conjugate * (1 / power)[:, None]
            covariance = weighted @ past.transpose(0, 2, 1)
            loading = 1e-10 * (1 + np.trace(covariance, axis1=1, axis2=2).real)[:, None, None] * np.eye(taps)
            filters = np.linalg.solve(covariance + loading, weighted @ heard[..., None])
            clean = heard - (filters.transpose(0, 2, 1) @ past)[:, 0]
        return clean

"""Enhancement by a real gain in each bin: X̂ = G Y, where G depends on the noisy power |Y|²."""

from dataclasses import dataclass, replace

import numpy as np

from asrkit.dsp.stft import Stft
from asrkit.frontends.features import Features, Layout
from asrkit.frontends.stage import FeatureStage


@dataclass(frozen=True)
class GainRule(FeatureStage, abstract=True):
    """Define :meth:`gains`. The stage then turns audio into audio, or a spectrum into a spectrum."""

    takes = ("audio", "spectrum")
    test_only = True
    any_rate = True

    def gains(self, power: np.ndarray, features: Features) -> np.ndarray:
        """G, which multiplies amplitudes, for an utterance's positive (frames, bins) ``power``. That may be written to.

        ``features.layout`` has the frames' ``shift`` and their ``framing``, and ``features.audio`` is what was framed.
        """
        raise NotImplementedError("define gains(self, power, features)")

    def stft(self, rate: int) -> Stft:
        """The analysis of audio: by default, 32 ms sine windows every 16 ms."""
        return Stft.of(rate)

    def apply(self, features: Features) -> np.ndarray:
        values = features.values
        if not len(values):
            return values
        if features.layout.domain == "spectrum":
            return values * np.square(self._gains(values.copy(), features))
        stft = self.stft(features.audio.rate)
        blocks, power = list(stft.spectra(values)), np.empty((stft.count(len(values)), stft.bins), np.float32)
        for rows, spectra in blocks:
            np.add(spectra.real**2, spectra.imag**2, out=power[rows])
        layout = Layout("spectrum", stft.rate, stft.shift, width=stft.bins, framing=stft)
        gains = self._gains(power, replace(features, values=power, layout=layout))
        return stft.inverse(((rows, spectra * gains[rows]) for rows, spectra in blocks), len(values))

    def _gains(self, power: np.ndarray, features: Features) -> np.ndarray:
        framing = features.layout.framing
        self.require(framing is not None, "the frequencies of its input are unknown. Start with spectrum")
        assert framing
        power += framing.floor.astype(np.float32)
        return np.broadcast_to(np.asarray(self.gains(power, features), np.float32), power.shape)

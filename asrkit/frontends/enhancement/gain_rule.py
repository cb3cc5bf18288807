"""Enhancement by a real gain in each bin: X̂ = G Y, where G depends on the noisy power |Y|²."""

from dataclasses import dataclass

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

    def noise_power(self, power: np.ndarray, features: Features) -> np.ndarray | None:
        """Override to give the (frames, bins) noise that :meth:`gains` assumes, which ``asrkit inspect`` then draws."""
        return None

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
        blocks = list(stft.spectra(values))
        power = stft.power(values, blocks)
        layout = Layout("spectrum", stft.rate, stft.shift, width=stft.bins, framing=stft)
        gains = self._gains(power, Features(power, layout, features.audio, features.notes))
        for rows, spectra in blocks:
            spectra *= gains[rows]
        return stft.inverse(blocks, len(values))

    def _gains(self, power: np.ndarray, features: Features) -> np.ndarray:
        framing = features.layout.framing
        self.require(framing is not None, "the frequencies of its input are unknown. Start with spectrum")
        assert framing
        power += framing.floor.astype(np.float32, copy=False)
        gains = np.asarray(self.gains(power, features), np.float32)
        return gains if gains.shape == power.shape else np.broadcast_to(gains, power.shape)

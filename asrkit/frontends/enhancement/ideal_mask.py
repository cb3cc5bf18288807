"""Ideal masks, from the true power S of the speech and N of the noise: G = sqrt(S / (S + N)), or 1 where S / N > θ.

They bound what an estimated mask could do. Wang, Narayanan and Wang, "On training targets for supervised speech
separation", 2014.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from asrkit.corpus import Audio
from asrkit.frontends.enhancement.gain_rule import GainRule
from asrkit.frontends.features import Features


@dataclass(frozen=True)
class IdealMask(GainRule):
    """An oracle: mask the noise that the conditions added, by at most ``floor`` dB. Put it before other enhancers.

    The ``kind`` is 'ratio', or 'binary' with θ at ``threshold`` dB. Audio that has met no condition passes unchanged.
    """

    oracle = True

    kind: Literal["ratio", "binary"] = "ratio"
    threshold: float = 0.0
    floor: float = 60.0

    def check(self) -> None:
        self.require(-100 <= self.threshold <= 100, "threshold must be -100 to 100 dB")
        self.require(0 <= self.floor <= 200, "floor is the most that a bin is turned down: 0 to 200 dB")

    def gains(self, power: np.ndarray, features: Features) -> np.ndarray:
        audio, framing = features.audio, features.layout.framing
        assert framing
        if (interference := self._interference(audio)) is None:
            return np.ones_like(power)
        speech, noise = framing.power(audio.samples - interference) + framing.floor, framing.power(interference)
        binary = self.kind == "binary"
        mask = speech > 10 ** (self.threshold / 10) * noise if binary else np.sqrt(speech / (speech + noise))
        return np.maximum(mask, 10 ** (-self.floor / 20))

    def _interference(self, audio: Audio) -> np.ndarray | None:
        """The added noise. If there is none, as under a codec, all that is not a multiple of the clean signal."""
        if audio.noise is not None or audio.clean is None:
            return audio.noise
        clean = audio.clean.resampled(audio.rate).samples[: len(audio.samples)].astype(float)
        clean = np.pad(clean, (0, len(audio.samples) - len(clean)))
        return (audio.samples - clean * (clean @ audio.samples) / (clean @ clean or 1)).astype(np.float32)

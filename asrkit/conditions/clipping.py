"""Overload: ``y = max(-a, min(x, a))``."""

from dataclasses import dataclass

import numpy as np

from asrkit.conditions.condition import Condition, Draw
from asrkit.corpus import Audio
from asrkit.dsp.level import offset


@dataclass(frozen=True)
class Clip(Condition):
    """Flatten the peaks at the level that a ``share`` of the utterance's samples exceed, whatever its loudness."""

    share: float = 0.1

    def check(self) -> None:
        self.require(0 <= self.share <= 0.9, "share must be 0 to 0.9: for 10% of the samples, write 0.1")

    def apply(self, audio: Audio, draw: Draw) -> Audio:
        speech = audio.samples[audio.unpadded]
        centre = np.float32(offset(speech))
        sizes = np.abs(speech[speech != 0] - centre)  # Digital silence would draw the level down to nothing.
        if not (count := round(self.share * len(sizes))):
            return audio
        rank = max(len(sizes) - count - 1, 0)
        level = np.partition(sizes, rank)[rank]
        limits = centre - level, centre + level
        clipped = audio.samples.clip(*limits)
        noise = None if audio.noise is None else clipped - (audio.samples - audio.noise).clip(*limits)
        return audio.with_samples(clipped, noise=noise)

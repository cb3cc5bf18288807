"""Power spectra: |X|², for each frame's spectrum X."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from asrkit.dsp.stft import Framing
from asrkit.frontends.features import Features, Layout
from asrkit.frontends.stage import FeatureStage


@dataclass(frozen=True)
class Spectrum(FeatureStage):
    """Each frame's power spectrum, for stages that work on it before logmel. ``length`` and ``shift`` are seconds."""

    takes = ("audio",)

    length: float = 0.025
    shift: float = 0.01
    window: Literal["hamming", "hann", "rectangular"] = "hamming"
    preemphasis: float = 0.97

    def check(self) -> None:
        check_framing(self)

    def output(self, layout: Layout) -> Layout:
        self.check_input(layout)
        framing = self._framing(layout.rate)
        return Layout("spectrum", layout.rate, self.shift, band=layout.band, width=framing.bins, framing=framing)

    def apply(self, features: Features) -> np.ndarray:
        return self._framing(features.layout.rate).power(features.values)

    def _framing(self, rate: int) -> Framing:
        return Framing(rate, self.length, self.shift, self.window, self.preemphasis)


def check_framing(stage: Any) -> None:
    """Refuse a stage's bad ``length``, ``shift`` or ``preemphasis``."""
    stage.require(
        0.002 <= stage.length <= 0.08 and 0.001 <= stage.shift <= 0.08, "length and shift are seconds, up to 0.08"
    )
    stage.require(0 <= stage.preemphasis <= 1, "preemphasis must be 0 to 1")

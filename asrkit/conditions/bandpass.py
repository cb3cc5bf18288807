"""A channel with steep edges."""

import functools
from dataclasses import dataclass

from asrkit.conditions.condition import Condition, Draw
from asrkit.corpus import Audio
from asrkit.dsp.filters import band_pass

band_filter = functools.lru_cache(maxsize=32)(band_pass.__wrapped__)
"""Keeps only the latest filters, since a range gives each utterance its own."""


@dataclass(frozen=True)
class Bandpass(Condition):
    """Remove everything outside ``low`` to ``high`` Hz, and keep the sample rate."""

    low: float = 300.0
    high: float = 3400.0

    def check(self) -> None:
        self.require(0 <= self.low <= self.high - 100, "low and high are in Hz, and must be at least 100 apart")

    def apply(self, audio: Audio, draw: Draw) -> Audio:
        self.require(self.low < audio.rate / 2, f"{audio.id} holds nothing above {audio.rate / 2:g} Hz. Lower low")
        return audio.filtered(band_filter(self.low, self.high, audio.rate))

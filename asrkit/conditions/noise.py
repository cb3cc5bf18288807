"""Additive noise: ``y = x + g n``, with ``g`` such that ``10 log10(P(x) / P(g n))`` is the SNR."""

import dataclasses
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np

from asrkit.conditions.condition import Condition, Draw, Role
from asrkit.conditions.recorded_noise import RecordedNoise
from asrkit.conditions.synthetic_noise import SPECTRA, synthetic_noise
from asrkit.corpus import Audio
from asrkit.dsp.level import active_power, centred, power
from asrkit.errors import AsrkitError, unknown

Level = Literal["whole", "active"]


@dataclass(frozen=True)
class Additive(Condition, abstract=True):
    """A condition that adds a sound at an exact SNR, and records it in ``audio.noise``."""

    def added(self, audio: Audio, sound: Callable[[], np.ndarray], snr: float, level: Level) -> Audio:
        """``audio`` plus the new array that ``sound`` gives, scaled. Silence gets none."""
        speech = centred((audio.samples if audio.noise is None else audio.samples - audio.noise)[audio.unpadded])
        wanted = power(speech) if level == "whole" else active_power(speech, audio.rate)
        noise = sound() if wanted else np.zeros_like(audio.samples)
        noise *= np.float32(math.sqrt(wanted / (power(noise[audio.unpadded]) or 1) * 10 ** (-snr / 10)))
        return audio.with_samples(audio.samples + noise, noise=noise if audio.noise is None else audio.noise + noise)


@dataclass(frozen=True)
class Noise(Additive):
    """Add noise at an exact signal-to-noise ratio, in dB.

    ``source`` is 'white', 'pink', 'car', 'resonant', or an audio file or a folder of them. The speech ``level`` is its
    mean power over the 'whole' utterance, or while it is 'active' (ITU-T P.56); padding, a DC offset and noise
    added earlier do not count. ``band=(low, high)`` limits the noise to those hertz before it is scaled.
    """

    source: str = "white"
    snr: float = 10.0
    level: Level = "whole"
    band: tuple[float, float] | None = None

    def check(self) -> None:
        self.require(-100 <= self.snr <= 200, "snr must be -100 to 200 dB")
        self.require(bool(self.source.strip()), "source must name a noise, a file or a folder")
        low, high = self.band or (0, math.inf)
        self.require(0 <= low <= high - 50, "band must be (low, high) in Hz, and at least 50 Hz wide")

    def sets_snr(self) -> bool:
        return self.snr != 200  # At 200 dB, samples of 32 bits cannot hold the noise in any band.

    def located(self, folder: Path) -> Self:
        if self.source in SPECTRA:
            return self
        path = (folder / Path(self.source).expanduser()).absolute()
        if not path.exists() and self.source.isalpha():
            raise AsrkitError(f"{unknown('noise', self.source, SPECTRA)}, or give an audio file or a folder")
        return dataclasses.replace(self, source=str(path))

    def files(self) -> list[Path]:
        return [] if self.source in SPECTRA else self._recorded.files()

    def check_files(self, role: Role) -> None:
        if self.source not in SPECTRA:
            self._recorded.check(role)

    def apply(self, audio: Audio, draw: Draw) -> Audio:
        if self.band and self.band[0] > audio.rate / 2 - 50:
            raise AsrkitError(f"noise: band={self.band} is above the {audio.rate / 2:g} Hz that {audio.id} can hold")
        return self.added(audio, lambda: self._sound(audio, draw), self.snr, self.level)

    def _sound(self, audio: Audio, draw: Draw) -> np.ndarray:
        if self.source in SPECTRA:
            return synthetic_noise(self.source, len(audio.samples), audio.rate, self.band, draw.random)
        return self._recorded.stretch(audio, self.band, draw)

    @functools.cached_property
    def _recorded(self) -> RecordedNoise:
        return RecordedNoise(Path(self.source))

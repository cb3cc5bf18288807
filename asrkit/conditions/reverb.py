"""Reverberation: ``y = h * x``, with a room's response ``h`` drawn for each utterance."""

import dataclasses
import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from asrkit.conditions.condition import Condition, Draw, Role
from asrkit.conditions.files import File, sound_files
from asrkit.conditions.responses import direct_path, read_response, response_taps
from asrkit.conditions.rooms import simulated_response
from asrkit.corpus import Audio
from asrkit.dsp.filters import Filter

DISTANCES = 0.5, 2.5


@dataclass(frozen=True)
class Reverb(Condition):
    """Speak in one of a folder of measured ``rooms``, or in a simulated room that decays 60 dB in ``rt60`` seconds.

    The direct sound keeps its time. Training hears the folder's first, third, ... files, and testing the others. In a
    simulated room the microphone is ``distance`` metres away; by default, 0.5 to 2.5.
    """

    rooms: str | None = None
    rt60: float | None = None
    distance: float | None = None

    def check(self) -> None:
        self.require(bool(self.rooms) != (self.rt60 is not None), "give either rt60=0.6 or a folder of responses")
        self.require(self.rt60 is None or 0.1 <= self.rt60 <= 5, "rt60 must be 0.1 to 5 seconds")
        if self.distance is not None:
            self.require(not self.rooms, "a measured response has its own distance. Leave distance out")
            self.require(0.5 <= self.distance <= 10, "distance must be 0.5 to 10 metres")

    def located(self, folder: Path) -> Self:
        if not self.rooms:
            return self
        return dataclasses.replace(self, rooms=str((folder / Path(self.rooms).expanduser()).absolute()))

    def files(self) -> list[Path]:
        return [Path(file.path) for file in self._files]

    def check_files(self, role: Role) -> None:
        self.require(
            len(self._files) != 1,
            f"{self.rooms} is one response, and training and testing each need their own. Give a folder of two or "
            "more, or use channel(response=...)",
        )
        for file in self._half(role):
            _check(file)

    def apply(self, audio: Audio, draw: Draw) -> Audio:
        if self.rt60 is None:
            files = self._half(draw.role)
            taps, delay = _measured(files[draw.random.integers(len(files))], audio.rate)
        else:
            distance = draw.random.uniform(*DISTANCES)
            taps, delay = simulated_response(self.rt60, self.distance or distance, audio.rate, draw.random), 0
        return audio.filtered(Filter(taps[: delay + len(audio.samples) + 1], delay))

    def _half(self, role: Role) -> list[File]:
        return self._files[role == "test" :: 2]

    @functools.cached_property
    def _files(self) -> list[File]:
        return sound_files(Path(self.rooms), "room") if self.rooms else []


@functools.cache
def _check(file: File) -> None:
    read_response(file.path, "reverb")


@functools.lru_cache(maxsize=256)
def _measured(file: File, rate: int) -> tuple[np.ndarray, int]:
    taps = response_taps(read_response(file.path, "reverb"), rate)
    return taps, direct_path(taps, rate)

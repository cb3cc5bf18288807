"""Stretches of noise recordings. Training hears only each file's first half, and testing only its second."""

import functools
import logging
from pathlib import Path

import numpy as np

from asrkit.conditions.condition import Draw, Role
from asrkit.conditions.files import File, sound_files
from asrkit.conditions.gaps import QUIET, sounding
from asrkit.conditions.synthetic_noise import Band
from asrkit.corpus import Audio
from asrkit.corpus.audio.recording import Recording
from asrkit.dsp.filters import band_pass
from asrkit.dsp.level import offset, power
from asrkit.errors import AsrkitError

SHORTEST = 0.2
"""Seconds that a noise file must last."""

_SILENT = 1e-13  # Power: 30 dB under the rounding noise of 16-bit samples.
_ATTEMPTS = 20

logger = logging.getLogger(__name__)


_sounding: dict[File, np.ndarray] = {}


class RecordedNoise:
    """A noise file, or a folder of them."""

    def __init__(self, path: Path) -> None:
        self._files = sound_files(path, "noise")

    def files(self) -> list[Path]:
        """The noise files."""
        return [Path(file.path) for file in self._files]

    def check(self, role: Role) -> None:
        """Refuse a file that is unreadable, too short or silent."""
        for file in self._files:
            _check(file, role)

    def stretch(self, audio: Audio, band: Band, draw: Draw) -> np.ndarray:
        """A random stretch of a random file, to go with ``audio``. A half that is too short is repeated."""
        file = self._files[draw.random.integers(len(self._files))]
        noise, level = _converted(file, draw.role, audio.rate, band)
        length = len(audio.samples)
        for start in draw.random.integers(
            len(noise) - length + 1 if length < len(noise) else len(noise), size=_ATTEMPTS
        ):
            stretch = _looped(noise, start, length, audio.unpadded)
            if power(stretch[audio.unpadded]) > QUIET * level:
                return stretch
        return _looped(noise, (int(np.abs(noise).argmax()) - audio.unpadded.start) % len(noise), length, audio.unpadded)


def _looped(noise: np.ndarray, start: int, length: int, counted: slice) -> np.ndarray:
    """A new array, with no DC offset in its ``counted`` part."""
    stretch = (noise if start + length <= len(noise) else np.resize(noise, start + length))[start : start + length]
    return stretch - np.float32(offset(stretch[counted]))


@functools.cache
def _check(file: File, role: Role) -> None:
    _half(file, role)


@functools.lru_cache(maxsize=8)
def _half(file: File, role: Role) -> Audio:
    """One role's half of the first channel, once its gaps are cut out, and without its mean."""
    recording = Recording(file.path, channel=0)
    rate, length = recording.header.rate, recording.header.length
    if length < SHORTEST * rate:
        raise AsrkitError(f"the noise file {recording.path} lasts {length / rate:g} s. Give at least {SHORTEST} s")
    whole = None
    if file not in _sounding:
        _sounding[file] = sounding(whole := recording.read(0, length).samples, rate)
    starts, stops = _sounding[file].T
    ends = np.cumsum(stops - starts)
    if ends[-1] < SHORTEST * rate:
        raise AsrkitError(f"the noise file {file.path} is silent for all but {ends[-1] / rate:g} s. Give another")
    low, high = (0, ends[-1] // 2) if role == "train" else (ends[-1] // 2, ends[-1])
    spans = np.clip(np.column_stack([low + stops - ends, high + stops - ends]), starts[:, None], stops[:, None])
    spans = spans[spans[:, 1] > spans[:, 0]]
    first, last = int(spans[0, 0]), int(spans[-1, 1])
    read = recording.read(first, last).samples if whole is None else whole[first:last]
    samples = np.concatenate([read[start:stop] for start, stop in spans - first])
    samples -= np.float32(samples.sum(dtype=np.float64) / len(samples))
    if power(samples) < _SILENT:
        raise AsrkitError(f"the noise file {recording.path} is silent. Give another recording")
    return Audio(samples, rate)


@functools.lru_cache(maxsize=64)
def _converted(file: File, role: Role, rate: int, band: Band) -> tuple[np.ndarray, float]:
    half = _half(file, role)
    if half.rate < rate:
        logger.warning("%s has no noise above %g Hz, but the speech reaches %g", file.path, half.rate / 2, rate / 2)
    noise = half.resampled(rate).samples
    noise = band_pass(*band, rate)(noise) if band else noise
    if (level := power(noise)) < max(_SILENT, 1e-8 * power(half.samples)):
        low, high = band or (0, rate / 2)
        raise AsrkitError(f"the noise file {file.path} is silent from {low:g} to {high:g} Hz. Give another")
    return noise, level

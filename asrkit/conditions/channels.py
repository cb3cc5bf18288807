"""Linear channels. None delays the signal, so frames of clean and filtered audio correspond."""

import dataclasses
import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from asrkit.conditions.bandpass import band_filter
from asrkit.conditions.condition import SPEECH_RATE, Condition, Draw, Role
from asrkit.conditions.responses import read_response, response_taps
from asrkit.corpus import Audio
from asrkit.dsp.filterbank import to_mel
from asrkit.dsp.filters import Filter, biquad_response, zero_phase

TELEPHONE_RATE = 8000
_RIPPLES = np.arange(1, 5)


@dataclass(frozen=True)
class Lowpass(Condition):
    """Remove everything above ``cutoff`` Hz, and keep the sample rate."""

    cutoff: float

    def check(self) -> None:
        self.require(self.cutoff >= 100, "cutoff is in Hz, and must be at least 100")

    def apply(self, audio: Audio, draw: Draw) -> Audio:
        return audio if self.cutoff >= audio.rate / 2 else audio.filtered(band_filter(0, self.cutoff, audio.rate))


@dataclass(frozen=True)
class Narrowband(Condition, abstract=True):
    """A condition whose result is at 8 kHz."""

    def shape(self, rate: int, seconds: float) -> tuple[int, float]:
        return TELEPHONE_RATE, seconds


@dataclass(frozen=True)
class Telephone(Narrowband):
    """Resample to 8 kHz and apply the ITU-T G.712 channel, which passes 300 to 3400 Hz."""

    def apply(self, audio: Audio, draw: Draw) -> Audio:
        return audio.resampled(TELEPHONE_RATE).filtered(_g712())


@dataclass(frozen=True)
class Channel(Condition):
    """Filter by the impulse ``response`` in an audio file, by a ``tilt`` in dB per octave about 1 kHz, or by both.

    A response is scaled to unit energy, and advanced so that its peak has no delay. Of several microphones, the
    first is used. A tilt is flat below 100 Hz.
    """

    response: str | None = None
    tilt: float | None = None

    def check(self) -> None:
        self.require(bool(self.response) or self.tilt is not None, "give tilt=-3, or response='room.wav'")
        self.require(abs(self.tilt or 0) <= 12, "tilt must be -12 to 12 dB per octave")

    def located(self, folder: Path) -> Self:
        if not self.response:
            return self
        return dataclasses.replace(self, response=str((folder / Path(self.response).expanduser()).absolute()))

    def files(self) -> list[Path]:
        return [Path(self.response)] if self.response else []

    def check_files(self, role: Role) -> None:
        if self.response:
            _ = self._impulse

    def apply(self, audio: Audio, draw: Draw) -> Audio:
        if self.response:
            audio = audio.filtered(_response_filter(self._impulse, audio.rate))
        return audio.filtered(_tilt_filter(self.tilt, audio.rate)) if self.tilt else audio

    @functools.cached_property
    def _impulse(self) -> Audio:
        return read_response(self.response or "", self.name)


@dataclass(frozen=True)
class Microphone(Condition):
    """Give each speaker a random, smooth frequency response, which departs from flat by ``depth`` dB (RMS).

    In dB it is Σ aₖ cos(π k m) / k for k = 1 to 4, with Gaussian aₖ. m is the mel scale, from 0 at 0 Hz to 1 at 8 kHz.
    """

    by_speaker = True

    depth: float = 6.0

    def check(self) -> None:
        self.require(0 <= self.depth <= 20, "depth must be 0 to 20 dB")

    def apply(self, audio: Audio, draw: Draw) -> Audio:
        sizes = draw.random.standard_normal(len(_RIPPLES)) / _RIPPLES
        sizes *= self.depth * np.sqrt(2 / (sizes @ sizes))
        return audio.filtered(_ripple_filter(tuple(sizes), audio.rate))


@functools.cache
def _g712() -> Filter:
    """The two second-order sections of the ITU-T Software Tools' filter for 8 kHz. Its delay is about one sample."""
    hertz = np.fft.rfftfreq(1024, 1 / TELEPHONE_RATE)
    low_pass = biquad_response(hertz, TELEPHONE_RATE, (1.9714084, 1), (1.5681495, 0.69044531))
    high_pass = biquad_response(hertz, TELEPHONE_RATE, (-1.9930131, 1), (-1.797044, 0.8301293))
    return Filter(np.fft.irfft(0.69529625 * low_pass * high_pass)[:160])


@functools.lru_cache(maxsize=32)
def _tilt_filter(tilt: float, rate: int) -> Filter:
    return zero_phase(lambda hertz: 10 ** (tilt * np.log2(np.maximum(hertz, 100) / 1000) / 20), rate, 0.064)


@functools.lru_cache(maxsize=32)
def _ripple_filter(sizes: tuple[float, ...], rate: int) -> Filter:
    def gains(hertz: np.ndarray) -> np.ndarray:
        place = np.minimum(to_mel(hertz) / to_mel(SPEECH_RATE / 2), 1)
        return 10 ** (np.cos(np.pi * np.outer(place, _RIPPLES)) @ sizes / 20)

    return zero_phase(gains, rate, 0.064)


@functools.lru_cache(maxsize=32)
def _response_filter(impulse: Audio, rate: int) -> Filter:
    taps = response_taps(impulse, rate)
    return Filter(taps, int(np.abs(taps).argmax()))

"""Wavelet sub-bands. One step of the transform halves a band: a[k] = Σ_j h[j] x[2k + 1 - j], and d[k] likewise with g.

Splitting only the low half each time gives dyadic bands, and splitting both gives equal ones. Decimating a high half
mirrors its spectrum, so the band that is i-th in frequency lies along the Gray code of i, and is mirrored if i is odd.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np
import pywt

from asrkit.corpus import Audio
from asrkit.corpus.audio.signal import LOWEST_RATE
from asrkit.errors import unknown
from asrkit.frontends.analysis.mfcc import Dct
from asrkit.frontends.data import TrainingData
from asrkit.frontends.features import Features, Layout
from asrkit.frontends.normalisation.floor import Floor
from asrkit.frontends.stage import FeatureStage
from asrkit.frontends.streams.weighting import USUAL_SNR, estimated_snr

_CEPSTRA = 6
_LIMITS = "at most 3 at 8 kHz, and 4 at 16 kHz"
_MOST_LEVELS = 7  # What 192 kHz can carry.


@dataclass(frozen=True)
class Subbands(FeatureStage):
    """Split the audio into wavelet bands, lowest first, and run the rest of the chain on each.

    A 'dyadic' ``split`` gives ``levels`` + 1 bands, and an 'equal' one 2 ** ``levels``; the default is four either way.
    ``wavelet`` is any discrete one of PyWavelets. ``full`` puts the whole band before them as one more stream.
    Noise in one band leaks into the next, so a band's cepstra ignore what is ``floor`` dB under its mean: 0 keeps all.
    """

    takes = ("audio",)

    split: Literal["dyadic", "equal"] = "dyadic"
    levels: int | None = None
    wavelet: str = "db5"
    full: bool = True
    floor: float = 20.0

    def check(self) -> None:
        self.require(
            self.levels is None or 1 <= self.levels <= _MOST_LEVELS,
            f"levels must be 1 or more, and no more than the sample rate can carry: {_LIMITS}",
        )
        self.branches()

    def branches(self) -> tuple[FeatureStage, ...]:
        levels = self.levels or (3 if self.split == "dyadic" else 2)
        if self.split == "dyadic":
            nodes = [(levels, 0), *((level, 1) for level in range(levels, 0, -1))]
        else:
            nodes = [(levels, index) for index in range(2**levels)]
        return tuple(Subband(level, index, self.wavelet, self.floor) for level, index in [(0, 0)] * self.full + nodes)


@dataclass(frozen=True)
class Subband(FeatureStage):
    """One stream of subbands: of 2 ** ``level`` equal bands, number ``index`` from the lowest.

    The result is audio at 1 / 2 ** ``level`` of the rate, with its frequencies in order and the filters' delay removed.
    """

    takes = ("audio",)

    level: int = 1
    index: int = 0
    wavelet: str = "db5"
    floor: float = 20.0

    def check(self) -> None:
        self.require(0 <= self.level <= _MOST_LEVELS, f"level must be 0 to {_MOST_LEVELS}")
        self.require(0 <= self.index < 2**self.level, f"index must be 0 to {2**self.level - 1}")
        self.require(0 <= self.floor <= 200, "floor must be 0 to 200 dB")
        _wavelet(self.wavelet)

    def tailor(self, later: FeatureStage) -> tuple[FeatureStage, ...]:
        """A band's cepstra are floored, and fewer: its spectrum has few peaks, and more would describe the pitch."""
        if not (self.level and isinstance(later, Dct)):
            return (later,)
        cepstra = replace(later, cepstra=later.cepstra or _CEPSTRA)
        return (Floor(self.floor), cepstra) if self.floor else (cepstra,)

    def output(self, layout: Layout) -> Layout:
        self.check_input(layout)
        self.require(layout.band is None, "the audio is split already. Split it once, with more levels")
        self.require(
            layout.rate >= LOWEST_RATE << self.level,
            f"{layout.rate} Hz audio cannot carry {self.level} levels, as a band must be at least "
            f"{LOWEST_RATE // 2} Hz wide. Use fewer levels: {_LIMITS}",
        )
        if not self.level:
            return layout
        rate = self._rate(layout.rate)
        return replace(layout, rate=rate, band=(self.index * rate / 2, (self.index + 1) * rate / 2))

    def fit(self, data: TrainingData) -> float | None:
        """The band's usual SNR, by which noise is noticed: four fifths of the training utterances have more."""
        if not self.level:
            return None
        speech = (Audio(samples, data.layout.rate) for speaker in data.speakers(minutes=1) for samples in speaker)
        return float(np.percentile([estimated_snr(self.extract(audio)) for audio in speech], 20))

    def apply(self, features: Features) -> Features:
        audio = self.extract(features.audio) if self.level else features.audio
        return Features(audio.samples, features.layout, audio, {**features.notes, USUAL_SNR: self.learned})

    def extract(self, audio: Audio) -> Audio:
        """This band of ``audio``, and of the noise in it if that is known."""
        rate = self._rate(audio.rate)
        audio = audio.resampled(rate << self.level)
        span = audio.span and (audio.span[0] >> self.level, -(-audio.span[1] >> self.level))
        noise = None if audio.noise is None else self._coefficients(audio.noise)
        return Audio(self._coefficients(audio.samples), rate, audio.id, noise=noise, span=span)

    def _rate(self, whole: int) -> int:
        """Rounded up, for a rate such as 11025 Hz that cannot be halved."""
        return -(-whole >> self.level)

    def _coefficients(self, samples: np.ndarray) -> np.ndarray:
        if not len(samples):
            return samples
        (wavelet, delays), path = _wavelet(self.wavelet), self.index ^ self.index >> 1
        samples = samples if samples.flags.writeable else samples.copy()  # PyWavelets refuses read-only arrays.
        for step in reversed(range(self.level)):
            high = path >> step & 1
            samples = pywt.downcoef("ad"[high], samples, wavelet)[delays[high] :][: (len(samples) + 1) // 2]
        if self.index % 2:
            samples[1::2] *= -1
        return samples


@lru_cache(maxsize=64)
def _wavelet(name: str) -> tuple[pywt.Wavelet, list[int]]:
    """The wavelet, and by how many coefficients its low and high filters delay a signal's energy."""
    if name.lower() not in (known := pywt.wavelist(kind="discrete")):
        raise unknown("wavelet", name, known)
    wavelet = pywt.Wavelet(name.lower())
    energies = np.square([wavelet.dec_lo, wavelet.dec_hi])
    centres = energies @ np.arange(wavelet.dec_len) / energies.sum(axis=1)
    return wavelet, [round((centre - 0.5) / 2) for centre in centres]

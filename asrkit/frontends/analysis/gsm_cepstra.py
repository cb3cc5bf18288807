"""Features from GSM 06.10 frames, with no waveform. Speech is a residual E through a filter 1 / A, so

    log |S|² = log 1 / |A|² + log |E|²

and the two terms' cepstra add. That is exact in each FFT bin, and only roughly so in a mel filter W. The default set
therefore multiplies first. The RPE pulses hold the residual up to about 1.3 kHz, and above that mostly a mirror image,
so it also takes out the residual's shape r = log(W |E|² / ΣW) by 1 - w, where w falls from 1 to 0:

    log W |S|² = log W |E / A|² - (1 - w) (r - mean of r over the filters)
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np
import scipy.fft

from asrkit import gsm
from asrkit.corpus import Audio
from asrkit.corpus.audio.origin import GsmOrigin
from asrkit.dsp import lpc
from asrkit.dsp.filterbank import FilterBank
from asrkit.dsp.stft import QUANTISATION_POWER, Framing
from asrkit.frontends.analysis.mfcc import Dct, Logmel
from asrkit.frontends.features import Features, Layout
from asrkit.frontends.stage import FeatureStage
from asrkit.gsm.ratios import PREEMPHASIS
from asrkit.gsm.source_filter import SourceFilter

_FADE = 1000.0, 2400.0  # Hz between which w falls from 1 to 0.
_CUTOFF = 8


@dataclass(frozen=True)
class GsmLogmel(Logmel):
    """Log-mel energies from GSM frames, on the scale of ``logmel`` at 8 kHz. Audio that has no frames is encoded.

    With ``quantised=False`` they come from the encoder's analysis of the uncoded audio, as a reference.
    """

    takes = ("audio",)
    any_rate = True
    reads_samples = False

    quantised: bool = True

    def output(self, layout: Layout) -> Layout:
        self.require(
            layout.domain != "audio" or layout.bank is None or layout.bank.framing.rate == gsm.RATE,
            f"it describes audio at {gsm.RATE} Hz, but the model is for {layout.rate} Hz. Train it on GSM audio",
        )
        return super().output(replace(layout, rate=gsm.RATE))

    def apply(self, features: Features) -> np.ndarray:
        return _mel_analysis(self).speech(self._source_filter(features.audio), faded=self.quantised)

    def _source_filter(self, audio: Audio) -> SourceFilter:
        self.require(
            audio.gsm is not None or not isinstance(audio.origin, GsmOrigin),
            f"{audio.id} was changed after GSM decoding, or is GSM in a file other than .gsm or 8 kHz WAV, so its "
            "frames are lost. Make gsm the last condition (which codes a GSM file a second time) and this the first "
            "stage, or use mfcc",
        )
        if audio.gsm is None:
            samples = audio.resampled(gsm.RATE).samples
            if self.quantised:
                return SourceFilter.transmitted(gsm.GsmFrames(gsm.encode(samples), length=len(samples)))
            return SourceFilter.unquantised(samples)
        if self.quantised:
            return SourceFilter.transmitted(audio.gsm)
        self.require(
            audio.uncoded is not None,
            f"quantised=False needs the audio from before the codec, and {audio.id} is from a GSM file, which does "
            "not hold the unquantised ratios or residual. Use the PCM originals, or leave out quantised=False",
        )
        return SourceFilter.unquantised(np.asarray(audio.uncoded))


@dataclass(frozen=True)
class _Kind:
    """The option that comes first, so that it can be given without its name."""

    kind: Literal["weighted", "lar", "residual", "sum", "concatenation"] = "weighted"


@dataclass(frozen=True)
class GsmCepstra(GsmLogmel, _Kind):
    """Cepstra from GSM frames. The ``kind`` 'weighted' is short for ``gsm_logmel | dct``.

    The others are the cepstra of the log area ratios ('lar') or of the 'residual', their 'sum', or their
    'concatenation': the first ``cutoff`` (8) of the ratios', and the rest of the residual's. Their ``scale`` is 'mel',
    or 'linear' for plain LPC cepstra. The ratios carry no level; with ``energy``, c0 is the sum's, which does.
    """

    cutoff: int | None = None
    scale: Literal["mel", "linear"] = "mel"
    energy: bool = False
    cepstra: int | None = None
    lifter: float = 22.0

    def check(self) -> None:
        super().check()
        self.require(self.cepstra is None or self.cepstra >= 1, "cepstra must be 1 or more")
        self.require(self.lifter >= 0, "lifter must be 0 or more")
        self.require(self.cutoff is None or self.kind == "concatenation", "a cutoff needs kind='concatenation'")
        self.require(
            self.kind != "concatenation" or 0 <= self._from_ratios <= self._count,
            f"cutoff must be 0 to {self._count}, the number of cepstra",
        )
        if self.scale == "linear":
            self.require(self.kind != "weighted", "scale='linear' needs another kind, such as 'lar' or 'sum'")
            self.require(self._count <= self.length * gsm.RATE / 2, "the frames are too short for so many cepstra")
            for option in ("filters", "low", "high", "bank", "preemphasis", "lifter"):
                self.require(getattr(self, option) == getattr(GsmCepstra, option), f"{option} needs scale='mel'")

    def expand(self) -> tuple[FeatureStage, ...]:
        if self.kind != "weighted":
            return (self,)
        logmel = GsmLogmel(**{option: getattr(self, option) for option in GsmLogmel.option_types()})
        return logmel, Dct(self.cepstra, self.lifter)

    def output(self, layout: Layout) -> Layout:
        logmel = super().output(layout)
        if self.scale == "linear":
            return Layout("cepstral", gsm.RATE, self.shift, altered_by=(str(self),), width=self._count)
        cepstral = Dct(self._count, self.lifter).output(logmel)
        return cepstral if self.kind in ("weighted", "sum") else replace(cepstral, altered_by=(str(self),))

    def apply(self, features: Features) -> np.ndarray:
        signal = self._source_filter(features.audio)
        index = np.arange(self._count)
        both = (self.kind == "sum") | (self.energy & (index == 0))
        streams = (
            (self._envelope, both | (index < self._from_ratios)),
            (self._residual, both | (index >= self._from_ratios)),
        )
        return np.sum([stream(signal) * used for stream, used in streams if used.any()], axis=0)

    @property
    def _count(self) -> int:
        return self.cepstra or min(13, self.filters or 13)

    @property
    def _from_ratios(self) -> int:
        return {"lar": self._count, "residual": 0}.get(self.kind, _CUTOFF if self.cutoff is None else self.cutoff)

    def _envelope(self, signal: SourceFilter) -> np.ndarray:
        analysis = _mel_analysis(self)
        if self.scale == "mel":
            return analysis.envelope(signal) @ _cosines(self)
        return signal.envelope(analysis.framing, lambda polynomials: lpc.cepstra(polynomials, self._count))

    def _residual(self, signal: SourceFilter) -> np.ndarray:
        analysis = _mel_analysis(self)
        if self.scale == "mel":
            return analysis.residual(signal) @ _cosines(self)
        return _real_cepstra(analysis.framing, signal.residual, self._count)


class _MelAnalysis:
    """Log energies (frames, filters): of the speech, as ``bank`` would find them, and of the two streams in it."""

    def __init__(self, bank: FilterBank) -> None:
        self.framing = replace(bank.framing, preemphasis=0)  # The residual is white already.
        self._bank, self._plain = bank, replace(bank, framing=self.framing)
        delay = np.exp(-2j * np.pi * self.framing.frequencies / gsm.RATE)
        # The codec's pre-emphasis is traded for ours.
        self._emphasis = np.abs((1 - bank.framing.preemphasis * delay) / (1 - PREEMPHASIS * delay)).astype(np.float32)
        self._filters = bank.matrix * self._emphasis[:, None] ** 2
        self._log_areas = np.log(bank.matrix.sum(axis=0))
        w = np.interp(bank.centres, _FADE, (1, 0))
        self._image = ((np.eye(bank.filters) - 1 / bank.filters) * (1 - w)).astype(np.float32)

    def speech(self, signal: SourceFilter, faded: bool) -> np.ndarray:
        """Each filter's output for the residual through the envelope; if ``faded``, without the mirror image."""
        energies = np.empty((self.framing.count(len(signal.residual)), self._bank.filters), np.float32)
        for rows, spectra in self.framing.spectra(signal.residual):
            image = (self._plain.filtered(spectra) - self._log_areas) @ self._image if faded else 0
            gains = np.exp(signal.envelope_at(self.framing, self._log_gains, rows))
            spectra *= np.multiply(gains, self._emphasis, out=gains)
            np.subtract(self._bank.filtered(spectra), image, out=energies[rows])
        return energies

    def envelope(self, signal: SourceFilter) -> np.ndarray:
        """Each filter's output for a residual of unit power density."""
        size = self.framing.fft_size
        return signal.envelope(self.framing, lambda each: np.log(lpc.power_response(each, size) @ self._filters))

    def residual(self, signal: SourceFilter) -> np.ndarray:
        """The mean power density under each filter."""
        return self._plain.log_energies(signal.residual) - self._log_areas

    def _log_gains(self, polynomials: np.ndarray) -> np.ndarray:
        return np.log(lpc.power_response(polynomials, self.framing.fft_size)) / 2


@lru_cache(maxsize=64)
def _mel_analysis(stage: GsmLogmel) -> _MelAnalysis:
    bank = GsmLogmel.output(stage, Layout("audio", gsm.RATE)).bank
    assert bank
    return _MelAnalysis(bank)


@lru_cache(maxsize=64)
def _cosines(stage: GsmCepstra) -> np.ndarray:
    transform = stage.output(Layout("audio", gsm.RATE)).dct
    assert transform
    return transform.matrix.T


def _real_cepstra(framing: Framing, samples: np.ndarray, count: int) -> np.ndarray:
    """The inverse transform of each frame's log power spectrum."""
    floor = np.float32(QUANTISATION_POWER * (framing.taper**2).sum())
    return scipy.fft.irfft(np.log(framing.power(samples) + floor))[:, :count]

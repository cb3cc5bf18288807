"""Smooth spectral envelopes: z = C log(W |Z|²), and back.

The way back interpolates C⁺z between the filters' peaks. The pseudoinverse of W would give negative powers.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from asrkit.corpus import Audio
from asrkit.dsp.bandwidth import upper_band_level
from asrkit.dsp.filterbank import CosineTransform, FilterBank, to_mel
from asrkit.dsp.stft import QUANTISATION_POWER, Framing
from asrkit.frontends.features import Layout
from asrkit.runtime.archive import expect, storable

NARROW_RATE, WIDE_RATE = 8000, 16000
BANDS = {"low": (50.0, 300.0), "narrow": (300.0, 3400.0), "high": (3400.0, 8000.0)}
"""In Hz: what a telephone channel removes, and between them what it passes."""

FREQUENCIES = Framing(WIDE_RATE).frequencies
"""Where envelopes are given: the bins of a 512-point FFT at 16 kHz."""

_EMPTY = -45.0  # dB: an upper band this far under the lower holds only what resampling and rounding left.


@storable("analysis", "bank dct")
@dataclass(frozen=True)
class Analysis:
    """Cepstra or, with no ``dct``, log-mel energies."""

    bank: FilterBank
    dct: CosineTransform | None

    def __post_init__(self) -> None:
        expect(self.dct is None or self.dct.filters == self.bank.filters, "analysis")

    @classmethod
    def of(cls, layout: Layout) -> Self:
        assert layout.bank
        return cls(layout.bank, None if layout.domain == "logmel" else layout.dct)

    @property
    def layout(self) -> Layout:
        framing, width = self.bank.framing, self.dct.cepstra if self.dct else self.bank.filters
        return Layout(
            "cepstral" if self.dct else "logmel", framing.rate, framing.shift, self.bank, self.dct, width=width
        )

    def __call__(self, audio: Audio) -> np.ndarray:
        """(frames, columns)."""
        return self._from_energies(self.bank.log_energies(audio.resampled(self.bank.framing.rate).samples))

    @cached_property
    def unit(self) -> np.ndarray:
        """What a gain of e in power adds to a frame."""
        return self._from_energies(np.ones(self.bank.filters, np.float32))

    @cached_property
    def spread(self) -> np.ndarray:
        """(columns, bins): from a frame to its envelope's log power at ``FREQUENCIES``, smoothed to 19 cepstra."""
        bank = self.bank
        smooth = CosineTransform(bank.filters, min(19, bank.filters)).matrix
        rows = (self.dct.inverse.T if self.dct else np.eye(bank.filters)) @ smooth.T @ smooth
        return np.array([np.interp(to_mel(FREQUENCIES), to_mel(bank.centres), row) for row in rows], np.float32)

    def density(self, frames: np.ndarray) -> np.ndarray:
        """The envelopes as power per hertz, (frames, bins), with the filters' widths and pre-emphasis undone."""
        over_rounding = (frames - self._from_energies(np.log(self.bank.floor))) @ self.spread
        return np.exp(np.clip(over_rounding, -30, 60)) * (2 * QUANTISATION_POWER / self.bank.framing.rate)

    def _from_energies(self, energies: np.ndarray) -> np.ndarray:
        return energies @ self.dct.matrix.T if self.dct else energies


WIDE = Analysis(FilterBank(Framing(WIDE_RATE), 64, 50.0, 8000.0), CosineTransform(64, 19))
"""The paper's analysis of wideband speech."""


def narrow_analysis(cepstra: int, wide: Framing) -> Analysis:
    """The span of ``WIDE``'s filters 4 to 48, at 8 kHz, in frames that line up with ``wide``."""
    framing = Framing(NARROW_RATE, max(wide.length, 0.025), wide.shift)
    return Analysis(FilterBank(framing, 45, 140.0, 4000.0), CosineTransform(45, cepstra))


def is_wideband(audio: Audio) -> bool:
    """Whether ``audio`` has sound well above 4 kHz, and not just a sample rate that could hold it."""
    return audio.rate > NARROW_RATE and upper_band_level(audio.resampled(WIDE_RATE).samples) > _EMPTY

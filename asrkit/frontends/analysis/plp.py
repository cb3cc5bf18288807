"""Perceptual linear prediction (Hermansky, 1990): the cepstra of an all-pole model g / |A|² of (E P)^(1/3).

P are the critical bands' powers, and E the ear's sensitivity at each band's centre of f Hz:
E = (f² + 1200²) f⁴ / ((f² + 400²)² (f² + 3100²)). The first and last bands are repeated at 0 and π, and c₀ is log g.
RASTA-PLP (Hermansky and Morgan, 1994) filters log P over time first.
"""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from asrkit.dsp import lpc
from asrkit.dsp.filterbank import BankKind, FilterBank
from asrkit.frontends.analysis.mfcc import Dct, Logmel
from asrkit.frontends.features import Features, Layout
from asrkit.frontends.normalisation.rasta import Rasta
from asrkit.frontends.stage import FeatureStage


@dataclass(frozen=True)
class AllPole(Dct):
    """As ``dct``, but the cepstra of PLP's model of the bands' loudness. Its ``order`` is by default cepstra - 1."""

    order: int | None = None

    def check(self) -> None:
        super().check()
        self.require(self.order is None or self.order >= 1, "order must be 1 or more")

    def output(self, layout: Layout) -> Layout:
        result = super().output(layout)
        assert layout.bank
        filters = layout.bank.filters
        self.require((self.order or 1) <= filters, f"{filters} filters cannot give a model of order {self.order}")
        return replace(result, altered_by=(*layout.altered_by, self.name))

    def apply(self, features: Features) -> np.ndarray:
        values, bank, band = features.values, features.layout.bank, features.layout.band
        assert bank
        self.require(values.shape[1] >= bank.filters, "a stage before it removed some of the filters")
        count = self.cepstra or min(13, bank.filters)
        lags = _lags(bank, band[0] if band else 0.0, self.order or count - 1)
        polynomial, _, gain = lpc.levinson(np.exp(values[:, : bank.filters] / 3, dtype=float) @ lags)
        cepstra = lpc.cepstra(polynomial, count)
        cepstra[:, 0] = np.log(gain)
        if self.lifter:
            cepstra *= 1 + self.lifter / 2 * np.sin(np.pi * np.arange(count) / self.lifter)
        return np.hstack([cepstra, values[:, bank.filters :]])


@lru_cache(maxsize=64)
def _lags(bank: FilterBank, offset: float, order: int) -> np.ndarray:
    """From the cube roots of powers to the autocorrelation, as (filters, order + 1). ``offset`` is a sub-band's Hz."""
    square = (bank.centres + offset) ** 2
    sensitivity = (square + 1200**2) * square**2 / ((square + 400**2) ** 2 * (square + 3100**2))
    spectra = np.pad(np.diag(np.cbrt(sensitivity)), ((0, 0), (1, 1)), "edge")
    return np.fft.irfft(spectra)[:, : order + 1]


@dataclass(frozen=True)
class Plp(Logmel):
    """Perceptual linear prediction. Short for ``logmel(bank='bark') | all_pole``, with ``rasta`` between if asked."""

    low: float = 100.0
    bank: BankKind = field(default="bark", kw_only=True)
    cepstra: int | None = None
    lifter: float = 22.0
    order: int | None = None
    rasta: bool = False

    def expand(self) -> tuple[FeatureStage, ...]:
        logmel = Logmel(**{option: getattr(self, option) for option in Logmel.option_types()})
        return logmel, *[Rasta()] * self.rasta, AllPole(self.cepstra, self.lifter, self.order)

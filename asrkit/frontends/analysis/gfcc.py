"""Gammatone frequency cepstral coefficients (Zhao, Shao and Wang, 2012): c = C |G|^(1/3).

|G| is the magnitude in each gammatone channel, so the powers are raised to 1/6.
"""

from dataclasses import dataclass, field

from asrkit.dsp.filterbank import BankKind
from asrkit.frontends.analysis.mfcc import Logmel
from asrkit.frontends.analysis.root import RootDct
from asrkit.frontends.stage import FeatureStage


@dataclass(frozen=True)
class Gfcc(Logmel):
    """Gammatone cepstra. Short for ``logmel(bank='gammatone') | root_dct``; ``exponent`` is that of the powers."""

    filters: int | None = 64
    low: float = 50.0
    bank: BankKind = field(default="gammatone", kw_only=True)
    cepstra: int | None = None
    exponent: float = 1 / 6

    def expand(self) -> tuple[FeatureStage, ...]:
        logmel = Logmel(**{option: getattr(self, option) for option in Logmel.option_types()})
        return logmel, RootDct(self.cepstra, 0.0, self.exponent)

"""Mel-frequency cepstra: c = C log(W |X|²), for a frame's spectrum X, the mel filters W and the DCT C."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import ClassVar, Literal

import numpy as np

from asrkit.dsp.filterbank import BankKind, CosineTransform, FilterBank
from asrkit.dsp.stft import Framing
from asrkit.frontends.analysis.energy import Energy
from asrkit.frontends.analysis.spectrum import check_framing
from asrkit.frontends.batching import BatchedStage
from asrkit.frontends.features import Domain, Features, Layout
from asrkit.frontends.stage import FeatureStage


@dataclass(frozen=True)
class Logmel(BatchedStage):
    """Log mel filter-bank energies. ``length`` and ``shift`` are seconds; ``high`` defaults to 95% of Nyquist.

    By default there are 23 filters, or as many as a low rate's short frames can resolve. ``bank`` chooses their kind.
    """

    takes: ClassVar[tuple[Domain, ...]] = ("audio", "spectrum")

    filters: int | None = None
    low: float = 20.0
    high: float | None = None
    length: float = 0.025
    shift: float = 0.01
    window: Literal["hamming", "hann", "rectangular"] = "hamming"
    preemphasis: float = 0.97
    bank: BankKind = field(default="mel", kw_only=True)

    def check(self) -> None:
        self.require(self.filters is None or 1 <= self.filters <= 512, "filters must be 1 to 512")
        check_framing(self)

    def output(self, layout: Layout) -> Layout:
        self.check_input(layout)
        bank = self.filter_bank(layout)
        return replace(
            layout, domain="logmel", shift=bank.framing.shift, bank=bank, dct=None, width=bank.filters, framing=None
        )

    def filter_bank(self, layout: Layout) -> FilterBank:
        """The filters for the audio or spectrum that ``layout`` describes."""
        return _bank(self, layout.rate, layout.framing, layout.domain == "spectrum")

    def apply_joined(self, values: np.ndarray, starts: list[int], layout: Layout) -> tuple[np.ndarray, list[int]]:
        bank = self.filter_bank(layout)
        if layout.domain == "spectrum":
            return bank.filtered(values), starts
        return bank.log_energies(values, starts), bank.framing.first_frames(starts)


@lru_cache(maxsize=64)
def _bank(stage: Logmel, rate: int, given: Framing | None, framed: bool) -> FilterBank:
    high = 0.475 * rate if stage.high is None else stage.high
    stage.require(0 <= stage.low < high <= rate / 2, f"it needs 0 <= low < high <= {rate / 2:g} for audio at {rate} Hz")
    framing = Framing(rate, stage.length, stage.shift, stage.window, stage.preemphasis)
    if framed:
        stage.require(given is not None, "the frequencies of its input are unknown. Start with spectrum")
        stage.require(framing in (given, Framing(rate)), "give length, shift, window and preemphasis to spectrum")
        framing = given or framing
    bank = FilterBank(framing, stage.filters or min(23, max(1, framing.fft_size // 4)), stage.low, high, stage.bank)
    stage.require(
        bool(bank.matrix.any(axis=0).all()), "some filters fall between FFT bins. Use fewer, or longer frames"
    )
    return bank


@dataclass(frozen=True)
class Dct(FeatureStage):
    """The first ``cepstra`` of the log-mel energies, c0 included. Any further columns pass through.

    By default there are 13, or one for each filter if those are fewer.
    """

    takes = ("logmel",)

    cepstra: int | None = None
    lifter: float = 22.0

    def check(self) -> None:
        self.require(self.cepstra is None or self.cepstra >= 1, "cepstra must be 1 or more")
        self.require(self.lifter >= 0, "lifter must be 0 or more")

    def output(self, layout: Layout) -> Layout:
        self.check_input(layout)
        self.require(layout.orders == 1, "put it before deltas")
        filters = layout.bank.filters if layout.bank else 0
        self.require((self.cepstra or 1) <= filters, f"{filters} filters cannot give {self.cepstra} cepstra")
        dct = _transform(self, filters)
        return replace(layout, domain="cepstral", dct=dct).widened(dct.cepstra - filters)

    def apply(self, features: Features) -> np.ndarray:
        assert features.layout.bank
        values, filters = features.values, features.layout.bank.filters
        self.require(values.shape[1] >= filters, "a stage before it removed some of the filters")
        cepstra = values[:, :filters] @ _transform(self, filters).matrix.T
        return cepstra if values.shape[1] == filters else np.hstack([cepstra, values[:, filters:]])


@lru_cache(maxsize=64)
def _transform(stage: Dct, filters: int) -> CosineTransform:
    return CosineTransform(filters, stage.cepstra or min(13, filters), stage.lifter)


@dataclass(frozen=True)
class Mfcc(Logmel):
    """Short for ``logmel | dct``. With ``energy``, the frame's log energy takes the place of c0."""

    cepstra: int | None = None
    lifter: float = 22.0
    energy: bool = False

    def expand(self) -> tuple[FeatureStage, ...]:
        logmel = Logmel(**{option: getattr(self, option) for option in Logmel.option_types()})
        return logmel, Dct(self.cepstra, self.lifter), *[Energy(replace_c0=True)] * self.energy

"""A spectral floor: log(E + 10^(-depth / 10) · mean of E over the utterance), for each filter's energy E."""

from dataclasses import dataclass, replace

import numpy as np

from asrkit.frontends.features import Features, Layout
from asrkit.frontends.stage import FeatureStage


@dataclass(frozen=True)
class Floor(FeatureStage):
    """Add to each mel filter its own mean power over the utterance, less ``depth`` dB, which masks weaker noise."""

    takes = ("logmel",)

    depth: float = 20.0

    def check(self) -> None:
        self.require(0 <= self.depth <= 200, "depth must be 0 to 200 dB")

    def output(self, layout: Layout) -> Layout:
        self.check_input(layout)
        return replace(layout, altered_by=(*layout.altered_by, "floor, which subbands adds unless its floor=0"))

    def apply(self, features: Features) -> np.ndarray:
        assert features.layout.bank
        values = features.values.copy()
        energies = values[:, : features.layout.bank.filters]
        powers = np.exp(energies)
        powers += powers.sum(axis=0) * (10 ** (-self.depth / 10) / max(len(powers), 1))
        np.log(powers, out=energies)
        return values

"""Feature enhancement by the Zero Variance Model: x̂ = Σ_s p(s | y) ν_s, under a GMM of clean cepstra.

See :mod:`.iterated_vts` for ν_s, and :mod:`.cepstral_prior` for the rest.
"""

from dataclasses import dataclass

import numpy as np

from asrkit.dsp.filterbank import CosineTransform
from asrkit.frontends.compensation.cepstral_prior import MOST_COMPONENTS, CepstralPrior, Inference
from asrkit.frontends.data import TrainingData
from asrkit.frontends.features import Features, Layout
from asrkit.frontends.stage import FeatureStage

_CEPSTRA = 13  # Those that are enhanced, for log-mel input.


@dataclass(frozen=True)
class PriorStage(FeatureStage, abstract=True):
    """The options of a stage that has a :class:`CepstralPrior`."""

    components: int = 256
    shortlist: int = 8
    temperature: float = 2.0
    level: bool = True

    def check(self) -> None:
        self.require(1 <= self.components <= MOST_COMPONENTS, f"components must be 1 to {MOST_COMPONENTS}")
        self.require(1 <= self.shortlist <= 256, "shortlist must be 1 to 256")
        self.require(1 <= self.temperature <= 100, "temperature must be 1 to 100")

    @property
    def inference(self) -> Inference:
        return Inference(self.shortlist, self.temperature)


@dataclass(frozen=True)
class EnhancingStage(PriorStage, abstract=True):
    """And of one that removes noise with it."""

    temperature: float = 4.0
    iterations: int = 2
    transitions: bool = True

    def check(self) -> None:
        super().check()
        self.require(0 <= self.iterations <= 50, "iterations must be 0 to 50")

    @property
    def inference(self) -> Inference:
        return Inference(self.shortlist, self.temperature, 1 + self.iterations, self.transitions)


@dataclass(frozen=True)
class Zvm(EnhancingStage):
    """Remove noise from cepstra or log-mel energies, by the Zero Variance Model.

    Each frame keeps its ``shortlist`` likeliest components, and moves each one's expansion point ``iterations`` times.
    """

    takes = ("cepstral", "logmel")
    test_only = True

    def output(self, layout: Layout) -> Layout:
        self.check_input(layout)
        self.require(
            layout.bank is not None and not layout.altered_by and (layout.domain == "logmel" or bool(layout.dct)),
            f"it needs plain cepstra, in which noise and speech add. The order is: mfcc | {self} | cms | deltas",
        )
        return layout

    def fit(self, data: TrainingData) -> CepstralPrior:
        dct, forward, _ = _transforms(data.layout)
        speakers = data.speakers(minutes=max(10, self.components / 12), clean=True)
        cepstra = [values[:, : len(forward)] @ forward for speaker in speakers for values in speaker if len(values)]
        self.require(bool(cepstra), "the training audio is too short to give any frames")
        return CepstralPrior.fit(cepstra, dct, self.components, self.level, context=3 * self.transitions)

    def apply(self, features: Features) -> np.ndarray:
        self.require(self.learned is not None, "it must be fitted first. Use asrkit.train or fit_frontend")
        dct, forward, back = _transforms(features.layout)
        values = features.values.copy()
        noisy = values[:, : len(forward)] @ forward
        posteriors = self.learned.posteriors(noisy, self.inference)
        clean = [each.mean() + each.level * dct.matrix.sum(axis=1) for each in posteriors]
        if clean:
            values[:, : len(forward)] += (np.concatenate(clean) - noisy) @ back
        return values


def _transforms(layout: Layout) -> tuple[CosineTransform, np.ndarray, np.ndarray]:
    """The orthonormal DCT to work in, and the matrices that take the features' rows there and back."""
    assert layout.bank
    own, filters = layout.dct if layout.domain == "cepstral" else None, layout.bank.filters
    dct = CosineTransform(filters, own.cepstra if own else min(_CEPSTRA, filters))
    return (dct, own.inverse.T @ dct.matrix.T, dct.matrix @ own.matrix.T) if own else (dct, dct.matrix.T, dct.matrix)

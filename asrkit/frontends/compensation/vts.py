"""VTS and VPP compensation: x̂ = Σ_s p(s | y) ν_s, under a GMM of the clean training audio's log-mel energies.

The two differ only in how they approximate g(v) = log(1 + eᵛ). See :mod:`.logmel_vts`.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np

from asrkit import gmm
from asrkit.frontends.compensation.environment import without_channel
from asrkit.frontends.compensation.logmel_vts import Enhancer, estimate_environment
from asrkit.frontends.compensation.mismatch import Approximation, piecewise, taylor
from asrkit.frontends.data import TrainingData
from asrkit.frontends.features import Features, Layout
from asrkit.frontends.stage import FeatureStage
from asrkit.gmm import Mixtures


@dataclass(frozen=True)
class Vts(FeatureStage):
    """Remove noise and the channel from log-mel energies, by a vector Taylor series.

    EM finds each utterance's noise and, with ``channel``, one channel for each ``scope``, in at most ``iterations``.
    ``order`` is that of the clean estimate, and ``smooth`` steadies its posteriors. The notes gain noise_mean,
    noise_variance, channel and log_likelihoods.
    """

    takes = ("logmel",)
    test_only = True
    approximation: ClassVar[Approximation] = staticmethod(taylor)

    components: int = 128
    order: Literal[0, 1] = 1
    smooth: bool = True
    channel: bool = True
    iterations: int = 8
    scope: Literal["speaker", "utterance"] = "speaker"

    def check(self) -> None:
        self.require(1 <= self.components <= 4096, "components must be 1 to 4096")
        self.require(0 <= self.iterations <= 100, "iterations must be 0 to 100")

    def output(self, layout: Layout) -> Layout:
        obstacle = layout.altered_by[0] if layout.altered_by else "dct or mfcc" if layout.domain == "cepstral" else ""
        self.require(
            layout.domain == "logmel" and layout.bank is not None and not obstacle,
            f"it needs plain log-mel energies, in which noise and speech add"
            f"{f', so it cannot follow {obstacle}' * bool(obstacle)}. "
            f"The order is: logmel | {self} | dct | cms | deltas",
        )
        return layout

    def fit(self, data: TrainingData) -> Mixtures:
        assert data.layout.bank
        sample = data.speakers(minutes=max(10, self.components / 12), clean=True)
        speakers = [np.concatenate(utterances)[:, : data.layout.bank.filters] for utterances in sample]
        frames = np.concatenate(speakers)
        self.require(len(frames) > 0, "the training audio is too short to give any frames")
        if self.channel:
            mean = frames.mean(axis=0, dtype=float)
            frames = np.concatenate([without_channel(each, mean) for each in speakers])
        return gmm.fit_mixture(frames, self.components)

    def apply_speaker(self, utterances: list[Features]) -> list[Features]:
        groups = [utterances] if self.scope == "speaker" else [[features] for features in utterances]
        return [features for group in groups for features in self._compensated(group)]

    def _compensated(self, utterances: list[Features]) -> list[Features]:
        """These share a channel."""
        prior, approximation = self.learned, type(self).approximation
        self.require(prior is not None, "it must be fitted first. Use asrkit.train or fit_frontend")
        energies = [features.values[:, : prior.dimensions] for features in utterances]
        environment, scores = estimate_environment(
            prior, energies, approximation, channel=self.channel, iterations=self.iterations
        )
        results = []
        for index, features in enumerate(utterances):
            own, values = environment[index], features.values.copy()
            values[:, : prior.dimensions] = Enhancer.of(prior, own, approximation, self.order)(
                energies[index], self.smooth
            )
            notes = {**features.notes, **vars(own), "log_likelihoods": scores}
            results.append(replace(features, values=values, notes=notes))
        return results


@dataclass(frozen=True)
class Vpp(Vts):
    """As ``vts``, by a vector piecewise polynomial, which allows for each Gaussian's spread."""

    approximation: ClassVar[Approximation] = staticmethod(piecewise)

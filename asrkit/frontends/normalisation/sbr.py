"""Signal bias removal (Rahim and Juang, 1996): b ← mean(y - the codeword nearest to y - b), repeated; then y - b.

b starts as the difference from the training mean, so with one codeword this is mean subtraction plus a constant.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from asrkit import gmm
from asrkit.frontends.data import TrainingData
from asrkit.frontends.features import Features, Layout
from asrkit.frontends.stage import FeatureStage

_BLOCK = 2000


@dataclass(frozen=True)
class Sbr(FeatureStage):
    """Subtract the bias that brings the speaker's frames, or the utterance's, nearest to a codebook. It is noted."""

    codewords: int = 64
    scope: Literal["speaker", "utterance"] = "speaker"
    iterations: int = 5

    def check(self) -> None:
        self.require(1 <= self.codewords <= 4096, "codewords must be 1 to 4096")
        self.require(1 <= self.iterations <= 100, "iterations must be 1 to 100")

    def output(self, layout: Layout) -> Layout:
        self.check_input(layout)
        return replace(layout, altered_by=(*layout.altered_by, self.name))

    def fit(self, data: TrainingData) -> dict[str, np.ndarray]:
        """The codewords are a GMM's means, once each speaker's own mean has been replaced by the overall one."""
        speakers = [frames for frames in map(np.concatenate, data.speakers(minutes=10)) if len(frames)]
        self.require(bool(speakers), "the training audio is too short to give any frames")
        mean = np.concatenate(speakers).mean(axis=0, dtype=float).astype(np.float32)
        mixture = gmm.fit_mixture(np.concatenate([each - each.mean(axis=0) for each in speakers]), self.codewords)
        codebook, scale = mixture.means - mixture.weights @ mixture.means, 1 / (mixture.weights @ mixture.variances)
        return {"mean": mean, "codebook": codebook.astype(np.float32), "scale": scale.astype(np.float32)}

    def apply_speaker(self, utterances: list[Features]) -> list[Features]:
        self.require(self.learned is not None, "it must be fitted first. Use asrkit.train or fit_frontend")
        results = []
        for group in [utterances] if self.scope == "speaker" else [[features] for features in utterances]:
            bias = self._bias(np.concatenate([features.values for features in group]) - self.learned["mean"])
            results += [replace(each, values=each.values - bias, notes={**each.notes, "bias": bias}) for each in group]
        return results

    def _bias(self, frames: np.ndarray) -> np.ndarray:
        """Distances are weighted by ``scale``, or c0 and the lifter would decide them."""
        codebook, count = self.learned["codebook"], max(len(frames), 1)
        weighted = codebook * self.learned["scale"]
        bias = mean = (frames.sum(axis=0, dtype=float) / count).astype(np.float32)
        for _ in range(self.iterations):
            hits, offsets = np.zeros(len(codebook), np.float32), (weighted * (codebook / 2 + bias)).sum(axis=1)
            for start in range(0, len(frames), _BLOCK):
                nearest = (frames[start : start + _BLOCK] @ weighted.T - offsets).argmax(axis=1)
                hits += np.bincount(nearest, minlength=len(codebook))
            bias = mean - hits @ codebook / count
        return bias

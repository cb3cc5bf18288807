"""Histogram equalisation (de la Torre and others, 2005): y = G⁻¹(F(x)) for each column.

G is the reference distribution, and F(x) = (r - ½) / n for the value of rank r among n; equal values share their mean
rank. A word or two say little about a speaker, so a speaker's F also counts τ frames of the training distribution.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from asrkit.frontends.data import TrainingData
from asrkit.frontends.features import Features, Layout
from asrkit.frontends.stage import FeatureStage

_PRIOR_FRAMES = 100.0  # τ
_LEVELS = (np.arange(500) + 0.5) / 500  # Of the training quantiles that are stored.


@dataclass(frozen=True)
class Heq(FeatureStage):
    """Give each column of the speaker's frames, or the utterance's, the 'training' or a 'gaussian' distribution."""

    scope: Literal["speaker", "utterance"] = "speaker"
    reference: Literal["training", "gaussian"] = "training"

    def output(self, layout: Layout) -> Layout:
        self.check_input(layout)
        return replace(layout, altered_by=(*layout.altered_by, self.name))

    def fit(self, data: TrainingData) -> np.ndarray:
        """The quantiles, as (columns, levels)."""
        frames = data.frames(minutes=15)
        self.require(len(frames) > 0, "the training audio is too short to give any frames")
        return np.sort(frames.T)[:, (_LEVELS * len(frames)).astype(int)].astype(float)

    def apply_speaker(self, utterances: list[Features]) -> list[np.ndarray]:
        self.require(self.learned is not None, "it must be fitted first. Use asrkit.train or fit_frontend")
        groups = [utterances] if self.scope == "speaker" else [[features] for features in utterances]
        return [values for group in groups for values in self._equalise([features.values for features in group])]

    def _equalise(self, group: list[np.ndarray]) -> list[np.ndarray]:
        from scipy.special import ndtri

        frames = np.concatenate(group)
        prior = _PRIOR_FRAMES if self.scope == "speaker" else 0.0
        for column, quantiles in zip(frames.T, self.learned, strict=True):
            values, places, counts = np.unique(column, return_inverse=True, return_counts=True)
            below = np.cumsum(counts) - counts / 2 + prior * np.interp(values, quantiles, _LEVELS)
            levels = below / (len(frames) + prior)
            mapped = ndtri(levels) if self.reference == "gaussian" else np.interp(levels, _LEVELS, quantiles)
            column[:] = mapped[places]
        return np.split(frames, np.cumsum([len(values) for values in group[:-1]], dtype=int))

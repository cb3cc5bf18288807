"""Mean and variance normalisation: (c - m) / s, over an utterance or a speaker.

The mean of a word or two says more about the words than about the speaker. So a speaker's mean is drawn toward the
training mean m₀: m = (Σ c + τ m₀) / (n + τ) for n frames. Each column's τ is learned, as the number of frames at which
a mean's error equals the spread between speakers. A lone short file is then hardly normalised at all.
"""

from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import ClassVar, Literal

import numpy as np

from asrkit.frontends.data import TrainingData
from asrkit.frontends.features import Features, Layout
from asrkit.frontends.stage import FeatureStage

_PRIOR_FRAMES = 100.0  # τ for variances, and for means when the training data cannot tell.


@dataclass(frozen=True)
class Cms(FeatureStage):
    """Subtract the mean of the speaker's frames, or exactly that of the utterance's."""

    scales: ClassVar[bool] = False

    scope: Literal["speaker", "utterance"] = "speaker"

    def output(self, layout: Layout) -> Layout:
        self.check_input(layout)
        return replace(layout, altered_by=(*layout.altered_by, self.name))

    def fit(self, data: TrainingData) -> dict[str, np.ndarray] | None:
        if self.scope == "utterance":
            return None
        speakers = [[values for values in speaker if len(values)] for speaker in data.speakers(minutes=15)]
        pooled = [np.concatenate(speaker).astype(float) for speaker in speakers if speaker]
        self.require(bool(pooled), "the training audio is too short to give any frames")
        means = np.array([frames.mean(axis=0) for frames in pooled])
        errors = [
            _errors_of_means(frames - mean, np.array(list(map(len, speaker))))
            for speaker, frames, mean in zip(filter(None, speakers), pooled, means, strict=True)
            if len(speaker) > 1
        ]
        prior_frames = np.full(means.shape[1], _PRIOR_FRAMES)
        if len(means) >= 3 and errors:
            prior_frames = np.clip(np.concatenate(errors).mean(axis=0) / (means.var(axis=0, ddof=1) + 1e-20), 5, 500)
        variance = np.average([frames.var(axis=0) for frames in pooled], axis=0, weights=list(map(len, pooled)))
        return {"mean": means.mean(axis=0), "variance": variance, "frames": prior_frames}

    def apply_speaker(self, utterances: list[Features]) -> list[np.ndarray]:
        groups = [utterances] if self.scope == "speaker" else [[features] for features in utterances]
        return [values for group in groups for values in self._normalise([features.values for features in group])]

    def _normalise(self, group: list[np.ndarray]) -> list[np.ndarray]:
        frames, prior = np.concatenate(group), self.learned
        if not len(frames):
            return group
        mean = frames.mean(axis=0, dtype=float)
        if prior:
            mean += prior["frames"] / (len(frames) + prior["frames"]) * (prior["mean"] - mean)
        frames -= mean.astype(np.float32)
        if self.scales:
            variance = np.square(frames).mean(axis=0, dtype=float)
            if prior:
                variance += _PRIOR_FRAMES / (len(frames) + _PRIOR_FRAMES) * (prior["variance"] - variance)
            frames /= np.sqrt(np.maximum(variance, 1e-8)).astype(np.float32)
        return [frames[start:stop] for start, stop in pairwise([0, *accumulate(map(len, group))])]


def _errors_of_means(centred: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """For each of a speaker's utterances, its length times the squared error of its mean."""
    sums = np.add.reduceat(centred, np.cumsum(lengths) - lengths)
    return sums**2 / lengths[:, None] * len(lengths) / (len(lengths) - 1)


@dataclass(frozen=True)
class Cmvn(Cms):
    """As ``cms``, then divide by the standard deviation."""

    scales = True

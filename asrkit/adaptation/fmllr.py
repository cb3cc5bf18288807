"""fMLLR: one affine map x → A x + b for each speaker and stream, which makes their frames likeliest under the model.

The speaker's statistics are pooled with some frames' worth that the model itself would produce, for which the best map
is the identity. So little audio gives a small change, never a wild one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from asrkit.adaptation.stage import Adaptation, FirstPass, Target, View
from asrkit.frontends import Layout
from asrkit.gmm import Mixtures, Occupancy
from asrkit.hmm import AcousticModel
from asrkit.training.affine import AffineStatistics, apply_affine

if TYPE_CHECKING:
    from asrkit.training.ladder import Acoustics

_PRIOR_FRAMES = 100.0
_SILENCE_WEIGHT = 0.02
_FEWEST_FRAMES = 300


@dataclass(frozen=True)
class Fmllr(Adaptation):
    """Speaker-adaptive training, and at test a transform for each speaker, estimated from ``passes`` first passes.

    A speaker with under three seconds of speech is decoded without one.
    """

    speaker_adaptive = True

    passes: int = 2

    def check(self) -> None:
        self.require(1 <= self.passes <= 10, "passes must be 1 to 10")

    def adapt(self, views: list[View], acoustics: "Acoustics", layout: Layout, first_pass: FirstPass) -> list[View]:
        if sum(len(view.frames) for view in views) < _FEWEST_FRAMES:
            return views
        model, adapted = acoustics.adaptive or acoustics.model, views
        frames = np.concatenate([view.frames for view in views])
        cuts = np.cumsum([len(view.frames) for view in views[:-1]], dtype=int)
        current, target = frames, views[0].target or Target(model)
        for index in range(self.passes):
            paths = target.paths if target.paths and not index else first_pass(adapted)
            states = np.concatenate(paths)
            if (~model.tying.silent[states[states >= 0]]).sum() < _FEWEST_FRAMES:
                break
            target = target.refitted(model, np.split(current, cuts), paths)
            for _ in range(2):
                current = transform_frames(estimate_transforms(model, frames, current, states, target), frames)
                target = target.refitted(model, np.split(current, cuts), paths)
            adapted = target.views(views, np.split(current, cuts))
        return adapted


def estimate_transforms(
    model: AcousticModel, frames: np.ndarray, current: np.ndarray, states: np.ndarray, target: Target | None = None
) -> list[np.ndarray]:
    """Each stream's [A b] for one speaker's ``frames``. Posteriors come from ``current``, their best map so far."""
    occupancy = speech_occupancy(model, states)
    transforms = []
    for stream, (raw, mapped) in enumerate(zip(model.split_streams(frames), model.split_streams(current), strict=True)):
        expected = (target or Target(model)).frame_precisions(stream, mapped, occupancy)
        statistics = AffineStatistics.of(raw, *expected, occupancy.weight.sum())
        statistics += identity_statistics(model.streams[stream])
        transforms.append(statistics.solve())
    return transforms


def speech_occupancy(model: AcousticModel, states: np.ndarray) -> Occupancy:
    """The occupancy of a best path, in which silence counts for little: it says nothing of the speaker."""
    occupancy = Occupancy.of(states)
    occupancy.weight[model.tying.silent[occupancy.state]] = _SILENCE_WEIGHT
    return occupancy


def transform_frames(transforms: Sequence[np.ndarray], frames: np.ndarray) -> np.ndarray:
    """Map each stream's columns by its transform."""
    parts = np.split(frames, np.cumsum(list(map(len, transforms)))[:-1], axis=1)
    return np.hstack(list(map(apply_affine, transforms, parts)))


@lru_cache(maxsize=8)
def identity_statistics(mixtures: Mixtures) -> AffineStatistics:
    """The expected statistics of frames drawn from the states themselves."""
    shares = mixtures.weights[:, None] * (_PRIOR_FRAMES / mixtures.states)
    precisions = shares / mixtures.variances
    statistics = AffineStatistics.of(mixtures.means, precisions, precisions * mixtures.means, _PRIOR_FRAMES)
    diagonal = np.arange(mixtures.dimensions)
    statistics.quadratic[:, diagonal, diagonal] += precisions.T @ mixtures.variances
    return statistics

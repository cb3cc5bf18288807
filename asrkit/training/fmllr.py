"""fMLLR: one affine map x → A x + b for each speaker and stream, which makes their frames likeliest under the model.

The speaker's statistics are pooled with some frames' worth that the model itself would produce, for which the best map
is the identity. So little audio gives a small change, never a wild one.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from asrkit.gmm import Mixtures, Occupancy, frame_precisions
from asrkit.hmm import GmmHmm
from asrkit.training.affine import AffineStatistics, apply_affine

_PRIOR_FRAMES = 100.0
_SILENCE_WEIGHT = 0.02


FramePrecisions = Callable[[int, np.ndarray, Occupancy], tuple[np.ndarray, np.ndarray]]
""":func:`asrkit.gmm.frame_precisions` for the stream of that number."""


def estimate_transforms(
    model: GmmHmm, frames: np.ndarray, current: np.ndarray, states: np.ndarray, own: FramePrecisions | None = None
) -> list[np.ndarray]:
    """Each stream's [A b] for one speaker's ``frames``. Posteriors come from ``current``, their best map so far.

    ``own`` stands in for the model's Gaussians if each utterance has others.
    """
    occupancy = speech_occupancy(model, states)
    transforms, used = [], states >= 0 if (states < 0).any() else slice(None)
    for stream, (raw, mapped) in enumerate(zip(model.split_streams(frames), model.split_streams(current), strict=True)):
        expected = own(stream, mapped, occupancy) if own else frame_precisions(model.streams[stream], mapped, occupancy)
        statistics = AffineStatistics.of(raw[used], expected[0][used], expected[1][used], occupancy.weight.sum())
        statistics += identity_statistics(model.streams[stream])
        transforms.append(statistics.solve())
    return transforms


def speech_occupancy(model: GmmHmm, states: np.ndarray) -> Occupancy:
    """The occupancy of a best path, in which silence counts for little: it says nothing of the speaker."""
    occupancy = Occupancy.of(states)
    occupancy.weight[model.tying.silent[occupancy.state]] = _SILENCE_WEIGHT
    return occupancy


def transform_frames(transforms: Sequence[np.ndarray], frames: np.ndarray) -> np.ndarray:
    """Map each stream's columns by its transform."""
    parts = np.split(frames, np.cumsum(list(map(len, transforms)))[:-1], axis=1)
    return np.hstack(list(map(apply_affine, transforms, parts, strict=True)))


@lru_cache(maxsize=8)
def identity_statistics(mixtures: Mixtures) -> AffineStatistics:
    """The expected statistics of frames drawn from the states themselves."""
    shares = mixtures.weights[:, None] * (_PRIOR_FRAMES / mixtures.states)
    precisions = shares / mixtures.variances
    statistics = AffineStatistics.of(mixtures.means, precisions, precisions * mixtures.means, _PRIOR_FRAMES)
    diagonal = np.arange(mixtures.dimensions)
    statistics.quadratic[:, diagonal, diagonal] += precisions.T @ mixtures.variances
    return statistics

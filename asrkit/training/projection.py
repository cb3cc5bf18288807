"""LDA and MLLT: spliced static features, projected to where tied states differ most and diagonal Gaussians fit best.

Each stream is projected on its own, so that streams can still be weighted.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import scipy.linalg

from asrkit import gmm
from asrkit.gmm import Occupancy
from asrkit.hmm import GmmHmm
from asrkit.runtime import parallel
from asrkit.runtime.archive import expect, storable
from asrkit.runtime.arrays import group_sums
from asrkit.training.affine import AffineStatistics, apply_affine
from asrkit.training.reestimation import Aligned, global_gaussians

_CONTEXT = 4
_DIMENSIONS = 40
_MLLT_FRAMES = 300_000
_PIECE = 4096


@storable("projection", "width context columns transforms")
@dataclass(frozen=True, eq=False)
class Projection:
    """For each stream, an affine map of its ``columns`` (start, stop) in the frames ``context`` either side."""

    width: int  # of its input
    context: int
    columns: tuple[tuple[int, int], ...]
    transforms: tuple[np.ndarray, ...]

    def __post_init__(self) -> None:
        for (start, stop), transform in zip(self.columns, self.transforms, strict=True):
            expect(0 <= start < stop <= self.width and np.isfinite(transform).all(), "projection")
            expect(transform.shape[1:] == ((2 * self.context + 1) * len(range(start, stop)) + 1,), "projection")

    @property
    def widths(self) -> tuple[int, ...]:
        return tuple(map(len, self.transforms))

    def apply(self, frames: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """Project (frames, columns), in which utterances begin at ``starts``."""
        result = np.empty((len(frames), sum(self.widths)), np.float32)
        parts = np.split(result, np.cumsum(self.widths)[:-1], axis=1)
        for columns, transform, part in zip(self.columns, self.transforms, parts, strict=True):
            for rows, spliced in _splice(frames[:, slice(*columns)], starts, self.context):
                part[rows] = apply_affine(transform, spliced)
        return result

    def rotated(self, rotations: Sequence[np.ndarray]) -> Projection:
        return replace(self, transforms=tuple(map(np.matmul, rotations, self.transforms, strict=True)))


def estimate_lda(data: Sequence[Aligned], states: int, orders: Sequence[int]) -> Projection:
    """The directions that best separate the states. A stream's statics are the first of its ``orders`` blocks."""
    widths = data[0].block.widths
    columns, transforms = [], []
    for index, whole in enumerate(global_gaussians([aligned.block for aligned in data])):
        start, statics = sum(widths[:index]), widths[index] // orders[index]
        columns.append((start, start + statics))
        mean, gain = whole.means[0, :statics], whole.variances[0, :statics] ** -0.5
        sums = parallel.total(partial(_scatter, columns[-1], mean, gain, states), data)
        by_state, scatter = sums[:states], sums[states:]
        count = scatter[-1, -1]
        centre = scatter[-1, :-1] / count
        between = (by_state[:, :-1].T / np.maximum(by_state[:, -1], 1)) @ by_state[:, :-1] / count
        within = scatter[:-1, :-1] / count - between + 1e-4 * np.eye(len(centre))
        vectors = scipy.linalg.eigh(between - np.outer(centre, centre), within)[1]
        rows = vectors.T[::-1][: min(max(_DIMENSIONS, statics), 3 * statics + 1)]
        spread = np.einsum("di,ij,dj->d", rows, scatter[:-1, :-1] / count - np.outer(centre, centre), rows)
        rows[spread < 0.01] = 0  # A direction in which nothing varies would hold only rounding errors.
        gain, mean = np.tile(gain, 2 * _CONTEXT + 1), np.tile(mean, 2 * _CONTEXT + 1)
        transforms.append(np.column_stack([rows * gain, -rows @ (centre + mean * gain)]))
    return Projection(sum(widths), _CONTEXT, tuple(columns), tuple(transforms))


def estimate_mllt(model: GmmHmm, data: Sequence[Aligned]) -> tuple[list[np.ndarray], GmmHmm]:
    """Each stream's square map, and the model with its means mapped."""
    stride = -(-sum(aligned.block.size for aligned in data) // _MLLT_FRAMES)
    rotations, streams = [], []
    for index, stream in enumerate(model.streams):
        residuals = parallel.total(partial(_residuals, model, index, stride), data)
        residuals.quadratic += 1e-4 * residuals.count * np.eye(stream.dimensions + 1)  # For features that never vary.
        rotation = residuals.solve(sweeps=40, offset=False)
        if not np.isfinite(rotation).all() or np.linalg.cond(rotation) > 100:
            rotation = np.eye(stream.dimensions)  # Only frames that sit on their means ask for such a stretch.

        rotation /= np.exp(np.linalg.slogdet(rotation)[1] / len(rotation))  # Likelihoods stay comparable.
        rotations.append(rotation)
        streams.append(replace(stream, means=stream.means @ rotation.T))
    return rotations, replace(model, streams=tuple(streams))


def _splice(statics: np.ndarray, starts: np.ndarray, context: int) -> Iterator[tuple[slice, np.ndarray]]:
    statics, lengths = np.ascontiguousarray(statics), np.diff(starts)
    first, last = np.repeat(starts[:-1], lengths), np.repeat(starts[1:] - 1, lengths)
    for start in range(0, len(statics), _PIECE):
        rows = slice(start, start + _PIECE)
        index = np.arange(start, start + len(first[rows]))[:, None] + np.arange(-context, context + 1)
        yield rows, statics.take(index.clip(first[rows, None], last[rows, None]), axis=0).reshape(len(index), -1)


def _scatter(columns: tuple[int, int], mean: np.ndarray, gain: np.ndarray, states: int, data: Aligned) -> np.ndarray:
    """With ξ = [standardised spliced frame, 1]: each state's Σ ξ, and under those Σ ξξᵀ."""
    statics = (data.block.frames[:, slice(*columns)] - mean.astype(np.float32)) * gain.astype(np.float32)
    size = (2 * _CONTEXT + 1) * len(mean) + 1
    sums = np.zeros((states + size, size))
    for rows, spliced in _splice(statics, data.block.starts, _CONTEXT):
        extended = np.hstack([spliced, np.ones((len(spliced), 1), np.float32)])
        extended[data.states[rows] < 0] = 0
        sums[:states] += group_sums(data.states[rows], states, extended)
        sums[states:] += extended.T @ extended
    return sums


def _residuals(model: GmmHmm, stream: int, stride: int, data: Aligned) -> AffineStatistics:
    """The statistics of each frame's distance from its expected mean."""
    chosen = np.flatnonzero(data.states >= 0)[::stride]
    frames = model.split_streams(data.block.frames[chosen])[stream]
    precisions, linear = gmm.frame_precisions(model.streams[stream], frames, Occupancy.of(data.states[chosen]))
    return AffineStatistics.of(frames - linear / precisions, precisions, np.zeros_like(linear), len(frames))

"""Mixtures of diagonal Gaussians: p(x | s) = Σ_g w_g N(x; μ_g, σ²_g), one for each state s."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from asrkit.gmm.kernels import Packed, score_states
from asrkit.runtime.archive import expect, indexes, storable

_BLOCK = 240


@storable("mixtures", "first weights means variances")
@dataclass(frozen=True, eq=False)
class Mixtures:
    """Gaussians ``first[s]:first[s + 1]`` belong to state ``s``. A single GMM is the case of one state."""

    first: np.ndarray  # (states + 1,) int32
    weights: np.ndarray  # (gaussians,), summing to 1 within a state
    means: np.ndarray  # (gaussians, dimensions)
    variances: np.ndarray  # (gaussians, dimensions)

    def __post_init__(self) -> None:
        count = len(self.weights)
        expect(self.weights.ndim == self.first.ndim == 1 and indexes(self.first, count + 1), "mixtures")
        expect(self.first[0] == 0 and self.first[-1] == count > 0 and self.sizes.min() > 0, "mixture sizes")
        expect(self.means.shape == self.variances.shape == (count, self.dimensions), "mixture shapes")
        finite = np.isfinite(self.means.sum() + self.variances.sum() + self.weights.sum())
        expect(finite and self.variances.min() > 0 and self.weights.min() > 0, "Gaussians")

    @classmethod
    def single(cls, means: np.ndarray, variances: np.ndarray) -> Self:
        """One Gaussian for each row of ``means`` and ``variances`` (states, dimensions)."""
        return cls(np.arange(len(means) + 1, dtype=np.int32), np.ones(len(means)), means, variances)

    @property
    def states(self) -> int:
        return len(self.first) - 1

    @property
    def dimensions(self) -> int:
        return self.means.shape[1]

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of Gaussians in each state."""
        return np.diff(self.first)

    @cached_property
    def owners(self) -> np.ndarray:
        """The state of each Gaussian."""
        return np.repeat(np.arange(self.states), self.sizes)

    def by_state(self, values: np.ndarray) -> np.ndarray:
        """Sum (gaussians, ...) values within each state."""
        return np.add.reduceat(values, self.first[:-1])

    @cached_property
    def packed(self) -> Packed:
        """The float32 form. Features are centred and scaled first, or it would lose a quiet state's variance."""
        centre = self.means.mean(axis=0).astype(np.float32)
        offsets = self.means - centre
        gain = ((self.variances + offsets**2).mean(axis=0) ** -0.5).astype(np.float32)
        precisions = 1 / self.variances
        linear = offsets * precisions
        rows = np.empty((len(offsets), 1 + 2 * self.dimensions), np.float32)
        rows[:, 0] = np.log(self.weights) - 0.5 * (np.log(2 * np.pi * self.variances) + offsets * linear).sum(axis=1)
        rows[:, 1 : 1 + self.dimensions] = linear / gain
        rows[:, 1 + self.dimensions :] = precisions * (-0.5 / gain.astype(float) ** 2)
        return Packed(rows, self.first[None], np.array([0, self.dimensions], np.int32), centre, gain)

    def gaussian_scores(self, frames: np.ndarray, scale: float = 1.0) -> np.ndarray:
        """``scale`` · log w N(x) of each Gaussian, as (frames, gaussians)."""
        z = (frames.astype(np.float32, copy=False) - self.packed.centre) * self.packed.gain
        return (np.float32(scale) * np.hstack([np.ones((len(z), 1), np.float32), z, z * z])) @ self.packed.rows.T

    def posteriors(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For a single GMM: p(g | x) (frames, gaussians) and log p(x) (frames,). Pass long input in blocks."""
        scores = self.gaussian_scores(frames)
        peak = scores.max(axis=1, keepdims=True)
        scores -= peak
        np.exp(np.maximum(scores, -40, out=scores), out=scores)  # Denormal numbers would slow every later product.
        total = scores.sum(axis=1, keepdims=True)
        scores /= total
        return scores, (peak + np.log(total))[:, 0]


def pack(streams: Sequence[Mixtures]) -> Packed:
    """Join the mixtures of streams whose features lie side by side."""
    parts = [stream.packed for stream in streams]
    if len(parts) == 1:
        return parts[0]
    size = max(part.rows.shape[1] for part in parts)
    offsets = np.cumsum([0] + [len(part.rows) for part in parts[:-1]], dtype=np.int32)
    return Packed(
        np.vstack([np.pad(part.rows, ((0, 0), (0, size - part.rows.shape[1]))) for part in parts]),
        np.vstack([part.first for part in parts]) + offsets[:, None],
        np.cumsum([0] + [stream.dimensions for stream in streams], dtype=np.int32),
        np.concatenate([part.centre for part in parts]),
        np.concatenate([part.gain for part in parts]),
    )


def kernel_frames(frames: np.ndarray, packed: Packed) -> np.ndarray:
    """``frames`` as kernels take them, after checking the width that they will assume."""
    expect(frames.ndim == 2 and frames.shape[1] == packed.columns[-1], "feature and model dimensions")
    return np.require(np.asarray(frames), np.float32, ["C", "W"])


def log_likelihoods(
    frames: np.ndarray, packed: Packed, weights: np.ndarray, states: np.ndarray | None = None
) -> np.ndarray:
    """Σ over streams of weight · log p(x | s), as (frames, states), for the int32 ``states`` or else for all."""
    frames = kernel_frames(frames, packed)
    expect(weights.shape == (len(packed.first),), "stream weights")
    states = np.arange(packed.first.shape[1] - 1, dtype=np.int32) if states is None else states
    scores = np.empty((len(frames), len(states)), np.float32)
    for start in range(0, len(frames), _BLOCK):
        block = slice(start, start + _BLOCK)
        score_states(frames[block], packed, weights.astype(np.float32, copy=False), states, scores[block])
    return scores

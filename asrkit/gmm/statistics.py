"""What re-estimation needs to know of the data. Statistics add, so they can be gathered in parts."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from asrkit.gmm.kernels import gather_moments
from asrkit.gmm.mixtures import Mixtures, kernel_frames


class Occupancy(NamedTuple):
    """A sparse p(state | frame): entry i gives ``weight[i]`` of ``frame[i]`` to ``state[i]``."""

    frame: np.ndarray  # int32
    state: np.ndarray  # int32
    weight: np.ndarray  # float32

    @classmethod
    def of(cls, states: np.ndarray) -> Self:
        """Each frame wholly in one state, or in none where ``states`` is negative."""
        frame = np.flatnonzero(states >= 0).astype(np.int32)
        return cls(frame, states[frame].astype(np.int32, copy=False), np.ones(len(frame), np.float32))


@dataclass
class Statistics:
    """Each Gaussian's Σ γ [1, z, z²] in float64, where z = (x - centre) · gain."""

    moments: np.ndarray  # (gaussians, 1 + 2 * dimensions)
    centre: np.ndarray
    gain: np.ndarray
    log_likelihood: float

    def __iadd__(self, other: Self) -> Self:
        self.moments += other.moments
        self.log_likelihood += other.log_likelihood
        return self

    @property
    def counts(self) -> np.ndarray:
        """Σ γ, as (gaussians,)."""
        return self.moments[:, 0]

    def means_and_variances(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and variance of each Gaussian's share of the data. They mean nothing where the count is 0."""
        averages = self.moments[:, 1:] / np.maximum(self.counts, 1e-30)[:, None]
        mean, square = averages[:, : len(self.gain)], averages[:, len(self.gain) :]
        return mean / self.gain + self.centre, (square - mean**2) / self.gain.astype(float) ** 2


def accumulate(mixtures: Mixtures, frames: np.ndarray, occupancy: Occupancy) -> Statistics:
    """The statistics of ``frames`` (frames, dimensions) under ``occupancy``."""
    packed = mixtures.packed
    moments = np.zeros(packed.rows.shape)
    scores = gather_moments(kernel_frames(frames, packed), packed, *occupancy, moments, np.empty((0, 0), np.float32))
    return Statistics(moments, packed.centre, packed.gain, float((scores * occupancy.weight).sum(dtype=float)))


def pair_scores(mixtures: Mixtures, frames: np.ndarray, frame: np.ndarray, state: np.ndarray) -> np.ndarray:
    """log p(frames[frame[i]] | state[i]) for each i of the two int32 arrays."""
    packed, nothing = mixtures.packed, (np.empty((0, 0)), np.empty((0, 0), np.float32))
    return gather_moments(kernel_frames(frames, packed), packed, frame, state, np.empty(0, np.float32), *nothing)


def frame_precisions(mixtures: Mixtures, frames: np.ndarray, occupancy: Occupancy) -> tuple[np.ndarray, np.ndarray]:
    """Σ_g γ/σ² and Σ_g γ μ/σ² of each frame, both (frames, dimensions): what feature transforms are fitted to."""
    packed, width = mixtures.packed, mixtures.dimensions
    expected = np.zeros((len(frames), packed.rows.shape[1]), np.float32)
    gather_moments(kernel_frames(frames, packed), packed, *occupancy, np.empty((0, 0)), expected)
    precisions = expected[:, 1 + width :] * (-2 * packed.gain**2)
    return precisions, expected[:, 1 : 1 + width] * packed.gain + precisions * packed.centre

"""The acoustic model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asrkit.gmm import Mixtures, log_likelihoods, pack
from asrkit.gmm.kernels import Packed
from asrkit.hmm.tying import Tying
from asrkit.runtime.archive import expect, storable


@storable
@dataclass(frozen=True, eq=False)
class AcousticModel:
    """Left-to-right HMMs. A state scores a frame as Σ over streams of weight · log p(stream's columns | state)."""

    tying: Tying
    streams: tuple[Mixtures, ...]
    stay: np.ndarray  # (states,): the probability of a state's self-loop
    leave: np.ndarray | None = None  # (states,): the weight of moving on, in an imported model where it is not 1 - stay

    def __post_init__(self) -> None:
        expect({stream.states for stream in self.streams} == {self.tying.states}, "numbers of states")
        for weights in self.stay, self.leaving:
            expect(weights.shape == (self.tying.states,) and 0 < weights.min() <= weights.max() <= 1, "transitions")

    @property
    def leaving(self) -> np.ndarray:
        return 1 - self.stay if self.leave is None else self.leave

    @property
    def gaussians(self) -> int:
        return sum(len(stream.weights) for stream in self.streams)

    @cached_property
    def packed(self) -> Packed:
        return pack(self.streams)

    @cached_property
    def transitions(self) -> np.ndarray:
        """Each state's log probabilities of staying and of leaving, then those of a search's start: (states + 1, 2)."""
        return np.vstack([np.log(np.stack([self.stay, self.leaving], axis=1)), [-np.inf, 0]]).astype(np.float32)

    def split_streams(self, frames: np.ndarray) -> list[np.ndarray]:
        """The columns of ``frames`` that each stream models."""
        return np.split(frames, self.packed.columns[1:-1], axis=1)

    def stream_weights(self, weights: np.ndarray | None) -> np.ndarray:
        """``weights`` as kernels take them. None, or all 0, means equal ones that sum to 1."""
        if weights is None or not np.any(weights):
            weights = np.full(len(self.streams), 1 / len(self.streams))
        expect(weights.shape == (len(self.streams),), "stream weights")
        return weights.astype(np.float32)

    def scores(self, frames: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """Every state's log score for every frame, as (frames, states)."""
        return log_likelihoods(frames, self.packed, self.stream_weights(weights))

"""All that alignment knows of the audio: the log score of state s at frame t."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from asrkit.gmm import log_likelihoods
from asrkit.gmm.kernels import Packed


class Emissions(Protocol):
    """One utterance's scores, given on request."""

    def __len__(self) -> int:
        """The number of frames."""

    def block(self, start: int, stop: int, states: np.ndarray | None = None) -> np.ndarray:
        """Float32 (frames, states) for the frames ``start:stop``, and for the int32 ``states`` or else for all."""


@dataclass(frozen=True, eq=False)
class GaussianEmissions:
    """Σ over streams of weight · log p(the stream's columns | state)."""

    packed: Packed
    frames: np.ndarray
    weights: np.ndarray

    def __len__(self) -> int:
        return len(self.frames)

    def block(self, start: int, stop: int, states: np.ndarray | None = None) -> np.ndarray:
        return log_likelihoods(self.frames[start:stop], self.packed, self.weights, states)

"""All that search and alignment know of the audio: the log score of state s at frame t."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from asrkit.errors import AsrkitError
from asrkit.hmm.model import Hmm


class Emissions:
    """One utterance's scores for the states of ``hmm``, given on request."""

    hmm: Hmm

    def __len__(self) -> int:
        """The number of frames."""
        raise NotImplementedError

    def block(self, start: int, stop: int, states: np.ndarray | None = None) -> np.ndarray:
        """A new float32 (frames, states) for the frames ``start:stop``, and for the int32 ``states`` or else all."""
        raise NotImplementedError

    def loaded(self) -> Emissions:
        """What to ask for blocks. Override to prepare something that is too large to keep for every utterance."""
        return self

    def shortlisted(self, margin: float) -> Emissions:
        """Override if it is far cheaper to guess the scores that are over ``margin`` below their frame's best."""
        return self


@dataclass(frozen=True, eq=False)
class MatrixEmissions(Emissions):
    """Scores that are already known, as (frames, states)."""

    hmm: Hmm
    scores: np.ndarray

    def __len__(self) -> int:
        return len(self.scores)

    def block(self, start: int, stop: int, states: np.ndarray | None = None) -> np.ndarray:
        rows = self.scores[start:stop]
        return np.array(rows if states is None else rows[:, states], np.float32, order="C")


def as_emissions(scores: Any, hmm: Hmm, name: str) -> MatrixEmissions:
    """A user's matrix or emissions for the utterance ``name``, after the checks that kernels do not make."""
    if isinstance(scores, Emissions):
        scores = scores.loaded().block(0, len(scores))
    matrix = np.asarray(scores)
    if matrix.dtype.kind not in "fiu" or matrix.shape[1:] != (hmm.states,):
        raise AsrkitError(f"{name}: give log scores of shape (frames, {hmm.states} states), not {matrix.shape}")
    if not (matrix < np.inf).all():
        raise AsrkitError(f"{name}: the scores hold NaN or infinity. Only -inf, for an impossible state, is allowed")
    return MatrixEmissions(hmm, matrix)

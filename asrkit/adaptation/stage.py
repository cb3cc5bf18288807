"""Unsupervised adaptation while decoding: what its methods share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from asrkit import gmm
from asrkit.chain import Stage
from asrkit.frontends import Layout
from asrkit.gmm import Occupancy
from asrkit.hmm import AcousticModel, Graphs, align

if TYPE_CHECKING:
    from asrkit.training.ladder import Acoustics


@dataclass(frozen=True, eq=False)
class View:
    """How one utterance is to be scored."""

    frames: np.ndarray
    model: Callable[[], AcousticModel]  # Made when needed, as each utterance may have its own.
    weights: np.ndarray | None = None  # of the streams
    target: "Target | None" = None  # What an earlier stage made of the speaker's utterances.

    def best_states(self, graph: Graphs | None) -> np.ndarray:
        """Each frame's state on the best path through ``graph``; -1 throughout if there is no graph or no path."""
        states = np.full(len(self.frames), -1, np.int32)
        if graph:
            starts = np.array([0, len(self.frames)])
            occupancy = align(self.model(), self.frames, starts, graph, beam=200, weights=self.weights).occupancy
            states[occupancy.frame] = occupancy.state
        return states


@dataclass(frozen=True, eq=False)
class Target:
    """What one speaker's utterances are scored against. Here, one model; a subclass gives each utterance its own."""

    model: AcousticModel
    paths: list[np.ndarray] | None = None  # The last first pass's.

    def refitted(self, model: AcousticModel, utterances: Sequence[np.ndarray], paths: list[np.ndarray]) -> "Target":
        """The target for another ``model`` of the same states, and for these frames of the same utterances."""
        return Target(model, paths)

    def model_for(self, utterance: int) -> AcousticModel:
        return self.model

    def frame_precisions(self, stream: int, frames: np.ndarray, occupancy: Occupancy) -> tuple[np.ndarray, np.ndarray]:
        """:func:`asrkit.gmm.frame_precisions` of a stream, for all the utterances end to end, on their paths."""
        return gmm.frame_precisions(self.model.streams[stream], frames, occupancy)

    def views(self, views: Sequence[View], utterances: Sequence[np.ndarray]) -> list[View]:
        """``views`` with new frames, to be scored against this."""
        return [
            replace(view, frames=frames, model=partial(self.model_for, index), target=self)
            for index, (view, frames) in enumerate(zip(views, utterances, strict=True))
        ]


FirstPass = Callable[[list[View]], list[np.ndarray]]
"""Decodes quickly, and gives each frame's state on the best path: -1 throughout an utterance that has none."""


@dataclass(frozen=True)
class Adaptation(Stage):
    """A stage of the ``adapt`` chain."""

    family: ClassVar[str] = "adaptation"
    speaker_adaptive: ClassVar[bool] = False
    """Whether training should give each speaker a feature transform."""
    noise_adaptive: ClassVar[bool] = False
    """Whether the model must be one of clean speech in raw cepstra: see :mod:`asrkit.adaptation.noise_adaptive`."""
    allows_lda: ClassVar[bool] = True

    def check_features(self, layouts: list[Layout], before: tuple["Adaptation", ...]) -> None:
        """Override to refuse features, or earlier stages, that the method cannot work with."""

    def adapt(self, views: list[View], acoustics: "Acoustics", layout: Layout, first_pass: FirstPass) -> list[View]:
        """Better views of one speaker's utterances."""
        raise NotImplementedError

"""Unsupervised adaptation while decoding: what its methods share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from asrkit import gmm
from asrkit.chain import Stage
from asrkit.frontends import Layout
from asrkit.gmm import Occupancy
from asrkit.hmm import Emissions, GaussianEmissions, GmmHmm
from asrkit.training import GaussianModel, TrainingOptions, TrainingSet
from asrkit.training.acoustic_model import FirstPass


class Guesser:
    """A first pass that has to search for the words, and so has something to save."""

    def __call__(self, utterances: Sequence[Emissions]) -> list[np.ndarray]:
        raise NotImplementedError

    def roughly(self, utterances: Sequence[Emissions], frames: float = np.inf) -> list[np.ndarray]:
        """For a stage that pools a speaker's frames: it may guess more words wrong, and cover only about ``frames``."""
        return self(utterances)


@dataclass(frozen=True, eq=False)
class SpeakerModel:
    """The Gaussians for one speaker's utterances. Here all have ``model``; a subclass gives each its own."""

    model: GmmHmm
    paths: list[np.ndarray] | None = None  # The last first pass's.

    def refitted(self, model: GmmHmm, utterances: Sequence[np.ndarray], paths: list[np.ndarray]) -> SpeakerModel:
        """For another ``model`` of the same states, and for these frames of the same utterances."""
        return SpeakerModel(model, paths)

    def model_for(self, utterance: int) -> GmmHmm:
        return self.model

    def frame_precisions(self, stream: int, frames: np.ndarray, occupancy: Occupancy) -> tuple[np.ndarray, np.ndarray]:
        """:func:`asrkit.gmm.frame_precisions` of a stream, for all the utterances end to end, on their paths."""
        return gmm.frame_precisions(self.model.streams[stream], frames, occupancy)

    def emissions(self, before: Sequence[GaussianEmissions], frames: Sequence[np.ndarray]) -> list[GaussianEmissions]:
        """The emissions of each utterance's ``frames``, with the stream weights of ``before``."""
        return [
            AdaptedEmissions(self.model, own, earlier.weights, speaker=self, utterance=index)
            for index, (earlier, own) in enumerate(zip(before, frames, strict=True))
        ]


@dataclass(frozen=True, eq=False, kw_only=True)
class AdaptedEmissions(GaussianEmissions):
    """An utterance's Gaussians are made only when they are loaded, as they are far larger than its frames."""

    speaker: SpeakerModel
    utterance: int

    def loaded(self) -> GaussianEmissions:
        return GaussianEmissions(self.speaker.model_for(self.utterance), self.frames, self.weights)

    def block(self, start: int, stop: int, states: np.ndarray | None = None) -> np.ndarray:
        return self.loaded().block(start, stop, states)


@dataclass(frozen=True)
class Adaptation(Stage):
    """A stage of the ``adapt`` chain."""

    family: ClassVar[str] = "adaptation"

    def defaults(self) -> dict[str, Any]:
        """Override to set the ``frontend`` or fields of :class:`TrainingOptions`, where the user has not."""
        return {"mmi": 0}

    def check_training(self, options: TrainingOptions) -> None:
        """Override to refuse a model that the method cannot work with."""
        self.require(not options.mmi, "it cannot be used with mmi")

    def check_features(self, layouts: list[Layout], before: tuple[Adaptation, ...]) -> None:
        """Override to refuse features, or earlier stages, that the method cannot work with."""

    def train(self, data: TrainingSet) -> list[GaussianModel] | None:
        """Override to train the model in another way than :meth:`TrainingSet.gaussians`."""
        return None

    def for_known_words(self) -> Adaptation:
        """Override to do less when aligning, where the first pass has the right words from the start."""
        return self

    def adapt(
        self, emissions: list[GaussianEmissions], model: GaussianModel, layout: Layout, first_pass: FirstPass
    ) -> list[GaussianEmissions]:
        """Better emissions for one speaker's utterances."""
        raise NotImplementedError

"""What training gives: something that turns a speaker's features into emissions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from asrkit.errors import AsrkitError
from asrkit.frontends import Features, Layout
from asrkit.hmm import Emissions, GaussianEmissions, GmmHmm, Hmm
from asrkit.language import Lexicon, WordAutomaton
from asrkit.lattice import Search
from asrkit.runtime.archive import expect, storable
from asrkit.training.projection import Projection

Weights = Sequence[np.ndarray | None]
"""Each utterance's stream weights."""
FirstPass = Callable[[Sequence[Emissions]], list[np.ndarray]]
"""Gives each frame's state on the best path through the known or the likeliest words, or -1 where there is none."""
Adapt = Callable[[list[GaussianEmissions], "GaussianModel", Layout, FirstPass], list[GaussianEmissions]]
"""One adaptation stage. It is given a speaker's emissions, their model, the layout of its input and a first pass."""


class AcousticModel:
    """The base of each kind of acoustic model."""

    hmm: Hmm
    history: list[dict[str, Any]]
    """Each training iteration's stage, number of Gaussians and log likelihood per frame."""
    left_out: list[str]
    """The training utterances that could not be aligned."""

    def emissions(
        self, speaker: Sequence[Features], weights: Weights, adapt: Sequence[Adapt], first_pass: FirstPass
    ) -> Sequence[Emissions]:
        """The emissions of one speaker's utterances, after each stage of ``adapt``."""
        raise NotImplementedError

    def sizes(self) -> dict[str, int]:
        """Counts that describe the model."""
        return {"states": self.hmm.states}

    def search(self, lexicon: Lexicon, language: WordAutomaton, lm_weight: float, word_penalty: float) -> Search | None:
        """Override if the emissions need another search than the usual beam search."""
        return None

    def parts(self) -> Sequence[AcousticModel]:
        """If each stream of the front end has a model that also works alone, those models."""
        return ()

    def with_parts(self, parts: Sequence[Any]) -> AcousticModel:
        """This model with other :meth:`parts`."""
        raise NotImplementedError


@storable("gaussian_model", "gmm projection speaker_adaptive history left_out")
@dataclass(frozen=True, eq=False)
class GaussianModel(AcousticModel):
    """Gaussian mixtures over features that LDA+MLLT may have projected."""

    gmm: GmmHmm
    projection: Projection | None = None
    speaker_adaptive: GmmHmm | None = None
    """The same states, trained on frames that each speaker's fMLLR transform has mapped."""
    history: list[dict[str, Any]] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        shapes = {tuple((each.states, each.dimensions) for each in gmm.streams) for gmm in self.gmms().values()}
        expect(len(shapes) == 1, "speaker-adaptive model")
        widths = tuple(stream.dimensions for stream in self.gmm.streams)
        expect(self.projection is None or self.projection.widths == widths, "projection")

    @property
    def hmm(self) -> Hmm:  # type: ignore[override]
        return self.gmm.hmm

    @property
    def columns(self) -> int:
        """The width of the features that it takes."""
        return self.projection.width if self.projection else int(self.gmm.packed.columns[-1])

    def gmms(self) -> dict[str, GmmHmm]:
        """One set of Gaussians or both, by field."""
        return {"gmm": self.gmm} | ({"speaker_adaptive": self.speaker_adaptive} if self.speaker_adaptive else {})

    def sizes(self) -> dict[str, int]:
        return {"states": self.hmm.states, "gaussians": self.gmm.gaussians}

    def emissions(
        self, speaker: Sequence[Features], weights: Weights, adapt: Sequence[Adapt], first_pass: FirstPass
    ) -> list[GaussianEmissions]:
        emissions = list(map(self.unadapted, speaker, weights, strict=True))
        for stage in adapt:
            emissions = stage(emissions, self, speaker[0].layout, first_pass)
        return emissions

    def unadapted(self, features: Features, weights: np.ndarray | None = None) -> GaussianEmissions:
        """One utterance's emissions."""
        frames = features.values
        if frames.shape[1] != self.columns:
            raise AsrkitError(
                f"{features.audio.id}: the front end gave {frames.shape[1]} columns, but the model was trained on "
                f"{self.columns}. A test front end must end as the model's does, deltas included"
            )
        frames = self.projection.apply(frames, np.array([0, len(frames)])) if self.projection else frames
        return GaussianEmissions(self.gmm, frames, weights)

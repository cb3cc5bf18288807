"""fMLLR while decoding. The transforms are estimated as in training: see :mod:`asrkit.training.fmllr`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from asrkit.adaptation.stage import Adaptation, AdaptedEmissions, Guesser, SpeakerModel
from asrkit.frontends import Layout
from asrkit.hmm import GaussianEmissions
from asrkit.training import TrainingOptions
from asrkit.training.acoustic_model import FirstPass, GaussianModel
from asrkit.training.fmllr import estimate_transforms, transform_frames

_FEWEST_FRAMES = 300
_EARLY_FRAMES = 6000  # Enough for a transform that only serves the next first pass.


@dataclass(frozen=True)
class Fmllr(Adaptation):
    """Speaker-adaptive training, and at test a transform for each speaker, estimated from ``passes`` first passes.

    A speaker with under three seconds of speech is decoded without one.
    """

    passes: int = 2

    def check(self) -> None:
        self.require(1 <= self.passes <= 10, "passes must be 1 to 10")

    def defaults(self) -> dict[str, Any]:
        return {"speaker_adaptive": True}

    def check_training(self, options: TrainingOptions) -> None:
        """It works with any Gaussian model, MMI's included."""

    def for_known_words(self) -> Fmllr:
        return replace(self, passes=1)

    def adapt(
        self, emissions: list[GaussianEmissions], model: GaussianModel, layout: Layout, first_pass: FirstPass
    ) -> list[GaussianEmissions]:
        if sum(map(len, emissions)) < _FEWEST_FRAMES:
            return emissions
        gmm, adapted = model.speaker_adaptive or model.gmm, emissions
        frames = current = np.concatenate([each.frames for each in emissions])
        cuts = np.cumsum(list(map(len, emissions[:-1])), dtype=int)
        speaker = emissions[0].speaker if isinstance(emissions[0], AdaptedEmissions) else SpeakerModel(gmm)
        for index in range(self.passes):
            if speaker.paths and not index:
                paths = speaker.paths
            elif isinstance(first_pass, Guesser):
                paths = first_pass.roughly(adapted, _EARLY_FRAMES if index + 1 < self.passes else np.inf)
            else:
                paths = first_pass(adapted)
            states = np.concatenate(paths)
            if (~gmm.tying.silent[states[states >= 0]]).sum() < _FEWEST_FRAMES:
                continue
            speaker = speaker.refitted(gmm, np.split(current, cuts), paths)
            for _ in range(2):
                transforms = estimate_transforms(gmm, frames, current, states, speaker.frame_precisions)
                current = transform_frames(transforms, frames)
                speaker = speaker.refitted(gmm, np.split(current, cuts), paths)
            adapted = speaker.emissions(emissions, np.split(current, cuts))
        return adapted

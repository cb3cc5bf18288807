"""A model's Gaussians, moved into each utterance's noise and channel by VTS.

The equations are in :mod:`asrkit.frontends.compensation.cepstral_vts`. The environment is first estimated
under a small GMM that summarises the model, which needs no decoding, and then under a first pass's states.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from asrkit import gmm
from asrkit.adaptation.stage import SpeakerModel
from asrkit.frontends import Layout
from asrkit.frontends.compensation.cepstral_vts import AlignedBatch, CepstralVts
from asrkit.frontends.compensation.environment import Environment
from asrkit.gmm import Mixtures, Occupancy
from asrkit.hmm import GaussianEmissions, GmmHmm
from asrkit.training.acoustic_model import FirstPass

_ITERATIONS = 3  # Of EM, before the first pass and after each.
_SUMMARY_GAUSSIANS, _SUMMARY_FRAMES, _SUMMARY_SILENCE = 32, 4000, 0.3


@dataclass(frozen=True, eq=False, kw_only=True)
class CompensatedModel(SpeakerModel):
    """A model of clean speech, and the environment of each utterance."""

    vts: CepstralVts
    environment: Environment
    channel: bool  # Whether it is estimated.
    audible: list[np.ndarray]  # Each utterance's frames that say anything of the environment, or of the speaker.
    batches: list[AlignedBatch] = field(default_factory=list)  # of the paths

    def refitted(
        self, model: GmmHmm, utterances: Sequence[np.ndarray], paths: list[np.ndarray], iterations: int = 1
    ) -> CompensatedModel:
        paths = [np.where(frames, path, np.int32(-1)) for frames, path in zip(self.audible, paths, strict=True)]
        batches = AlignedBatch.of(model.streams[0], utterances, paths)
        environment = self.environment
        if iterations:
            environment, _ = self.vts.estimate(batches, environment, iterations, self.channel)
        return replace(self, model=model, paths=paths, environment=environment, batches=batches)

    def model_for(self, utterance: int) -> GmmHmm:
        return self.model.with_streams([self.vts.compensate(self.model.streams[0], self.environment[utterance])])

    def frame_precisions(self, stream: int, frames: np.ndarray, occupancy: Occupancy) -> tuple[np.ndarray, np.ndarray]:
        weights = np.zeros(len(frames), np.float32)
        weights[occupancy.frame] = occupancy.weight
        cuts = np.cumsum([len(run.frames) for run in self.batches[:-1]], dtype=int)
        parts = [
            gmm.frame_precisions(
                self.vts.compensate(run.clean, run.spread(self.environment)),
                run.frames,
                run.occupancy._replace(weight=own[run.occupancy.frame]),
            )
            for run, own in zip(self.batches, np.split(weights, cuts), strict=True)
        ]
        precisions, linear = map(np.concatenate, zip(*parts, strict=True))
        return precisions, linear


def compensate(
    emissions: list[GaussianEmissions], layout: Layout, phase: float, channel: bool, passes: int, first_pass: FirstPass
) -> CompensatedModel:
    """The model of one speaker's ``emissions`` in their environment, which ``passes`` first passes re-estimate."""
    assert layout.dct
    vts, model = _equations(layout.dct, layout.orders, phase), emissions[0].model
    utterances, summary = [each.frames for each in emissions], _summary(model)
    start = vts.guess(summary, utterances, channel)
    audible = vts.audible(summary, start.channel, utterances)
    batches = AlignedBatch.of(summary, utterances, [np.where(frames, 0, -1) for frames in audible])
    environment, _ = vts.estimate(batches, start, _ITERATIONS, channel)
    speaker = CompensatedModel(model, vts=vts, environment=environment, channel=channel, audible=audible)
    for _ in range(passes):
        speaker = speaker.refitted(model, utterances, first_pass(speaker.emissions(emissions, utterances)), _ITERATIONS)
    return speaker


_equations = lru_cache(maxsize=8)(CepstralVts)


@lru_cache(maxsize=8)
def _summary(model: GmmHmm) -> Mixtures:
    """One small GMM, fitted to frames drawn from the model's states."""
    mixtures, silent, random = model.streams[0], model.tying.silent, np.random.default_rng(0)
    shares = np.where(silent, _SUMMARY_SILENCE / max(silent.sum(), 1), (1 - _SUMMARY_SILENCE) / (~silent).sum())
    weights = mixtures.weights * shares[mixtures.owners]
    drawn = random.choice(len(weights), _SUMMARY_FRAMES, p=weights / weights.sum())
    frames = random.normal(mixtures.means[drawn], np.sqrt(mixtures.variances[drawn]))
    return gmm.fit_mixture(frames.astype(np.float32), _SUMMARY_GAUSSIANS)

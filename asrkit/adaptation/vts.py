"""Model-domain VTS: each utterance is decoded with the model's Gaussians moved into its own noise and channel.

The equations are in :mod:`.compensation.cepstral_vts`. The environment is first estimated under a small GMM that
summarises the model, which needs no decoding, and then again under the states of a first pass.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from asrkit import gmm
from asrkit.adaptation.stage import Adaptation, FirstPass, Target, View
from asrkit.frontends import Layout
from asrkit.frontends.compensation.cepstral_vts import AlignedBatch, CepstralVts
from asrkit.frontends.compensation.environment import Environment
from asrkit.gmm import Mixtures, Occupancy
from asrkit.hmm import AcousticModel

if TYPE_CHECKING:
    from asrkit.training.ladder import Acoustics


RAW_FRONTEND = "mfcc | deltas"
_ITERATIONS = 3  # Of EM, before the first pass and after each.
_SUMMARY_GAUSSIANS, _SUMMARY_FRAMES, _SUMMARY_SILENCE = 32, 4000, 0.3


@dataclass(frozen=True, eq=False, kw_only=True)
class Compensated(Target):
    """A model of clean speech, and the environment in which each utterance hears it."""

    vts: CepstralVts
    environment: Environment
    channel: bool  # Whether it is estimated.
    audible: list[np.ndarray]  # Each utterance's frames that say anything of the environment, or of the speaker.
    visits: list[AlignedBatch] = field(default_factory=list)  # of the paths

    def refitted(
        self, model: AcousticModel, utterances: Sequence[np.ndarray], paths: list[np.ndarray], iterations: int = 1
    ) -> "Compensated":
        paths = [np.where(heard, path, np.int32(-1)) for heard, path in zip(self.audible, paths, strict=True)]
        visits = AlignedBatch.of(model.streams[0], utterances, paths)
        environment = self.environment
        if iterations:
            environment, _ = self.vts.estimate(visits, environment, iterations, self.channel)
        return replace(self, model=model, paths=paths, environment=environment, visits=visits)

    def model_for(self, utterance: int) -> AcousticModel:
        return replace(self.model, streams=(self.vts.compensate(self.model.streams[0], self.environment[utterance]),))

    def frame_precisions(self, stream: int, frames: np.ndarray, occupancy: Occupancy) -> tuple[np.ndarray, np.ndarray]:
        weights = np.zeros(len(frames), np.float32)
        weights[occupancy.frame] = occupancy.weight
        cuts = np.cumsum([len(run.frames) for run in self.visits[:-1]], dtype=int)
        parts = [
            gmm.frame_precisions(
                self.vts.compensate(run.clean, run.spread(self.environment)),
                run.frames,
                run.occupancy._replace(weight=own[run.occupancy.frame]),
            )
            for run, own in zip(self.visits, np.split(weights, cuts), strict=True)
        ]
        precisions, pulls = map(np.concatenate, zip(*parts, strict=True))
        return precisions, pulls


@dataclass(frozen=True)
class ModelVts(Adaptation):
    """Move the model into each utterance's noise and, with ``channel``, the speaker's channel.

    Both are re-estimated from ``passes`` first passes. ``phase`` is α in y = log(eˣ + eⁿ + 2α e^((x + n) / 2)): at 0
    speech and noise add in power, and at 1 in magnitude.
    """

    name = "vts"
    noise_adaptive = True
    allows_lda = False

    passes: int = 1
    phase: float = 1.5
    channel: bool = True

    def check(self) -> None:
        self.require(0 <= self.passes <= 10, "passes must be 0 to 10")
        self.require(0 <= self.phase <= 5, "phase must be 0 to 5")

    def check_features(self, layouts: list[Layout], before: tuple[Adaptation, ...]) -> None:
        self.require(not before, f'it must come first, as in adapt = "{self} | fmllr"')
        self.require(
            len(layouts) == 1,
            'it takes one stream. Use recombine = "word", or the stage on each band: subbands | logmel | vts | dct',
        )
        obstacles = [name for name in layouts[0].altered_by if name != "deltas"]
        reason = f", so it cannot follow {obstacles[0]}" if obstacles else ""
        self.require(
            layouts[0].domain == "cepstral" and layouts[0].dct is not None and not obstacles,
            f"as an adaptation it needs plain mel cepstra with c0{reason}. "
            f'It removes the channel itself. Use the front end "{RAW_FRONTEND}"',
        )

    def adapt(self, views: list[View], acoustics: "Acoustics", layout: Layout, first_pass: FirstPass) -> list[View]:
        self.check_features([layout], ())
        assert layout.dct
        vts, model = _equations(layout.dct, layout.orders, self.phase), acoustics.model
        utterances, summary = [view.frames for view in views], _summary(model)
        start = vts.guess(summary, utterances, self.channel)
        audible = vts.audible(summary, start.channel, utterances)
        visits = AlignedBatch.of(summary, utterances, [np.where(heard, 0, -1) for heard in audible])
        environment, _ = vts.estimate(visits, start, _ITERATIONS, self.channel)
        target = Compensated(model, vts=vts, environment=environment, channel=self.channel, audible=audible)
        for _ in range(self.passes):
            target = target.refitted(model, utterances, first_pass(target.views(views, utterances)), _ITERATIONS)
        return target.views(views, utterances)


_equations = lru_cache(maxsize=8)(CepstralVts)


@lru_cache(maxsize=8)
def _summary(model: AcousticModel) -> Mixtures:
    """One small GMM, fitted to frames drawn from the model's states."""
    mixtures, silent, random = model.streams[0], model.tying.silent, np.random.default_rng(0)
    shares = np.where(silent, _SUMMARY_SILENCE / max(silent.sum(), 1), (1 - _SUMMARY_SILENCE) / (~silent).sum())
    weights = mixtures.weights * shares[mixtures.owners]
    drawn = random.choice(len(weights), _SUMMARY_FRAMES, p=weights / weights.sum())
    frames = random.normal(mixtures.means[drawn], np.sqrt(mixtures.variances[drawn]))
    return gmm.fit_mixture(frames.astype(np.float32), _SUMMARY_GAUSSIANS)

"""A network as emissions: state s scores a frame as a · (log p(s | frames) - k log p(s)).

The scale a puts this in the units of the Gaussians' log likelihoods, so that the same weights and beams serve both.
With a joint weight j, the score is 1 - j of that plus j of the adapted Gaussians'.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from asrkit.adaptation.stage import Guesser
from asrkit.chain.probe import Probe
from asrkit.errors import AsrkitError
from asrkit.frontends import Features, Frontend
from asrkit.gmm import lanes
from asrkit.hmm import Emissions, GaussianEmissions, Hmm
from asrkit.neural.design import Design
from asrkit.neural.inputs import GAP, Inputs, fitted
from asrkit.runtime import parallel
from asrkit.runtime.archive import expect, storable
from asrkit.training import AcousticModel, GaussianModel
from asrkit.training.acoustic_model import Adapt, FirstPass, Weights

if TYPE_CHECKING:
    from asrkit.neural.running import Runner

_WINDOW, _CONTEXT = 1024, 64  # Steps. A long recording is scored in windows, with so much heard on either side.
_KEPT_FRAMES = 12_000
_ADAPTING_FRAMES = 12_000  # The most that a costly first pass covers. More gave the network no better transform.
_ROUND = 16  # Steps. PyTorch prepares its products anew for each length that it meets.


@storable("teacher", "frontend gaussians")
@dataclass(frozen=True, eq=False)
class Teacher:
    """The Gaussians that label the frames. With no ``frontend`` of their own, they take the network's features."""

    frontend: Frontend | None
    gaussians: GaussianModel

    def features(self, speaker: Sequence[Features]) -> Sequence[Features]:
        """Their features for the audio behind the network's, which any audio stages have passed on."""
        return self.frontend.apply_speaker([each.audio for each in speaker]) if self.frontend else speaker


@storable("hybrid_model", "stage weights inputs hmm offsets scale teacher probe history left_out")
@dataclass(frozen=True, eq=False)
class HybridModel(AcousticModel):
    """The trained ``weights`` of the module that ``stage`` makes."""

    stage: Design
    weights: dict[str, np.ndarray]
    inputs: Inputs
    hmm: Hmm
    offsets: np.ndarray  # (states,): k log p(s)
    scale: float
    teacher: Teacher | None = None  # If the network also hears their speaker-adapted frames.
    probe: Probe | None = None  # Of a user's module.
    history: list[dict[str, Any]] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        expect(self.offsets.shape == (self.hmm.states,) and np.isfinite(self.offsets).all(), "state priors")
        expect(self.teacher is None or self.teacher.gaussians.hmm.states == self.hmm.states, "numbers of states")
        expect(
            all(isinstance(each, np.ndarray) and np.isfinite(each).all() for each in self.weights.values()), "weights"
        )
        expect(self.scale > 0, "network")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "runner"}

    @cached_property
    def runner(self) -> Runner:
        from asrkit.neural.running import Runner

        runner = Runner(self.stage, self.inputs.width, self.hmm.states, self.weights)
        if self.probe and not self.probe.agrees(runner.response):
            raise AsrkitError(
                f"the module of {self.stage.name} behaves differently from when it was trained. Restore its code, or "
                "train again"
            )
        return runner

    def sizes(self) -> dict[str, int]:
        return {"states": self.hmm.states, "parameters": sum(each.size for each in self.weights.values())}

    def emissions(
        self, speaker: Sequence[Features], weights: Weights, adapt: Sequence[Adapt], first_pass: FirstPass
    ) -> list[Emissions]:
        if not self.teacher:
            return [self.utterance(each, None) for each in speaker]
        theirs, own_pass = self.teacher.features(speaker), _NetworkPass(self, speaker, first_pass)
        adapted = self.teacher.gaussians.emissions(theirs, [None] * len(speaker), adapt, own_pass)
        return list(map(partial(self.utterance, joint=self.stage.joint), speaker, adapted, strict=False))

    def utterance(self, features: Features, adapted: GaussianEmissions | None, joint: float = 0) -> Emissions:
        """One utterance's emissions, with its ``adapted`` frames if the network hears those."""
        frames = features.values
        wanted = len(self.inputs.mean) - (0 if adapted is None else adapted.frames.shape[1])
        if frames.shape[1] != wanted:
            raise AsrkitError(
                f"{features.audio.id}: the front end gave {frames.shape[1]} columns, but the network was trained on "
                f"{wanted}. A test front end must end as the model's does"
            )
        if adapted is None:
            return NetworkEmissions(self, frames)
        adapted = GaussianEmissions(adapted.model, fitted(adapted.frames, len(frames)))
        return NetworkEmissions(self, np.hstack([frames, adapted.frames]), adapted if joint else None)

    def window(self, frames: np.ndarray, number: int) -> np.ndarray:
        """The network's (steps, states) scores in one window of an utterance's ``frames``."""
        stride = self.inputs.stride
        first, last = number * _WINDOW, min((number + 1) * _WINDOW, -(-len(frames) // stride))
        start = max(first - _CONTEXT, 0)
        heard = self.inputs.whole_steps(self.inputs.standardised(frames[start * stride : (last + _CONTEXT) * stride]))
        after = GAP + -(len(heard) // stride + 2 * GAP) % _ROUND
        steps = self.inputs.steps(np.pad(heard, (((GAP + 1) * stride, (after + 1) * stride), (0, 0))))
        scores = self.runner.log_posteriors(steps)[GAP + first - start : GAP + last - start] - self.offsets
        scores *= np.float32(self.scale)
        if not np.isfinite(scores).all():
            raise AsrkitError(f"the network {self.stage.name} gave NaN or infinity. Check the range of its features")
        return scores


@dataclass(frozen=True, eq=False)
class _NetworkPass(Guesser):
    """The network finds the states to which the Gaussians adapt. Its scores are kept for a few utterances only."""

    model: HybridModel
    speaker: Sequence[Features]
    first_pass: FirstPass

    def __call__(self, utterances: Sequence[Any]) -> list[np.ndarray]:
        return self.roughly(utterances)

    def roughly(self, utterances: Sequence[Any], frames: float = np.inf) -> list[np.ndarray]:
        paths, lengths, search = [], list(map(len, utterances)), self.first_pass
        frames = min(frames / 2, _ADAPTING_FRAMES)
        for run in parallel.chunks(lengths, _KEPT_FRAMES, _KEPT_FRAMES):
            heard = [self.model.utterance(self.speaker[index], utterances[index]).loaded() for index in run]
            share = max(sum(map(len, heard)), 1) / max(sum(lengths), 1)
            paths += search.roughly(heard, share * frames) if isinstance(search, Guesser) else search(heard)
        return list(map(fitted, paths, lengths, strict=False))


@dataclass(frozen=True, eq=False)
class NetworkEmissions(Emissions):
    """Once loaded, it keeps the scores of its latest windows."""

    model: HybridModel
    frames: np.ndarray
    gaussians: GaussianEmissions | None = None
    windows: dict[int, np.ndarray] | None = None
    margin: float = np.inf

    @property
    def hmm(self) -> Hmm:  # type: ignore[override]
        return self.model.hmm

    def __len__(self) -> int:
        return len(self.frames)

    def loaded(self) -> NetworkEmissions:
        return self if self.windows is not None else replace(self, windows={})

    def shortlisted(self, margin: float) -> NetworkEmissions:
        return replace(self, margin=margin / 2)  # A network's guesses are far better than rough Gaussians'.

    def block(self, start: int, stop: int, states: np.ndarray | None = None) -> np.ndarray:
        windows = {} if self.windows is None else self.windows
        numbers, steps = np.divmod(np.arange(start, min(stop, len(self))) // self.model.inputs.stride, _WINDOW)
        scores = np.empty((len(steps), self.hmm.states if states is None else len(states)), np.float32)
        for number in np.unique(numbers).tolist():
            if number not in windows:
                for old in list(windows)[:-2]:
                    del windows[old]
                windows[number] = self.model.window(self.frames, number)
            rows = slice(*np.searchsorted(numbers, [number, number + 1]))
            first, last = steps[rows][[0, -1]]
            wanted = windows[number][first : last + 1, slice(None) if states is None else states]
            wanted.take(steps[rows] - first, axis=0, out=scores[rows], mode="clip")
        if self.gaussians is not None:
            joint = np.float32(self.model.stage.joint)
            if states is None and self.margin < np.inf:
                _mix_likeliest(scores, self.gaussians, start, joint, self.margin)
            else:
                scores += joint * (self.gaussians.block(start, stop, states) - scores)
        return scores


def _mix_likeliest(scores: np.ndarray, gaussians: Emissions, start: int, joint: np.float32, margin: float) -> None:
    """In each run of frames, ask the Gaussians only about the states that come within ``margin`` of the best.

    For another state, they are taken to give as much under their best as the network does.
    """
    best = scores.max(axis=1, keepdims=True)
    near = scores >= best - np.float32(margin)
    for first in range(0, len(scores), lanes.WIDTH):
        run = slice(first, first + lanes.WIDTH)
        rows, chosen = scores[run], np.flatnonzero(near[run].any(axis=0)).astype(np.int32)
        theirs, ours = gaussians.block(start + first, start + first + len(rows), chosen), rows[:, chosen]
        rows += joint * (theirs.max(axis=1, keepdims=True) - best[run])
        rows[:, chosen] = ours + joint * (theirs - ours)

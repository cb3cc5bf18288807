"""Gaussian mixtures as emissions: a state scores a frame as Σ over streams of weight · log p(its columns | state)."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asrkit.gmm import Mixtures, lanes, log_likelihoods, pack
from asrkit.gmm.kernels import Packed
from asrkit.hmm.emissions import Emissions
from asrkit.hmm.model import Hmm
from asrkit.hmm.tying import Tying
from asrkit.runtime.archive import expect, storable

_FEW = 2  # Gaussians for each state, which are quicker to score than to choose from.


@storable("gmm_hmm", "hmm streams")
@dataclass(frozen=True, eq=False)
class GmmHmm:
    """An HMM with a mixture for each state and stream."""

    hmm: Hmm
    streams: tuple[Mixtures, ...]

    def __post_init__(self) -> None:
        expect({stream.states for stream in self.streams} == {self.hmm.states}, "numbers of states")

    @property
    def tying(self) -> Tying:
        return self.hmm.tying

    @property
    def gaussians(self) -> int:
        return sum(len(stream.weights) for stream in self.streams)

    @cached_property
    def packed(self) -> Packed:
        return pack(self.streams)

    @cached_property
    def merged(self) -> GmmHmm:
        """With one Gaussian for each mixture, of the same mean and variance."""
        streams = []
        for each in self.streams:
            means = each.by_state(each.weights[:, None] * each.means)
            spreads = each.variances + (each.means - means[each.owners]) ** 2
            streams.append(Mixtures.single(means, each.by_state(each.weights[:, None] * spreads)))
        return self.with_streams(streams)

    def with_streams(self, streams: Iterable[Mixtures]) -> GmmHmm:
        return GmmHmm(self.hmm, tuple(streams))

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


@dataclass(frozen=True, eq=False)
class GaussianEmissions(Emissions):
    """``model``'s scores for one utterance's (frames, columns), under the streams' ``weights``."""

    model: GmmHmm
    frames: np.ndarray
    weights: np.ndarray | None = None

    @property
    def hmm(self) -> Hmm:  # type: ignore[override]
        return self.model.hmm

    def __len__(self) -> int:
        return len(self.frames)

    def block(self, start: int, stop: int, states: np.ndarray | None = None) -> np.ndarray:
        return log_likelihoods(self.frames[start:stop], self.model.packed, self._weights, states)

    def loaded(self) -> GaussianEmissions:
        return self

    def shortlisted(self, margin: float) -> Emissions:
        pays = margin < np.inf and self.model.gaussians > _FEW * self.hmm.states * len(self.model.streams)
        return _Shortlisted(self, margin) if pays else self

    @cached_property
    def _weights(self) -> np.ndarray:
        return self.model.stream_weights(self.weights)


@dataclass(frozen=True, eq=False)
class _Shortlisted(Emissions):
    """One Gaussian for each state gives rough scores for a small part of the work.

    In each short run of frames, a state gets its true scores if it ever comes within ``margin`` of the best.
    Silence always does, as one Gaussian describes it badly.
    """

    exact: GaussianEmissions
    margin: float

    @property
    def hmm(self) -> Hmm:  # type: ignore[override]
        return self.exact.hmm

    def __len__(self) -> int:
        return len(self.exact)

    def block(self, start: int, stop: int, states: np.ndarray | None = None) -> np.ndarray:
        model, frames = self.exact.model, self.exact.frames[start:stop]
        weights = model.stream_weights(self.exact.weights)
        scores = log_likelihoods(frames, model.merged.packed, weights)
        near = scores > scores.max(axis=1, keepdims=True) - self.margin
        for first in range(0, len(frames), lanes.WIDTH):
            run = slice(first, first + lanes.WIDTH)
            chosen = np.flatnonzero(near[run].any(axis=0) | model.tying.silent)
            scores[run, chosen] = log_likelihoods(frames[run], model.packed, weights, chosen.astype(np.int32))
        return scores if states is None else scores.take(states, axis=1)

"""Embedded re-estimation: the EM loop that every rung of the ladder uses."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from asrkit import gmm
from asrkit.errors import AsrkitError, listing
from asrkit.gmm import Mixtures, Occupancy, Statistics
from asrkit.hmm import GmmHmm, align
from asrkit.hmm.alignment import BEAM
from asrkit.runtime import parallel, progress
from asrkit.runtime.jit import kernel
from asrkit.training.blocks import Block

MOST_FAILURES = 0.3
"""The share of the utterances that may be left out for want of an alignment."""
_FLOOR = 0.01  # The least variance, as a share of the data's.


class Aligned(NamedTuple):
    """A block with each frame's graph slot and state on the best path, or -1 where an utterance has none."""

    block: Block
    path: np.ndarray
    states: np.ndarray

    @classmethod
    def of(cls, block: Block, path: np.ndarray, model: GmmHmm) -> Self:
        assert block.graphs
        return cls(block, path, np.append(model.tying.lookup(block.graphs.contexts), np.int32(-1))[path])

    def failures(self) -> list[str]:
        """The utterances that have no path."""
        starts = self.block.starts
        failed = (np.diff(starts) == 0) | (np.append(self.path, -1)[starts[:-1]] < 0)
        return [self.block.ids[index] for index in np.flatnonzero(failed)]


@dataclass
class Totals:
    """What one pass over the data found."""

    streams: list[Statistics]
    exits: np.ndarray | None = None  # Known only if the pass aligned.
    log_likelihood: float = 0.0
    aligned: list[Aligned] = field(default_factory=list)

    @classmethod
    def of(cls, model: GmmHmm, frames: np.ndarray, occupancy: Occupancy, weights: np.ndarray | None) -> Self:
        """For an occupancy that is already known."""
        streams = statistics(model, frames, occupancy)
        return cls(streams, None, model.stream_weights(weights) @ [each.log_likelihood for each in streams])

    def __iadd__(self, other: Self) -> Self:
        self.streams = list(map(operator.iadd, self.streams, other.streams, strict=True))
        if self.exits is not None:
            self.exits += other.exits
        self.log_likelihood += other.log_likelihood
        self.aligned += other.aligned
        return self


def statistics(model: GmmHmm, frames: np.ndarray, occupancy: Occupancy) -> list[Statistics]:
    """Each stream's statistics."""
    return [gmm.accumulate(*pair, occupancy) for pair in zip(model.streams, model.split_streams(frames), strict=True)]


def fixed_pass(model: GmmHmm, data: Aligned) -> Totals:
    """Statistics under the alignment that ``data`` already has."""
    return Totals.of(model, data.block.frames, Occupancy.of(data.states), data.block.weights)


def aligning_pass(model: GmmHmm, soft: bool, beam: float, block: Block) -> Totals:
    """Statistics by forward-backward if ``soft``, or else by Viterbi, whose paths are kept."""
    assert block.graphs
    frames = block.frames
    alignment = align(model, frames, block.starts, block.graphs, soft=soft, beam=beam, weights=block.weights)
    scores = alignment.log_likelihoods
    aligned = [] if soft else [Aligned.of(block, alignment.path(block.size), model)]
    return Totals(
        statistics(model, frames, alignment.occupancy), alignment.exits, scores[scores > -np.inf].sum(), aligned
    )


def global_gaussians(blocks: Sequence[Block]) -> list[Mixtures]:
    """For each stream, one Gaussian for all of its frames."""
    count, first, second = parallel.total(_moments, blocks)
    mean = first / np.maximum(count, 1)
    variance = second / np.maximum(count, 1) - mean**2
    variance = np.maximum(variance, gmm.variance_floor(mean, variance))
    cuts = np.cumsum(blocks[0].widths)[:-1]
    return list(
        map(Mixtures.single, np.split(mean[None], cuts, axis=1), np.split(variance[None], cuts, axis=1), strict=True)
    )


def _moments(block: Block) -> np.ndarray:
    sums = np.zeros((3, sum(block.widths)))
    sums[0] = block.size
    _add_powers(np.require(block.frames, np.float32, ["C", "W"]), sums[1], sums[2])
    return sums


@kernel
def _add_powers(frames: np.ndarray, first: np.ndarray, second: np.ndarray) -> None:
    for t in range(len(frames)):
        for d in range(len(first)):
            value = np.float64(frames[t, d])
            first[d] += value
            second[d] += value * value


class Trainer:
    """A model and its data during one rung of the ladder."""

    def __init__(
        self,
        name: str,
        model: GmmHmm,
        blocks: Sequence[Block],
        history: list[dict[str, Any]],
        smoothing: float,
        paths: Sequence[np.ndarray] | None = None,
    ) -> None:
        self.name, self.model, self.history, self.smoothing = name, model, history, smoothing
        self.aligned: list[Aligned] = []
        self.counts = np.zeros(model.hmm.states)
        self.use(blocks, paths)

    def use(self, blocks: Sequence[Block], paths: Sequence[np.ndarray] | None = None) -> None:
        """Go on with other features of the same utterances, and the same alignments unless ``paths`` are given."""
        self.blocks = list(blocks)
        self.floors = [_FLOOR * stream.variances[0] for stream in global_gaussians(blocks)]
        if paths is not None:
            self.aligned = [Aligned.of(block, path, self.model) for block, path in zip(blocks, paths, strict=True)]
        else:
            self.aligned = [data._replace(block=block) for data, block in zip(self.aligned, blocks, strict=False)]

    def expect(self, alignment: str, beam: float = BEAM) -> Totals:
        """One pass over the data. ``alignment`` is "baum-welch", "viterbi", or "fixed" to reuse the last best paths."""
        model = self.model
        if alignment == "fixed":
            totals = parallel.total(partial(fixed_pass, model), self.aligned)
        else:
            totals = parallel.total(partial(aligning_pass, model, alignment == "baum-welch", beam), self.blocks)
            self.aligned = totals.aligned
        self.record(totals.log_likelihood, totals.streams[0].counts.sum())
        return totals

    def step(self, alignment: str = "fixed", beam: float = BEAM) -> None:
        """One iteration of EM: :meth:`expect`, and the update."""
        model, totals = self.model, self.expect(alignment, beam)
        updates = [
            gmm.maximise(*parts, smoothing=self.smoothing)
            for parts in zip(model.streams, totals.streams, self.floors, strict=True)
        ]
        self.counts = updates[0][1]
        hmm = model.hmm
        if totals.exits is not None:
            self_loops = 1 - (totals.exits + 1 - hmm.self_loops) / (self.counts + 1)
            hmm = replace(hmm, self_loops=np.clip(self_loops, 0.05, 0.99))
        self.model = GmmHmm(hmm, tuple(stream for stream, _ in updates))

    def record(self, log_likelihood: float, frames: float) -> None:
        """Add a pass under the present model to the history."""
        if frames == 0:
            raise _too_many([name for block in self.blocks for name in block.ids], self.blocks)
        self.history.append(
            {
                "stage": self.name,
                "iteration": 1 + sum(entry["stage"] == self.name for entry in self.history),
                "gaussians": self.model.gaussians,
                "log_likelihood": float(log_likelihood / frames),
            }
        )

    def grow(self, total: float, even: bool = False) -> None:
        """Split toward ``total`` Gaussians a stream: more for the commoner states, or the same for all if ``even``."""
        sizes = gmm.allot(self.counts, total, min_count=8 if even else 20, power=0 if even else 0.35)
        self.model = self.model.with_streams(gmm.split(stream, sizes) for stream in self.model.streams)

    def iterations(self, count: int) -> Iterator[int]:
        """1 to ``count``, with a progress bar."""
        return progress.track(range(1, count + 1), f"training: {self.name}", count)

    def failures(self) -> list[str]:
        """The utterances that the last Viterbi pass left out; an error if they are too many."""
        failed = [name for data in self.aligned for name in data.failures()]
        if len(failed) > MOST_FAILURES * sum(len(block.ids) for block in self.blocks):
            raise _too_many(failed, self.blocks)
        return failed


def _too_many(failed: list[str], blocks: Sequence[Block]) -> AsrkitError:
    return AsrkitError(
        f"{len(failed)} of {sum(len(block.ids) for block in blocks)} training utterances are too short for their "
        f"transcripts or cannot be aligned with them: {listing(failed)}. Check the transcripts, or use fewer states"
    )

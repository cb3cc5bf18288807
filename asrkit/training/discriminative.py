"""Boosted maximum mutual information: raise log Σ_right p(x, path)^κ - log Σ_all p(x, path)^κ e^(b · wrong steps).

Paths run through a bigram of the states, so no lattices are needed: see :mod:`.denominator`. A step is right if the
alignment has its state within a few frames. A Gaussian's extended Baum-Welch update is the maximum-likelihood one for
the frames that the right paths give it more of than all paths do, less those that they give it less of, plus D frames
of its own distribution (Povey and others, 2008). Some frames' worth of the Gaussian that it began as keep it near that.

Silence is not updated. That gains nothing on clean speech, and a sharper silence takes noise for words.
"""

import logging
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from asrkit import gmm
from asrkit.gmm import Mixtures, Occupancy, Statistics
from asrkit.hmm import GmmHmm
from asrkit.runtime import parallel
from asrkit.runtime.arrays import spread
from asrkit.training.blocks import FrameStore
from asrkit.training.denominator import Bigram, likely_states, posteriors, state_bigram
from asrkit.training.reestimation import Aligned, Totals, Trainer

_log = logging.getLogger(__name__)

STRIDE = 3
"""The frames in a step. Each iteration scores one of them, and the next iteration the next."""
_TOLERANCE = 1  # How many frames before or after a step its right states may be.
SCALE = 0.15  # κ
BOOST = 0.3  # b
_DAMPING = 2.0  # D is so many times the count that a Gaussian loses,
_STEADY_FRAMES = 10.0  # and so many frames more.
_ANCHOR_SHARE = 0.1  # The first Gaussian counts for this share of its own steps,
_ANCHOR_FRAMES = 5.0  # and so many more.
_VARIANCE_STEP = 1.25  # The most by which one update multiplies or divides a variance.
_NEGLIGIBLE = 0.003


class _Choices(NamedTuple):
    """The states that a block's paths can take. Step t has the entries ``first[t]:first[t + 1]``."""

    data: Aligned
    starts: np.ndarray  # each utterance's first step, then the total
    frames: np.ndarray  # (STRIDE, steps)
    first: np.ndarray
    entries: np.ndarray | Path  # 2 · state, plus 1 if it is wrong


@dataclass
class _MmiTotals:
    gained: Totals
    lost: Totals
    steps: int
    log_likelihood: float  # of the right paths
    objective: float

    def __iadd__(self, other: Self) -> Self:
        self.gained += other.gained
        self.lost += other.lost
        self.steps += other.steps
        self.log_likelihood += other.log_likelihood
        self.objective += other.objective
        return self


def discriminate(trainer: Trainer, iterations: int, store: FrameStore) -> None:
    """Update the means and variances of a trainer that has alignments.

    Each iteration logs the objective for each step, under the model that it starts from.
    """
    bigram = state_bigram(trainer.aligned, trainer.model.hmm.states, STRIDE)
    coarse = trainer.model.merged
    choices = list(parallel.each(partial(_choices, coarse, bigram, store), trainer.aligned, "training: denominator"))
    likeliest = trainer.model.streams
    counts = (np.bincount(data.states + 1, minlength=len(bigram.first))[1:] for data in trainer.aligned)
    steps = parallel.add_up(counts) / STRIDE
    for iteration in trainer.iterations(iterations):
        totals = parallel.total(partial(_accumulate, trainer.model, bigram, iteration % STRIDE), choices)
        trainer.record(totals.log_likelihood, totals.steps)
        _log.info("%s, iteration %d: MMI objective %.5f", trainer.name, iteration, totals.objective / totals.steps)
        streams = zip(trainer.model.streams, likeliest, totals.gained.streams, totals.lost.streams, strict=True)
        trainer.model = trainer.model.with_streams(_updated(*parts, steps) for parts in streams)


def _updated(mixtures: Mixtures, first: Mixtures, gained: Statistics, lost: Statistics, steps: np.ndarray) -> Mixtures:
    """``steps`` is each state's number of them in the alignments."""
    moments = gained.moments - lost.moments
    damping = _DAMPING * lost.counts + _STEADY_FRAMES
    anchor = _ANCHOR_SHARE * steps[first.owners] * first.weights + _ANCHOR_FRAMES
    for source, count in (mixtures, damping), (first, anchor):
        mean, variance = (source.means - gained.centre) * gained.gain, source.variances * gained.gain**2
        moments += count[:, None] * np.column_stack([np.ones(len(mean)), mean, variance + mean**2])
    means, variances = replace(gained, moments=moments).means_and_variances()
    variances = np.clip(variances, mixtures.variances / _VARIANCE_STEP, mixtures.variances * _VARIANCE_STEP)
    return replace(mixtures, means=means, variances=variances)


def _choices(coarse: GmmHmm, bigram: Bigram, store: FrameStore, data: Aligned) -> _Choices:
    """The right states of each step, and those that the single Gaussians of ``coarse`` find likely."""
    block, size = data.block, coarse.hmm.states
    begin, end = block.starts[:-1], block.starts[1:]
    counts = np.where(np.append(data.states, -1)[begin] >= 0, -(-(end - begin) // STRIDE), 0)
    utterance, step = spread(np.zeros_like(counts), counts)
    near = begin[utterance] + STRIDE * step + np.arange(-_TOLERANCE, STRIDE + _TOLERANCE)[:, None]
    near = near.clip(begin[utterance], end[utterance] - 1)
    frames, starts = near[_TOLERANCE : _TOLERANCE + STRIDE].astype(np.int32), np.append(0, np.cumsum(counts))

    found = [2 * (np.arange(len(step)) * size + data.states[near]).ravel()]
    middles, weights = coarse.split_streams(block.frames[frames[STRIDE // 2]]), coarse.stream_weights(block.weights)
    for start, stop in zip(starts[:-1][counts > 0], starts[1:][counts > 0], strict=True):
        parts = zip(coarse.streams, middles, SCALE * weights, strict=True)
        scores = parallel.add_up(stream.gaussian_scores(own[start:stop], weight) for stream, own, weight in parts)
        steps, states = likely_states(scores, bigram)
        found.append(2 * ((start + steps) * size + states) + 1)
    keys = np.sort(np.concatenate(found))
    steps, entries = np.divmod(keys[np.diff(keys >> 1, prepend=-1) > 0], 2 * size)
    first = np.searchsorted(steps, np.arange(len(step) + 1))
    return _Choices(data, starts, frames, first, store.put(entries.astype(np.int32)))


def _accumulate(model: GmmHmm, bigram: Bigram, offset: int, choices: _Choices) -> _MmiTotals:
    block, first, entries = choices.data.block, choices.first, FrameStore.get(choices.entries)
    frames, steps = block.frames[choices.frames[offset]], len(first) - 1
    step, state, wrong = np.repeat(np.arange(steps, dtype=np.int32), np.diff(first)), entries >> 1, entries & 1
    parts = zip(model.streams, model.split_streams(frames), model.stream_weights(block.weights), strict=True)
    scores = parallel.add_up(weight * gmm.pair_scores(stream, own, step, state) for stream, own, weight in parts)
    boosted, right = SCALE * scores + np.float32(BOOST) * wrong.astype(np.float32), np.flatnonzero(wrong == 0)
    excess, denominator = posteriors(first, state, boosted, bigram, choices.starts)
    shares, numerator = posteriors(np.searchsorted(right, first), state[right], boosted[right], bigram, choices.starts)
    excess[right] -= shares
    excess[model.tying.silent[state]] = 0
    gained, lost = (
        Totals.of(model, frames, Occupancy(step[chosen], state[chosen], np.abs(excess[chosen])), block.weights)
        for chosen in (np.flatnonzero(excess < -_NEGLIGIBLE), np.flatnonzero(excess > _NEGLIGIBLE))
    )
    return _MmiTotals(gained, lost, steps, float(shares @ scores[right].astype(float)), numerator - denominator)

"""Boosted maximum mutual information: raise log p(x | transcript)^κ - log Σ_paths p(x | path)^κ e^(-b · agreement).

The denominator sums over all the paths through a bigram of the states, counted from the training alignments, so no
lattices are needed. A Gaussian's extended Baum-Welch update is the maximum-likelihood one for the numerator's moments,
less the denominator's, plus D frames of its own distribution.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Self

import numpy as np
import scipy.sparse

from asrkit.gmm import Mixtures, Occupancy, Statistics
from asrkit.hmm import GmmHmm, align
from asrkit.runtime import parallel
from asrkit.runtime.jit import kernel
from asrkit.training.reestimation import Aligned, Totals, Trainer

_log = logging.getLogger(__name__)

_SCALE = 0.03  # κ
_BOOST = 0.1  # b, for each frame in which a path has the transcript's state
_VARIANCE_STEP = 1.25  # The most by which one update multiplies or divides a variance.
_NEGLIGIBLE = 0.004


@dataclass
class _MmiTotals:
    numerator: Totals
    denominator: Totals
    objective: float

    def __iadd__(self, other: Self) -> Self:
        self.numerator += other.numerator
        self.denominator += other.denominator
        self.objective += other.objective
        return self


def discriminate(trainer: Trainer, iterations: int) -> None:
    """Update the means and variances of a trainer whose last step was Viterbi's.

    Each iteration logs the objective per frame, under the model that it starts from.
    """
    bigram = state_bigram(trainer.model, trainer.aligned)
    for iteration in trainer.iterations(iterations):
        totals = parallel.total(partial(_accumulate, trainer.model, bigram), trainer.aligned)
        trainer.record(totals.numerator)
        objective = totals.objective / totals.numerator.streams[0].counts.sum()
        _log.info("%s, iteration %d: MMI objective %.5f per frame", trainer.name, iteration, objective)
        streams = map(_updated, trainer.model.streams, totals.numerator.streams, totals.denominator.streams)
        trainer.model = replace(trainer.model, streams=tuple(streams))


def state_bigram(model: GmmHmm, data: Sequence[Aligned]) -> scipy.sparse.csr_array:
    """p(next frame's state | state): the model's self-loops, and the moves that the alignments make."""
    size = model.hmm.states
    counts = parallel.total(partial(_moves, size), data)
    leaving = scipy.sparse.diags_array(model.hmm.leaving / np.maximum(counts.sum(axis=1), 1))
    return scipy.sparse.csr_array(leaving @ counts + scipy.sparse.diags_array(model.hmm.self_loops))


def _updated(mixtures: Mixtures, numerator: Statistics, denominator: Statistics) -> Mixtures:
    """D is three times the denominator's count, plus a constant that steadies rare Gaussians."""
    mean, variance = (mixtures.means - numerator.centre) * numerator.gain, mixtures.variances * numerator.gain**2
    own = np.column_stack([np.ones(len(mean)), mean, variance + mean**2])
    damping = 3 * denominator.counts + 50
    moments = numerator.moments - denominator.moments + damping[:, None] * own
    means, variances = replace(numerator, moments=moments).means_and_variances()
    variances = np.clip(variances, mixtures.variances / _VARIANCE_STEP, mixtures.variances * _VARIANCE_STEP)
    return replace(mixtures, means=means, variances=variances)


def denominator_occupancy(scores: np.ndarray, bigram: scipy.sparse.csr_array) -> tuple[Occupancy, float]:
    """Forward-backward through ``bigram`` for log ``scores`` (frames, states), and the log of the sum over paths.

    A path may start and end anywhere.
    """
    peaks = scores.max(axis=1, keepdims=True)
    likelihoods = np.exp(np.maximum(scores - peaks, -30), dtype=float)
    arcs = bigram.indptr.astype(np.int32), bigram.indices.astype(np.int32), bigram.data
    posteriors, log_total = _posteriors(likelihoods, *arcs)
    frame, state = np.nonzero(posteriors > _NEGLIGIBLE)
    weight = posteriors[frame, state]
    weight /= np.bincount(frame, weight)[frame]
    occupancy = Occupancy(frame.astype(np.int32), state.astype(np.int32), weight.astype(np.float32))
    return occupancy, log_total + peaks.sum(dtype=float)


def _moves(size: int, data: Aligned) -> scipy.sparse.csr_array:
    moved = (np.diff(data.path) != 0) & (data.states[:-1] >= 0) & (data.states[1:] >= 0)
    pairs = data.states[:-1][moved], data.states[1:][moved]
    return scipy.sparse.csr_array((np.ones(len(pairs[0])), pairs), shape=(size, size))


def _accumulate(model: GmmHmm, bigram: scipy.sparse.csr_array, data: Aligned) -> _MmiTotals:
    block, frames, scale = data.block, data.block.frames, _SCALE * model.stream_weights(data.block.weights)
    assert block.graphs
    alignment = align(model, frames, block.starts, block.graphs, soft=True, beam=30, weights=scale)
    parts, objective = [Occupancy.of(np.zeros(0, np.int32))], 0.0
    for (start, stop), likelihood in zip(pairwise(block.starts.tolist()), alignment.log_likelihoods, strict=True):
        if likelihood > -np.inf:
            scores = model.scores(frames[start:stop], scale)
            scores[np.arange(stop - start), data.states[start:stop]] -= _BOOST
            occupancy, log_total = denominator_occupancy(scores, bigram)
            objective += likelihood - log_total
            parts.append(occupancy._replace(frame=occupancy.frame + np.int32(start)))
    denominator = Occupancy(*map(np.concatenate, zip(*parts, strict=True)))
    return _MmiTotals(Totals.of(model, block, alignment.occupancy), Totals.of(model, block, denominator), objective)


@kernel
def _posteriors(
    likelihoods: np.ndarray, first: np.ndarray, targets: np.ndarray, moves: np.ndarray
) -> tuple[np.ndarray, float]:
    frames, states = likelihoods.shape
    gamma, beta, ahead = np.empty((frames, states)), np.empty(states), np.empty(states)
    for s in range(states):
        ahead[s] = beta[s] = 1.0
    log_total = 0.0
    for t in range(frames):
        total = 0.0
        for s in range(states):
            gamma[t, s] = ahead[s] * likelihoods[t, s]
            total += gamma[t, s]
            ahead[s] = 1e-30  # No state is ever quite impossible.
        log_total += np.log(total)
        for s in range(states):
            gamma[t, s] /= total
            if gamma[t, s] > 1e-12:
                for arc in range(first[s], first[s + 1]):
                    ahead[targets[arc]] += gamma[t, s] * moves[arc]
    for t in range(frames - 1, -1, -1):
        total = 0.0
        for s in range(states):
            total += gamma[t, s] * beta[s]
        for s in range(states):
            gamma[t, s] *= beta[s] / total
            ahead[s] = beta[s] * likelihoods[t, s] / total
        for s in range(states):
            beta[s] = 1e-30
            if t and gamma[t - 1, s] > 1e-12:
                for arc in range(first[s], first[s + 1]):
                    beta[s] += moves[arc] * ahead[targets[arc]]
    return gamma, log_total

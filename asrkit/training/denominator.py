"""The denominator of discriminative training: all the paths through a bigram of the states.

Scoring every Gaussian at every frame would cost as much as decoding. So paths take one step for each few frames, and
one pass with a single Gaussian for each state lists the states that matter at each step. The real model is only ever
asked about those.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy.sparse
from numpy import float32

from asrkit.runtime import parallel
from asrkit.runtime.jit import kernel
from asrkit.training.reestimation import Aligned

UNSEEN = 1e-8
"""Added to the probability of every move, so that no list of states is ever without a path."""
_BEAM = 3e-4  # The least forward probability of a state that is followed.
_NEGLIGIBLE = 2e-3  # The least posterior of a state that is listed.


class Bigram(NamedTuple):
    """p(next state | state), as the rows of a sparse matrix."""

    first: np.ndarray
    targets: np.ndarray
    moves: np.ndarray

    @classmethod
    def of(cls, counts: scipy.sparse.csr_array) -> Bigram:
        moves = counts.data / np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
        return cls(counts.indptr.astype(np.uint32), counts.indices.astype(np.uint32), moves.astype(float32))


def state_bigram(data: Sequence[Aligned], states: int, stride: int) -> Bigram:
    """From the pairs of frames of one utterance that are ``stride`` apart."""
    return Bigram.of(parallel.total(partial(_moves, states, stride), data))


def _moves(size: int, stride: int, data: Aligned) -> scipy.sparse.csr_array:
    utterance = np.repeat(np.arange(len(data.block.ids)), np.diff(data.block.starts))
    within = (utterance[:-stride] == utterance[stride:]) & (data.states[stride:] >= 0)
    pairs = data.states[:-stride][within], data.states[stride:][within]
    return scipy.sparse.csr_array((np.ones(len(pairs[0])), pairs), shape=(size, size))


def likely_states(scores: np.ndarray, bigram: Bigram) -> tuple[np.ndarray, np.ndarray]:
    """The (step, state) pairs with any posterior to speak of, under log ``scores`` (steps, states), which it spoils."""
    scores -= scores.max(axis=1, keepdims=True)
    likelihoods = np.exp(np.maximum(scores, -20, out=scores), out=scores)
    first, states = np.empty(len(scores) + 1, np.int64), np.empty(scores.size + 1, np.uint32)
    _follow(likelihoods, bigram, float32(_BEAM), first, states)
    steps, states = np.repeat(np.arange(len(scores)), np.diff(first)), states[: first[-1]]
    shares = np.empty(len(states), float32)
    _forward_backward(first, states, likelihoods[steps, states], bigram, shares)
    kept = shares > _NEGLIGIBLE
    return steps[kept], states[kept]


def posteriors(
    first: np.ndarray, states: np.ndarray, scores: np.ndarray, bigram: Bigram, starts: np.ndarray
) -> tuple[np.ndarray, float]:
    """Each entry's posterior, and the log of the sum over all paths, which may start and end anywhere.

    Step t has the entries ``first[t]:first[t + 1]`` of ``states`` and log ``scores``. Utterances begin at ``starts``.
    """
    peaks = np.maximum.reduceat(scores, first[:-1])
    likelihoods = np.exp(np.maximum(scores - np.repeat(peaks, np.diff(first)), -20), dtype=float32)
    shares, states, total = np.empty(len(states), float32), states.astype(np.uint32), peaks.sum(dtype=float)
    for start, stop in zip(starts[:-1].tolist(), starts[1:].tolist(), strict=True):
        total += _forward_backward(first[start : stop + 1], states, likelihoods, bigram, shares)
    return shares, total


@kernel
def _follow(likelihoods: np.ndarray, bigram: Bigram, beam: float32, first: np.ndarray, states: np.ndarray) -> None:
    """A forward pass, which lists in ``states[first[t]:first[t + 1]]`` those of step t that are within the beam."""
    steps, size = likelihoods.shape
    ahead, alpha, count = np.ones(size, float32), np.empty(size, float32), 0
    for t in range(steps):
        total = float32(0)
        for s in range(size):
            alpha[s] = ahead[s] * likelihoods[t, s]
            total += alpha[s]
            ahead[s] = UNSEEN
        first[t], least = count, min(beam, float32(0.99 / size)) * total
        for s in range(size):
            states[np.uint64(count)] = s
            count += alpha[s] >= least
        for state in states[first[t] : count]:
            share = alpha[state] / total
            for arc in range(bigram.first[state], bigram.first[state + np.uint32(1)]):
                ahead[bigram.targets[arc]] += share * bigram.moves[arc]
    first[steps] = count


@kernel
def _forward_backward(
    first: np.ndarray, states: np.ndarray, likelihoods: np.ndarray, bigram: Bigram, shares: np.ndarray
) -> float:
    """Fill one utterance's entries of ``shares``, first with α and then with γ. Returns the log of the sum."""
    steps, size, log_total = len(first) - 1, len(bigram.first) - 1, 0.0
    ahead, one = np.ones(size, float32), np.uint32(1)
    for t in range(steps):
        total = float32(0)
        for i in range(first[t], first[t + 1]):
            shares[i] = ahead[states[i]] * likelihoods[i]
            total += shares[i]
        log_total += np.log(total)
        for s in range(size):
            ahead[s] = UNSEEN
        for i in range(first[t], first[t + 1]):
            share = shares[i] = shares[i] / total
            for arc in range(bigram.first[states[i]], bigram.first[states[i] + one]):
                ahead[bigram.targets[arc]] += share * bigram.moves[arc]

    behind, beta, anywhere = np.zeros(size, float32), np.empty(size, float32), float32(1)
    for t in range(steps - 1, -1, -1):
        total = float32(0)
        for i in range(first[t], first[t + 1]):
            value = anywhere
            for arc in range(bigram.first[states[i]], bigram.first[states[i] + one]):
                value += bigram.moves[arc] * behind[bigram.targets[arc]]
            beta[states[i]] = value
            shares[i] *= value
            total += shares[i]
        for s in range(size):
            behind[s] = 0
        scale = float32(0)
        for i in range(first[t], first[t + 1]):
            shares[i] /= total
            scale += beta[states[i]] * likelihoods[i]
        for i in range(first[t], first[t + 1]):
            behind[states[i]] = beta[states[i]] * likelihoods[i] / scale
        anywhere = float32(UNSEEN)
    return log_total

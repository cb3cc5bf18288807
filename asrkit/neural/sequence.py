"""Lattice-free MMI: raise log Σ_{paths through the labels} p(path) Π b - log Σ_{all paths} p(path) Π b.

Here b is the exponent of a frame's scaled score, and p is a bigram of the states, counted from the labels. Staying in a
state is free, as transitions count for little in decoding. A numerator path has the labels' states in order, and may
move each boundary by a few frames. The gradient with respect to a score is the state's occupancy in the numerator less
that in the denominator. One more state stands for unlabelled steps.
"""

from collections.abc import Iterable

import numpy as np
import scipy.sparse
from numpy import float32

from asrkit.gmm.lanes import WIDTH, half_copies, load_half, store
from asrkit.runtime.jit import kernel

LANES = WIDTH // 2
"""The chunks that are worked on side by side, as one vector."""
_LEAK = float32(1e-6)  # The weight with which any path may start afresh, shared among the states.
_TOLERANCE = 4  # Frames.
_IMPOSSIBLE = float32(1e-12)


class Denominator:
    """The bigram of ``states`` in some utterances' ``labels``."""

    def __init__(self, labels: Iterable[np.ndarray], states: int) -> None:
        runs = [part for each in labels for part in (np.full(1, -1, np.int32), each[np.diff(each, prepend=-1) != 0])]
        joined, shape = np.concatenate(runs) % (states + 1), (states + 1, states + 1)
        counts = scipy.sparse.csr_array((np.ones(len(joined), float32), (joined, np.roll(joined, -1))), shape=shape)
        moves = scipy.sparse.diags_array(1 / np.maximum(counts.sum(axis=1), 1)) @ counts
        self.weights = scipy.sparse.csr_array(moves.maximum(scipy.sparse.eye_array(states + 1)), dtype=float32)
        self._arcs = [
            (each.indptr.astype(np.uint32), each.indices.astype(np.uint32), each.data)
            for each in (self.weights.T.tocsr(), self.weights)
        ]

    def gradient(self, likelihoods: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The numerator's occupancies less the denominator's, summed over each step, as (chunks, steps, states).

        ``likelihoods`` are b, of the same shape and scaled to at most 1. They are overwritten by the result.
        """
        for first in range(0, len(labels), LANES):
            self._group(likelihoods[first : first + LANES], labels[first : first + LANES])
        return likelihoods

    def _group(self, likelihoods: np.ndarray, labels: np.ndarray) -> None:
        (chunks, steps, stride), states = labels.shape, likelihoods.shape[2] + 1
        lanes = np.empty((steps, states, LANES), float32)
        _spread(likelihoods, labels[:, :, 0] < 0, lanes)
        gradient = np.zeros_like(lanes)
        into, out_of = self._arcs
        _subtract_denominator(lanes, into, out_of, np.empty((steps * stride, states, LANES), float32), gradient)
        _add_numerator(lanes, labels.reshape(chunks, -1) % states, gradient)
        _gather(gradient, likelihoods)


@kernel
def _spread(likelihoods: np.ndarray, unlabelled: np.ndarray, lanes: np.ndarray) -> None:
    """From (chunks, steps, states) to (steps, states + 1, lanes)."""
    chunks, steps, states = likelihoods.shape
    for t in range(steps):
        for c in range(LANES):
            absent = c >= chunks or unlabelled[c, t]
            for s in range(states):
                lanes[t, s, c] = _IMPOSSIBLE if absent else likelihoods[c, t, s]
            lanes[t, states, c] = 1 if absent else _IMPOSSIBLE


@kernel
def _gather(lanes: np.ndarray, values: np.ndarray) -> None:
    chunks, steps, states = values.shape
    for t in range(steps):
        for c in range(chunks):
            for s in range(states):
                values[c, t, s] = lanes[t, s, c]


@kernel
def _subtract_denominator(
    likelihoods: np.ndarray, into: tuple, out_of: tuple, alpha: np.ndarray, gradient: np.ndarray
) -> None:
    """Forward-backward for all the chunks at once, with one in each lane of a vector."""
    (frames, states, _), stride = alpha.shape, len(alpha) // len(likelihoods)
    leak, zero, scales = half_copies(_LEAK / states), half_copies(0), np.zeros((frames + 1, LANES), float32)
    first, other, weight = into
    for t in range(frames):
        now, before, step = t * states, (t - 1) * states, t // stride * states
        scale, total = load_half(scales, t), zero
        for s in range(states):
            reached = zero
            for arc in range(first[s], first[s + 1] if t else first[s]):
                reached += weight[arc] * load_half(alpha, before + other[arc])
            reached = (reached * scale + leak) * load_half(likelihoods, step + s)
            store(alpha, now + s, reached)
            total += reached
        store(scales, t + 1, half_copies(1) / total)
    beta, ahead = np.ones((states, LANES), float32), np.empty((states, LANES), float32)
    first, other, weight = out_of
    for t in range(frames - 1, -1, -1):
        now, step = t * states, t // stride * states
        scale, total = load_half(scales, t + 1), zero
        for s in range(states):
            scaled = load_half(beta, s) * scale
            store(gradient, step + s, load_half(gradient, step + s) - load_half(alpha, now + s) * scaled)
            store(ahead, s, scaled * load_half(likelihoods, step + s))
            total += load_half(ahead, s)
        for s in range(states):
            onward = leak * total
            for arc in range(first[s], first[s + 1]):
                onward += weight[arc] * load_half(ahead, other[arc])
            store(beta, s, onward)


@kernel
def _add_numerator(likelihoods: np.ndarray, labels: np.ndarray, gradient: np.ndarray) -> None:
    """Forward-backward through each chunk's runs of one state. Every path makes the same moves, so those count as 1."""
    (chunks, frames), stride = labels.shape, labels.shape[1] // len(likelihoods)
    run, state, scale = np.zeros(frames, np.int64), np.empty(frames, np.int64), np.empty(frames)
    alpha, beta = np.empty((frames + 1, frames + 1)), np.empty(frames + 1)
    for c in range(chunks):
        for t in range(frames):
            run[t] = run[t - 1] + (labels[c, t] != labels[c, t - 1]) if t else 0
            state[run[t]] = labels[c, t]
        alpha[:] = 0  # alpha[t + 1, r + 1] is for frame t and run r.
        alpha[0, 0] = 1
        for t in range(frames):
            low, high, total = run[max(t - _TOLERANCE, 0)], run[min(t + _TOLERANCE, frames - 1)] + 1, 0.0
            if t == frames - 1:
                low = run[t]
            for r in range(low, high):
                reached = alpha[t, r] + alpha[t, r + 1]
                alpha[t + 1, r + 1] = reached * likelihoods[t // stride, state[r], c]
                total += alpha[t + 1, r + 1]
            scale[t] = 1 / total
            for r in range(low, high):
                alpha[t + 1, r + 1] *= scale[t]
        beta[:] = 0
        beta[run[-1]] = 1
        for t in range(frames - 1, -1, -1):
            low, high = run[max(t - _TOLERANCE, 0)], run[min(t + _TOLERANCE, frames - 1)] + 1
            beta[:low] = 0
            beta[high:] = 0
            for r in range(low, high):
                gradient[t // stride, state[r], c] += alpha[t + 1, r + 1] * beta[r]
                beta[r] *= likelihoods[t // stride, state[r], c] * scale[t]
            for r in range(max(low - 1, 0), high):
                beta[r] = beta[r] + beta[r + 1]

"""Acoustic look-ahead: how well the coming frames can go on from each state, if any phone may follow any that fits.

    outlook(t, s) = max over the states s' that can follow s of transition + score(t + 1, s') + outlook(t + 1, s')

It costs one backward pass over the tied states. Tokens are pruned by score + outlook, so that one which the next frames
would kill is dropped at once. It is never part of a path's score.
"""

from typing import NamedTuple

import numpy as np

from asrkit.hmm.tying import LEFT, PHONE, RIGHT, Tying
from asrkit.runtime.arrays import distinct_rows
from asrkit.runtime.jit import inlined, kernel

DEPTH = 16
"""The frames past a block's end that its outlook should see."""
OUTLOOK, ONWARD = range(2)
_LOWEST = -1e4


class StateGraph(NamedTuple):
    """Rows of (from, to). A *hub* lies between two classes of phone; hub 0 is on both sides of silence."""

    inside: np.ndarray  # state to state, within a phone
    leaving: np.ndarray  # last state to hub
    entering: np.ndarray  # hub to first state
    hubs: int


def state_graph(tying: Tying, contexts: np.ndarray) -> StateGraph:
    """The graph of the phones that occur in these contexts."""
    contexts = distinct_rows(contexts)[0]
    states, own, classes = tying.lookup(contexts), tying.classes[contexts[:, PHONE]], tying.classes.max() + 1
    before, after = (
        (left * classes + right) * (left * right > 0)
        for left, right in ((contexts[:, LEFT], own), (own, contexts[:, RIGHT]))
    )
    steps = np.stack([states[:, :-1].ravel(), states[:, 1:].ravel()], axis=1)
    last = states[np.arange(len(states)), (states >= 0).sum(axis=1) - 1]
    rows = steps[steps[:, 1] >= 0], np.stack([last, after], axis=1), np.stack([before, states[:, 0]], axis=1)
    inside, leaving, entering = map(_interleaved, rows)
    return StateGraph(inside, leaving, entering, int(classes**2))


def _interleaved(rows: np.ndarray) -> np.ndarray:
    """The distinct rows, ordered so that neighbours update different maxima and need not wait for each other."""
    rows = distinct_rows(rows)[0]
    rank = np.arange(len(rows)) - np.searchsorted(rows[:, 0], rows[:, 0])
    return rows[np.argsort(rank, kind="stable")].astype(np.uint32)


@inlined
def _raise(maxima: np.ndarray, rows: np.ndarray, values: np.ndarray) -> None:
    for row in range(len(rows)):
        old, new = maxima[rows[row, 0]], values[rows[row, 1]]
        maxima[rows[row, 0]] = new if new > old else old


@kernel
def outlook(scores: np.ndarray, graph: StateGraph, transitions: np.ndarray, toll: float) -> np.ndarray:
    """For (frames, states) scores, an array of (frames, 2, states). Each new phone costs ``toll``.

    ``[t, OUTLOOK]`` is the outlook less a constant. No state that follows s has a score and outlook that add up to
    more than ``[t, ONWARD, s]``.
    """
    frames, states = scores.shape
    result = np.empty((frames, 2, states), np.float32)
    ahead, onward = np.empty(states, np.float32), np.empty(states, np.float32)
    hubs, loops, leaves = np.empty(graph.hubs, np.float32), np.empty_like(ahead), np.empty_like(ahead)
    for state in range(states if frames else 0):
        result[frames - 1, OUTLOOK, state] = 0
        loops[state], leaves[state] = transitions[state, 0], transitions[state, 1]
    for t in range(frames - 1, -1, -1):
        best = np.float32(-1e30)
        for state in range(states):
            ahead[state], onward[state] = scores[t, state] + result[t, OUTLOOK, state], -np.inf
            best = ahead[state] if ahead[state] > best else best
        for hub in range(len(hubs)):
            hubs[hub] = -np.inf
        _raise(hubs, graph.entering, ahead)
        for hub in range(len(hubs)):
            hubs[hub] -= np.float32(toll)
        _raise(onward, graph.leaving, hubs)
        _raise(onward, graph.inside, ahead)
        for state in range(states):
            result[t, ONWARD, state] = onward[state] + np.float32(toll)
        for state in range(states if t else 0):
            value = max(ahead[state] + loops[state], onward[state] + leaves[state]) - best
            result[t - 1, OUTLOOK, state] = max(value, np.float32(_LOWEST))
    return result

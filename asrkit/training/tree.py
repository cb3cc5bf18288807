"""State tying by decision trees. A set of n frames with variances σ² scores -n/2 · Σ log σ²; splits raise the total.

Questions about neighbours come from clustering the phones by that same score, so any phone set works.
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import scipy.linalg
import scipy.sparse

from asrkit.gmm import Mixtures
from asrkit.hmm import SILENCE, GmmHmm, Hmm, Tying
from asrkit.hmm.tying import ALONE, FIRST, INSIDE, LAST, LEFT, PHONE, POSITION, RIGHT
from asrkit.language import base_phone
from asrkit.runtime import parallel
from asrkit.runtime.arrays import distinct_rows, group_sums
from asrkit.training.reestimation import Aligned, global_gaussians

STEP = 4  # The column after a context's: which of the phone's states.
_MIN_FRAMES = 40
_FLOOR = 0.01


@dataclass
class _Events:
    """Σ [1, z, z²] of standardised frames, for each distinct row of (context, step)."""

    rows: np.ndarray
    moments: np.ndarray

    def __iadd__(self, other: Self) -> Self:
        self.rows, index = distinct_rows(np.vstack([self.rows, other.rows]))
        moments = np.zeros((len(self.rows), self.moments.shape[1]))
        moments[index[: len(self.moments)]] = self.moments
        moments[index[len(self.moments) :]] += other.moments
        self.moments = moments
        return self


def tie_states(data: Sequence[Aligned], hmm: Hmm, leaves: int) -> GmmHmm:
    """Split each state of ``hmm`` by context, into at most ``leaves`` in all, and give each one Gaussian."""
    flat, phones = hmm.tying, hmm.phones
    whole = global_gaussians([aligned.block for aligned in data])
    mean, variance = np.hstack([part.means[0] for part in whole]), np.hstack([part.variances[0] for part in whole])
    events = parallel.total(partial(_events, flat.roots.shape[1], mean, variance**-0.5), data)
    roots = flat.roots[events.rows[:, PHONE], events.rows[:, STEP]]
    forest = _Forest(events, roots, flat.states, _questions(events, flat, phones))
    forest.grow(leaves)
    nodes, moments = forest.finish()
    tying = Tying(flat.roots, flat.classes, nodes, np.vstack(forest.questions))

    # One frame of the global Gaussian gives a state with no data something to be.
    width = len(mean)
    moments += np.concatenate([[1], np.zeros(width), np.ones(width)])
    centres = moments[:, 1 : 1 + width] / moments[:, :1]
    spreads = np.maximum(moments[:, 1 + width :] / moments[:, :1] - centres**2, _FLOOR)
    cuts = np.cumsum(data[0].block.widths)[:-1]
    parts = np.split(mean + centres * variance**0.5, cuts, axis=1), np.split(spreads * variance, cuts, axis=1)
    return GmmHmm(Hmm(phones, tying, np.full(tying.states, 0.65)), tuple(map(Mixtures.single, *parts, strict=True)))


def _events(longest: int, mean: np.ndarray, gain: np.ndarray, data: Aligned) -> _Events:
    assert data.block.graphs
    slots = np.flatnonzero(np.bincount(data.path + 1)[1:])
    rows, index = distinct_rows(np.column_stack([data.block.graphs.contexts[slots // longest], slots % longest]))
    event_of = np.full(slots.max(initial=0) + 2, -1)
    event_of[slots] = index
    z = (data.block.frames - mean.astype(np.float32)) * gain.astype(np.float32)
    sums = [group_sums(event_of[data.path], len(rows), part) for part in (np.ones((len(z), 1)), z, z * z)]
    return _Events(rows, np.hstack(sums))


def _score(moments: np.ndarray) -> np.ndarray:
    width = moments.shape[-1] // 2
    averages = (moments[..., 1:] / np.maximum(moments[..., :1], 1e-3)).astype(np.float32)
    variances = np.maximum(averages[..., width:] - averages[..., :width] ** 2, _FLOOR)
    return -0.5 * moments[..., 0] * np.log(variances).sum(axis=-1, dtype=float)


def _questions(events: _Events, flat: Tying, phones: list[str]) -> list[np.ndarray]:
    """For each context column, its questions as (questions, values) bool."""
    size = flat.questions.shape[1]
    classes, steps = flat.classes[events.rows[:, PHONE]], events.rows[:, STEP]
    last = flat.lengths[events.rows[:, PHONE]] - 1

    def clusters(chosen: np.ndarray) -> list[np.ndarray]:
        return _clusters(group_sums(np.where(chosen, classes, -1), flat.classes.max() + 1, events.moments), size)

    def sets(*members: Sequence[int]) -> list[np.ndarray]:
        return [np.isin(np.arange(size), values) for values in members]

    marks: dict[str, list[int]] = {}
    for index, phone in enumerate(phones, start=1):
        marks.setdefault(phone.removeprefix(base_phone(phone)), []).append(index)
    middle = clusters(steps == last // 2)
    asked = {
        PHONE: sets(*marks.values()),
        POSITION: sets([INSIDE], [FIRST], [LAST], [ALONE], [FIRST, ALONE], [LAST, ALONE]),
        LEFT: middle + clusters(steps == last),
        RIGHT: middle + clusters(steps == 0),
    }
    return [np.unique(asked[column], axis=0) for column in sorted(asked)]


def _clusters(moments: np.ndarray, size: int) -> list[np.ndarray]:
    """Each class, and each set formed by merging the two sets that lose least by it, until one is left."""
    found = list(np.eye(len(moments), size, dtype=bool))
    sets = [found[index] for index in np.flatnonzero(moments[:, 0])]
    moments = moments[moments[:, 0] > 0]
    moments = moments / moments[:, :1] ** 0.5  # Or silence and the common phones would only ever stand alone.
    while len(sets) > 2:
        own = _score(moments)
        loss = own[:, None] + own - _score(moments[:, None] + moments)
        loss[np.tril_indices(len(sets))] = np.inf
        first, second = np.unravel_index(loss.argmin(), loss.shape)
        sets[first] = sets[first] | sets.pop(second)
        moments[first] += moments[second]
        moments = np.delete(moments, second, axis=0)
        found.append(sets[first])
    return found


class _Forest:
    """Trees grown together: the best split of any leaf comes next."""

    def __init__(self, events: _Events, roots: np.ndarray, count: int, questions: list[np.ndarray]) -> None:
        self.events, self.questions = events, questions
        self.answers = np.vstack(questions).T.copy()
        self.columns = np.repeat(np.arange(len(questions)), list(map(len, questions)))
        # With every column's values side by side, one product gives the statistics of every question's yes.
        self.asks = scipy.linalg.block_diag(*questions).astype(float)
        self.values = events.rows[:, :STEP] + np.arange(STEP) * len(self.answers)
        self.nodes: list[tuple[int, int, int, int]] = []
        self.members: list[np.ndarray] = []
        self.splits: list[tuple[float, int, int]] = []
        for root in range(count):
            self._add_leaf(np.flatnonzero(roots == root))

    def grow(self, leaves: int) -> None:
        for _ in range(leaves - len(self.nodes)):
            if not self.splits:
                return
            _, node, question = heapq.heappop(self.splits)
            members, column = self.members[node], self.columns[question]
            yes = self.answers[self.events.rows[members, column], question]
            self.nodes[node] = column, question, self._add_leaf(members[yes]), self._add_leaf(members[~yes])

    def finish(self) -> tuple[np.ndarray, np.ndarray]:
        """The nodes with their leaves numbered, and each leaf's statistics."""
        nodes = np.array(self.nodes, np.int32)
        leaves = np.flatnonzero(nodes[:, 0] < 0)
        nodes[leaves, 1] = np.arange(len(leaves))
        return nodes, np.array([self.events.moments[self.members[leaf]].sum(axis=0) for leaf in leaves])

    def _add_leaf(self, members: np.ndarray) -> int:
        node = len(self.nodes)
        self.nodes.append((-1, 0, 0, 0))
        self.members.append(members)
        moments = self.events.moments[members]
        whole = moments.sum(axis=0)
        if whole[0] < 2 * _MIN_FRAMES or self.events.rows[members[0], PHONE] == SILENCE:
            return node
        present, index = np.unique(self.values[members], return_inverse=True)
        indicator = np.zeros((len(present), len(members)))
        indicator[index.reshape(-1, STEP), np.arange(len(members))[:, None]] = 1
        by_value, asks = indicator @ moments, self.asks[:, present]
        counts = asks @ by_value[:, 0]
        fair = np.flatnonzero((counts >= _MIN_FRAMES) & (whole[0] - counts >= _MIN_FRAMES))
        if len(fair):
            yes = asks[fair] @ by_value
            scores = _score(np.vstack([yes, whole - yes, whole]))
            gains = scores[: len(fair)] + scores[len(fair) : -1] - scores[-1]
            if gains.max() > len(whole):
                heapq.heappush(self.splits, (-gains.max(), node, int(fair[gains.argmax()])))
        return node

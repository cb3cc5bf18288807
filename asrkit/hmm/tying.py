"""From a phone in its context to its row of states.

Phone 0 is silence, and a whole word is a phone with many states.
A context is a row (phone, position in the word, class of the left neighbour, class of the right neighbour).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from asrkit.runtime.archive import expect, indexes, storable
from asrkit.runtime.arrays import distinct_rows

SILENCE = 0
INSIDE, FIRST, LAST, ALONE = range(4)
PHONE, POSITION, LEFT, RIGHT = range(4)


@storable("tying", "roots classes nodes questions")
@dataclass(frozen=True, eq=False)
class Tying:
    """Decision trees, one for each state of each phone. Without context, each tree is a single leaf."""

    roots: np.ndarray  # (phones, longest): a phone's trees, then -1. A phone with no model has none.
    classes: np.ndarray  # (phones,): what a phone is to its neighbours. Silence is 0, as are all without context.
    nodes: np.ndarray  # (nodes, 4): (context column, question, yes, no), or (-1, state, 0, 0) for a leaf
    questions: np.ndarray  # (questions, values) bool: the values that answer yes

    def __post_init__(self) -> None:
        phones, count = len(self.roots), len(self.nodes)
        expect(self.roots.ndim == 2 and indexes(self.roots, count, -1), "tree roots")
        expect((np.diff((self.roots >= 0).astype(int)) <= 0).all(), "tree roots")
        expect(self.classes.shape == (phones,) and indexes(self.classes, phones) and self.classes[0] == 0, "classes")
        expect(self.nodes.shape == (count, 4) and indexes(self.nodes[:, 0], 4, -1), "trees")
        inner = np.flatnonzero(self.nodes[:, 0] >= 0)
        children = self.nodes[inner, 2:]
        expect(indexes(children, count) and (children > inner[:, None]).all(), "trees")
        expect(indexes(self.nodes[inner, 1], len(self.questions)), "trees")
        expect(indexes(self.nodes[self.nodes[:, 0] < 0, 1], self.states), "tree leaves")
        expect(self.questions.dtype == bool and self.questions.shape[1:] == (max(phones, 4),), "questions")

    @classmethod
    def independent(cls, lengths: np.ndarray, models: np.ndarray, classes: np.ndarray | None = None) -> Self:
        """Phone ``p`` has the ``lengths[models[p]]`` states of model ``models[p]``, or none if that is -1."""
        first = np.cumsum(lengths) - lengths
        steps = np.arange(lengths.max())
        roots = np.where((models[:, None] >= 0) & (steps < lengths[models, None]), first[models, None] + steps, -1)
        nodes = np.zeros((lengths.sum(), 4), np.int32)
        nodes[:, 0], nodes[:, 1] = -1, np.arange(len(nodes))
        classes = np.zeros(len(models)) if classes is None else classes
        return cls(roots.astype(np.int32), classes.astype(np.int32), nodes, np.zeros((0, max(len(models), 4)), bool))

    def with_phones(self, count: int) -> Tying:
        """This tying with ``count`` more phones, each of one new state, which are as silence to their neighbours."""
        roots, leaves = np.full((count, self.roots.shape[1]), -1, np.int32), np.zeros((count, 4), np.int32)
        roots[:, 0], leaves[:, 0], leaves[:, 1] = len(self.nodes) + np.arange(count), -1, self.states + np.arange(count)
        wider = max(len(self.roots) + count, 4) - self.questions.shape[1]
        questions, classes = np.pad(self.questions, ((0, 0), (0, wider))), np.pad(self.classes, (0, count))
        return Tying(np.vstack([self.roots, roots]), classes, np.vstack([self.nodes, leaves]), questions)

    @cached_property
    def states(self) -> int:
        return int((self.nodes[:, 0] < 0).sum())

    @cached_property
    def lengths(self) -> np.ndarray:
        """The number of states in each phone."""
        return (self.roots >= 0).sum(axis=1)

    @cached_property
    def silent(self) -> np.ndarray:
        """Whether each state is one of silence's."""
        return np.isin(np.arange(self.states), self.lookup(np.array([[SILENCE, 0, 0, 0]])))

    def lookup(self, contexts: np.ndarray) -> np.ndarray:
        """The states of (n, 4) contexts, as (n, longest) padded with -1."""
        if not len(self.questions):
            roots = self.roots[contexts[:, PHONE]]
            return np.where(roots >= 0, self.nodes[roots, 1], roots)
        distinct, inverse = distinct_rows(contexts)
        at = self.roots[distinct[:, PHONE]]
        rows, steps = np.nonzero(at >= 0)
        while len(rows):
            inner = self.nodes[at[rows, steps], 0] >= 0
            rows, steps = rows[inner], steps[inner]
            column, question, yes, no = self.nodes[at[rows, steps]].T
            at[rows, steps] = np.where(self.questions[question, distinct[rows, column]], yes, no)
        return np.where(at >= 0, self.nodes[at, 1], at)[inverse]

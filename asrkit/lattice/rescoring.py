"""Rescoring with a second language model: language += log P_new(word | history) - log P_old(word | history).

A node is copied for each pair of the two models' states that reaches it, so the result is exact for any order.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from asrkit.errors import AsrkitError, listing
from asrkit.hmm import Emissions
from asrkit.language import WordAutomaton, read_arpa
from asrkit.language.automaton import Arcs
from asrkit.lattice.hypotheses import Hypotheses, Search
from asrkit.lattice.lattice import Lattice
from asrkit.lattice.paths import NO_WORD
from asrkit.runtime.cache import Cache
from asrkit.runtime.jit import kernel, subroutine

_log = logging.getLogger(__name__)


def read_rescoring(path: Path | None, old: WordAutomaton, cache: Cache) -> WordAutomaton | None:
    """The ARPA model at ``path``, if any. The words of ``old`` that it lacks are reported; if all, it is refused."""
    if path is None:
        return None
    new = read_arpa(path, cache)
    lacking = [old.words[word] for word in np.flatnonzero(new.index.find(old.words) < 0)]
    if len(lacking) == len(old.words):
        raise AsrkitError(
            f"the rescoring model {path} has none of the recogniser's words, such as {listing(lacking, 3)}. Its own "
            f"are {listing(new.words, 3)}. Give a model of the same language and spelling"
        )
    if lacking:
        _log.warning(
            f"the rescoring model {path} lacks {len(lacking)} of the recogniser's {len(old.words)} words, which keep "
            f"their first scores: {listing(lacking)}"
        )
    return new


class _Model(NamedTuple):
    """A word automaton, and its number for each word of the lattice's vocabulary, or -1."""

    automaton: Arcs
    numbers: np.ndarray

    @classmethod
    def of(cls, automaton: WordAutomaton, words: Sequence[str]) -> _Model:
        return cls(Arcs.of(automaton), automaton.index.find(words))


@dataclass(frozen=True, eq=False)
class Rescorer:
    """Takes lattices that were made with the language ``old``. A word that ``new`` lacks keeps its old score."""

    old: WordAutomaton
    new: WordAutomaton

    def __call__(self, lattice: Lattice) -> Lattice:
        """The rescored lattice. If the new model allows none of its sentences, it stays as it is."""
        models = self._models
        if lattice.vocabulary is not self.old.words:
            models = _Model.of(self.old, lattice.vocabulary), _Model.of(self.new, lattice.vocabulary)
        rows, nodes = _compose(lattice.arcs, len(lattice.frames), *models)
        order = np.argsort(nodes, kind="stable")
        places = np.argsort(order)
        arcs = lattice.arcs[rows[:, 0].astype(int)]
        arcs["source"], arcs["target"] = places[rows[:, 1:3].T.astype(int)]
        arcs["language"] += rows[:, 3]
        arcs = arcs[np.argsort(arcs["source"], kind="stable")]
        rescored = replace(lattice, arcs=arcs, frames=lattice.frames[nodes[order]])
        with np.errstate(invalid="ignore"):
            rescored = rescored.pruned(np.inf)
        return rescored if len(rescored.arcs) else lattice

    @cached_property
    def _models(self) -> tuple[_Model, _Model]:
        return _Model.of(self.old, self.old.words), _Model.of(self.new, self.old.words)


@dataclass(frozen=True, eq=False)
class RescoredSearch:
    """``search``, with its lattices rescored in all but first passes."""

    search: Search
    rescorer: Rescorer

    def __call__(self, utterances: Sequence[Emissions], first_pass: bool = False) -> Sequence[Hypotheses | None]:
        found = self.search(utterances, first_pass)
        return found if first_pass else [each and self.rescorer(each.lattice()) for each in found]


@subroutine
def _step(model: _Model, state: int, word: int) -> tuple[float, int]:
    """As :meth:`WordAutomaton.step`, but a word that cannot follow leads to state 0."""
    own, weight = model.automaton, 0.0
    while state >= 0:
        arc, stop = own.first_arc[state], own.first_arc[state + 1]
        while arc < stop:
            middle = (arc + stop) >> 1
            if own.arc_word[middle] == model.numbers[word]:
                return weight + own.arc_weight[middle], own.arc_next[middle]
            arc, stop = (middle + 1, stop) if own.arc_word[middle] < model.numbers[word] else (arc, middle)
        weight += own.backoff_weight[state]
        state = own.backoff[state]
    return -np.inf, 0


@kernel
def _compose(arcs: np.ndarray, nodes: int, old: _Model, new: _Model) -> tuple[np.ndarray, np.ndarray]:
    """Rows of (arc, source copy, target copy, change of its language score), and the node of each copy."""
    copies: list[Any] = [
        (0, old.automaton.start, new.automaton.start, -1),
        (nodes - 1, 0, 0, -1),
    ]  # The last field chains a node's copies.
    newest, found = np.full(nodes, -1), [(0, 0, 0, 0.0)]
    newest[0], newest[nodes - 1] = 0, 1
    for index in range(len(arcs)):
        arc = arcs[index]
        source = newest[arc.source]
        while source >= 0:
            _, old_state, new_state, older = copies[source]
            change = 0.0
            if arc.word != NO_WORD:
                old_weight, old_state = _step(old, old_state, arc.word)
                new_weight, new_state = _step(new, new_state, arc.word)
                change = new_weight - old_weight if new.numbers[arc.word] >= 0 else 0.0
            target = newest[arc.target]
            if arc.target == nodes - 1:
                change += new.automaton.final_weight[new_state] - old.automaton.final_weight[old_state]
            else:
                while target >= 0 and (copies[target][1] != old_state or copies[target][2] != new_state):
                    target = copies[target][3]
            if target < 0:
                copies.append((np.int64(arc.target), np.int64(old_state), np.int64(new_state), newest[arc.target]))
                target = newest[arc.target] = len(copies) - 1
            found.append((index, source, target, change))
            source = older
    rows = np.empty((len(found) - 1, 4))
    for row in range(len(rows)):
        rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3] = found[row + 1]
    return rows, np.array([copy[0] for copy in copies])

"""The one form in which the decoder sees an n-gram, a grammar, a word loop or a list of isolated words."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from asrkit.errors import AsrkitError
from asrkit.language.spelling import MARKERS, WordIndex
from asrkit.runtime.archive import expect, indexes, storable


@storable("word_automaton", "words start first_arc arc_word arc_weight arc_next backoff backoff_weight final_weight")
@dataclass(frozen=True, eq=False)
class WordAutomaton:
    """A deterministic weighted automaton with back-off. Weights are natural logs; any of them may be -inf.

    A word is looked up in the arcs of the current state, and only if it is absent there, in the back-off state.
    A sentence's weights add up to its log probability, but a single one can be positive.
    """

    words: list[str] = field(repr=False)
    start: int
    first_arc: np.ndarray  # (states + 1,) int32: state s has the arcs first_arc[s]:first_arc[s + 1]
    arc_word: np.ndarray  # (arcs,) int32, ascending within a state
    arc_weight: np.ndarray  # (arcs,) float32
    arc_next: np.ndarray  # (arcs,) int32
    backoff: np.ndarray  # (states,) int32: a lower-numbered state, or -1 for none
    backoff_weight: np.ndarray  # (states,) float32
    final_weight: np.ndarray  # (states,) float32: of ending there, with back-off resolved

    def __post_init__(self) -> None:
        states, arcs, first = self.backoff.size, self.arc_word.size, self.first_arc
        expect(isinstance(self.words, list) and set(map(type, self.words)) <= {str}, "words")
        expect(isinstance(self.start, int) and 0 <= self.start < states, "start state")
        expect(first.shape == (states + 1,) and indexes(first, arcs + 1), "arc offsets")
        expect(first[0] == 0 and first[-1] == arcs and (first[1:] >= first[:-1]).all(), "arc offsets")
        expect(self.arc_word.shape == (arcs,) and indexes(self.arc_word, len(self.words)), "arc words")
        expect(self.arc_next.shape == (arcs,) and indexes(self.arc_next, states), "arc targets")
        expect(self.backoff.shape == (states,) and indexes(self.backoff, states, lowest=-1), "back-off states")
        expect((self.backoff < np.arange(states, dtype=np.int32)).all(), "back-off order")
        for weights, size in (self.arc_weight, arcs), (self.backoff_weight, states), (self.final_weight, states):
            expect(weights.dtype == np.float32 and weights.shape == (size,) and (weights < np.inf).all(), "weights")
        in_order = np.ones(arcs + 1, bool)
        in_order[1:-1] = self.arc_word[1:] > self.arc_word[:-1]
        in_order[first] = True
        expect(in_order.all(), "order of arcs")

    @classmethod
    def from_arcs(
        cls, words: list[str], arcs: Sequence[Mapping[int, tuple[float, int]]], final_weight: Sequence[float]
    ) -> WordAutomaton:
        """An automaton that starts in state 0 and never backs off. ``arcs[state][word]`` is (weight, next state)."""
        flat = [(word, *leaving[word]) for leaving in arcs for word in sorted(leaving)]
        word, weight, target = np.array(flat, np.float64).reshape(-1, 3).T
        return cls(
            words=words,
            start=0,
            first_arc=np.cumsum([0, *map(len, arcs)], dtype=np.int32),
            arc_word=word.astype(np.int32),
            arc_weight=weight.astype(np.float32),
            arc_next=target.astype(np.int32),
            backoff=np.full(len(arcs), -1, np.int32),
            backoff_weight=np.zeros(len(arcs), np.float32),
            final_weight=np.array(final_weight, np.float32),
        )

    @cached_property
    def index(self) -> WordIndex:
        """Finds words in ``words``: exactly, or else ignoring letter case and Unicode form."""
        return WordIndex(self.words)

    def step(self, state: int, word: int) -> tuple[float, int]:
        """The weight of word number ``word`` in ``state``, and the next state; (-inf, -1) if no arc has it."""
        weight = 0.0
        while state >= 0:
            first, last = self.first_arc[state : state + 2].tolist()
            arc = first + int(self.arc_word[first:last].searchsorted(np.int32(word)))
            if arc < last and self.arc_word[arc] == word:
                return weight + float(self.arc_weight[arc]), int(self.arc_next[arc])
            weight += float(self.backoff_weight[state])
            state = int(self.backoff[state])
        return -math.inf, -1

    def log_probability(self, words: str | Iterable[str]) -> float:
        """The natural log probability of a whole sentence, its end included; -inf if it cannot be said."""
        total, state = 0.0, self.start
        for word in words.split() if isinstance(words, str) else words:
            weight, state = self.step(state, self.index.position(word))
            if state < 0:
                return -math.inf
            total += weight
        return total + float(self.final_weight[state])


def isolated_words(words: Iterable[str]) -> WordAutomaton:
    """Exactly one of ``words``, all equally likely."""
    vocabulary = _vocabulary(words)
    choice = dict.fromkeys(range(len(vocabulary)), (-math.log(len(vocabulary)), 1))
    return WordAutomaton.from_arcs(vocabulary, [choice, {}], [-math.inf, 0.0])


def word_loop(words: Iterable[str]) -> WordAutomaton:
    """One or more of ``words``. Each costs log(1 / number of words), and ending is free."""
    vocabulary = _vocabulary(words)
    choice = dict.fromkeys(range(len(vocabulary)), (-math.log(len(vocabulary)), 1))
    return WordAutomaton.from_arcs(vocabulary, [choice, choice], [-math.inf, 0.0])


def _vocabulary(words: Iterable[str]) -> list[str]:
    vocabulary = [word for word in dict.fromkeys(words) if word.lower() not in MARKERS]
    if not vocabulary:
        raise AsrkitError("there are no words to recognise. Give at least one")
    return vocabulary


class Arcs(NamedTuple):
    """A :class:`WordAutomaton` as a kernel takes it."""

    start: int
    first_arc: np.ndarray
    arc_word: np.ndarray
    arc_weight: np.ndarray
    arc_next: np.ndarray
    backoff: np.ndarray
    backoff_weight: np.ndarray
    final_weight: np.ndarray

    @classmethod
    def of(cls, automaton: WordAutomaton) -> Arcs:
        return cls(*(getattr(automaton, name) for name in cls._fields))

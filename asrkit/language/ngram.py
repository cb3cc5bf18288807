"""Back-off n-grams as tables, and their compilation into an automaton.

    log P(w | h) = the entry for (h w), if there is one
                 = backoff(h) + log P(w | h without its oldest word), otherwise

Every n-gram and every prefix of one is a node of a trie, linked to its longest proper suffix that is a node too.
Nodes with children become states. An arc into any other node goes on along the links to the first state, and takes
the back-off weights that it passes, since whatever comes next would have to pay them.
"""

import math
from dataclasses import dataclass

import numpy as np

from asrkit.language.automaton import WordAutomaton
from asrkit.language.spelling import MARKERS

MAX_ORDER = 32
BEGIN_ID, END_ID, UNKNOWN_ID = range(len(MARKERS))


@dataclass(frozen=True, eq=False)
class Table:
    """The n-grams of one order, with weights in log10, as in a file."""

    words: np.ndarray  # (count, order) int32
    weight: np.ndarray  # (count,) float32
    backoff_weight: np.ndarray  # (count,) float32


@dataclass(frozen=True, eq=False)
class Ngrams:
    """An n-gram model as an ARPA file holds it. ``words`` starts with <s>, </s> and <unk>."""

    words: list[str]
    tables: list[Table]

    def automaton(self) -> WordAutomaton:
        """The model for decoding. It gives each sentence of known words the same probability."""
        trie = _Trie(self)
        parent, word = (part.astype(np.int32) for part in np.divmod(trie.keys, trie.width))
        is_state = np.zeros(len(parent), bool)
        is_state[0] = is_state[parent[1:]] = True
        begin = np.flatnonzero(trie.keys == BEGIN_ID)
        is_state[begin] |= trie.backoff_weight[begin] != 0
        states = np.flatnonzero(is_state)

        target = np.cumsum(is_state, dtype=np.int32) - 1
        passed = np.zeros(len(parent), np.float32)
        for level in trie.levels:
            nodes = level.start + np.flatnonzero(~is_state[level])
            target[nodes] = target[trie.link[nodes]]
            passed[nodes] = trie.backoff_weight[nodes] + passed[trie.link[nodes]]

        is_arc = word >= len(MARKERS)
        is_arc[0] = False
        links = trie.link[states[1:]]
        can_end = (word[1:] == END_ID).any()
        final_weight = trie.look_up(states, np.full(len(states), END_ID))[1] if can_end else np.zeros(len(states))
        return WordAutomaton(
            words=self.words[len(MARKERS) :],
            start=int(target[begin[0]]) if begin.size else 0,
            first_arc=np.searchsorted(parent[is_arc], np.r_[states, len(parent)].astype(np.int32)).astype(np.int32),
            arc_word=word[is_arc] - len(MARKERS),
            arc_weight=_natural((trie.weight + passed)[is_arc]),
            arc_next=target[is_arc],
            backoff=np.r_[-1, target[links]].astype(np.int32),
            backoff_weight=_natural(np.r_[0, trie.backoff_weight[states[1:]] + passed[links]]),
            final_weight=_natural(final_weight),
        )


class _Trie:
    """Node 0 is the empty history. The others ascend by key, parent * width + word, and so by length."""

    def __init__(self, model: Ngrams) -> None:
        self.width = len(model.words)
        self.levels: list[slice] = []
        usable = [_usable(table.words) for table in model.tables]
        nodes = self._insert(
            [table.words.compress(kept, axis=0) for table, kept in zip(model.tables, usable, strict=True)]
        )
        self.weight = np.full(len(self.keys), np.nan, np.float32)
        self.backoff_weight = np.zeros(len(self.keys), np.float32)
        self.link = np.full(len(self.keys), -1, np.int32)
        for table, kept, own in zip(model.tables, usable, nodes, strict=True):
            self.weight[own] = table.weight[kept]
            if table is not model.tables[-1]:
                self.backoff_weight[own] = table.backoff_weight[kept]
        for level in self.levels:
            for first in range(level.start, level.stop, 1 << 18):
                self._link(slice(first, min(level.stop, first + (1 << 18))))

    def _insert(self, grams: list[np.ndarray]) -> list[np.ndarray]:
        """Make the nodes, one level at a time, and return the node of each n-gram of each order."""
        keys, size = [np.array([-1], np.int64)], 1
        nodes = [np.zeros(len(words), np.int32) for words in grams]
        for depth in range(len(grams)):
            wanted = np.concatenate(nodes[depth:], dtype=np.int64) * self.width
            wanted += np.concatenate([words[:, depth] for words in grams[depth:]])
            distinct, inverse = np.unique(wanted, return_inverse=True)
            ends = np.cumsum([len(words) for words in grams[depth:]])
            nodes[depth:] = np.split(inverse.astype(np.int32) + size, ends[:-1])
            keys.append(distinct)
            self.levels.append(slice(size, size := size + len(distinct)))
        self.keys = np.concatenate(keys)
        return nodes

    def _link(self, nodes: slice) -> None:
        """Link nodes of one level, and give those that are only a prefix the weight that back-off gives them."""
        parent, word = np.divmod(self.keys[nodes], self.width)
        self.link[nodes], weight = self.look_up(self.link[parent], word)
        np.copyto(self.weight[nodes], self.backoff_weight[parent] + weight, where=np.isnan(self.weight[nodes]))

    def look_up(self, history: np.ndarray, word: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The longest node that ends each (history word), or else 0, and log10 P(word | history)."""
        found, weight = np.zeros(len(word), np.int32), np.zeros(len(word), np.float32)
        history = history.astype(np.int64)
        pending = np.flatnonzero(history >= 0)
        while pending.size:
            wanted = history[pending] * self.width + word[pending]
            order = np.argsort(wanted)  # A search in order stays in the processor's cache.
            pending, wanted = pending[order], wanted[order]
            node = np.searchsorted(self.keys, wanted).clip(max=len(self.keys) - 1)
            hit = self.keys[node] == wanted
            found[pending[hit]] = node[hit]
            pending = pending[~hit]
            weight[pending] += self.backoff_weight[history[pending]]
            history[pending] = self.link[history[pending]]
            pending = pending[history[pending] >= 0]
        return found, np.where(found > 0, weight + self.weight[found], -np.inf)


def _usable(words: np.ndarray) -> np.ndarray:
    """Which n-grams can be part of a sentence of known words."""
    usable = (words[:, 0] != UNKNOWN_ID) & ((words[:, 0] != END_ID) | (words.shape[1] == 1))
    for position in range(1, words.shape[1]):
        is_last = position == words.shape[1] - 1
        usable &= (words[:, position] >= len(MARKERS)) | ((words[:, position] == END_ID) & is_last)
    return usable


def _natural(log10: np.ndarray) -> np.ndarray:
    return log10.astype(np.float32, copy=False) * np.float32(math.log(10))

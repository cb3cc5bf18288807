"""The lexicon as a network of HMM states with cross-word context. It holds no copy of the language model's structure.

    entry(left class, first class) → first phone → body → word → last phone → entry(last class, next class) or pause

Each of the three runs of states is a prefix tree. A word is known before its last phone, so all the words with the
same ending share one fan of right contexts. Pronunciations are ranked in the trees' order, so those below any node
are a range of ranks, its *scope*, over which the language model can be looked ahead.
"""

from dataclasses import dataclass

import numpy as np
import scipy.sparse

from asrkit.errors import AsrkitError
from asrkit.hmm.graph import Pronunciations
from asrkit.hmm.tying import ALONE, FIRST, INSIDE, LAST, SILENCE, Tying
from asrkit.language import WordAutomaton
from asrkit.lattice.traces import BEGUN, ENDED
from asrkit.runtime.arrays import distinct_rows, spread
from asrkit.search.kernels import END, FINAL, JUNCTION, START, Language
from asrkit.search.outlook import StateGraph, state_graph


@dataclass(frozen=True, eq=False)
class Network:
    """A node's state is negative if it takes no frame. Scope ``r`` below the number of pronunciations is word ``r``."""

    size: int  # The number of nodes.
    arcs: np.ndarray  # (arcs, 5): the target, its state, its scope or -1, and the range of its own arcs
    language: Language
    graph: StateGraph
    start: int  # the language's first state
    words: list[str]
    unspoken: list[str]  # the language's words that have no usable pronunciation


def build_network(pronunciations: Pronunciations, automaton: WordAutomaton) -> Network:
    """The network of the words that are in both the lexicon and ``automaton``."""
    tying, lexicon = pronunciations.tying, pronunciations.lexicon
    word_of, entries = pronunciations.entries(lexicon.find(automaton.words))
    if not len(entries):
        raise AsrkitError(
            "the model can pronounce none of the language model's or grammar's words. Check that they match"
        )
    first = lexicon.first_phone[entries]
    spellings = _Spellings(
        pronunciations.numbers[lexicon.phone_ids], first, lexicon.first_phone[entries + 1] - first, tying
    )
    builder = _Builder(tying, len(entries))
    order = builder.add_words(spellings)
    arcs, scopes = builder.finish()
    spoken = np.bincount(word_of, minlength=len(automaton.words)) > 0
    unspoken = [automaton.words[word] for word in np.flatnonzero(~spoken)]
    own_weights = pronunciations.log_probabilities()[entries[order]]
    language = _by_rank(automaton, word_of[order].astype(np.int32), own_weights, scopes)
    graph = state_graph(tying, np.vstack([spellings.inside, *builder.contexts]))
    return Network(builder.count, arcs, language, graph, automaton.start, automaton.words, unspoken)


class _Spellings:
    """Pronunciation i is ``phones[first[i]:first[i] + lengths[i]]``. Each is cut into head, body and tail."""

    def __init__(self, phones: np.ndarray, first: np.ndarray, lengths: np.ndarray, tying: Tying) -> None:
        classes, last = tying.classes, first + lengths - 1
        self.alone = lengths == 1
        second = classes[phones[np.minimum(first + 1, last)]] * ~self.alone
        self.heads = np.stack([classes[phones[first]], self.alone, phones[first], second], axis=1)
        self.tails = np.stack([classes[phones[np.maximum(last - 1, first)]], phones[last]], axis=1)

        owner, at = spread(first + 1, np.maximum(lengths - 2, 0))
        self.inside, which = distinct_rows(
            _contexts(phones[at], INSIDE, classes[phones[at - 1]], classes[phones[at + 1]])
        )
        states = tying.lookup(self.inside)[which]
        counts = np.bincount(owner, (states >= 0).sum(axis=1), len(first)).astype(int)
        self.bodies = np.full((len(first), counts.max()), -1, np.int32)
        self.bodies[np.arange(counts.max()) < counts[:, None]] = states[states >= 0]


class _Builder:
    def __init__(self, tying: Tying, pronunciations: int) -> None:
        self.tying, self.pronunciations = tying, pronunciations
        self.count = 0
        self.columns: list[np.ndarray] = []  # Rows of state, lowest rank and rank past the highest.
        self.links: list[np.ndarray] = []
        self.word_nodes: list[np.ndarray] = []
        self.contexts: list[np.ndarray] = []
        self.add(np.full(2, tying.states))  # START and END

    def add(self, states: np.ndarray, low: np.ndarray | int = 0, high: np.ndarray | int = 0) -> np.ndarray:
        self.columns.append(np.stack(np.broadcast_arrays(states, low, high)))
        self.count += len(states)
        return np.arange(self.count - len(states), self.count)

    def states(self, *columns: np.ndarray | int) -> np.ndarray:
        self.contexts.append(_contexts(*columns))
        return self.tying.lookup(self.contexts[-1])

    def junctions(self, count: int, low: np.ndarray | int = 0, high: np.ndarray | int = 0) -> np.ndarray:
        return self.add(np.full(count, JUNCTION), low, high)

    def link(self, sources: np.ndarray | int, targets: np.ndarray | int) -> None:
        self.links.append(np.stack(np.broadcast_arrays(sources, targets)).reshape(2, -1))

    def add_words(self, spellings: _Spellings) -> np.ndarray:
        """Build the whole network, and return the pronunciations in order of rank."""
        tying = self.tying
        heads, head_of = distinct_rows(spellings.heads)
        order = _sorted_rows(head_of, spellings.bodies)
        head_of, alone, tails = head_of[order], spellings.alone[order], spellings.tails[order]
        lefts = np.union1d(tying.classes[tails[:, 1]], [0])
        rights = np.union1d(heads[:, 0], [0])
        head_ranks = np.searchsorted(head_of, np.arange(len(heads) + 1))

        # entry[l, r] leads into the words that start with class r after class l; pause leads to silence or the end.
        entry = np.zeros((len(tying.classes),) * 2 if tying.classes.any() else (1, 1), int)
        left, right = _pairs(lefts, rights)
        low, high = (head_ranks[np.searchsorted(heads[:, 0], right, side)] for side in ("left", "right"))
        entry[left, right] = self.add(np.full(len(left), BEGUN), low, high)
        pause, resume = self.add(np.array([ENDED, JUNCTION]))
        self.link(START, np.array([pause, resume]))
        self.link(np.array([pause, resume]), END)
        self.link(resume, entry[0, rights])
        self.link(pause, entry[0, 0])
        if tying.lengths[SILENCE]:
            self.add_tree(np.array([pause]), self.states(np.array([SILENCE]), 0, 0, 0), np.array([resume]))

        left, head = _pairs(lefts, np.flatnonzero(heads[:, 1] == 0))
        bodies = self.junctions(len(heads), head_ranks[:-1], head_ranks[1:])
        states = self.states(heads[head, 2], FIRST, left, heads[head, 3])
        self.add_tree(entry[left, heads[head, 0]], states, bodies[head], head_ranks[head], head_ranks[head + 1])

        longer = np.flatnonzero(~alone)
        words = self.add_word_nodes(longer)
        self.add_tree(bodies[head_of[longer]], spellings.bodies[order[longer]], words, longer, longer + 1)

        left, short = _pairs(lefts, np.flatnonzero(alone))
        short_words = self.add_word_nodes(short)
        self.link(entry[left, heads[head_of[short], 0]], short_words)

        ends = [_contexts(tails[longer, 1], LAST, tails[longer, 0], 0), _contexts(tails[short, 1], ALONE, left, 0)]
        endings, ending_of = distinct_rows(np.vstack(ends))
        fans = self.junctions(len(endings))
        self.link(np.concatenate([words, short_words]), fans[ending_of])
        ending, right = _pairs(np.arange(len(endings)), rights)
        phone, position, left, _ = endings[ending].T
        exits = np.where(right == 0, pause, entry[tying.classes[phone], right])
        self.add_tree(fans[ending], self.states(phone, position, left, right), exits)
        return order

    def add_word_nodes(self, ranks: np.ndarray) -> np.ndarray:
        nodes = self.junctions(len(ranks))
        self.word_nodes.append(np.stack([nodes, ranks]))
        return nodes

    def add_tree(
        self,
        roots: np.ndarray,
        rows: np.ndarray,
        exits: np.ndarray,
        low: np.ndarray | int = 0,
        high: np.ndarray | int = 0,
    ) -> None:
        """Path i runs from ``roots[i]`` through states ``rows[i]`` to ``exits[i]``, for ranks ``low[i]:high[i]``."""
        if not len(roots):
            return
        order = _sorted_rows(roots, rows)
        roots, exits, low, high = (np.broadcast_to(part, len(order))[order] for part in (roots, exits, low, high))
        rows = np.hstack([roots[:, None].astype(np.int32), rows[order]])
        used = rows >= 0
        fresh = np.ones(rows.shape, bool)
        fresh[1:] = np.logical_or.accumulate(rows[1:] != rows[:-1], axis=1)
        fresh[:, 0] = False
        row, column = np.nonzero(fresh & used)

        nodes = np.zeros(rows.shape, np.int32)
        nodes[row, column] = self.count + np.arange(len(row))
        np.maximum.accumulate(nodes, axis=0, out=nodes)  # A shared node is the one above.
        nodes[:, 0] = roots
        lengths = used.sum(axis=1)
        parents = nodes[row, column - 1]
        self.link(parents, nodes[row, column])
        self.link(nodes[np.arange(len(rows)), lengths - 1], exits)

        visited = nodes[:, 1:][used[:, 1:]] - self.count
        lowest, highest = np.full(len(row), self.pronunciations), np.zeros(len(row), int)
        np.minimum.at(lowest, visited, np.repeat(low, lengths - 1))
        np.maximum.at(highest, visited, np.repeat(high, lengths - 1))
        above = np.maximum(parents - self.count, 0)
        unchanged = (column > 1) & (lowest == lowest[above]) & (highest == highest[above])
        self.add(rows[row, column], lowest, np.where(unchanged, 0, highest))

    def finish(self) -> tuple[np.ndarray, np.ndarray]:
        """The arcs, of which the first leads to START, and each scope's range of ranks.

        What the search reads together lies together: an arc describes its target, and sibling scopes are neighbours.
        """
        sources, targets = np.hstack(self.links)
        sources, targets = np.divmod(np.sort(sources * self.count + targets), self.count)
        first = np.cumsum(np.append(1, np.bincount(sources, minlength=self.count)))
        targets = np.append(START, targets)

        states, low, high = np.hstack(self.columns)
        scoped = high > low
        ranges, which = distinct_rows(np.stack([low[scoped], high[scoped]], axis=1))
        entered, earliest = np.full(self.count, len(targets)), np.full(len(ranges), len(targets))
        np.minimum.at(entered, targets, np.arange(len(targets)))
        np.minimum.at(earliest, which, entered[scoped])
        order, scope = np.argsort(earliest, kind="stable"), np.full(self.count, -1)
        scope[scoped] = self.pronunciations + np.argsort(order)[which]
        words, ranks = np.hstack(self.word_nodes)
        scope[words], scope[END] = ranks, FINAL
        scopes = np.vstack([np.arange(self.pronunciations)[:, None] + [0, 1], ranges[order]])
        nodes = np.stack([np.arange(self.count), states, scope, first[:-1], first[1:]], axis=1, dtype=np.int32)
        return nodes[targets], scopes.astype(np.int32)


def _by_rank(automaton: WordAutomaton, word_of: np.ndarray, own_weights: np.ndarray, scopes: np.ndarray) -> Language:
    """``automaton`` with an arc for each pronunciation, in order of rank within a state, and with its own weight."""
    numbers, shape = np.arange(len(automaton.arc_word), dtype=np.int32), (len(automaton.backoff), len(automaton.words))
    table = scipy.sparse.csr_array((numbers, automaton.arc_word, automaton.first_arc), shape)
    table = table.tocsc()[:, word_of].tocsr()  # Each conversion is a counting sort.
    arc, rank, first_arc = table.data, np.asarray(table.indices, np.int32), np.asarray(table.indptr, np.int32)
    weight = automaton.arc_weight[arc] + own_weights[rank]

    # State 0 has every word of an n-gram, so its best weight in each scope is worth a table.
    widest = np.full(len(word_of) + 1, -np.inf, np.float32)
    widest[rank[: first_arc[1]]] = weight[: first_arc[1]]
    best = np.maximum.reduceat(widest, scopes.ravel())[::2].copy()
    backoff = automaton.backoff, automaton.backoff_weight
    return Language(
        first_arc, rank, weight, automaton.arc_next[arc], *backoff, automaton.final_weight, scopes, best, word_of
    )


def _contexts(*columns: np.ndarray | int) -> np.ndarray:
    return np.stack(np.broadcast_arrays(*columns), axis=1)


def _pairs(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.repeat(first, len(second)), np.tile(second, len(first))


def _sorted_rows(keys: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The order that sorts by key and then by row, found by comparing big-endian bytes."""
    table = np.empty((len(keys), 1 + rows.shape[1]), ">u4")
    table[:, 0], table[:, 1:] = keys, rows + 1
    return np.argsort(table.view(f"S{table.strides[0]}")[:, 0], kind="stable")

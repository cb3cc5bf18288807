"""A transcript as a graph of phones in context: every pronunciation, with optional silence around every word."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from asrkit.hmm.model import Hmm
from asrkit.hmm.tying import FIRST, LAST, SILENCE, Tying
from asrkit.language import Lexicon, base_phone
from asrkit.runtime.arrays import spread

START = -1
Variants = list[tuple[int, ...]]
PAUSE = -1


@dataclass(frozen=True, eq=False)
class Graphs:
    """The graphs of some utterances. Those with the same transcript share one.

    A graph's nodes come after their sources, and its last node only marks the end.
    """

    graph_of: np.ndarray  # (utterances,)
    first_node: np.ndarray  # (graphs + 1,)
    first_source: np.ndarray  # (nodes + 1,)
    sources: np.ndarray  # the nodes that lead to each node, or START
    contexts: np.ndarray  # (nodes, 4), as Tying takes them
    word: np.ndarray  # (nodes,): the position in the transcript, or PAUSE between words

    def subset(self, utterances: Sequence[int] | np.ndarray) -> Graphs:
        """The graphs of those utterances, which may repeat."""
        return replace(self, graph_of=self.graph_of[utterances])


@dataclass(frozen=True, eq=False)
class Pronunciations:
    """A lexicon's entries in an HMM's phones, without those that need a phone that has no model."""

    lexicon: Lexicon
    hmm: Hmm

    @property
    def tying(self) -> Tying:
        return self.hmm.tying

    @cached_property
    def numbers(self) -> np.ndarray:
        """Each of the lexicon's phones as the HMM's of its name, or of its name in another stress or tone; or as -1."""
        if self.lexicon.phones == self.hmm.phones:
            numbers = np.arange(1, len(self.tying.roots))
            return np.where(self.tying.lengths[numbers] > 0, numbers, -1)
        own = {name: number for number, name in enumerate(self.hmm.phones, 1) if self.tying.lengths[number]}
        bases = {base_phone(name): number for name, number in reversed(own.items())}
        return np.array([own.get(name, bases.get(base_phone(name), -1)) for name in self.lexicon.phones], int)

    def entries(self, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The usable entries of lexicon ``words`` (-1 has none): each one's position in ``words``, and its number."""
        lexicon = self.lexicon
        first = np.searchsorted(lexicon.entry_word, words, "left")
        owner, entry = spread(first, np.searchsorted(lexicon.entry_word, words, "right") - first)
        which, at = spread(lexicon.first_phone[entry], lexicon.first_phone[entry + 1] - lexicon.first_phone[entry])
        usable = np.bincount(which, self.numbers[lexicon.phone_ids[at]] < 0, len(entry)) == 0
        return owner[usable], entry[usable]

    def log_probabilities(self) -> np.ndarray:
        """log p(entry | word) of each of the lexicon's entries, less that of the word's likeliest.

        It is the entry's count in training, to which the lexicon's probabilities add one for each of a word's entries.
        """
        lexicon = self.lexicon
        found = zip(lexicon.find(self.hmm.heard).tolist(), self.hmm.heard.values(), strict=True)
        heard = {lexicon.words[word]: own for word, own in found if word >= 0}
        names, logs = list(heard | lexicon.probabilities), np.zeros(len(lexicon.entry_word), np.float32)
        for word, first in zip(names, np.searchsorted(lexicon.entry_word, lexicon.find(names)), strict=True):
            spoken = list(map(" ".join, lexicon.pronunciations(word)))
            prior = np.array([lexicon.probabilities.get(word, {}).get(each, 1) for each in spoken])
            counts = prior / prior.mean() + [heard.get(word, {}).get(each, 0) for each in spoken]
            logs[first : first + len(spoken)] = np.log(counts / counts.max())
        return logs

    def variants(self, words: Sequence[str]) -> dict[str, Variants]:
        """Each word's phone sequences, which may be none. Within one, ``SILENCE`` is a pause that may be left out."""
        found: dict[str, Variants] = {word: [] for word in words}
        first, phones = self.lexicon.first_phone, self.lexicon.phone_ids
        for owner, entry in zip(*self.entries(self.lexicon.find_spoken(words)), strict=True):
            variant = self.numbers[phones[first[entry] : first[entry + 1]]].tolist()
            for place in reversed(self.lexicon.breaks_in(entry)):
                variant.insert(place, SILENCE)
            found[words[owner]].append(tuple(variant))
        return found


def build_graphs(transcripts: Sequence[Sequence[str]], pronunciations: Pronunciations) -> Graphs:
    """Graphs for ``transcripts``. A word that cannot be spoken leaves its graph with no path."""
    distinct: dict[tuple[str, ...], int] = {}
    graph_of = [distinct.setdefault(tuple(words), len(distinct)) for words in transcripts]
    variants = pronunciations.variants(sorted({word for words in distinct for word in words}))
    builder = GraphBuilder(pronunciations.tying)
    for words in distinct:
        builder.add_graph([variants[word] for word in words])
    return builder.graphs(graph_of)


class GraphBuilder:
    """Collects graphs. Each of ``fillers`` is a phone that may follow the silence of any pause."""

    def __init__(self, tying: Tying, fillers: Sequence[int] = ()) -> None:
        self.classes: list[int] = tying.classes.tolist()
        self.pause = [SILENCE] * bool(tying.lengths[SILENCE]) + list(fillers)
        self.nodes: list[tuple[int, ...]] = []
        self.first_node, self.first_source = [0], [0]
        self.sources: list[int] = []

    def graphs(self, graph_of: Sequence[int]) -> Graphs:
        """All that were added, for utterances that have the graphs ``graph_of``."""
        nodes = np.array(self.nodes, np.int32).reshape(-1, 5)
        indices = (np.array(part, np.int32) for part in (graph_of, self.first_node, self.first_source, self.sources))
        return Graphs(*indices, contexts=nodes[:, :4], word=nodes[:, 4])  # type: ignore[misc]

    def add_graph(self, words: Sequence[Variants]) -> None:
        """Add one transcript, as the variants of each word."""
        # The nodes that end the previous word, by (class of its last phone, class that they expect next).
        ends: dict[tuple[int, int], list[int]] = {}
        pause = [START, *self._pause([START])]
        for index, variants in enumerate(words):
            following = words[index + 1] if index + 1 < len(words) else []
            rights = sorted({0} | {self.classes[phones[0]] for phones in following})
            reached: dict[tuple[int, int], list[int]] = defaultdict(list)
            for phones in variants:
                entries = {left: nodes for (left, right), nodes in ends.items() if right == self.classes[phones[0]]}
                entries[0] = entries.get(0, []) + pause
                for right, nodes in self._add_word(index, phones, entries, rights).items():
                    reached[self.classes[phones[-1]], right] += nodes
            ends = reached
            pause = self._pause(_before_pause(ends))
        self._add((SILENCE, 0, 0, 0, PAUSE), _before_pause(ends) + pause)
        self.first_node.append(len(self.nodes))

    def _add_word(
        self, index: int, phones: tuple[int, ...], entries: dict[int, list[int]], rights: list[int]
    ) -> dict[int, list[int]]:
        """``entries`` are the sources for each left class; returns the last nodes for each of ``rights``."""
        while SILENCE in phones:  # The word is said as several, as a numeral is.
            said, phones = phones[: phones.index(SILENCE)], phones[phones.index(SILENCE) + 1 :]
            exits = self._add_word(index, said, entries, sorted({0, self.classes[phones[0]]}))
            pause = [self._add((SILENCE, 0, 0, 0, index), exits[0])] if SILENCE in self.pause else []
            entries = {self.classes[said[-1]]: exits[self.classes[phones[0]]]} if self.classes[phones[0]] else {}
            entries[0] = entries.get(0, []) + exits[0] + pause
        for step, phone in enumerate(phones):
            last = step == len(phones) - 1
            position = FIRST * (step == 0) + LAST * last
            exits = {
                right: [self._add((phone, position, left, right, index), nodes) for left, nodes in entries.items()]
                for right in (rights if last else [self.classes[phones[step + 1]]])
            }
            entries = {self.classes[phone]: next(iter(exits.values()))}
        return exits

    def _pause(self, sources: list[int]) -> list[int]:
        nodes: list[int] = []
        for phone in self.pause:
            nodes.append(self._add((phone, 0, 0, 0, PAUSE), sources + nodes))
        return nodes

    def _add(self, node: tuple[int, ...], sources: list[int]) -> int:
        self.nodes.append(node)
        self.sources += sources
        self.first_source.append(len(self.sources))
        return len(self.nodes) - 1


def _before_pause(ends: dict[tuple[int, int], list[int]]) -> list[int]:
    return [node for (_, right), nodes in ends.items() if right == 0 for node in nodes]

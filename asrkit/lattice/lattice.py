"""The word lattice."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from asrkit.lattice.paths import ARC, NO_WORD, best_path, forward_backward

_ROUNDING = 1e-4


class Hypothesis(NamedTuple):
    """A word sequence and its total log score."""

    words: tuple[str, ...]
    score: float


@dataclass(frozen=True, eq=False)
class Lattice:
    """Each sentence within ``beam`` of the best has one path from the first node to the last: its best alignment.

    A path scores Σ acoustic + ``lm_weight`` · Σ language + ``word_penalty`` · number of words, in natural logs.
    Arcs lead to higher nodes, and are in order of their sources.
    """

    arcs: np.ndarray = field(repr=False)  # ARC
    frames: np.ndarray = field(repr=False)  # (nodes,): each one's time, in frames of ``shift`` seconds
    vocabulary: list[str] = field(repr=False)
    lm_weight: float
    word_penalty: float
    beam: float = np.inf
    shift: float = 0.01

    def lattice(self) -> Lattice:
        return self

    def best(self, weights: tuple[float, float] | None = None) -> tuple[str, ...]:
        """The best words, or those that would be best under another (LM weight, word penalty)."""
        return self.spell(self.arcs["word"][self.best_arcs(weights)].tolist())

    def best_arcs(self, weights: tuple[float, float] | None = None) -> np.ndarray:
        """The numbers of the best path's arcs."""
        return best_path(self.arcs, len(self.frames), *map(float, weights or (self.lm_weight, self.word_penalty)))

    def nbest(self, count: int) -> list[Hypothesis]:
        """Up to ``count`` different word sequences, best first. None is further than ``beam`` from the best."""
        return list(islice(self._in_order(), count))

    def spell(self, words: Sequence[int]) -> tuple[str, ...]:
        return tuple(self.vocabulary[word] for word in words if word != NO_WORD)

    def scores(self) -> np.ndarray:
        """Each arc's weighted score."""
        arcs = self.arcs
        return arcs["acoustic"] + self.lm_weight * arcs["language"] + self.word_penalty * (arcs["word"] != NO_WORD)

    @property
    def scale(self) -> float:
        """What scores are multiplied by to give log posteriors. It undoes the acoustic model's overconfidence."""
        return 1 / max(self.lm_weight, 1)

    def posteriors(self) -> np.ndarray:
        """Each arc's share of the probability of all paths."""
        return np.exp(self._through(self.scale * self.scores(), soft=True))

    def pruned(self, beam: float) -> Lattice:
        """With only the arcs that are on a path within ``beam`` of the best."""
        costs = -self._through(self.scores(), soft=False)
        arcs = self.arcs[(costs <= beam + _ROUNDING) & (costs < np.inf)]
        used = np.zeros(len(self.frames), bool)
        used[arcs["source"]] = used[arcs["target"]] = True
        numbers = np.cumsum(used) - 1
        arcs["source"], arcs["target"] = numbers[arcs["source"]], numbers[arcs["target"]]
        return replace(self, arcs=arcs, frames=self.frames[used], beam=min(beam, self.beam))

    def first_arcs(self) -> np.ndarray:
        """Node n is the source of the arcs ``first[n]:first[n + 1]``."""
        return np.searchsorted(self.arcs["source"], np.arange(len(self.frames) + 1))

    def pieces(self, frames: int) -> Iterator[Lattice]:
        """This lattice cut at nodes that every path has, into pieces of at least ``frames`` frames, and a last one."""
        first, last, start = self.first_arcs(), len(self.frames) - 1, 0
        furthest = np.maximum.accumulate(self.arcs["target"])[first[1:-1] - 1]
        for node in (1 + np.flatnonzero(furthest == np.arange(1, last + 1))).tolist():
            if node == last or self.frames[node] - self.frames[start] >= frames:
                arcs = _moved(self.arcs[first[start] : first[node]], -start)
                yield replace(self, arcs=arcs, frames=self.frames[start : node + 1])
                start = node

    def _through(self, scores: np.ndarray, soft: bool) -> np.ndarray:
        """The score of the paths through each arc, less that of all paths."""
        before, after = forward_backward(self.arcs, scores, len(self.frames), soft)
        return before[self.arcs["source"]] + scores + after[self.arcs["target"]] - after[0]

    def _in_order(self) -> Iterator[Hypothesis]:
        """A path is a shorter one's first arcs, one detour, and then the best way on. That gives the exact order."""
        scores, first = self.scores(), self.first_arcs().tolist()
        after = forward_backward(self.arcs, scores, len(self.frames), False)[1]
        detour = (after[self.arcs["source"]] - (after[self.arcs["target"]] + scores)).tolist()
        word, target = self.arcs["word"].tolist(), self.arcs["target"].tolist()
        paths, seen, queue = [self.best_arcs().tolist()], set(), [(0.0, 0, 0, -1)]
        while queue:
            cost, parent, kept, arc = heapq.heappop(queue)
            path = paths[0]
            if arc >= 0:
                path, kept = [*paths[parent][:kept], arc], kept + 1
                while (node := target[path[-1]]) < len(self.frames) - 1:
                    path.append(min(range(first[node], first[node + 1]), key=detour.__getitem__))
                paths.append(path)
            if (words := self.spell([word[each] for each in path])) not in seen:
                seen.add(words)
                yield Hypothesis(words, float(after[0] - cost))
            for place in range(kept, len(path)):
                node = target[path[place - 1]] if place else 0
                for other in range(first[node], first[node + 1]):
                    if other != path[place] and cost + detour[other] <= self.beam:
                        heapq.heappush(queue, (cost + detour[other], len(paths) - 1, place, other))


def joined(pieces: Sequence[Lattice]) -> Lattice:
    """One lattice from pieces that each start where the last one ends."""
    if len(pieces) == 1:
        return pieces[0]
    offsets = np.cumsum([0, *(len(each.frames) - 1 for each in pieces[:-1])])
    arcs = np.concatenate([_moved(each.arcs, offset) for each, offset in zip(pieces, offsets, strict=True)])
    frames = np.concatenate([pieces[0].frames[:1], *(each.frames[1:] for each in pieces)])
    return replace(pieces[0], arcs=arcs, frames=frames, beam=min(each.beam for each in pieces))


def in_sequence(parts: Sequence[tuple[float, Lattice]]) -> Lattice:
    """One lattice from those of a recording's stretches, each with its start in seconds. Pauses fill the gaps."""
    pieces, reached = [], 0
    for seconds, lattice in parts:
        start = max(round(seconds / lattice.shift), reached)
        if start > reached:
            pause = np.array([(0, 1, NO_WORD, reached, 0, 0)], ARC)
            pieces.append(replace(lattice, arcs=pause, frames=np.array([reached, start], lattice.frames.dtype)))
        pieces.append(replace(lattice, arcs=lattice.arcs.copy(), frames=lattice.frames + start))
        pieces[-1].arcs["end"] += start
        reached = int(pieces[-1].frames[-1])
    return joined(pieces)


def _moved(arcs: np.ndarray, offset: int) -> np.ndarray:
    arcs = arcs.copy()
    arcs["source"] += offset
    arcs["target"] += offset
    return arcs

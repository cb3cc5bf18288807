"""The word lattice of a beam search."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice

import numpy as np

from asrkit.lattice.hypotheses import Hypothesis
from asrkit.lattice.traces import FORK, best_words


@dataclass(frozen=True, eq=False)
class Lattice:
    """The traces that lead to ``last``, whose best path scored ``score`` under the two weights."""

    traces: np.ndarray
    last: int
    score: float
    vocabulary: list[str]
    lm_weight: float
    word_penalty: float

    def best(self, weights: tuple[float, float] | None = None) -> tuple[str, ...]:
        """The best words, or those that would be best under another (LM weight, word penalty)."""
        lm_weight, word_penalty = weights or (self.lm_weight, self.word_penalty)
        words = best_words(
            self.traces, self.last, float(lm_weight - self.lm_weight), float(word_penalty - self.word_penalty)
        )
        return tuple(self.vocabulary[word] for word in words[::-1].tolist())

    def nbest(self, count: int) -> list[Hypothesis]:
        """Up to ``count`` different word sequences, best first."""
        return list(islice(self._in_order(), count))

    def confidences(self) -> list[float]:
        """For each of the best words, its posterior against the alternatives that leave it out.

        Scores are divided by the LM weight first, which undoes the acoustic model's overconfidence.
        """
        hashes, word, before, loser, score = (
            self.traces[name].tolist() for name in ("words", "word", "before", "loser", "score")
        )
        path = [self.last]
        while path[-1]:
            path.append(before[path[-1]])
        best: list[int] = []
        said = {hashes[0]: 0}  # How many words each prefix of the best path has.
        competitors: dict[tuple[int, int, tuple[int, ...]], float] = {}
        for trace in reversed(path[:-1]):
            if word[trace] != FORK:
                best.append(word[trace])
                said[hashes[trace]] = len(best)
                continue
            other, words = loser[trace], []
            while hashes[other] not in said:
                words += [word[other]] * (word[other] != FORK)
                other = before[other]
            for tag, low, high, start, stop in _differences(best[said[hashes[other]] :], words[::-1]):
                competitor = (said[hashes[other]] + low, said[hashes[other]] + high, tuple(words[::-1][start:stop]))
                if tag != "equal":
                    competitors[competitor] = max(competitors.get(competitor, -math.inf), score[trace])
        odds = np.zeros(len(best))
        for (low, high, _), margin in competitors.items():
            odds[low:high] += math.exp(margin / max(self.lm_weight, 1))
        return (1 / (1 + odds)).tolist()

    def _in_order(self) -> Iterator[Hypothesis]:
        """Best-first from the end. Going on through a winner costs nothing, so the order is exact."""
        word, before, loser, score = (self.traces[name].tolist() for name in ("word", "before", "loser", "score"))
        endings: dict[tuple[int, int], int] = {}  # (word, the ending after it) → the number of that longer ending
        links = [(0, 0)]
        queue, seen = [(0.0, self.last, 0)], set()
        while queue:
            cost, trace, ending = heapq.heappop(queue)
            while (trace, ending) not in seen:
                seen.add((trace, ending))
                if not trace:
                    yield Hypothesis(tuple(self._spell(ending, links)), self.score - cost)
                    break
                if word[trace] == FORK:
                    heapq.heappush(queue, (cost - score[trace], loser[trace], ending))
                else:
                    link = word[trace], ending
                    ending = endings.setdefault(link, len(links))
                    links += [link] * (ending == len(links))
                trace = before[trace]

    def _spell(self, ending: int, links: list[tuple[int, int]]) -> Iterator[str]:
        while ending:
            word, ending = links[ending]
            yield self.vocabulary[word]


def _differences(first: list[int], second: list[int]) -> list[tuple[str, int, int, int, int]]:
    return list(SequenceMatcher(None, first, second, autojunk=False).get_opcodes())

"""The scores of all of a small language's sentences, and their lattice."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asrkit.hmm import Emissions, Graphs
from asrkit.hmm.sweep import sweep
from asrkit.lattice import Lattice
from asrkit.lattice.paths import ARC, NO_WORD


@dataclass(frozen=True, eq=False)
class Listing:
    """Sentences, their log probabilities, and the decoder's weights."""

    sentences: list[tuple[str, ...]]
    language: np.ndarray
    lm_weight: float
    word_penalty: float

    @cached_property
    def priors(self) -> np.ndarray:
        return self.lm_weight * self.language + self.word_penalty * np.array(list(map(len, self.sentences)))


@dataclass(frozen=True, eq=False)
class Ranking:
    """Every sentence's ``acoustic`` score. Times come from one band's ``emissions`` and ``graphs``."""

    listing: Listing
    acoustic: np.ndarray
    emissions: Emissions
    graphs: list[Graphs]

    def best(self) -> tuple[str, ...]:
        return self.listing.sentences[(self.acoustic + self.listing.priors).argmax()]

    def lattice(self) -> Lattice:
        """A path for each sentence. The bands do not keep in step, so its first arc has all of its scores."""
        listing, emissions = self.listing, self.emissions.loaded()
        numbers: dict[str, int] = {}
        rows: list[tuple[int, int, int, int, float, float]] = []
        frames = [0]
        for index in np.flatnonzero(np.isfinite(self.acoustic)):
            graph, words = self.graphs[index], listing.sentences[index]
            positions = graph.word[sweep(emissions, graph, np.inf).nodes]
            rows.append((0, len(frames) if words else -1, NO_WORD, 0, self.acoustic[index], listing.language[index]))
            for position, word in enumerate(words):
                node, spoken = len(frames), np.flatnonzero(positions == position)
                target = node + 1 if position + 1 < len(words) else -1
                rows.append((node, target, numbers.setdefault(word, len(numbers)), spoken[-1] + 1, 0, 0))
                frames.append(spoken[0])
        arcs = np.sort(np.array(rows, ARC), order="source")
        arcs["target"] %= len(frames) + 1
        times = np.array([*frames, len(emissions)], np.int32)
        return Lattice(arcs, times, list(numbers), listing.lm_weight, listing.word_penalty)

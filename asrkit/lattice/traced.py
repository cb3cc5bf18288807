"""From a search's traces to its word lattice."""

from dataclasses import dataclass

import numpy as np

from asrkit.lattice.lattice import Lattice
from asrkit.lattice.paths import ARC, NO_WORD
from asrkit.lattice.traces import BEGUN, ROOT, best_links, collect
from asrkit.runtime.arrays import spread

_STEPS_A_FRAME, _LEAST_STEPS = 400, 40_000  # Ordinary speech takes a tenth of that.
_PATIENCE = 50
_WIDEST = 1000.0


@dataclass(frozen=True, eq=False)
class Traced:
    """The traces within ``beam`` of the best path to the last one, which is an edge."""

    traces: np.ndarray
    vocabulary: list[str]
    lm_weight: float
    word_penalty: float
    beam: float
    patient: bool = False  # Whether a wide lattice is worth much more work.

    def best(self) -> tuple[str, ...]:
        """The best words. With a ``beam`` of 0 they are all that there is, so no lattice is needed."""
        if self.beam:
            return self.lattice().best()
        return tuple(self.vocabulary[word] for word in self.traces["word"].tolist() if word >= 0)

    def lattice(self) -> Lattice:
        """The lattice. If so many sentences are alike that it would take too long, it gets a narrower beam."""
        traces, beam = self.traces, float(self.beam)
        budget = max(_STEPS_A_FRAME * int(traces["other"][-1] - traces["other"][0]), _LEAST_STEPS)
        budget *= _PATIENCE if self.patient else 1
        while not len((found := best_links(traces, beam, budget))[1]):
            traces, beam = traces.copy(), 0.6 * min(beam, _WIDEST)
            traces = traces[: collect(traces, np.array([len(traces) - 1], np.int32), beam)]
        return self._linked(traces[found[0]], *found, beam).pruned(beam)

    def _linked(self, nodes: np.ndarray, numbers: np.ndarray, links: np.ndarray, beam: float) -> Lattice:
        """An arc is a link from an edge to a word with one from that word to an edge, or a link from the root."""
        kind = nodes["word"][links["earlier"]]
        opening, heads, tails = links[kind == ROOT], links[kind == BEGUN], links[kind >= 0]
        tails = tails[np.argsort(tails["earlier"], kind="stable")]
        first, stop = (np.searchsorted(tails["earlier"], heads["later"], side) for side in ("left", "right"))
        head, tail = spread(first, stop - first)
        heads, tails = heads[head], np.concatenate([opening, tails[tail]])
        tails["cost"][len(opening) :] += heads["cost"]
        tails["language"][len(opening) :] += heads["language"]
        sources, targets = np.concatenate([opening["earlier"], heads["earlier"]]), tails["later"]

        arcs = np.empty(len(tails), ARC)
        arcs["word"] = np.maximum(nodes["word"][tails["earlier"]], NO_WORD)
        arcs["end"] = np.where(arcs["word"] == NO_WORD, nodes["other"][sources], tails["end"])
        arcs["language"] = nodes["language"][targets] + tails["language"]
        scores = nodes["score"][targets] - nodes["score"][sources] - tails["cost"]
        arcs["acoustic"] = scores - self.lm_weight * arcs["language"] - self.word_penalty * (arcs["word"] != NO_WORD)

        used = np.unique(np.append(sources, 0))
        order, places = used[np.argsort(numbers[used], kind="stable")], np.empty(len(nodes), np.int32)
        places[order] = np.arange(len(order))
        arcs["source"], arcs["target"] = places[sources], places[targets]
        arcs = arcs[np.argsort(arcs["source"], kind="stable")]
        return Lattice(arcs, nodes["other"][order], self.vocabulary, self.lm_weight, self.word_penalty, beam)

"""The quick way to align a speaker's short utterances under Gaussians: all at once, as if their transcripts were exact.

Most are. A path is taken as final only if a filler could not have done better anywhere along it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby, pairwise

import numpy as np

from asrkit.gmm import Occupancy
from asrkit.hmm import Emissions, GaussianEmissions, Graphs, Pronunciations, align, build_graphs
from asrkit.hmm.fillers import SURE_FIT, ForcedPath, WithFillers, fit_of, force, invites_filler
from asrkit.hmm.tying import PHONE

_SHORT_FRAMES = 4000
_BEAM = 120.0

Run = tuple[list[int], list[slice], GaussianEmissions, np.ndarray, np.ndarray]
"""Some utterances' indices and frames, their emissions end to end, and each frame's state and node or -1."""


@dataclass(frozen=True, eq=False)
class ExactTranscripts:
    """Results are by the index of the utterance. One that this way does not suit has none."""

    texts: list[tuple[str, ...]]
    pronunciations: Pronunciations

    def states(self, utterances: Sequence[Emissions], chosen: Iterable[int]) -> dict[int, np.ndarray]:
        """Of the ``chosen``, each frame's state, or -1 throughout if there is no path."""
        runs = self._aligned(utterances, chosen)
        return {index: states[span] for *own, _, states, _ in runs for index, span in zip(*own, strict=True)}

    def paths(self, utterances: Sequence[Emissions]) -> dict[int, ForcedPath]:
        """Those that leave no doubt."""
        found = {}
        for indices, spans, emissions, states, nodes in self._aligned(utterances, range(len(utterances))):
            scores, own = WithFillers(emissions), _own_scores(emissions, states)
            for index, span in zip(indices, spans, strict=True):
                margins, words = own[span] - scores.fillers[span, 0], self._graphs.word[nodes[span]]
                if not len(words) or states[span.start] < 0 or invites_filler(margins, scores.speech[span]):
                    continue
                if (fit := fit_of(words, margins > 0, 0)) >= SURE_FIT:
                    phones, none = self._graphs.contexts[nodes[span], PHONE], np.zeros(len(words), bool)
                    posteriors = partial(self._posteriors, index, utterances[index])
                    found[index] = ForcedPath(
                        words, nodes[span], phones, states[span], none, margins > 0, fit, posteriors
                    )
        return found

    @cached_property
    def _graphs(self) -> Graphs:
        return build_graphs(self.texts, self.pronunciations)

    def _aligned(self, utterances: Sequence[Emissions], chosen: Iterable[int]) -> Iterator[Run]:
        """Each run of utterances that share their Gaussians."""
        short = ((index, utterances[index].loaded()) for index in chosen if len(utterances[index]) < _SHORT_FRAMES)
        suited = ((index, each) for index, each in short if isinstance(each, GaussianEmissions))
        for _, run in groupby(suited, lambda row: (row[1].model, np.ravel(row[1].weights).tolist())):  # type: ignore[arg-type]
            indices, parts = map(list, zip(*run, strict=True))
            joined = replace(parts[0], frames=np.concatenate([each.frames for each in parts]))
            starts, graphs = np.cumsum([0, *map(len, parts)]), self._graphs.subset(indices)
            found = align(joined.model, joined.frames, starts, graphs, beam=_BEAM, weights=joined.weights)
            states, nodes = (
                np.full(len(joined), -1, np.int32),
                found.path(len(joined)) // joined.hmm.tying.roots.shape[1],
            )
            states[found.occupancy.frame] = found.occupancy.state
            yield indices, [slice(*each) for each in pairwise(starts.tolist())], joined, states, nodes

    def _posteriors(self, index: int, emissions: Emissions) -> Occupancy:
        path = force(emissions, self.texts[index], self.pronunciations.lexicon)
        assert path
        return path.posteriors()


def _own_scores(emissions: GaussianEmissions, states: np.ndarray) -> np.ndarray:
    """Each frame's score under its own state, or under state 0 if it has none."""
    order, scores = np.argsort(states, kind="stable"), np.empty(len(states), np.float32)
    distinct, first = np.unique(np.maximum(states[order], 0), return_index=True)
    by_state = replace(emissions, frames=emissions.frames[order])
    for state, (start, stop) in zip(distinct[:, None], pairwise([*first.tolist(), len(order)]), strict=True):
        scores[order[start:stop]] = by_state.block(start, stop, state)[:, 0]
    return scores

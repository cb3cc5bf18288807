"""Utterances aligned with their transcripts' graphs, by Viterbi or by forward-backward."""

from dataclasses import dataclass

import numpy as np

from asrkit.gmm import Occupancy
from asrkit.gmm.mixtures import kernel_frames
from asrkit.hmm.emissions import Emissions
from asrkit.hmm.gaussians import GaussianEmissions, GmmHmm
from asrkit.hmm.graph import Graphs
from asrkit.hmm.sweep import sweep
from asrkit.hmm.trellis import align_utterances

BEAM = 120.0
_FIRST_PASS_BEAM = 200.0
_LONG = 10_000  # Frames, past which the fused kernel would take too much memory.


@dataclass(frozen=True, eq=False)
class Alignment:
    """A slot is a state's place in a graph: node · longest phone + step. Unlike a state, it survives re-tying."""

    occupancy: Occupancy
    slots: np.ndarray  # of each occupancy entry
    exits: np.ndarray  # (states,): how often each state is left
    log_likelihoods: np.ndarray  # (utterances,); -inf for one that has no path, and so no entries

    def path(self, frames: int) -> np.ndarray:
        """A Viterbi alignment as each frame's slot, or -1 within an utterance that failed."""
        path = np.full(frames, -1, np.int32)
        path[self.occupancy.frame] = self.slots
        return path


def align(
    model: GmmHmm,
    frames: np.ndarray,
    starts: np.ndarray,
    graphs: Graphs,
    *,
    soft: bool = False,
    beam: float = BEAM,
    weights: np.ndarray | None = None,
) -> Alignment:
    """Align utterance i, ``frames[starts[i]:starts[i + 1]]``, with its graph; ``soft`` sums over paths.

    An utterance whose end falls outside ``beam`` is tried once more with a wider one. ``weights`` are the streams'.
    """
    slot_states = model.tying.lookup(graphs.contexts)
    exits, scores = np.zeros(model.hmm.states), np.empty(len(starts) - 1)
    frame, slots, weight = align_utterances(
        kernel_frames(frames, model.packed),
        np.asarray(starts, np.int64),
        (graphs.graph_of, graphs.first_node, graphs.first_source, graphs.sources),
        slot_states,
        model.packed,
        model.stream_weights(weights),
        model.hmm.transitions,
        float(beam),
        soft,
        exits,
        scores,
    )
    return Alignment(Occupancy(frame, slot_states.ravel().take(slots), weight), slots, exits, scores)


def best_states(emissions: Emissions, graph: Graphs) -> np.ndarray:
    """Each frame's state on the best path through one transcript's graph, or -1 throughout if there is no path."""
    states, emissions = np.full(len(emissions), -1, np.int32), emissions.loaded()
    if isinstance(emissions, GaussianEmissions) and len(states) < _LONG:
        model, starts = emissions.model, np.array([0, len(states)])
        occupancy = align(
            model, emissions.frames, starts, graph, beam=_FIRST_PASS_BEAM, weights=emissions.weights
        ).occupancy
    else:
        occupancy = sweep(emissions, graph, 2 * _FIRST_PASS_BEAM).occupancy
    states[occupancy.frame] = occupancy.state
    return states

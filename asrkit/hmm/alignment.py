"""Utterances aligned with their transcripts' graphs, by Viterbi or by forward-backward."""

from dataclasses import dataclass

import numpy as np

from asrkit.gmm import Occupancy
from asrkit.gmm.mixtures import kernel_frames
from asrkit.hmm.graph import Graphs
from asrkit.hmm.model import AcousticModel
from asrkit.hmm.trellis import align_utterances

BEAM = 120.0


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
    model: AcousticModel,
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
    exits, scores = np.zeros(len(model.stay)), np.empty(len(starts) - 1)
    frame, slots, weight = align_utterances(
        kernel_frames(frames, model.packed),
        np.asarray(starts, np.int64),
        (graphs.graph_of, graphs.first_node, graphs.first_source, graphs.sources),
        slot_states,
        model.packed,
        model.stream_weights(weights),
        model.transitions,
        float(beam),
        soft,
        exits,
        scores,
    )
    return Alignment(Occupancy(frame, slot_states.ravel().take(slots), weight), slots, exits, scores)

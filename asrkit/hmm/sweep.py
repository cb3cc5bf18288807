"""The trellis of one utterance of any length, under any emissions, in bounded memory.

The forward pass keeps α only between runs of frames. The backward pass works each run out again from there, unless
there was room to keep it.
"""

from typing import NamedTuple

import numpy as np

from asrkit.gmm import Occupancy
from asrkit.hmm import trellis
from asrkit.hmm.emissions import Emissions
from asrkit.hmm.graph import Graphs
from asrkit.hmm.trellis import HIGH, LOW, OFFSET

_BLOCK = 32  # Frames scored at once.
_RUN = 64 * _BLOCK
_KEPT_CELLS = 2**23
_WIDEST_BAND = 8000  # Cells.


class Path(NamedTuple):
    """An utterance's occupancy, and the graph node of each of its entries. With no path, it has none."""

    occupancy: Occupancy
    nodes: np.ndarray
    log_likelihood: float


class _Run(NamedTuple):
    bands: np.ndarray
    store: np.ndarray
    growth: float


def sweep(emissions: Emissions, graphs: Graphs, beam: float, soft: bool = False) -> Path:
    """Align with the first utterance's graph. The best path has an entry for each frame, in order."""
    emissions = emissions.loaded()
    slot_states, transitions = emissions.hmm.tying.lookup(graphs.contexts), emissions.hmm.transitions
    arrays = graphs.graph_of, graphs.first_node, graphs.first_source, graphs.sources
    graph = trellis.unfold(arrays, graphs.graph_of[0], slot_states, transitions)
    alpha = np.full(len(graph[0]) - 2, -np.inf, np.float32)
    column_of, states = np.zeros((2, len(transitions)), np.int32)

    def forward(first: int, low: int, values: np.ndarray) -> _Run:
        alpha.fill(-np.inf)
        alpha[low : low + len(values)] = values
        count, growth = min(_RUN, len(emissions) - first), 0.0
        bands, store = np.empty((count + 1, 3), np.int64), np.empty(32 * count, np.float32)
        bands[0] = low, low + len(values), -low - len(values)
        for start in range(0, count, _BLOCK):
            stop = min(start + _BLOCK, count)
            used, size = trellis.reachable(graph[0], bands[start], stop - start, column_of, states)
            store = store if size <= len(store) else np.resize(store, 2 * size)
            scores = emissions.block(first + start, first + stop, states[:used])
            growth += trellis.forward(scores, graph, alpha, float(beam), soft, bands[start:], store)
            if growth == -np.inf:
                break
            _narrow(alpha, bands[stop])
        return _Run(bands, store, growth)

    checkpoints, room, total = [(0, np.zeros(1, np.float32))], _KEPT_CELLS, 0.0
    kept: dict[int, _Run] = {}
    for index, first in enumerate(range(0, len(emissions), _RUN)):
        run = forward(first, *checkpoints[-1])
        if (total := total + run.growth) == -np.inf:
            break
        checkpoints.append((run.bands[-1, LOW], alpha[run.bands[-1, LOW] : run.bands[-1, HIGH]].copy()))
        if len(run.store) <= room:
            kept[index], room = run, room - len(run.store)
    total += trellis.ending(graph, alpha, soft)

    parts = [(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32))]
    gamma, exits = np.zeros(len(graph[0]), np.float32), np.zeros(len(transitions))
    gamma[-2] = 1
    for index in reversed(range(len(checkpoints) - 1 if total > -np.inf else 0)):
        bands, store, _ = kept.pop(index) if index in kept else forward(index * _RUN, *checkpoints[index])
        size = bands[-1, OFFSET] + bands[-1, HIGH] if soft else len(bands)
        out = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.float32)
        count = trellis.backward(graph, gamma, bands, store, soft, index * _RUN, out, 0, exits)
        parts.append((out[0][:count].copy(), out[1][:count].copy(), out[2][:count].copy()))
    frame, slots, weight = (np.concatenate(part)[::-1].copy() for part in zip(*parts, strict=True))
    return Path(Occupancy(frame, slot_states.ravel()[slots], weight), slots // slot_states.shape[1], total)


def _narrow(alpha: np.ndarray, band: np.ndarray) -> None:
    """Drop the cells that are furthest from the best, if the band is too wide."""
    low, high = band[LOW], band[HIGH]
    if high - low > _WIDEST_BAND:
        start = min(max(low + alpha[low:high].argmax() - _WIDEST_BAND // 2, low), high - _WIDEST_BAND)
        alpha[low:start] = alpha[start + _WIDEST_BAND : high] = -np.inf
        band[LOW], band[HIGH] = start, start + _WIDEST_BAND

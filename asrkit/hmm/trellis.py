"""The one forward-backward and Viterbi recursion, compiled.

Forward, α_t(j) = b_j(x_t) Σ_i α_{t-1}(i) a_ij is kept for the band of cells inside the beam; Viterbi takes the largest
term for the sum. Backward needs no β: γ_t(j) is handed to j's sources in proportion to α_{t-1}(i) a_ij, or wholly to
the best. A cell is one state of one graph node, and cell 0 is the start.
"""

import numpy as np
from numpy import float32

from asrkit.gmm.kernels import Packed, score_states
from asrkit.runtime.jit import bare_kernel, inlined, kernel, subroutine

_BLOCK = 16  # Frames scored at once, on just the states that can be reached within them.
_SMALL = 48  # A graph with no more cells than this is not worth that care.
_RETRY = 6.0  # How much wider the second beam is.
_NEGLIGIBLE = 1e-3  # The smallest occupancy kept.
_NOTHING = float32(-np.inf)

# log(1 + exp(-gap)) is interpolated in a table, to 1e-5, and is nothing past the widest gap.
_WIDEST_GAP, _STEPS = 9, 64
_SOFTPLUS = np.logaddexp(0, -np.arange(_WIDEST_GAP * _STEPS + 1) / _STEPS).astype(float32)
_SLOPES = np.diff(_SOFTPLUS)

STATE, SLOT, FIRST_ARC, REACH, COLUMN = range(5)  # of a cell
LOW, HIGH, OFFSET = range(3)  # of a frame's band

Arrays = tuple[np.ndarray, ...]
Pair = tuple[int, int]


@kernel
def unfold(graphs: Arrays, graph: int, slot_states: np.ndarray, transitions: np.ndarray) -> Arrays:
    """A graph's cells, then one for the end and a sentinel; and each arc's source cell and log probability."""
    _, first_node, first_source, sources = graphs
    start, stop, longest = first_node[graph], first_node[graph + 1], slot_states.shape[1]
    most = (stop - start) * longest + 3
    cells = np.zeros((most, 5), np.uint32)  # Unsigned indices spare every check for negative ones.
    source = np.empty(2 * most + first_source[stop] - first_source[start], np.uint32)
    weight = np.empty(len(source), float32)
    last_cell = np.empty(stop - start, np.int32)
    cell, arc = 1, 0
    for node in range(start, stop):
        for step in range(longest if node < stop - 1 else 1):
            state = slot_states[node, step]
            if step and state < 0:
                break
            cells[cell, STATE], cells[cell, SLOT], cells[cell, FIRST_ARC] = state, node * longest + step, arc
            if node < stop - 1:
                source[arc], weight[arc] = cell, transitions[state, 0]
                arc += 1
            for i in range(first_source[node], first_source[node] + 1 if step else first_source[node + 1]):
                before = cell - 1 if step else last_cell[sources[i] - start] if sources[i] >= 0 else 0
                source[arc], weight[arc] = before, transitions[cells[before, STATE], 1] if before else 0
                arc += 1
                if node < stop - 1:
                    cells[before, REACH] = cell
            last_cell[node - start] = cell
            cell += 1
    cells[cell, FIRST_ARC] = arc
    for c in range(1, cell - 1):
        cells[c, REACH] = max(cells[c, REACH], cells[c - 1, REACH], c)
    return cells[: cell + 1], source, weight


@inlined
def _arriving(
    cell: int, alpha: np.ndarray, cells: np.ndarray, source: np.ndarray, weight: np.ndarray, soft: bool
) -> float32:
    total = _NOTHING
    for arc in range(cells[np.uint32(cell), FIRST_ARC], cells[np.uint32(cell + 1), FIRST_ARC]):
        term = alpha[source[arc]] + weight[arc]
        gap = abs(term - total)
        total = max(total, term)
        if soft and gap < _WIDEST_GAP:
            place = gap * float32(_STEPS)
            step = np.uint32(place)
            total += _SOFTPLUS[step] + (place - float32(step)) * _SLOPES[step]
    return total


@bare_kernel
def reachable(cells: np.ndarray, band: np.ndarray, frames: int, column_of: np.ndarray, states: np.ndarray) -> Pair:
    """List in ``states`` those that ``frames`` after ``band`` can reach, and give each cell its column among them.

    Returns their number, and the size of store that those frames may need. ``column_of`` is scratch, by state.
    """
    far, count = band[HIGH], 0
    for _ in range(frames):
        far = cells[far - 1, REACH] + 1
    for cell in range(max(band[LOW], 1), far):
        state = cells[cell, STATE]
        if column_of[state] >= count or states[column_of[state]] != state:
            column_of[state], states[count] = count, state
            count += 1
        cells[cell, COLUMN] = column_of[state]
    return count, band[OFFSET] + band[HIGH] + frames * (far - band[LOW])


@bare_kernel
def forward(
    scores: np.ndarray, graph: Arrays, alpha: np.ndarray, beam: float, soft: bool, bands: np.ndarray, store: np.ndarray
) -> float:
    """Take ``alpha`` through (frames, reachable states) and return the log of its growth, or -inf if it dies out.

    Row 0 of ``bands`` is the frame before. Row t + 1 becomes frame t's cells, whose α is at their offset in ``store``.
    """
    cells, source, weight = graph
    low, high, used = bands[0, LOW], bands[0, HIGH], bands[0, OFFSET] + bands[0, HIGH]
    total, floor = 0.0, float32(-beam)
    for t in range(len(scores)):
        low, high, best = max(low, 1), cells[high - 1, REACH] + 1, _NOTHING
        for cell in range(high - 1, low - 1, -1):  # Downward, as a cell's sources are never above it.
            emission = scores[np.uint32(t), cells[np.uint32(cell), COLUMN]]
            value = alpha[np.uint32(cell)] = _arriving(cell, alpha, cells, source, weight, soft) + emission
            best = max(best, value)
        if not np.isfinite(best):
            return -np.inf
        alpha[0], offset, lowest, highest = _NOTHING, used - low, high, 0
        for cell in range(low, high):
            value = alpha[np.uint32(cell)] - best
            kept = value >= floor
            alpha[np.uint32(cell)] = store[np.uint64(offset + cell)] = value if kept else _NOTHING
            lowest, highest = min(lowest, cell if kept else high), cell if kept else highest
        low, high, used = lowest, highest + 1, offset + highest + 1
        bands[t + 1, LOW], bands[t + 1, HIGH], bands[t + 1, OFFSET] = low, high, offset
        total += float(best)
    return total


@bare_kernel
def ending(graph: Arrays, alpha: np.ndarray, soft: bool) -> float:
    """The log of the share of ``alpha`` that leaves the graph at its end."""
    cells, source, weight = graph
    return float(_arriving(len(cells) - 2, alpha, cells, source, weight, soft))


@subroutine
def _gaussian_forward(
    frames: np.ndarray, graph: Arrays, packed: Packed, weights: np.ndarray, beam: float, soft: bool, bands: np.ndarray
) -> tuple[float, np.ndarray]:
    """One utterance's log likelihood and store. Its Gaussians are scored here, a few frames at a time."""
    end = len(graph[0]) - 2
    alpha = np.empty(end, float32)
    for cell in range(end):
        alpha[cell] = _NOTHING if cell else 0
    store = np.zeros(16 * len(frames) + end, float32)
    bands[0, LOW], bands[0, HIGH], bands[0, OFFSET] = 0, 1, 0
    column_of = np.zeros(packed.first.shape[1], np.int32)
    states = np.zeros(end, np.int32)
    total, block = 0.0, _BLOCK if end > _SMALL else 8 * _BLOCK
    for start in range(0, len(frames), block):
        stop = min(start + block, len(frames))
        count, size = reachable(graph[0], bands[start], stop - start, column_of, states)
        scores, store = np.empty((stop - start, count), float32), _room(store, size)
        score_states(frames[start:stop], packed, weights, states[:count], scores)
        total += forward(scores, graph, alpha, beam, soft, bands[start:], store)
        if total == -np.inf:
            return total, store
    return total + ending(graph, alpha, soft), store


@subroutine
def _room(values: np.ndarray, size: int) -> np.ndarray:
    if size <= len(values):
        return values
    grown = np.empty(2 * size, values.dtype)
    for i in range(len(values)):
        grown[i] = values[i]
    return grown


@kernel
def backward(
    graph: Arrays,
    gamma: np.ndarray,
    bands: np.ndarray,
    store: np.ndarray,
    soft: bool,
    first_frame: int,
    out: Arrays,
    count: int,
    exits: np.ndarray,
) -> int:
    """Take ``gamma`` (cells,) back through ``bands``. Its (frame, slot, γ) follow the first ``count`` of ``out``.

    Returns the new count, and adds to each state's ``exits``.
    """
    cells, source, weight = graph
    frame, slot, share = out
    terms = np.empty(len(source), float32)
    low, high = bands[-1, LOW], len(cells) - 2
    for t in range(len(bands) - 1, 0, -1):
        lowest, highest = len(cells), 0
        inner, outer, offset = bands[t, LOW], bands[t, HIGH], bands[t, OFFSET]
        for cell in range(low, high + 1):  # Upward, so that what is handed down is not handed on again.
            mass, gamma[cell] = gamma[cell], 0
            if mass == 0:
                continue
            first, last = cells[cell, FIRST_ARC], cells[cell + 1, FIRST_ARC]
            best, peak, total = first, _NOTHING, float32(0)
            for arc in range(first, last):
                inside = inner <= source[arc] < outer
                term = terms[arc] = store[np.uint64(offset + source[arc])] + weight[arc] if inside else _NOTHING
                best, peak = arc if term > peak else best, max(peak, term)
            for arc in range(first, last):
                gap = terms[arc] - peak
                terms[arc] = 1 if arc == best else np.exp(gap) if soft and gap > -_WIDEST_GAP else 0
                total += terms[arc]
            for arc in range(first, last):
                if terms[arc] > 0:
                    before, part = source[arc], mass * terms[arc] / total
                    gamma[before] += part
                    lowest, highest = min(lowest, before), max(highest, before)
                    if before != cell:
                        exits[cells[before, STATE]] += part
        low, high, total = lowest, highest, float32(0)
        for cell in range(low, high + 1):
            gamma[cell] = gamma[cell] if gamma[cell] >= _NEGLIGIBLE / (1 + (high - low) // 100) else 0
            total += gamma[cell]
        for cell in range(low, high + 1):
            if gamma[cell] > 0:
                gamma[cell] /= total
                frame[count], slot[count], share[count] = first_frame + t - 1, cells[cell, SLOT], gamma[cell]
                count += 1
    return count


@kernel
def align_utterances(
    frames: np.ndarray,
    starts: np.ndarray,
    graphs: Arrays,
    slot_states: np.ndarray,
    packed: Packed,
    weights: np.ndarray,
    transitions: np.ndarray,
    beam: float,
    soft: bool,
    exits: np.ndarray,
    scores: np.ndarray,
) -> Arrays:
    """Occupancies as (frame, slot, γ). Fills ``scores`` (utterances,) and adds to ``exits`` (states,)."""
    frame, slot, share = (
        np.empty(len(frames), np.int32),
        np.empty(len(frames), np.int32),
        np.empty(len(frames), float32),
    )
    count = 0
    for utterance in range(len(scores)):
        own = frames[starts[utterance] : starts[utterance + 1]]
        graph = unfold(graphs, graphs[0][utterance], slot_states, transitions)
        bands = np.empty((len(own) + 1, 3), np.int64)
        for width in (beam, _RETRY * beam):
            scores[utterance], store = _gaussian_forward(own, graph, packed, weights, width, soft, bands)
            if scores[utterance] > -np.inf:
                break
        if scores[utterance] > -np.inf:
            size = count + (bands[-1, OFFSET] + bands[-1, HIGH] if soft else len(own))
            frame, slot, share = _room(frame, size), _room(slot, size), _room(share, size)
            gamma = np.zeros(len(graph[0]), float32)
            gamma[-2] = 1
            count = backward(graph, gamma, bands, store, soft, starts[utterance], (frame, slot, share), count, exits)
    return frame[:count], slot[:count], share[:count]

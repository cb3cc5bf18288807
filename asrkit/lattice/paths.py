"""Sums and maxima over the paths of a lattice's arcs, compiled. Arcs are in order of their source nodes."""

import numpy as np

from asrkit.runtime.jit import kernel

ARC = np.dtype(
    [("source", "i4"), ("target", "i4"), ("word", "i4"), ("end", "i4"), ("acoustic", "f8"), ("language", "f8")]
)
"""The word lasts from the source node's frame to ``end``. Any frames from there to the target node's are a pause."""
NO_WORD = -1


@kernel
def forward_backward(arcs: np.ndarray, scores: np.ndarray, nodes: int, soft: bool) -> np.ndarray:
    """The best score, or if ``soft`` the log sum, of the paths from the start to each node and from it to the end."""
    totals = np.empty((2, nodes))
    for node in range(nodes):
        totals[0, node] = totals[1, node] = -np.inf
    totals[0, 0] = totals[1, nodes - 1] = 0
    for side in range(2):
        for step in range(len(arcs)):
            index = len(arcs) - 1 - step if side else step
            arc = arcs[index]
            known, node = (arc.target, arc.source) if side else (arc.source, arc.target)
            old, new = totals[side, node], totals[side, known] + scores[index]
            totals[side, node] = max(old, new)
            if soft and min(old, new) > -np.inf:
                totals[side, node] += np.log1p(np.exp(-abs(old - new)))
    return totals


@kernel
def best_path(arcs: np.ndarray, nodes: int, lm_weight: float, word_penalty: float) -> np.ndarray:
    """The numbers of the best path's arcs under these weights."""
    ahead, choice = np.empty(nodes), np.empty(nodes, np.int64)
    for node in range(nodes):
        ahead[node], choice[node] = (-np.inf if node < nodes - 1 else 0), -1
    for index in range(len(arcs) - 1, -1, -1):
        arc = arcs[index]
        score = ahead[arc.target] + arc.acoustic + lm_weight * arc.language + word_penalty * (arc.word != NO_WORD)
        if score >= ahead[arc.source]:
            ahead[arc.source], choice[arc.source] = score, index
    path, count, index = np.empty(nodes, np.int64), 0, choice[0]
    while index >= 0:
        path[count] = index
        count, index = count + 1, choice[arcs[index].target]
    return path[:count]

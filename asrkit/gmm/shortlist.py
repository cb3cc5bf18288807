"""Scoring in full only the states that can matter.

One Gaussian for each state, with its mixture's mean and variance, gives rough scores for a small part of the work.
A state whose rough score is within a margin of the frame's best then gets its true score. The rest keep the rough one.
"""

import numpy as np
from numpy import float32, uint64

from asrkit.gmm.kernels import _mix
from asrkit.gmm.mixtures import Mixtures, kernel_frames
from asrkit.runtime.jit import inlined, kernel


def merged(mixtures: Mixtures) -> Mixtures:
    """For each state, the one Gaussian with its mixture's mean and variance."""
    weights = mixtures.weights[:, None]
    means = mixtures.by_state(weights * mixtures.means)
    spreads = mixtures.variances + (mixtures.means - means[mixtures.owners]) ** 2
    return Mixtures.single(means, mixtures.by_state(weights * spreads))


def shortlisted_scores(frames: np.ndarray, mixtures: Mixtures, rough: Mixtures, margins: np.ndarray) -> np.ndarray:
    """log p(x | s) as (frames, states), which is exact where ``rough``'s is within ``margins[s]`` of its best."""
    frames, margins = kernel_frames(frames, mixtures.packed), margins.astype(float32)
    scores = rough.gaussian_scores(frames)
    z = (frames - mixtures.packed.centre) * mixtures.packed.gain
    _refine(np.hstack([z, z * z]), mixtures.packed.rows, mixtures.first, scores.max(axis=1), margins, scores)
    return scores


@inlined
def _products(rows: np.ndarray, design: np.ndarray, chosen: np.ndarray, out: np.ndarray) -> None:
    """Each row times [1, ``design``] of a multiple of four ``chosen`` frames. They are too few for BLAS to pay."""
    for i in range(0, len(chosen), 4):
        a, b, c, d = chosen[i], chosen[i + 1], chosen[i + 2], chosen[i + 3]
        for pair in range(0, len(rows), 2):
            g, h = uint64(pair), uint64(min(pair + 1, len(rows) - 1))
            ga = gb = gc = gd = ha = hb = hc = hd = float32(0)
            for k in range(uint64(design.shape[1])):
                p, q = rows[g, k + uint64(1)], rows[h, k + uint64(1)]
                w, x, y, z = design[a, k], design[b, k], design[c, k], design[d, k]
                ga, gb, gc, gd = ga + p * w, gb + p * x, gc + p * y, gd + p * z
                ha, hb, hc, hd = ha + q * w, hb + q * x, hc + q * y, hd + q * z
            p, q = rows[g, 0], rows[h, 0]
            out[g, i], out[g, i + 1], out[g, i + 2], out[g, i + 3] = p + ga, p + gb, p + gc, p + gd
            out[h, i], out[h, i + 1], out[h, i + 2], out[h, i + 3] = q + ha, q + hb, q + hc, q + hd


@kernel
def _refine(
    design: np.ndarray, rows: np.ndarray, first: np.ndarray, best: np.ndarray, margins: np.ndarray, scores: np.ndarray
) -> None:
    frames, states = scores.shape
    chosen, counts = np.empty((states, frames + 3), np.uint32), np.empty(states, np.uint32)
    near = np.empty(states + 1, np.uint32)
    for state in range(states):
        counts[state] = 0
    for t in range(frames):
        found = uint64(0)
        for state in range(states):
            near[found] = state
            found += uint64(scores[t, state] + margins[state] > best[t])
        for place in range(found):
            chosen[near[place], counts[near[place]]] = t
            counts[near[place]] += 1

    peak, total = np.empty(frames + 3, float32), np.empty(frames + 3, float32)
    for state in range(states):
        count = np.int64(counts[state])
        if not count:
            continue
        own, padded = rows[first[state] : first[state + 1]], (count + 3) // 4 * 4
        for place in range(count, padded):
            chosen[state, place] = 0
        products = np.empty((len(own), padded), float32)
        _products(own, design, chosen[state, :padded], products)
        _mix(products, 0, len(own), peak, total)
        for place in range(count):
            scores[chosen[state, place], state] = peak[place]

"""Piecewise-affine maps from narrowband to wideband features: ẑ = Σ p(s | y) A′_s [1, ν_s, neighbours].

A′_s = (Σ p(s | x) z x′ᵀ) (Σ p(s | x) x′ x′ᵀ)⁻¹ is the soft-decision least-squares fit. A ridge draws it toward the one
map that fits all the frames, which is then what a rarely used component has. The neighbours are two more vectors: the
mean clean estimate of the frames just before, and of those just after.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from asrkit.frontends.compensation.cepstral_prior import Posterior, neighbours
from asrkit.runtime import parallel
from asrkit.runtime.jit import kernel

_RIDGE = 200.0  # Frames times squared cepstral units.
_OFFSET_RIDGE = 2.0  # Frames.
_NEGLIGIBLE = 0.02  # A posterior too small to count in training.


def fit_maps(posteriors: Sequence[Posterior], targets: np.ndarray, components: int, context: int) -> np.ndarray:
    """Each component's A′, as (components, outputs, inputs), from clean frames and their (frames, outputs) targets."""
    inputs = np.concatenate([_inputs(posterior.means[:, 0], context) for posterior in posteriors])
    weights = np.concatenate([posterior.weights for posterior in posteriors])
    frame, rank = np.nonzero(weights >= np.minimum(_NEGLIGIBLE, weights.max(axis=1, keepdims=True)))
    owner = np.concatenate([posterior.components for posterior in posteriors])[frame, rank]
    order = np.argsort(owner.astype(np.int16), kind="stable")
    cuts = np.cumsum(np.bincount(owner, minlength=components))[:-1]
    shares = list(zip(np.split(frame[order], cuts), np.split(weights[frame, rank][order], cuts), strict=True))

    # Centred inputs keep float32 sums exact enough, and let the ridge on the slopes leave the offset alone.
    size, rows = inputs.shape[1], np.hstack([inputs, targets])
    centre = np.r_[0, inputs[:, 1:].mean(axis=0, dtype=float)]
    rows[:, :size] -= centre.astype(np.float32)
    moments = np.array(list(parallel.each(partial(_moments, rows, size), shares)), float)
    gram, cross = moments[..., :size], moments[..., size:]
    ridge = np.diag(np.r_[_OFFSET_RIDGE, np.full(size - 1, _RIDGE)])
    shared = np.linalg.solve(gram.sum(axis=0) + ridge / _RIDGE, cross.sum(axis=0))
    maps = shared + np.linalg.solve(gram + ridge, cross - gram @ shared)
    maps[:, 0] -= centre @ maps
    return maps.mT.astype(np.float32, "C")


def apply_maps(maps: np.ndarray, posterior: Posterior, context: int) -> np.ndarray:
    """ẑ, as (frames, outputs)."""
    result = np.zeros((len(posterior.weights), maps.shape[1]), np.float32)
    inputs = _inputs(posterior.mean(), context)
    _add_mapped(maps, posterior.components, posterior.weights, posterior.means, inputs, result)
    return result


def input_count(cepstra: int, context: int) -> int:
    return 1 + cepstra * (3 if context else 1)


def _inputs(frames: np.ndarray, context: int) -> np.ndarray:
    return np.hstack([np.ones((len(frames), 1), np.float32), frames, *neighbours(frames, context)])


def _moments(rows: np.ndarray, size: int, share: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    own = rows[share[0]]
    return (own[:, :size] * share[1][:, None]).T @ own


@kernel
def _add_mapped(
    maps: np.ndarray,
    components: np.ndarray,
    weights: np.ndarray,
    means: np.ndarray,
    inputs: np.ndarray,
    result: np.ndarray,
) -> None:
    """Each component sees ``inputs`` with its own ν in the place of x."""
    for t in range(len(result)):
        for k in range(components.shape[1]):
            s, weight = components[t, k], weights[t, k]
            for d in range(means.shape[2]):
                inputs[t, 1 + d] = means[t, k, d]
            row = inputs[t]
            for o in range(result.shape[1]):
                total, own = np.float32(0), maps[s, o]
                for i in range(len(row)):
                    total += own[i] * row[i]
                result[t, o] += weight * total

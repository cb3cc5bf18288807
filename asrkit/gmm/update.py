"""New mixtures from old ones and their statistics: the M-step, and growth by splitting."""

from functools import partial

import numpy as np

from asrkit.gmm.mixtures import Mixtures
from asrkit.gmm.statistics import Occupancy, Statistics, accumulate
from asrkit.runtime import parallel

MAX_COMPONENTS = 4096


def variance_floor(mean: np.ndarray, variance: np.ndarray, share: float = 0.01) -> np.ndarray:
    """``share`` of the data's variance. A feature that is constant gets 1, so it can never decide anything."""
    return np.where(variance > 1e-10 * mean**2 + 1e-20, share * variance, 1.0)


def maximise(
    mixtures: Mixtures, statistics: Statistics, floor: np.ndarray, min_count: float = 3.0, smoothing: float = 0.0
) -> tuple[Mixtures, np.ndarray]:
    """Re-estimate, and return the new mixtures with each state's count.

    A Gaussian with under ``min_count`` frames is dropped, unless it is its state's best: that keeps its parameters.
    Variances are drawn toward the average of all the Gaussians' as if by ``smoothing`` frames, and kept over ``floor``.
    """
    counts, owners = statistics.counts, mixtures.owners
    means, variances = statistics.means_and_variances()
    seen = counts >= min_count
    if smoothing and seen.any():
        typical = counts[seen] @ variances[seen] / counts[seen].sum()
        variances += (smoothing / (counts + smoothing))[:, None] * (typical - variances)
    np.maximum(variances, floor, out=variances)
    keep: np.ndarray | slice = slice(None)
    if not seen.all():
        means[~seen], variances[~seen] = mixtures.means[~seen], mixtures.variances[~seen]
        seen[np.lexsort((-counts, owners))[mixtures.first[:-1]]] = True
        keep = seen
    weights, owners = np.maximum(counts[keep], 1e-10), owners[keep]
    first = np.searchsorted(owners, np.arange(mixtures.states + 1)).astype(np.int32)
    weights /= np.bincount(owners, weights)[owners]
    return Mixtures(first, weights, means[keep], variances[keep]), mixtures.by_state(counts)


def allot(counts: np.ndarray, total: float, min_count: float = 20.0, power: float = 0.25) -> np.ndarray:
    """Share about ``total`` Gaussians among states by count to the ``power``, leaving each ``min_count`` frames."""
    shares = counts**power
    wanted = np.round(shares * (total / max(shares.sum(), 1e-30)))
    return np.clip(np.minimum(wanted, counts // min_count), 1, MAX_COMPONENTS).astype(int)


def split(mixtures: Mixtures, sizes: np.ndarray) -> Mixtures:
    """Grow each state to ``sizes`` by halving its heaviest Gaussians and moving the halves 0.2σ each way."""
    while (missing := sizes - mixtures.sizes).max() > 0:
        owners = mixtures.owners
        rank = np.empty(len(owners), int)
        rank[np.lexsort((-mixtures.weights, owners))] = np.arange(len(owners)) - mixtures.first[owners]
        copies = 1 + (rank < missing[owners])
        source = np.repeat(np.arange(len(owners)), copies)
        means, variances = mixtures.means[source], mixtures.variances[source]
        second = np.flatnonzero(source[1:] == source[:-1]) + 1
        signs = np.random.default_rng(len(source)).integers(0, 2, (len(second), mixtures.dimensions))
        step = (0.4 * signs - 0.2) * np.sqrt(variances[second])
        means[second] += step
        means[second - 1] -= step
        first = np.searchsorted(source, mixtures.first).astype(np.int32)
        mixtures = Mixtures(first, (mixtures.weights / copies)[source], means, variances)
    return mixtures


def fit_mixture(frames: np.ndarray, components: int, iterations: int = 4) -> Mixtures:
    """One GMM of at most ``components`` for (frames, dimensions), doubled after each ``iterations`` of EM."""
    mean, variance = frames.mean(axis=0, dtype=float), frames.var(axis=0, dtype=float)
    floor = variance_floor(mean, variance, share=0.001)
    mixture = Mixtures.single(mean[None], np.maximum(variance, floor)[None])
    parts = [frames[run.start : run.stop] for run in parallel.chunks(np.ones(len(frames)), 5000, 50_000)]
    components = min(components, MAX_COMPONENTS, max(1, len(frames) // 20))
    doublings = [min(2**step, components) for step in range(1, (components - 1).bit_length() + 1)]
    for size in doublings + doublings[-1:] * 2:
        mixture = split(mixture, np.array([size]))
        for _ in range(iterations):
            mixture, _ = maximise(mixture, parallel.total(partial(_whole_statistics, mixture), parts), floor)
    return mixture


def _whole_statistics(mixture: Mixtures, frames: np.ndarray) -> Statistics:
    return accumulate(mixture, frames, Occupancy.of(np.zeros(len(frames), np.int32)))

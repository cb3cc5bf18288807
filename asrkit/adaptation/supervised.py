"""Moving a model's Gaussians toward transcribed speech, from each one's count c and data mean m.

MAP: μ ← (τ μ + c m) / (τ + c), which needs data for every Gaussian that is to move.
MLLR: μ ← A μ + b, shared by a class of Gaussians, which moves them all. A class with enough data is halved, and each
half then gets a further map of its own.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from asrkit.gmm import Mixtures, Statistics
from asrkit.training.affine import AffineStatistics, apply_affine

_MAP_FRAMES = 10.0  # τ
_MLLR_FRAMES = 100.0  # The weight of the means as they are, which keeps a map from little data near the identity.
_CLASS_FRAMES = 1000.0

Update = Callable[[Mixtures, Statistics, np.ndarray], Mixtures]
"""Takes mixtures, their statistics, and whether each state is silence's."""


def map_update(mixtures: Mixtures, statistics: Statistics, silent: np.ndarray) -> Mixtures:
    """MAP estimates of the means and weights."""
    counts, (observed, _) = statistics.counts, statistics.means_and_variances()
    means = mixtures.means + (counts / (counts + _MAP_FRAMES))[:, None] * (observed - mixtures.means)
    weights = counts + _MAP_FRAMES * mixtures.sizes[mixtures.owners] * mixtures.weights
    return replace(mixtures, means=means, weights=weights / mixtures.by_state(weights)[mixtures.owners])


def mllr_update(mixtures: Mixtures, statistics: Statistics, silent: np.ndarray) -> Mixtures:
    """The means after MLLR. Silence and speech start as separate classes."""
    counts, (observed, _) = statistics.counts, statistics.means_and_variances()
    means, quiet = mixtures.means.copy(), silent[mixtures.owners]
    classes = [members for members in (np.flatnonzero(quiet), np.flatnonzero(~quiet)) if len(members)]
    while classes:
        members = classes.pop()
        means[members] = _regressed(means[members], mixtures.variances[members], counts[members], observed[members])
        spread = (means[members] - means[members].mean(axis=0)) / np.sqrt(mixtures.variances[members].mean(axis=0))
        side = spread @ np.linalg.eigh(spread.T @ spread)[1][:, -1] > 0
        halves = [members[side], members[~side]]
        if side.any() and not side.all():
            classes += [half for half in halves if counts[half].sum() >= _CLASS_FRAMES]
    return replace(mixtures, means=means)


def _regressed(means: np.ndarray, variances: np.ndarray, counts: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """``means`` plus the affine function of them that best fits ``observed - means``."""
    precisions = (counts + _MLLR_FRAMES / len(counts))[:, None] / variances
    statistics = AffineStatistics.of(means, precisions, counts[:, None] * (observed - means) / variances, 0)
    return means + apply_affine(np.einsum("dij,dj->di", statistics.inverses(), statistics.linear), means)


UPDATES: dict[str, Update] = {"mllr": mllr_update, "map": map_update}

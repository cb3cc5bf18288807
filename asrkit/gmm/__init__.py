"""The one Gaussian engine: mixtures, their statistics and their updates."""

from asrkit.gmm.mixtures import Mixtures, log_likelihoods, pack
from asrkit.gmm.statistics import Occupancy, Statistics, accumulate, frame_precisions, pair_scores
from asrkit.gmm.update import allot, fit_mixture, maximise, split, variance_floor

__all__ = [
    "Mixtures",
    "Occupancy",
    "Statistics",
    "accumulate",
    "allot",
    "fit_mixture",
    "frame_precisions",
    "log_likelihoods",
    "maximise",
    "pack",
    "pair_scores",
    "split",
    "variance_floor",
]

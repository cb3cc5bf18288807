"""What a study can measure in each cell: error rates, and distances from the clean audio."""

from asrkit.study.measures import audio, features
from asrkit.study.measures.error_rates import ERROR_RATES
from asrkit.study.measures.measure import Means, Measure

__all__ = ["ERROR_RATES", "Means", "Measure", "audio", "features"]

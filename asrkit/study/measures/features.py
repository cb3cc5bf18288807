"""Measures of a system's features against those of the clean audio.

The front ends are imported late, as a finished study does without numba.
"""

from typing import TYPE_CHECKING

from asrkit.corpus import Corpus
from asrkit.study.measures.measure import Means, Measure

if TYPE_CHECKING:
    from asrkit.recogniser import Recogniser


class Lsd(Measure):
    """The RMS log-spectral distortion of the features, in dB, for each band."""

    title = "RMS log-spectral distortion (dB)"
    higher_is_better = False

    def means(self, recogniser: Recogniser, corpus: Corpus) -> Means:
        from asrkit.frontends import mean_distortion

        bands = mean_distortion(corpus, recogniser.test_frontend or recogniser.frontend)
        return {band: (value, len(corpus)) for band, value in bands.items()}


class Nmse(Measure):
    """The error of each feature that is not a delta, against the model's features of the clean audio."""

    title = "Normalised mean-square error of the features"
    higher_is_better = False

    def means(self, recogniser: Recogniser, corpus: Corpus) -> Means:
        from asrkit.frontends.feature_error import ideal_frontend, nmse

        model = recogniser.frontend
        errors = nmse(corpus, recogniser.test_frontend or model, ideal_frontend(model, corpus))
        statics = errors[: len(errors) // model.layout.orders] if len(model.streams) == 1 else errors
        return {f"c{index}": (float(error), len(corpus)) for index, error in enumerate(statics)}

"""What a study can measure in each cell."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from asrkit.corpus import Corpus

if TYPE_CHECKING:
    from asrkit.recogniser import Recogniser


@dataclass(frozen=True)
class SignalMeasure:
    """``compute`` gives a few named numbers for a recogniser and a degraded corpus, or none where it does not apply.

    Lower is better. Over folds, seeds and conditions, each number is averaged by the count of utterances.
    """

    title: str
    compute: Callable[["Recogniser", Corpus], dict[str, float]]


def _distortion(recogniser: "Recogniser", corpus: Corpus) -> dict[str, float]:
    from asrkit.frontends import mean_distortion  # A finished study does without numba.

    return mean_distortion(corpus, recogniser.test_frontend or recogniser.frontend)


def _static_nmse(recogniser: "Recogniser", corpus: Corpus) -> dict[str, float]:
    """The error of each feature that is not a delta, against the model's features of the clean audio."""
    from asrkit.frontends.feature_error import ideal_frontend, nmse  # A finished study does without numba.

    model = recogniser.frontend
    errors = nmse(corpus, recogniser.test_frontend or model, ideal_frontend(model, corpus))
    statics = errors[: len(errors) // model.layout.orders] if len(model.streams) == 1 else errors
    return {f"c{index}": float(error) for index, error in enumerate(statics)}


# The unit that each error rate counts, and its title.
ERROR_RATES = {
    "wer": ("word", "Word error rate"),
    "cer": ("char", "Character error rate"),
    "mer": ("mixed", "Mixed error rate"),
}
SIGNAL_MEASURES = {
    "lsd": SignalMeasure("RMS log-spectral distortion (dB)", _distortion),
    "nmse": SignalMeasure("Normalised mean-square error of the features", _static_nmse),
}

"""Normalised mean-square error by coefficient, as a study's measure and as a figure."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from asrkit.corpus import Corpus
from asrkit.errors import AsrkitError
from asrkit.runtime.cache import Cache
from asrkit.runtime.files import Output, PathLike
from asrkit.study.report.drawing import Line, Plot, draw

if TYPE_CHECKING:
    from asrkit.recogniser import Recogniser

Curves = Mapping[str, Sequence[float] | np.ndarray]


def static_nmse(recogniser: "Recogniser", corpus: Corpus) -> dict[str, float]:
    """The error of each feature that is not a delta, against what the model would hear of the clean audio."""
    from asrkit.frontends.feature_error import ideal_frontend, nmse  # A finished study does without numba.

    model = recogniser.frontend
    errors = nmse(corpus, recogniser.test_frontend or model, ideal_frontend(model, corpus))
    statics = errors[: len(errors) // model.layout.orders] if len(model.streams) == 1 else errors
    return {f"c{index}": float(error) for index, error in enumerate(statics)}


def nmse_plot(curves: Curves, title: str) -> Plot:
    """A line for each named list of errors."""
    lines = [Line(name, list(range(len(errors))), list(map(float, errors))) for name, errors in curves.items()]
    return Plot(title, "Coefficient", "Normalised mean-square error", lines)


def plot_nmse(curves: Curves, path: PathLike, title: str = "") -> None:
    """Draw named results of :func:`asrkit.frontends.nmse` in an SVG or PDF file."""
    suffix = Path(path).suffix.lower()[1:]
    if suffix not in ("svg", "pdf"):
        raise AsrkitError(f"cannot draw {path}: end its name with .svg or .pdf")
    if not isinstance(curves, Mapping) or not curves or any(np.ndim(errors) != 1 for errors in curves.values()):
        raise AsrkitError("plot_nmse takes a name for each list of errors, as in {'mfcc': nmse(corpus, 'mfcc')}")
    with Output("a figure that plot_nmse drew there", receipt=True).new_file(path) as draft:
        draft.write_bytes(draw(nmse_plot(curves, title), Cache(None))[suffix])

"""The plots of a study's error rates, feature errors and training."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from asrkit.errors import AsrkitError
from asrkit.runtime.cache import Cache
from asrkit.runtime.files import Output, PathLike
from asrkit.study.measures import ERROR_RATES
from asrkit.study.report.drawing import Line, Plot, draw
from asrkit.study.run.results import Results
from asrkit.study.run.sweeps import Variant, label

_MOST_LINES = 8

Curves = Mapping[str, Sequence[float] | np.ndarray]


def error_plots(results: Results, test: str, measure: str) -> list[Plot]:
    """A curve for each numeric sweep of conditions or systems, and one plot of the conditions that no curve shows."""
    y_label = f"{ERROR_RATES[measure][1]} (%)"

    def line(name: str, points: list[tuple[float, str, list[str]]]) -> Line:
        scores = [results.score(system, conditions, test=test, measure=measure) for _, system, conditions in points]
        low, high = ([100 * score.interval[end] for score in scores] for end in (0, 1))
        return Line(name, [x for x, _, _ in points], [100 * score.error_rate for score in scores], low, high)

    def by_system(points: list[tuple[float, str]]) -> list[Line]:
        return [line(results.title(each), [(x, each, [name]) for x, name in points]) for each in results.systems]

    curves = _curves(results.study.conditions)
    plots = [Plot(title, _axis(option), y_label, by_system(points)) for (title, option), points in curves.items()]
    drawn = {name for points in curves.values() for _, name in points}
    rest = [name for name in results.conditions if name not in drawn]
    if len(rest) > 1 or not curves:
        plots.append(
            Plot("other conditions" if curves else "conditions", "", y_label, by_system(list(enumerate(rest))), rest)
        )
    rows = {name: [name] for name in results.conditions}
    if len(rows) > _MOST_LINES:
        rows = {name: row for name, row in results.rows.items() if len(row) > 1 or name not in results.degraded}
    for (title, option), points in _curves(results.study.systems).items():
        lines = [line(name, [(x, system, row) for x, system in points]) for name, row in rows.items()]
        oracle = any(results.is_oracle(system) for _, system in points)
        plots.append(Plot(f"system {title}" + " (oracle)" * oracle, _axis(option), y_label, lines))
    return plots


def nmse_plots(results: Results, test: str) -> list[Plot]:
    """For each condition that changes some system's features, every system's error by coefficient."""
    plots = []
    for name in results.conditions if "nmse" in results.study.signal_measures else ():
        errors = {each: results.values(each, name, measure="nmse", test=test) for each in results.systems}
        if any(any(numbers.values()) for numbers in errors.values()):
            plots.append(nmse_plot({each: list(numbers.values()) for each, numbers in errors.items()}, name))
    return plots


def training_plot(results: Results) -> Plot:
    """The likelihood after each pass, on the first fold and seed. Systems that share a model share a line."""
    models: dict[tuple[float, ...], list[str]] = {}
    for system, trainings in results.trainings.items():
        models.setdefault(tuple(step["log_likelihood"] for step in trainings[0].history), []).append(system)
    lines = [
        Line(first + f" (and {len(others)} more)" * bool(others), list(range(1, len(values) + 1)), list(values))
        for values, (first, *others) in models.items()
        if values
    ]
    return Plot("training", "Pass", "Log likelihood per frame", lines)


def _curves(variants: Mapping[str, Variant[Any]]) -> dict[tuple[str, str], list[tuple[float, str]]]:
    """By (title, option on the x axis), the value and name of each variant. That is the SNR, or the longest sweep."""
    values = {(each.entry, option, str(value)) for each in variants.values() for option, value in each.swept.items()}
    lengths = Counter((entry, option) for entry, option, _ in values)
    curves: dict[tuple[str, str], list[tuple[float, str]]] = {}
    for name, variant in variants.items():
        if numeric := [option for option, value in variant.swept.items() if type(value) in (int, float)]:
            option = "snr" if "snr" in numeric else max(numeric, key=lambda each: lengths[variant.entry, each])
            title = label(variant.entry, {key: value for key, value in variant.swept.items() if key != option})
            curves.setdefault((title, option), []).append((variant.swept[option], name))
    return {key: sorted(points) for key, points in curves.items() if len(points) > 1}


def _axis(option: str) -> str:
    return "SNR (dB)" if option == "snr" else option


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

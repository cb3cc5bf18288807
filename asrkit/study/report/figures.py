"""The plots of a study's error rates, feature errors and training."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from asrkit.errors import AsrkitError, listing
from asrkit.runtime.cache import Cache
from asrkit.runtime.files import Output, PathLike
from asrkit.study.measures import ERROR_RATES
from asrkit.study.report.drawing import Line, Plot, draw
from asrkit.study.report.tables import row_labels
from asrkit.study.run.labels import snr_grids, sweep_labels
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

    def by_system(points: Iterable[tuple[float, str | list[str]]]) -> list[Line]:
        pooled = [(x, [names] if isinstance(names, str) else names) for x, names in points]
        return [line(results.title(each), [(x, each, names) for x, names in pooled]) for each in results.systems]

    curves = _curves(results.study.conditions)
    labels = {option: sweep_labels(results.study.conditions, option) for _, option in curves}
    plots = []
    for grid in snr_grids(results.study.conditions):
        if len(grid.noises) > 1:
            means = by_system(zip(grid.snrs[::-1], reversed(grid.levels.values()), strict=True))
            plots.append(Plot(f"mean of {listing(grid.noises, 3)}", _axis("snr"), y_label, means))
    for (title, option), points in curves.items():
        short = labels[option][points[0][1]]
        plots.append(Plot(short, _axis(option), y_label, by_system(points), name=title))
    drawn = {name for points in curves.values() for _, name in points}
    rest = [name for name in results.conditions if name not in drawn]
    if len(rest) > 1 or not curves:
        title, names = "other conditions" if curves else "conditions", [results.labels[name] for name in rest]
        plots.append(Plot(title, "", y_label, by_system(enumerate(rest)), names))
    rows = _few_rows(results)
    for (title, option), points in _curves(results.study.systems).items():
        lines = [line(row_labels(results)[name], [(x, each, row) for x, each in points]) for name, row in rows.items()]
        oracle = any(results.is_oracle(system) for _, system in points)
        plots.append(Plot(f"system {title}" + " (oracle)" * oracle, _axis(option), y_label, lines))
    return plots


def nmse_plots(results: Results, test: str) -> list[Plot]:
    """Every system's error by coefficient, where that is not nothing: in each condition, or with many, in each mean."""
    plots, rows = [], _few_rows(results) if "nmse" in results.study.signal_measures else {}
    for name, conditions in rows.items():
        errors = {each: results.values(each, conditions, measure="nmse", test=test) for each in results.systems}
        if any(any(numbers.values()) for numbers in errors.values()):
            curves = {each: list(numbers.values()) for each, numbers in errors.items() if numbers}
            plots.append(replace(nmse_plot(curves, row_labels(results)[name]), name=name))
    return plots


def _few_rows(results: Results) -> dict[str, list[str]]:
    """Each condition if there are few, and otherwise the means in place of the sweeps."""
    if len(results.conditions) <= _MOST_LINES:
        return {name: [name] for name in results.conditions}
    return {name: row for name, row in results.rows.items() if len(row) > 1 or name not in results.degraded}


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

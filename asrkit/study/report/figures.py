"""Which figures a study's results call for."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from asrkit.study.report.drawing import Line, Plot
from asrkit.study.report.feature_error import nmse_plot
from asrkit.study.run.grid import Variant, label
from asrkit.study.run.measures import ERROR_RATES
from asrkit.study.run.results import Results

_MOST_LINES = 8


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

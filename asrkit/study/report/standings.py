"""The tables behind a verdict: the ranking with its ties, all pairs, and each condition's best rival."""

import itertools

from asrkit.scoring.ranking import Pair
from asrkit.study.measures import ERROR_RATES
from asrkit.study.report.tables import Entry, Row, Table, file_prefix, rate_entries, row_labels
from asrkit.study.run.results import Results
from asrkit.study.verdict.findings import against_best_rivals, final_ranking, leading_systems

MOST_PAIRED = 30
"""Systems, up to which every pair is written out."""


def standings(results: Results, test: str) -> list[Table]:
    """None of them, if there is only one system."""
    if len(results.systems) < 2:
        return []
    order = sorted(final_ranking(results, test).rates, key=results.is_oracle)
    numbers = {system: number for number, system in enumerate(order, 1)}
    pairs = [_pairs(results, test, scope, numbers) for scope in results.scopes if len(order) <= MOST_PAIRED]
    return [_ranking(results, test, numbers), *pairs, *_best_rivals(results, test)]


def _ranking(results: Results, test: str, numbers: dict[str, int]) -> Table:
    columns, measure = {}, results.study.error_rates[0]
    for scope, conditions in results.scopes.items():
        ranking = results.ranking(conditions, test=test)
        ties = {system: _runs(sorted(numbers[name] for name in ranking.tied_with(system))) for system in numbers}
        columns[scope] = rate_entries(results, conditions, test, measure)
        columns[f"{scope} ties"] = {system: Entry(text or "none") for system, text in ties.items()}
    rows = [
        Row(f"{number}. {results.title(system)}", [column[system] for column in columns.values()])
        for system, number in numbers.items()
    ]
    note = "A system ties with the rows that it does not differ from significantly (5% level, after Holm's correction)."
    title = f"Ranking by {ERROR_RATES[measure][1].lower()} (%) on {test}"
    return Table(file_prefix(results, test) + "ranking", title, note, ["system", *columns], rows, "ranking")


def _pairs(results: Results, test: str, scope: str, numbers: dict[str, int]) -> Table:
    ranking = results.ranking(results.scopes[scope], test=test)
    rows = [
        Row(
            f"{number}. {results.title(system)}",
            [Entry("-") if other == system else _entry(ranking.pair(system, other), False) for other in numbers],
        )
        for system, number in numbers.items()
    ]
    note = "Each row's error rate less the column's, in points. * marks a significant difference, after correction."
    name, columns = f"{file_prefix(results, test)}pairs-{scope}", ["system", *map(str, numbers.values())]
    return Table(name, f"All pairs, {scope}, on {test}", note, columns, rows, "pairs")


def _best_rivals(results: Results, test: str) -> list[Table]:
    systems, tested = leading_systems(results, test), against_best_rivals(results, test)
    if not systems or len(results.conditions) < 2:
        return []
    rows = []
    for row, label in row_labels(results).items():
        found = [tested[system, row] for system in systems]
        entries = [entry for rival, pair in found for entry in (_entry(pair, True), Entry(rival))]
        rows.append(Row(label, entries, len(results.rows[row]) > 1))
    columns = ["condition", *(name for system in systems for name in (results.title(system), "rival"))]
    note = (
        "The system's error rate less that of its best rival in that row, in points. * marks a significant difference, "
        "after correction for the pairs and for the rows."
    )
    title = f"Against the best rival in each condition, on {test}"
    return [Table(file_prefix(results, test) + "rivals", title, note, columns, rows, "rivals")]


def _entry(pair: Pair, with_interval: bool) -> Entry:
    interval = "[{:+.1f}, {:+.1f}]".format(*(100 * end for end in pair.interval))
    verdict = "" if not pair.significant else "better" if pair.difference < 0 else "worse"
    details = f"{interval}, corrected p = {pair.adjusted_p_value:.2g}"
    return Entry(f"{100 * pair.difference:+.1f}", interval * with_interval, verdict, counts=details)


def _runs(numbers: list[int]) -> str:
    """Rising numbers, with each run shortened.

    >>> _runs([1, 2, 3, 5, 7, 8])
    '1-3, 5, 7-8'
    """
    groups = itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    runs = [[number for _, number in run] for _, run in groups]
    return ", ".join(f"{run[0]}" + f"-{run[-1]}" * (len(run) > 1) for run in runs)

"""The results as tables of conditions by systems, independent of the output format."""

from dataclasses import dataclass

from asrkit.runtime.archive import storable
from asrkit.scoring import Score
from asrkit.scoring.normalisation import UNITS
from asrkit.study.report.folder import file_names
from asrkit.study.run.measures import ERROR_RATES, SIGNAL_MEASURES
from asrkit.study.run.results import Results

_MOST_COLUMNS = 7


@storable
@dataclass(frozen=True)
class Entry:
    """One number as it is printed. ``verdict`` is "better" or "worse" if it differs significantly from the baseline."""

    value: str
    interval: str = ""
    verdict: str = ""
    best: bool = False
    counts: str = ""
    cell: tuple[str, str, str] | None = None


@storable
@dataclass(frozen=True)
class Row:
    label: str
    entries: list[Entry]
    mean: bool = False


@storable
@dataclass(frozen=True)
class Table:
    """``name`` is the stem of its files. ``columns`` starts with the heading of the rows' labels."""

    name: str
    title: str
    note: str
    columns: list[str]
    rows: list[Row]

    @property
    def has_intervals(self) -> bool:
        return bool(self.rows[0].entries[0].interval)


def make_tables(results: Results) -> list[Table]:
    """A table for each test set and measure."""
    tables = []
    for test in results.tests:
        tables += [_error_rates(results, test, measure) for measure in results.study.error_rates]
        tables += [_signal_measure(results, test, measure) for measure in results.study.signal_measures]
    return [_upright(table) for table in tables if table.rows]


def file_prefix(results: Results, test: str) -> str:
    """What the names of a test set's files start with: nothing, if it is the only one."""
    return f"{file_names(results.tests)[test]}-" if len(results.tests) > 1 else ""


def _error_rates(results: Results, test: str, measure: str) -> Table:
    tested, rows = results.against_baseline(test, measure), []
    for label, conditions in results.rows.items():
        scores = {system: results.score(system, conditions, test=test, measure=measure) for system in results.systems}
        best = _best(results, {system: score.error_rate for system, score in scores.items()})
        entries = []
        for system, score in scores.items():
            comparison = tested.get((system, label))
            differs = comparison and comparison.significant and comparison.difference
            verdict = "" if not differs else "better" if differs < 0 else "worse"
            entries.append(
                Entry(
                    f"{100 * score.error_rate:.1f}",
                    "[{:.1f}, {:.1f}]".format(*(100 * end for end in score.interval)),
                    verdict,
                    system in best,
                    f"errors: {score.errors:,} of {score.reference_length:,}",
                    (system, label, test) if len(conditions) == 1 else None,
                )
            )
        rows.append(Row(label, entries, len(conditions) > 1))
    note = _note(results, test, results.score(results.systems[0], results.conditions[0], test=test, measure=measure))
    return _table(results, test, measure, f"{ERROR_RATES[measure][1]} (%)", note, rows)


def _signal_measure(results: Results, test: str, measure: str) -> Table:
    groups: dict[str, list[Row]] = {}
    for label, conditions in results.rows.items():
        values = {system: results.values(system, conditions, measure=measure, test=test) for system in results.systems}
        for name in dict.fromkeys(name for numbers in values.values() for name in numbers):
            found = {system: numbers[name] for system, numbers in values.items() if name in numbers}
            best = _best(results, found)
            entries = [Entry(f"{found[each]:#.3g}" if each in found else "-", best=each in best) for each in values]
            groups.setdefault(name, []).append(Row(f"{name}: {label}", entries, len(conditions) > 1))
    rows = [row for group in groups.values() for row in group]
    return _table(results, test, measure, SIGNAL_MEASURES[measure].title, "", rows)


def _table(results: Results, test: str, measure: str, title: str, note: str, rows: list[Row]) -> Table:
    columns = ["condition", *map(results.title, results.systems)]
    return Table(file_prefix(results, test) + measure, f"{title} on {test}", note, columns, rows)


def _best(results: Results, values: dict[str, float]) -> list[str]:
    """The systems with the lowest value, leaving out oracles. If all are equal, none stands out."""
    fair = {system: value for system, value in values.items() if not results.is_oracle(system)}
    lowest = min(fair.values(), default=0)
    best = [system for system, value in fair.items() if value == lowest]
    return best if len(best) < len(fair) else []


def _note(results: Results, test: str, score: Score) -> str:
    seeds, folds = len(results.study.seeds), len(results.split.folds)
    pooled = " and ".join(f"{count} {what}" for count, what in [(folds, "folds"), (seeds, "seeds")] if count > 1)
    note = f"{score.reference_length // seeds:,} {UNITS[score.normalisation.unit][1]}"
    note += f" in {len(results.split.whole.tests[test]):,} utterances" + f", pooled over {pooled}" * bool(pooled) + "."
    if len(results.systems) > 1:
        note += (
            f" * marks a significant difference from {results.title(results.systems[0])} (paired bootstrap over"
            f" {score.resampled}, 5% level after Holm's correction)."
        )
    return note


def _upright(table: Table) -> Table:
    """With many systems and few conditions, the systems become the rows."""
    systems = table.columns[1:]
    if len(systems) <= max(_MOST_COLUMNS, len(table.rows)):
        return table
    rows = [Row(system, [row.entries[index] for row in table.rows]) for index, system in enumerate(systems)]
    return Table(table.name, table.title, table.note, ["system", *(row.label for row in table.rows)], rows)

"""The results as tables of conditions by systems, independent of the output format."""

import itertools
from dataclasses import dataclass

from asrkit.runtime.archive import storable
from asrkit.scoring import Score
from asrkit.study.measures import ERROR_RATES
from asrkit.study.report.folder import file_names
from asrkit.study.run.results import Results

_MOST_COLUMNS = 7


@storable("entry", "value interval verdict best counts cell")
@dataclass(frozen=True)
class Entry:
    """One number as it is printed. ``verdict`` is "better" or "worse" if it differs significantly from the baseline."""

    value: str
    interval: str = ""
    verdict: str = ""
    best: bool = False
    counts: str = ""
    cell: tuple[str, str, str] | None = None


@storable("row", "label entries mean")
@dataclass(frozen=True)
class Row:
    label: str
    entries: list[Entry]
    mean: bool = False


@storable("table", "name title note columns rows")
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
    kind, rows, counts = results.study.signal_measures[measure], [], set()
    means = {
        label: {system: results.means(system, conditions, measure=measure, test=test) for system in results.systems}
        for label, conditions in results.rows.items()
    }
    names = list(dict.fromkeys(name for row in means.values() for numbers in row.values() for name in numbers))
    for name, (label, conditions) in itertools.product(names, results.rows.items()):
        found = {system: numbers[name] for system, numbers in means[label].items() if name in numbers}
        best = _best(results, {system: (-1) ** kind.higher_is_better * mean for system, (mean, _) in found.items()})
        counts |= {count // len(results.study.seeds) for _, count in found.values() if len(conditions) == 1}
        values = {system: f"{mean:#.3g}" for system, (mean, _) in found.items()}
        entries = [Entry(values.get(each, "-"), best=each in best) for each in results.systems]
        rows.append(Row(f"{name}: {label}", entries, len(conditions) > 1))
    note = f"{'Higher' if kind.higher_is_better else 'Lower'} is better."
    if counts - {total := len(results.split.whole.tests[test])}:
        measured = " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))
        note += f" The means are over {measured} of the {total:,} utterances."
    return _table(results, test, file_names(results.study.signal_measures)[measure], kind.title or measure, note, rows)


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
    note = f"{score.reference_length // seeds:,} {ERROR_RATES[score.measure.lower()][2]}"
    note += f" in {len(results.split.whole.tests[test]):,} utterances" + f", pooled over {pooled}" * bool(pooled) + "."
    if len(results.systems) > 1:
        note += (
            f" * marks a significant difference from {results.title(results.systems[0])} (paired bootstrap over"
            f" {score.resampled}, 5% level after Holm's correction)."
        )
    return " ".join([note, *results.study.notes])


def _upright(table: Table) -> Table:
    """With many systems and few conditions, the systems become the rows."""
    systems = table.columns[1:]
    if len(systems) <= max(_MOST_COLUMNS, len(table.rows)):
        return table
    rows = [Row(system, [row.entries[index] for row in table.rows]) for index, system in enumerate(systems)]
    return Table(table.name, table.title, table.note, ["system", *(row.label for row in table.rows)], rows)

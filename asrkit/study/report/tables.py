"""The results as tables of conditions by systems, independent of the output format."""

import itertools
from dataclasses import dataclass, replace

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


@storable("table", "name title note columns rows kind subject")
@dataclass(frozen=True)
class Table:
    """``name`` is the stem of its files. ``columns`` starts with the heading of the rows' labels.

    ``kind`` decides where it is shown, and ``subject`` names the system or the scope that it is about.
    """

    name: str
    title: str
    note: str
    columns: list[str]
    rows: list[Row]
    kind: str = "rates"
    subject: str = ""

    @property
    def has_intervals(self) -> bool:
        return bool(self.rows[0].entries[0].interval)


def measure_tables(results: Results, test: str) -> list[Table]:
    """A table of conditions by systems for each measure."""
    tables = [_error_rates(results, test, measure) for measure in results.study.error_rates]
    tables += [_signal_measure(results, test, measure) for measure in results.study.signal_measures]
    return [upright(table) for table in tables if table.rows]


def row_labels(results: Results) -> dict[str, str]:
    """The label of each of :attr:`Results.rows`."""
    return {row: results.labels.get(row, row) for row in results.rows}


def score_entry(score: Score) -> Entry:
    """An error rate with its interval and counts."""
    interval = "[{:.1f}, {:.1f}]".format(*(100 * end for end in score.interval))
    counts = f"errors: {score.errors:,} of {score.reference_length:,}"
    return Entry(f"{100 * score.error_rate:.1f}", interval, counts=counts)


def rate_entry(results: Results, system: str, conditions: list[str], test: str, measure: str) -> Entry:
    """A system's error rate over some conditions."""
    entry = score_entry(results.score(system, conditions, test=test, measure=measure))
    return replace(entry, cell=(system, conditions[0], test)) if len(conditions) == 1 else entry


def rate_entries(results: Results, conditions: list[str], test: str, measure: str) -> dict[str, Entry]:
    """Each system's :func:`rate_entry`, with the best marked."""
    scores = {system: results.score(system, conditions, test=test, measure=measure) for system in results.systems}
    best = lowest(results, {system: score.error_rate for system, score in scores.items()})
    return {name: replace(rate_entry(results, name, conditions, test, measure), best=name in best) for name in scores}


def file_prefix(results: Results, test: str) -> str:
    """What the names of a test set's files start with: nothing, if it is the only one."""
    return f"{file_names(results.tests)[test]}-" if len(results.tests) > 1 else ""


def _error_rates(results: Results, test: str, measure: str) -> Table:
    tested, rows = results.against_baseline(test, measure), []
    for row, label in row_labels(results).items():
        entries = []
        for system, entry in rate_entries(results, results.rows[row], test, measure).items():
            comparison = tested.get((system, row))
            differs = comparison and comparison.significant and comparison.difference
            entries.append(replace(entry, verdict="" if not differs else "better" if differs < 0 else "worse"))
        rows.append(Row(label, entries, len(results.rows[row]) > 1))
    return _table(results, test, measure, f"{ERROR_RATES[measure][1]} (%)", _note(results, test, measure), rows)


def _signal_measure(results: Results, test: str, measure: str) -> Table:
    kind, rows, counts = results.study.signal_measures[measure], [], set()
    means = {
        label: {system: results.means(system, conditions, measure=measure, test=test) for system in results.systems}
        for label, conditions in results.rows.items()
    }
    names = list(dict.fromkeys(name for row in means.values() for numbers in row.values() for name in numbers))
    for name, (label, conditions) in itertools.product(names, results.rows.items()):
        found = {system: numbers[name] for system, numbers in means[label].items() if name in numbers}
        best = lowest(results, {system: (-1) ** kind.higher_is_better * mean for system, (mean, _) in found.items()})
        counts |= {count // len(results.study.seeds) for _, count in found.values() if len(conditions) == 1}
        values = {system: f"{mean:#.3g}" for system, (mean, _) in found.items()}
        entries = [Entry(values.get(each, "-"), best=each in best) for each in results.systems]
        rows.append(Row(f"{name}: {results.labels.get(label, label)}", entries, len(conditions) > 1))
    note = f"{'Higher' if kind.higher_is_better else 'Lower'} is better."
    if counts - {total := len(results.split.whole.tests[test])}:
        measured = " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))
        note += f" The means are over {measured} of the {total:,} utterances."
    table = _table(results, test, file_names(results.study.signal_measures)[measure], kind.title or measure, note, rows)
    return replace(table, kind="coefficients" if measure == "nmse" else "signal")


def _table(results: Results, test: str, measure: str, title: str, note: str, rows: list[Row]) -> Table:
    columns = ["condition", *map(results.title, results.systems)]
    return Table(file_prefix(results, test) + measure, f"{title} on {test}", note, columns, rows)


def lowest(results: Results, values: dict[str, float]) -> list[str]:
    """The systems with the lowest value, leaving out oracles. If all are equal, none stands out."""
    fair = {system: value for system, value in values.items() if not results.is_oracle(system)}
    least = min(fair.values(), default=0)
    best = [system for system, value in fair.items() if value == least]
    return best if len(best) < len(fair) else []


def sample_note(results: Results, test: str, measure: str) -> str:
    """How much a table's rates are counted from."""
    score = results.score(results.systems[0], results.conditions[0], test=test, measure=measure)
    seeds, folds = len(results.study.seeds), len(results.split.folds)
    pooled = " and ".join(f"{count} {what}" for count, what in [(folds, "folds"), (seeds, "seeds")] if count > 1)
    note = f"{score.reference_length // seeds:,} {ERROR_RATES[score.measure.lower()][2]}"
    note += f" in {len(results.split.whole.tests[test]):,} utterances"
    return note + f", pooled over {pooled}" * bool(pooled) + "."


def _note(results: Results, test: str, measure: str) -> str:
    note = sample_note(results, test, measure)
    score = results.score(results.systems[0], results.conditions[0], test=test, measure=measure)
    if len(results.systems) > 1:
        note += (
            f" * marks a significant difference from {results.title(results.systems[0])} (paired bootstrap over"
            f" {score.resampled}, 5% level after Holm's correction)."
        )
    return " ".join([note, *results.study.notes])


def upright(table: Table) -> Table:
    """With many systems and few conditions, the systems become the rows."""
    systems = table.columns[1:]
    if len(systems) <= max(_MOST_COLUMNS, len(table.rows)):
        return table
    rows = [Row(system, [row.entries[index] for row in table.rows]) for index, system in enumerate(systems)]
    return replace(table, columns=["system", *(row.label for row in table.rows)], rows=rows)

"""A sweep over noise and SNR, laid out as the Aurora tables are."""

from asrkit.study.measures import ERROR_RATES
from asrkit.study.report.folder import file_names
from asrkit.study.report.tables import Row, Table, file_prefix, rate_entries, rate_entry, sample_note, upright
from asrkit.study.run.labels import SnrGrid, snr_grids
from asrkit.study.run.results import Results


def snr_tables(results: Results, test: str, measure: str) -> list[Table]:
    """Where there are several noises, all systems' margins; and then each system's table of SNRs by noises."""
    grids = [grid for grid in snr_grids(results.study.conditions) if len(grid.noises) > 1]
    tables = [_margins(results, test, measure, grids)] if grids else []
    for number, grid in enumerate(grids, 1):
        stem = f"{file_prefix(results, test)}{measure}-snr" + str(number) * (len(grids) > 1)
        for system, name in file_names(results.systems).items():
            title = f"{ERROR_RATES[measure][1]} (%) of {results.title(system)} on {test}, by SNR and noise"
            note = f"{sample_note(results, test, measure)} The means leave out the clean audio."
            rows = _rows(results, system, test, measure, grid)
            tables.append(Table(f"{stem}-{name}", title, note, ["SNR", *grid.noises, "mean"], rows, "snr", system))
    return tables


def _rows(results: Results, system: str, test: str, measure: str, grid: SnrGrid) -> list[Row]:
    cells = {results.labels[name]: [[name]] * (len(grid.noises) + 1) for name in results.scopes.get("clean", ())}
    cells |= {level: [*([name] for name in names), names] for level, names in grid.levels.items()}
    rows = [*cells.items(), ("mean", [*grid.noises.values(), grid.conditions])]
    return [
        Row(label, [rate_entry(results, system, names, test, measure) for names in row], row is rows[-1][1])
        for label, row in rows
    ]


def _margins(results: Results, test: str, measure: str, grids: list[SnrGrid]) -> Table:
    swept = {name for grid in grids for name in grid.conditions}
    pooled = [(results.labels[name], [name], False) for name in results.conditions if name not in swept]
    for grid in grids:
        pooled += [(label, names, False) for label, names in (*grid.noises.items(), *grid.levels.items())]
        pooled.append(("mean in noise", grid.conditions, True))
    if all(set(results.degraded) != set(grid.conditions) for grid in grids):
        pooled.append(("all degraded, mean", results.degraded, True))
    rows = [Row(label, [*rate_entries(results, names, test, measure).values()], mean) for label, names, mean in pooled]
    note = f"{sample_note(results, test, measure)} A noise's row is its mean over SNRs, and an SNR's is over noises."
    name, title = f"{file_prefix(results, test)}{measure}-margins", f"{ERROR_RATES[measure][1]} (%) on {test}"
    columns = ["condition", *map(results.title, results.systems)]
    return upright(Table(name, title, " ".join([note, *results.study.notes]), columns, rows, "margins"))

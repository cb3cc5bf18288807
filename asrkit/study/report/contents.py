"""The text and tables of a study, and which of them are shown first."""

from asrkit.study.report.breakdowns import group_tables, token_tables
from asrkit.study.report.opening import Passage, opening
from asrkit.study.report.snr_tables import snr_tables
from asrkit.study.report.standings import standings
from asrkit.study.report.tables import Table, measure_tables
from asrkit.study.run.results import Results

_MOST_CONDITIONS = 12
_MOST_GROUPS = 20


def contents(results: Results) -> tuple[list[Passage], list[Table]]:
    """The opening, and every table. Unchanged results are not scored again."""
    return results.cache.fetch("tables", results, lambda: (opening(results), _tables(results)))


def main_tables(results: Results, tables: list[Table]) -> list[Table]:
    """Those for a terminal or a notebook. A large sweep over noise and SNR is shown by its margins."""
    large = len(results.conditions) > _MOST_CONDITIONS and any(table.kind == "margins" for table in tables)
    kinds, scope = ("ranking", "margins" if large else "rates", "signal"), list(results.scopes)[-1]
    grouped = [each for each in tables if each.kind == "groups" and each.subject == scope]
    return [each for each in tables if each.kind in kinds or (each in grouped and 1 < len(each.rows) <= _MOST_GROUPS)]


def _tables(results: Results) -> list[Table]:
    tables = []
    for test in results.tests:
        tables += standings(results, test)
        tables += [table for measure in results.study.error_rates for table in snr_tables(results, test, measure)]
        tables += [*measure_tables(results, test), *group_tables(results, test), *token_tables(results, test)]
    return tables

"""The results for programs to read: JSON, CSV and the hypotheses."""

import csv
import io
import json
from collections.abc import Iterator, Mapping
from typing import Any

from asrkit.study.report.folder import file_names
from asrkit.study.report.standings import MOST_PAIRED
from asrkit.study.run.results import Key, Results
from asrkit.study.verdict.differences import differences
from asrkit.study.verdict.findings import Verdict, against_best_rivals, judged_systems, verdicts
from asrkit.study.verdict.sentences import paragraph

_NESTED = "hypotheses", "verdict", "ranking", "differs", "groups"


def record_files(results: Results) -> dict[str, str]:
    """The text of each file, by name."""
    paths = _hypothesis_paths(results)
    found = [record | {"hypotheses": list(paths[key].values())} for key, record in records(results).items()]
    files = {"results.json": json.dumps(found, indent=2, ensure_ascii=False) + "\n", "results.csv": _csv(found)}
    for key, cell in results.cells.items():
        ids = [utterance.id for utterance in results.split.whole.tests[key.test]]
        for seed, words in cell.hypotheses.items():
            files[paths[key][seed]] = "".join(f"{name} {words.get(name, '')}".rstrip() + "\n" for name in ids)
    return files


def records(results: Results) -> dict[Key, dict[str, Any]]:
    """Each cell's record. A verdict pools conditions, so each of their records has it."""
    found, differing = {}, differences(results)
    for test in results.tests:
        rivals, judged = against_best_rivals(results, test), judged_systems(results, test)
        for system in results.systems:
            pooled = _standing(results, system, test, verdicts(results, system, test) if system in judged else [])
            own = {name: value for name, each in differing.items() for value in each if system in each[value]}
            for condition in results.conditions:
                key = Key(system, condition, test)
                rival, pair = rivals.get((system, condition), (None, None))
                added = {
                    "label": results.labels[condition],
                    "best_rival": pair and {"system": rival} | pair.to_dict(),
                    **pooled[condition],
                    "groups": {name: _groups(results, key, name) for name in results.study.groups},
                    "differs": own,
                    "looks": results.looks.get(test),
                }
                found[key] = _record(results, key, added)
    return {key: found[key] for key in results.cells}


def flattened(record: Mapping[str, Any]) -> dict[str, Any]:
    """A record as one row of a table, without the fields that pool conditions or hold lists."""
    return dict(_columns({name: value for name, value in record.items() if name not in _NESTED}))


def _groups(results: Results, key: Key, grouping: str) -> dict[str, dict[str, Any]]:
    scores = results.by_group(key.system, key.condition, group=grouping, test=key.test)
    fields = "errors", "reference_length", "error_rate", "interval", "resampled"
    return {group: {name: getattr(score, name) for name in fields} for group, score in scores.items()}


def _standing(results: Results, system: str, test: str, judged: list[Verdict]) -> dict[str, dict[str, Any]]:
    """By condition, the fields ``verdict`` and ``ranking``."""
    by_scope = {verdict.scope: _verdict(results, verdict) for verdict in judged}
    found: dict[str, dict[str, Any]] = {}
    for scope, conditions in results.scopes.items():
        ranking = results.ranking(conditions, test=test)
        others = [name for name in ranking.rates if name != system]
        standing = {
            "scope": scope,
            "error_rate": ranking.rates[system],
            "order": list(ranking.rates).index(system) + 1,
            "places": ranking.places(system),
            "tied_with": ranking.tied_with(system),
            "pairs": {other: ranking.pair(system, other).to_dict() for other in others[:MOST_PAIRED]},
        }
        found |= {name: {"verdict": by_scope.get(scope), "ranking": standing} for name in conditions}
    return found


def _verdict(results: Results, verdict: Verdict) -> dict[str, Any]:
    return {
        "scope": verdict.scope,
        "text": paragraph(results, verdict),
        "error_rate": verdict.error_rate,
        "best_rival": verdict.best_rival.to_dict(),
        "best_baseline": verdict.best_baseline and verdict.best_baseline.to_dict(),
        "snr_gains": [each.to_dict() for each in verdict.gains],
    }


def _record(results: Results, key: Key, added: dict[str, Any]) -> dict[str, Any]:
    study, (system, condition, test) = results.study, key

    def rate(measure: str) -> dict[str, Any]:
        comparison = results.against_baseline(test, measure).get((system, condition))
        score = results.score(system, condition, test=test, measure=measure)
        return score.to_dict() | {"comparison": comparison and comparison.to_dict()}

    def signal(measure: str) -> dict[str, Any]:
        means = results.means(system, condition, measure=measure, test=test)
        return {
            measure: {name: mean for name, (mean, _) in means.items()},
            f"{measure}_utterances": {name: count for name, (_, count) in means.items()},
            f"{measure}_higher_is_better": study.signal_measures[measure].higher_is_better,
        }

    first, *others = study.error_rates
    record = {
        **key._asdict(),
        "split": results.split.name,
        "oracle": results.is_oracle(system),
        "measure": first,
        **rate(first),
        "baseline": results.systems[0],
        **{measure: rate(measure) for measure in others},
        "swept": {"system": study.systems[system].swept, "condition": study.conditions[condition].swept},
    }
    for measure in study.signal_measures:
        prefix = "measure_" * (measure in (*record, "hypotheses"))  # A user's measure may have a field's name.
        record |= {prefix + name: value for name, value in signal(measure).items()}
    return record | {name: value for name, value in added.items() if name not in record}


def _hypothesis_paths(results: Results) -> dict[Key, dict[int, str]]:
    systems, conditions, tests = map(file_names, (results.systems, results.conditions, results.tests))
    seeds = results.study.seeds
    return {
        key: {
            seed: "hypotheses/"
            + f"{tests[key.test]}/" * (len(tests) > 1)
            + f"seed{seed}/" * (len(seeds) > 1)
            + f"{systems[key.system]}/{conditions[key.condition]}.txt"
            for seed in seeds
        }
        for key in results.cells
    }


def _csv(records: list[dict[str, Any]]) -> str:
    rows = [{name: _inert(value) for name, value in flattened(record).items()} for record in records]
    writer = csv.DictWriter(text := io.StringIO(), list(dict.fromkeys(column for row in rows for column in row)))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _inert(value: Any) -> Any:
    """A spreadsheet would run some text as a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def _columns(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if name == "interval":
            value = {"low": value[0], "high": value[1]}
        if isinstance(value, dict):
            yield from _columns(value, f"{prefix}{name}_")
        elif value is not None:
            yield prefix + name, value

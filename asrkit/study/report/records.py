"""The results for programs to read: JSON, CSV and the hypotheses."""

import csv
import io
import json
from collections.abc import Iterator, Mapping
from typing import Any

from asrkit.study.report.folder import file_names
from asrkit.study.run.results import Key, Results


def record_files(results: Results) -> dict[str, str]:
    """The text of each file, by name."""
    paths = _hypothesis_paths(results)
    records = [_record(results, key) | {"hypotheses": list(paths[key].values())} for key in results.cells]
    files = {"results.json": json.dumps(records, indent=2, ensure_ascii=False) + "\n", "results.csv": _csv(records)}
    for key, cell in results.cells.items():
        ids = [utterance.id for utterance in results.split.whole.tests[key.test]]
        for seed, words in cell.hypotheses.items():
            files[paths[key][seed]] = "".join(f"{name} {words.get(name, '')}".rstrip() + "\n" for name in ids)
    return files


def _record(results: Results, key: Key) -> dict[str, Any]:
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
    return record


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
    rows = [dict(_flattened(record)) for record in records]
    writer = csv.DictWriter(text := io.StringIO(), list(dict.fromkeys(column for row in rows for column in row)))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _flattened(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if name == "interval":
            value = {"low": value[0], "high": value[1]}
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}_")
        elif value is not None and name != "hypotheses":
            # A spreadsheet would run such text as a formula.
            risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
            yield prefix + name, f"'{value}" if risky else value

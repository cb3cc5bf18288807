"""The results of a study's combinations, from those of the systems that vote."""

from dataclasses import replace
from typing import Any

from asrkit.scoring.combining import combine
from asrkit.study.run.combinations import combinations
from asrkit.study.run.file import Study
from asrkit.study.run.results import Results


def with_votes(results: Results, study: Study) -> Results:
    """The ``results`` of the systems that decode, with a row for each of the study's combinations."""
    cells, trainings = dict(results.cells), dict(results.trainings)
    for name, settings in combinations(study).items():
        oracle = {"oracle": True} if any(map(results.is_oracle, settings.members)) else {}
        summary = {"systems": len(settings.members), **oracle}
        trainings[name] = [
            replace(each, history=[], summary=summary, seconds=0.0) for each in trainings[settings.members[0]]
        ]
        for key, first in results.cells.items():
            if key.system == settings.members[0]:
                voters = [results.cells[key._replace(system=member)].hypotheses for member in settings.members]
                voted = {seed: combine([each[seed] for each in voters]).texts for seed in first.hypotheses}
                values: dict[str, list[Any]] = {measure: [None] * len(runs) for measure, runs in first.values.items()}
                cells[key._replace(system=name)] = replace(first, hypotheses=voted, values=values, seconds=0.0)
    order = {name: place for place, name in enumerate(study.systems)}
    keys = sorted(cells, key=lambda key: (results.tests.index(key.test), order[key.system]))
    trainings = {name: trainings[name] for name in order}
    return replace(results, study=study, cells={key: cells[key] for key in keys}, trainings=trainings)

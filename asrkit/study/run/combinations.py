"""A row of a study that trains and decodes nothing: other rows vote on its words."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from asrkit.errors import AsrkitError, listing, unknown
from asrkit.recogniser import Settings
from asrkit.scoring.combining import combine
from asrkit.study.run.steps import located

if TYPE_CHECKING:
    from asrkit.study.run.file import Study
    from asrkit.study.run.results import Results

_FEWEST = 3


@dataclass(frozen=True)
class CombinedSettings(Settings):
    """``members`` name the systems that vote, and ``voters`` are their settings once those are known."""

    members: tuple[str, ...] = dataclasses.field(kw_only=True)
    voters: tuple[Settings, ...] = dataclasses.field(default=(), kw_only=True)

    @staticmethod
    def read(options: Mapping[str, Any]) -> CombinedSettings:
        """From a system's table."""
        names = options["combine"]
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise AsrkitError('combine is a list of other systems\' names, such as ["mfcc", "plp", "pncc"]')
        if unused := [key for key in options if key != "combine"]:
            raise AsrkitError(f"a combination only counts votes, and takes no {listing(unused)}. Remove that")
        return CombinedSettings(members=tuple(names))

    def describe(self) -> dict[str, Any]:
        return {"combine": list(self.members)}


def combinations(study: Study) -> dict[str, CombinedSettings]:
    """The study's combinations, by name."""
    return {name: each.value for name, each in study.systems.items() if isinstance(each.value, CombinedSettings)}


def without_combinations(study: Study) -> Study:
    """The study with only the systems that decode."""
    votes = combinations(study)
    return replace(study, systems={name: each for name, each in study.systems.items() if name not in votes})


def with_combinations(checked: Study, given: Study) -> Study:
    """``checked`` with the combinations that were ``given``, in their places. A sweep's name stands for all of it."""
    votes = {}
    for name, settings in combinations(given).items():
        members: list[str] = []
        with located(f"[systems] {name}"):
            for member in settings.members:
                found = [own for own, each in checked.systems.items() if member in (own, each.entry)]
                if not found:
                    raise unknown("system to combine", member, checked.systems)
                members += [own for own in found if own not in members]
            if len(members) < _FEWEST:
                raise AsrkitError(f"a vote needs at least {_FEWEST} different systems, as two tie wherever they differ")
        voters = tuple(checked.systems[member].value for member in members)
        votes[name] = replace(given.systems[name], value=CombinedSettings(members=tuple(members), voters=voters))
    if clashes := [name for name in votes if name in checked.systems]:
        raise AsrkitError(f"[systems] {listing(clashes)}: a baseline has this name. Give the combination another")
    systems = {**given.systems, **checked.systems, **votes}
    return replace(checked, systems=systems, own=checked.own and tuple(given.systems))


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

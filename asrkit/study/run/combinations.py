"""Setting a study's combinations apart from the systems that decode, and finding their members."""

from dataclasses import replace

from asrkit.errors import AsrkitError, listing, unknown
from asrkit.study.run.combined_settings import CombinedSettings
from asrkit.study.run.file import Study
from asrkit.study.run.steps import located

_FEWEST = 3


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

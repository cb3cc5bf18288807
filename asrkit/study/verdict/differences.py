"""What differs between a study's systems apart from their front ends, whether the study chose it or not."""

import dataclasses
from pathlib import Path
from typing import Any

from asrkit.chain import Chain
from asrkit.errors import listing
from asrkit.recogniser import Settings
from asrkit.study.run.combinations import without_combinations
from asrkit.study.run.pretrained import PretrainedSettings
from asrkit.study.run.results import Results

_FRONT_END = "frontend", "test_frontend", "weights", "recombine"
_SIZES = {"states": "HMM states", "gaussians": "Gaussians", "rate": "sample rate"}
_ALIKE = 0.02  # Each state's Gaussians follow its share of the frames, so their sum misses the target a little.
_MOST_SIZES = 3


def differences(results: Results) -> dict[str, dict[str, list[str]]]:
    """For each setting or size that differs, the systems that have each of its values, commonest first."""
    settings = {name: each.value for name, each in without_combinations(results.study).systems.items()}
    trained = {name: each for name, each in settings.items() if not isinstance(each, PretrainedSettings)}
    described = {name: _back_end(each, results.study.path.absolute().parent) for name, each in trained.items()}
    values = {key: {name: each[key] for name, each in described.items()} for key in next(iter(described.values()), ())}
    values["recogniser"] = {name: str(getattr(each, "pretrained", "trained here")) for name, each in settings.items()}
    for key, title in _SIZES.items():
        sizes = {name: runs[0].summary[key] for name, runs in results.trainings.items() if key in runs[0].summary}
        if sizes and max(sizes.values()) > min(sizes.values()) * (1 + _ALIKE * (key == "gaussians")):
            values[title] = {name: f"{size:,}" for name, size in sizes.items()}
    found: dict[str, dict[str, list[str]]] = {}
    for key, by_system in values.items():
        systems: dict[str, list[str]] = {}
        for name, value in by_system.items():
            systems.setdefault(value, []).append(name)
        if len(systems) > 1:
            found[key] = dict(sorted(systems.items(), key=lambda item: -len(item[1])))
    return found


def difference_lines(results: Results) -> list[str]:
    """A line for each of the :func:`differences`."""
    lines = []
    for key, systems in differences(results).items():
        if key in _SIZES.values() and len(systems) > _MOST_SIZES:
            ends = (end(systems, key=lambda size: int(size.replace(",", ""))) for end in (min, max))
            lines.append(f"{key}: from {' to '.join(f'{size} ({listing(systems[size], 2)})' for size in ends)}.")
            continue
        (usual, most), *rest = systems.items()
        everyone = len(most) + sum(len(names) for _, names in rest) == len(results.systems)
        parts = [f"{value} for {listing(names, 4)}" for value, names in rest[:8]] + ["and so on"] * bool(rest[8:])
        parts.append(f"{usual} for {'the others' if everyone and len(most) > 2 else listing(most, 4)}")
        lines.append(f"{key}: {'; '.join(parts)}.")
    return lines


def _back_end(settings: Settings, folder: Path) -> dict[str, str]:
    """Each setting outside the front end, as training took it."""
    values = {each.name: getattr(settings, each.name) for each in dataclasses.fields(settings)}
    values |= {name: value for name, value in vars(settings.training).items() if name in values}
    values["acoustic"] = settings.acoustic_stage
    return {name: _text(value, folder) for name, value in values.items() if name not in _FRONT_END}


def _text(value: Any, folder: Path) -> str:
    if isinstance(value, tuple):
        return " + ".join(str(chain) or "clean" for chain in value)
    if isinstance(value, Chain):
        return str(value) or "none"
    if isinstance(value, Path):
        return str(value.relative_to(folder) if value.is_relative_to(folder) else value)
    return "the default" if value is None else str(value).lower() if isinstance(value, bool) else str(value)

"""The systems and conditions of a study: each entry of the file, with its sweeps spelt out."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from asrkit.chain import Chain, Stage, parse, sweep
from asrkit.conditions import Condition
from asrkit.errors import AsrkitError
from asrkit.recogniser import Settings
from asrkit.study.run.combined_settings import CombinedSettings
from asrkit.study.run.pretrained import SHARED_SETTINGS, PretrainedSettings

MAX_CELLS = 5000

Swept = dict[str, Any]


@dataclass(frozen=True)
class Variant[T]:
    """One setting of an entry in the study file. ``swept`` holds the value that each of its lists takes."""

    entry: str
    swept: Swept
    value: T

    @property
    def name(self) -> str:
        """Such as ``white snr=10``."""
        return label(self.entry, self.swept)


def label(entry: str, swept: Swept) -> str:
    """An entry's name, followed by its swept options."""
    return " ".join([entry, *(f"{option}={value}" for option, value in swept.items())])


def check_size(cells: int) -> None:
    """Refuse a grid of more than ``MAX_CELLS`` cells."""
    if cells > MAX_CELLS:
        raise AsrkitError(
            f"a study has at most {MAX_CELLS} cells (systems x conditions x test sets x seeds), and this one has "
            f"{cells} or more. Shorten the sweeps, or split the study"
        )


def conditions(entry: str, text: Any, folder: Path) -> list[Variant[Chain[Condition]]]:
    """The conditions that one entry of ``[conditions]`` stands for."""
    if not isinstance(text, str):
        raise AsrkitError("a condition is a chain in quotes, such as \"noise('white', snr=[20, 10])\"")
    return [Variant(entry, swept, parse(chain, Condition, folder)) for swept, chain in sweep(text, Condition)]


def systems(
    entry: str, own: Any, shared: Mapping[str, Any], folder: Path, language: str | None = None
) -> list[Variant[Settings]]:
    """The systems that one entry of ``[systems]`` stands for. Its ``own`` settings override the ``shared`` ones."""
    if not isinstance(own, str | dict):
        raise AsrkitError('a system is a chain in quotes, or a table such as { frontend = "mfcc", mixtures = 8 }')
    own = {"frontend": own} if isinstance(own, str) else own
    if "combine" in own:
        return [Variant(entry, {}, CombinedSettings.read(own))]
    families, read = Settings.chain_families(), Settings.from_options
    if {**shared, **own}.get("pretrained", "") != "":
        shared = {key: value for key, value in shared.items() if key in (*SHARED_SETTINGS, "pretrained")}
        read = partial(PretrainedSettings.read, language=language)
    options = {**shared, **own}
    # TOML has no null, so "" takes back a shared setting.
    options = {key: value for key, value in options.items() if value != "" or key in families or key not in shared}
    choices = {key: _choices(key, value, families.get(key)) for key, value in options.items()}
    return [
        Variant(entry, swept, read(dict(zip(choices, values, strict=True)), folder))
        for swept, values in _combinations(choices)
    ]


def _choices(key: str, value: Any, family: type[Stage] | None) -> list[tuple[Swept, Any]]:
    """The values that a setting takes. A list in a chain sweeps; so does an array, except that ``train_on`` pools."""
    if family and isinstance(value, str):
        return sweep(value, family)
    if not isinstance(value, list):
        return [({}, value)]
    if not value or not all(isinstance(each, str if family else str | int | float) for each in value):
        raise AsrkitError(
            f"{key} = {value} is not valid. An array holds one or more {'chains' if family else 'values'}"
        )
    if key == "train_on":
        return _combinations({str(number): _choices(key, text, family) for number, text in enumerate(value, 1)})
    return [
        ({key: "none" if each == "" else each, **swept}, one)
        for each in value
        for swept, one in _choices(key, each, family)
    ]


def _combinations(parts: dict[str, list[tuple[Swept, Any]]]) -> list[tuple[Swept, list[Any]]]:
    """Every way to take one choice from each part. An option swept in two parts is keyed ``part.option``."""
    check_size(math.prod(map(len, parts.values())))
    options = [option for choices in parts.values() for option in {name for swept, _ in choices for name in swept}]

    combinations = []
    for chosen in itertools.product(*parts.values()):
        swept = {
            f"{part}.{option}" if options.count(option) > 1 else option: value
            for part, (values, _) in zip(parts, chosen, strict=True)
            for option, value in values.items()
        }
        combinations.append((swept, [value for _, value in chosen]))
    return combinations

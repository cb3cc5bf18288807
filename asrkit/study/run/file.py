"""The study file. Reading one checks every name, chain and setting in it."""

import tomllib
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from asrkit.chain import Chain, Stage, load_plugin, parse
from asrkit.conditions import Condition
from asrkit.errors import AsrkitError, listing, unknown
from asrkit.recogniser import Settings
from asrkit.runtime.files import PathLike, read_text
from asrkit.study.run import sweeps
from asrkit.study.run.measures import ERROR_RATES, SIGNAL_MEASURES
from asrkit.study.run.steps import located
from asrkit.study.run.sweeps import Variant

MAX_BYTES = 200_000

T = TypeVar("T")

# Each key's type, and how to write it.
_Keys = Mapping[str, tuple[Any, str]]
_TOP_LEVEL: _Keys = {
    "plugins": (str | list[str], '["my_stage.py"]'),
    "measures": (str | list[str], '["wer", "cer"]'),
    "seeds": (int | list[int], "3, or [0, 1, 2]"),
}
_TABLES: _Keys = {name: (dict, f"a [{name}] table") for name in ("data", "recogniser", "systems", "conditions")}
_DATA: _Keys = {
    "train": (str, '"data/train"'),
    "dev": (str, '"data/dev"'),
    "test": (str | dict[str, str], '"data/test", or { near = "data/near", far = "data/far" }'),
    "prepare": (str, '"resample(8000) | pad(0.25)"'),
    "folds": (str | int, '"speaker", or a number of folds'),
}


@dataclass(frozen=True)
class Data:
    """The ``[data]`` table. ``folds`` is ``"speaker"``, a number of folds, or ``None``."""

    train: Path
    dev: Path | None
    tests: dict[str, Path]
    prepare: Chain[Condition]
    folds: str | int | None


@dataclass(frozen=True)
class Study:
    """``systems`` and ``conditions`` are by name, in the file's order. The first system is the baseline."""

    path: Path
    text: str
    plugins: list[Path]
    data: Data
    systems: dict[str, Variant[Settings]]
    conditions: dict[str, Variant[Chain[Condition]]]
    error_rates: list[str]
    signal_measures: list[str]
    seeds: list[int]

    def inputs(self) -> list[Path]:
        """Every file that the study reads, apart from its corpora."""
        settings = [getattr(system.value, field.name) for system in self.systems.values() for field in fields(Settings)]
        chains = [self.data.prepare, *(condition.value for condition in self.conditions.values())]
        return list(dict.fromkeys([self.path, *_files([self.plugins, settings, chains])]))


def read_study(path: PathLike) -> Study:
    """Read a study file, and load its plugins. Paths in it are relative to its folder."""
    path = Path(path)
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise AsrkitError(f"{path}: a study file is at most {MAX_BYTES:,} bytes long. Is this the right file?")
    text, folder = read_text(path), path.absolute().parent
    with located(path):
        top = _checked(_toml(text), {**_TOP_LEVEL, **_TABLES}, "key")
        plugins = [folder / name for name in _listed(top.get("plugins", []))]
        for plugin in plugins:
            load_plugin(plugin)
        measures = list(dict.fromkeys(name.lower() for name in _listed(top.get("measures", []))))
        for name in measures:
            if name not in (known := [*ERROR_RATES, *SIGNAL_MEASURES]):
                raise unknown("measure", name, known)
        seeds = _seeds(top.get("seeds", 1))
        with located("[data]"):
            data = _data(top.get("data", {}), folder)
        shared, settings = top.get("recogniser", {}), [field.name for field in fields(Settings)]
        for key in shared:
            if key not in settings:
                raise unknown("[recogniser] setting", key, settings)
        conditions = _variants(
            "conditions",
            top.get("conditions") or {"clean": ""},
            lambda entry, text: sweeps.conditions(entry, text, folder),
            repeats := len(seeds) * max(len(data.tests), 1),
        )
        systems = _variants(
            "systems",
            top.get("systems") or {"default": {}},
            lambda entry, own: sweeps.systems(entry, own, shared, folder),
            repeats * len(conditions),
        )
    rates = [name for name in measures if name in ERROR_RATES] or ["wer"]
    others = [name for name in measures if name in SIGNAL_MEASURES]
    return Study(path, text, plugins, data, systems, conditions, rates, others, seeds)


def _files(value: object) -> list[Path]:
    if isinstance(value, list | tuple | Chain):
        return [path for item in value for path in _files(item)]
    return value.files() if isinstance(value, Stage) else [value] if isinstance(value, Path) else []


def _toml(text: str) -> dict[str, Any]:
    try:
        top = tomllib.loads(text.replace("\N{NO-BREAK SPACE}", " "))  # As pasted from a web page.
    except RecursionError:
        raise AsrkitError("its arrays or tables are nested too deeply. A study needs three levels at most") from None
    except ValueError as error:
        raise AsrkitError(
            f'not valid TOML: {error}. Give each name once, as name = "text", with straight quotes and / in paths'
        ) from None
    for table in _TABLES:
        for key in _TOP_LEVEL:
            if isinstance(top.get(table), dict) and key in top[table]:
                raise AsrkitError(f"{key} has ended up in [{table}]. Move it to the top of the file, above every table")
    return top


def _checked(table: dict[str, Any], keys: _Keys, what: str) -> dict[str, Any]:
    for key, value in table.items():
        if key not in keys:
            raise unknown(what, key, keys)
        try:
            msgspec.convert(value, keys[key][0])
        except msgspec.ValidationError:
            raise AsrkitError(f"{key} is not valid. Write it like: {keys[key][1]}") from None
    return table


def _listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def _seeds(value: int | list[int]) -> list[int]:
    if isinstance(value, int):
        sweeps.check_size(value)
        value = list(range(value))
    if not value or len(set(value)) < len(value) or not all(0 <= seed < 2**32 for seed in value):
        raise AsrkitError("seeds is a count from 1 up, or different whole numbers from 0 up, such as [0, 1, 2]")
    return value


def _data(table: dict[str, Any], folder: Path) -> Data:
    _checked(table, _DATA, "key")
    if "train" not in table:
        raise AsrkitError('there is no training corpus. Add train = "data/train" to the table')
    folds, tests = table.get("folds"), table.get("test", {})
    if isinstance(folds, str) and folds != "speaker":
        raise unknown("kind of folds", folds, ["speaker"])
    if isinstance(folds, int) and folds < 2:
        raise AsrkitError(f'folds is "speaker" or a number from 2 up, not {folds}')

    def locate(name: str) -> Path:
        if not name.strip() or not name.isprintable():
            raise AsrkitError(f"{name!r} is not a path. Name a corpus, with / between folders")
        return folder / name.replace("\\", "/")

    return Data(
        locate(table["train"]),
        locate(table["dev"]) if "dev" in table else None,
        {_name(name): locate(path) for name, path in ({"test": tests} if isinstance(tests, str) else tests).items()},
        parse(table.get("prepare"), Condition, folder),
        folds,
    )


def _name(name: str) -> str:
    if not name.strip() or any(character < " " for character in name):
        raise AsrkitError(f"{name!r} cannot be a name. Use one line of text")
    return name


def _variants(
    table: str, entries: dict[str, Any], expand: Callable[[str, Any], list[Variant[T]]], cells_each: int
) -> dict[str, Variant[T]]:
    variants: list[Variant[T]] = []
    for entry, value in entries.items():
        with located(f"[{table}] {_name(entry)}"):
            variants += expand(entry, value)
        sweeps.check_size(len(variants) * cells_each)
    if repeated := [name for name, count in Counter(variant.name for variant in variants).items() if count > 1]:
        raise AsrkitError(f"[{table}] has {listing(repeated)} more than once. Remove the repeat from its list")
    return {variant.name: variant for variant in variants}

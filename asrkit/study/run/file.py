"""The study file. Reading one checks every name, chain and setting in it."""

import re
import tomllib
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import msgspec

from asrkit.chain import Chain, Stage, load_plugin, parse, stage_classes
from asrkit.conditions import Condition
from asrkit.errors import AsrkitError, listing, unknown
from asrkit.recogniser import Settings
from asrkit.runtime.files import PathLike, read_text
from asrkit.scoring import Normalisation
from asrkit.scoring.normalisation import NORMALISERS
from asrkit.study.measures import ERROR_RATES, Measure
from asrkit.study.run import sweeps
from asrkit.study.run.baselines import baseline_names
from asrkit.study.run.pretrained import PretrainedSettings
from asrkit.study.run.steps import located
from asrkit.study.run.sweeps import Variant

MAX_BYTES = 200_000
_NORMALISE = (*NORMALISERS, "punctuation", "none")


# Each key's type, and how to write it.
_Keys = Mapping[str, tuple[Any, str]]
_TOP_LEVEL: _Keys = {
    "plugins": (str | list[str], '["my_stage.py"]'),
    "measures": (str | list[str], '["wer", "cer"]'),
    "baselines": (str | list[str], '"standard", "all", or ["cms", "vpp"]'),
    "groups": (str | list[str], '["speaker", "accent", "duration"]'),
    "language": (str, '"tr"'),
    "normalise": (str, '"english"'),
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
    """``systems`` and ``conditions`` are by name, in the file's order. The first system is the baseline.

    ``baselines`` are the known systems that were asked for, and ``shared`` is the ``[recogniser]`` table. They join
    ``systems`` once the corpora are known, and ``notes`` then says which are left out or trained differently. ``own``
    then names the file's systems, and ``known`` the baselines. A system that the file spells out may be both.
    """

    path: Path
    text: str
    plugins: list[Path]
    data: Data
    systems: dict[str, Variant[Settings]]
    conditions: dict[str, Variant[Chain[Condition]]]
    error_rates: list[str]
    signal_measures: dict[str, Measure]
    seeds: list[int]
    language: str | None
    baselines: list[str]
    shared: dict[str, Any]
    normalise: str | None = None  # Without it, the choice is made once the corpora are known.
    groups: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    own: tuple[str, ...] = ()
    known: tuple[str, ...] = ()

    def inputs(self) -> list[Path]:
        """Every file that the study reads, apart from its corpora."""
        settings = [getattr(system.value, field.name) for system in self.systems.values() for field in fields(Settings)]
        settings += [
            each.value.pretrained.files()
            for each in self.systems.values()
            if isinstance(each.value, PretrainedSettings)
        ]
        chains = [self.data.prepare, *(condition.value for condition in self.conditions.values())]
        return list(
            dict.fromkeys([self.path, *_files([self.plugins, settings, chains, [*self.signal_measures.values()]])])
        )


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
        rates, measures = _measures(_listed(top.get("measures", [])), folder)
        language = Normalisation(language=top.get("language") or None).language
        if (normalise := top.get("normalise", "").lower() or None) not in (None, *_NORMALISE):
            raise unknown("normalisation", top["normalise"], _NORMALISE)
        baselines = [name.lower() for name in _listed(top.get("baselines", [])) if name]
        baseline_names(baselines)
        groups = tuple(dict.fromkeys(filter(None, map(str.strip, _listed(top.get("groups", []))))))
        seeds = _seeds(top.get("seeds", 1))
        with located("[data]"):
            data = _data(top.get("data", {}), folder)
        shared, settings = top.get("recogniser", {}), [*(field.name for field in fields(Settings)), "pretrained"]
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
            top.get("systems") or ({} if baselines else {"default": {}}),
            lambda entry, own: sweeps.systems(entry, own, shared, folder, language),
            repeats * len(conditions),
        )
    return Study(
        path,
        text,
        plugins,
        data,
        systems,
        conditions,
        rates,
        measures,
        seeds,
        language,
        baselines,
        shared,
        normalise,
        groups,
    )


def _measures(texts: list[str], folder: Path) -> tuple[list[str], dict[str, Measure]]:
    """The error rates, and the other measures by name."""
    rates, measures, classes = [], {}, stage_classes(Measure.family)
    for text in texts:
        name, bracket, options = text.strip().partition("(")
        name = name if name in classes else name.lower()
        if name in ERROR_RATES and not bracket:
            rates.append(name)
        elif name not in classes:
            raise unknown("measure", text, [*ERROR_RATES, *classes])
        else:
            for measure in parse(name + bracket + options, Measure, folder):
                measure.require(hasattr(measure, "higher_is_better"), "set higher_is_better to True or False in it")
                measures[str(measure)] = measure
    return list(dict.fromkeys(rates)) or ["wer"], measures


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
            if isinstance(top.get(table), dict) and key in top[table] and not _is_entry(table, key, top[table][key]):
                raise AsrkitError(f"{key} has ended up in [{table}]. Move it to the top of the file, above every table")
    return top


def _is_entry(table: str, key: str, value: object) -> bool:
    """Whether a top-level key is the name of a system or condition, as its value is not theirs."""
    usual = {"language": r"[A-Za-z]{2}([-_]\w+)?", "baselines": "standard|all", "normalise": "|".join(_NORMALISE)}.get(
        key
    )
    if not usual or table not in ("systems", "conditions") or isinstance(value, list):
        return False
    return not re.fullmatch(usual, str(value))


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


def _variants[T](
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

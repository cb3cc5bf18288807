"""A stage is a frozen dataclass of options. Defining one registers it under its class name in snake case."""

import copy
import dataclasses
import functools
import inspect
import logging
import math
import re
import typing
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, ClassVar, Self

from asrkit.chain.identity import plugin_identity
from asrkit.chain.probe import Probe
from asrkit.chain.sources import module_text
from asrkit.errors import AsrkitError, unknown

# By family, then name. A user's stage hides a built-in of its name, whichever was defined first.
_built_in: defaultdict[str, dict[str, type[Stage]]] = defaultdict(dict)
_users: defaultdict[str, dict[str, type[Stage]]] = defaultdict(dict)


@dataclass(frozen=True)
class Stage:
    """The base of each family of stages. A family's own base sets ``family``; ``abstract=True`` skips the registry.

    Options are the dataclass's fields, apart from those with ``compare=False``. They are checked against their
    annotations and then by :meth:`check`.
    """

    family: ClassVar[str]
    name: ClassVar[str]
    defined_by: ClassVar[str | None]
    """For a user's class, the text of its code when it was defined."""

    def __init_subclass__(cls, abstract: bool = False) -> None:
        cls.defined_by = None if cls.built_in() else module_text(cls.__module__)
        if abstract or "family" in vars(cls):
            return
        cls.name = vars(cls).get("name") or re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()
        (_built_in if cls.built_in() else _users)[cls.family][cls.name] = cls

    def __post_init__(self) -> None:
        import msgspec

        for option, annotation in self.option_types().items():
            value = getattr(self, option)
            try:
                plain = msgspec.to_builtins(value, enc_hook=_plain)
                value = msgspec.convert(plain, annotation)
            except (msgspec.ValidationError, TypeError, OverflowError) as error:
                expected = inspect.formatannotation(annotation).replace("Literal", "one of ")
                raise AsrkitError(f"{self.name}: {option}={value!r} is not valid; expected {expected}") from error
            numbers = value if isinstance(value, tuple) else (value,)
            self.require(all(math.isfinite(n) for n in numbers if isinstance(n, float)), f"{option} must be finite")
            object.__setattr__(self, option, value)
        self.check()

    def check(self) -> None:
        """Override to refuse bad option values, with :meth:`require`."""

    def require(self, condition: bool, message: str) -> None:
        """Raise an error that names this stage unless ``condition`` holds."""
        if not condition:
            raise AsrkitError(f"{self.name}: {message}")

    def located(self, folder: Path) -> Self:
        """Override to resolve options that are file paths against ``folder``."""
        return self

    def files(self) -> list[Path]:
        """Override to list the files that the stage reads, so that caches notice when they change."""
        return []

    @property
    def probe(self) -> Probe | None:
        """What a user's stage was seen to do where it stands in a front end or a recogniser."""
        return vars(self).get("_probe")

    def with_probe(self, probe: Probe | None) -> Self:
        """A copy of this stage, with that record."""
        stage = copy.copy(self)
        vars(stage)["_probe"] = probe
        return stage

    def current_probe(self) -> Probe | None:
        """The probe that keys a user's stage in the cache. A family whose stages can run alone takes a new one."""
        return self.probe

    def fingerprint_parts(self) -> list[Any] | None:
        """All that decides the stage's result, if that is known. A ``fingerprint()`` replaces its fields and files."""
        if hasattr(self, "fingerprint"):
            own = self.fingerprint()
        else:
            own = type(self).__name__, {f.name: getattr(self, f.name) for f in dataclasses.fields(self)}, self.files()
        code = [] if self.built_in() else plugin_identity(self)
        return None if own is None or code is None else [own, code]

    @classmethod
    def built_in(cls) -> bool:
        """Whether the stage ships with asrkit."""
        return cls.__module__.startswith("asrkit.")

    @classmethod
    def option_types(cls) -> dict[str, Any]:
        """Each option's annotation, in order."""
        return _option_types(typing.cast(Any, cls))

    def options(self) -> dict[str, Any]:
        """Each option's value, in order."""
        return {option: getattr(self, option) for option in self.option_types()}

    def __or__(self, other: Stage | Chain[Any]) -> Chain[Any]:
        return Chain((self,)) | other

    def __str__(self) -> str:
        defaults = {field.name: field.default for field in dataclasses.fields(self)}
        changed = [f"{option}={value!r}" for option, value in self.options().items() if value != defaults[option]]
        return f"{self.name}({', '.join(changed)})" if changed else self.name


@dataclass(frozen=True)
class Chain[S: Stage]:
    """Stages applied one after another."""

    stages: tuple[S, ...] = ()

    def __or__(self, other: Stage | Chain[Any]) -> Chain[Any]:
        if not isinstance(other, Stage | Chain):
            raise AsrkitError(f"only stages can be chained, and {other!r} is not one. Write Mfcc(), not Mfcc")
        return Chain((*self.stages, *(other if isinstance(other, Chain) else [other])))

    def __iter__(self) -> Iterator[S]:
        return iter(self.stages)

    def fingerprint_parts(self) -> tuple[S, ...]:
        """A chain is known by its stages."""
        return self.stages

    def __len__(self) -> int:
        return len(self.stages)

    def __str__(self) -> str:
        return " | ".join(map(str, self.stages))


def stage_classes(family: str) -> dict[str, type[Stage]]:
    """A family's stages by name, with those of installed packages (entry-point group ``asrkit.stages``)."""
    _load_entry_points()
    return _built_in[family] | _users[family]


def stage_class(family: str, name: str, built_in: bool | None = None) -> type[Stage]:
    """The stage called ``name``, or an error that suggests the nearest. ``built_in`` says whose it must be."""
    classes = _built_in[family] if built_in else stage_classes(family)
    if name in classes:
        if built_in is False and classes[name].built_in():
            raise AsrkitError(f"its stage {name} is a plugin's, and not the built-in one. Load that with --plugin FILE")
        return classes[name]
    for other in {*_built_in, *_users} - {family}:
        if name in stage_classes(other):
            raise AsrkitError(f"'{name}' is a {other} stage, and cannot be part of a {family} chain")
    error = unknown(f"{family} stage", name, classes)
    raise AsrkitError(f"{error}. A stage of your own must be loaded first, with --plugin FILE")


@functools.cache
def _load_entry_points() -> None:
    for point in entry_points(group="asrkit.stages"):
        try:
            point.load()
        except Exception as error:  # One broken package must not stop chains that do without it.
            logging.getLogger(__name__).warning(f"the stages of {point.value} failed to load: {error}")


@functools.cache
def _option_types(cls: Any) -> dict[str, Any]:
    hints = typing.get_type_hints(cls)
    fields = {field.name: field for field in dataclasses.fields(cls)}
    if any(name not in fields and typing.get_origin(hint) is not ClassVar for name, hint in hints.items()):
        raise AsrkitError(f"the stage {cls.__name__} has options, so put @dataclass(frozen=True) above it")
    return {name: hints[name] for name, field in fields.items() if field.compare}


def _plain(value: Any) -> Any:
    """Paths and NumPy values as the Python values that options hold."""
    if isinstance(value, Path):
        return str(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(type(value))

"""Finished work, kept under a hash of everything that made it."""

import dataclasses
import functools
import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import platformdirs

from asrkit import archive
from asrkit.chain import Chain, Stage
from asrkit.chain.plugins import plugin_source
from asrkit.errors import AsrkitError

T = TypeVar("T")


class _NoSource(Exception):
    """Something that cannot be hashed went into the work, so it is not cached."""


def fingerprint(*parts: Any) -> str | None:
    """A hash of values, arrays, dataclasses, stages, the contents of ``Path``s, and objects with ``fingerprint()``.

    A stage counts with its files and, if it is a user's, its source. Without that source the result is ``None``.
    """
    try:
        return hashlib.sha256(json.dumps(_describe(parts)).encode()).hexdigest()[:32]
    except _NoSource:
        return None


def file_digest(path: Path) -> str:
    """A hash of a file's contents."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise AsrkitError(f"cannot read {path}: {error.strerror}") from None


def default_folder() -> Path:
    """``$ASRKIT_CACHE``, or else asrkit's folder in the user's cache directory."""
    return Path(os.environ.get("ASRKIT_CACHE") or platformdirs.user_cache_path("asrkit"))


@dataclass(frozen=True)
class Cache:
    """A folder of entries. Writes are atomic, so runs can share one; ``folder=None`` keeps nothing."""

    folder: Path | None = field(default_factory=default_folder)

    def path(self, kind: str, inputs: Any) -> Path | None:
        """Where the ``kind`` of work that this version of asrkit makes from ``inputs`` is kept, if it can be."""
        key = self.folder and fingerprint(_code(), inputs)
        return self.folder / kind / f"{key}.zip" if self.folder and key else None

    def fetch(self, kind: str, inputs: Any, make: Callable[[], T]) -> T:
        """The stored result for ``inputs``; if it is absent or damaged, ``make()``, which is then stored."""
        path = self.path(kind, inputs)
        if path is None:
            return make()
        if path.is_file():
            with suppress(AsrkitError):
                return archive.load(path, kind)
        result = make()
        archive.save(path, kind, result)
        return result


@functools.cache
def _code() -> str | None:
    return fingerprint(sorted(Path(__file__).parent.rglob("*.py")))


def _describe(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Path):
        return file_digest(value)
    if isinstance(value, np.ndarray | np.generic):
        return [str(value.dtype), value.shape, hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()]
    if isinstance(value, list | tuple | Chain):
        return [_describe(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _describe(item) for key, item in value.items()}
    if hasattr(value, "fingerprint"):
        return _known(value.fingerprint())
    if not dataclasses.is_dataclass(value):
        raise _NoSource
    fields = {f.name: _describe(getattr(value, f.name)) for f in dataclasses.fields(value)}
    origin = [_known(plugin_source(value)), _describe(value.files())] if isinstance(value, Stage) else []
    return [type(value).__name__, fields, origin]


def _known(text: str | None) -> str:
    if text is None:
        raise _NoSource
    return text

"""Finished work, kept under a hash of everything that made it."""

import dataclasses
import functools
import hashlib
import json
import os
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from contextvars import Context
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from asrkit.errors import AsrkitError
from asrkit.runtime import archive, housekeeping, parallel, progress

_turns: weakref.WeakValueDictionary[Path, Any] = weakref.WeakValueDictionary()
_turns_lock = threading.Lock()


class _NoSource(Exception):
    """Something that cannot be hashed went into the work, so it is not cached."""


def fingerprint(*parts: Any) -> str | None:
    """A hash of values, arrays, dataclasses, the contents of ``Path``s, and objects that say what they are known by.

    Those have ``fingerprint_parts()``, which gives more such values, or ``fingerprint()``, which gives a hash. If
    either gives ``None``, as a stage with no source does, the result is ``None``.
    """
    try:
        return hashlib.sha256(json.dumps(_describe(parts)).encode()).hexdigest()[:32]
    except _NoSource:
        return None


def file_digest(path: Path) -> str:
    """A hash of a file's contents."""
    try:
        status = path.stat()
        # A file that has only just been written could change again within the same tick of its clock.
        digest = _digest if time.time() - status.st_ctime > 3 else _digest.__wrapped__
        return digest(path.absolute(), (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    except OSError as error:
        raise AsrkitError(f"cannot read {path}: {error.strerror}") from None


@functools.cache
def code_digest() -> str | None:
    """A hash of the package's code."""
    return fingerprint(sorted(Path(__file__).parents[1].rglob("*.py")))


def default_folder() -> Path:
    """``$ASRKIT_CACHE``, or else asrkit's folder in the user's cache directory."""
    import platformdirs

    return Path(os.environ.get("ASRKIT_CACHE") or platformdirs.user_cache_path("asrkit"))


@dataclass(frozen=True)
class Cache:
    """A folder of entries. Writes are atomic, so runs can share one; ``folder=None`` keeps nothing."""

    folder: Path | None = field(default_factory=default_folder)

    def __post_init__(self) -> None:
        if self.folder is not None:
            object.__setattr__(self, "folder", Path(self.folder).expanduser().absolute())

    def path(self, kind: str, inputs: Any) -> Path | None:
        """Where the ``kind`` of work that this version of asrkit makes from ``inputs`` is kept, if it can be."""
        key = self.folder and fingerprint(code_digest(), inputs)
        return self.folder / kind / (key + housekeeping.ENTRY) if self.folder and key else None

    def fetch[T](self, kind: str, inputs: Any, make: Callable[[], T]) -> T:
        """The stored result for ``inputs``; if it is absent or damaged, ``make()``, which is then stored.

        The warnings of ``make`` are given either way. Threads that want the same result wait for the first of them.
        """
        path = self.path(kind, inputs)
        if path is None:
            return make()
        with _turns_lock:
            turn = _turns.setdefault(path, threading.RLock())
        with turn:
            if entry := _load(path, kind):
                progress.warn(entry[1])
            else:
                with progress.noted_warnings() as warnings:
                    entry = make(), warnings
                self._store(path, kind, entry)
        return entry[0]

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder for this block alone, which any workers see. If the process is killed, a later one removes it."""
        workers = parallel.workers()
        preferred = workers.folder if workers else self.folder
        with ExitStack() as stack:
            try:
                folder = stack.enter_context(housekeeping.scratch(preferred or Path(tempfile.gettempdir())))
            except AsrkitError:
                if workers or not preferred:
                    raise
                folder = stack.enter_context(Cache(None).scratch())
            yield folder

    @contextmanager
    def with_folder(self) -> Iterator[Cache]:
        """This cache; or if it keeps nothing, one that keeps things until the block ends."""
        with nullcontext(self.folder) if self.folder else self.scratch() as folder:
            yield Cache(folder)

    def _store(self, path: Path, kind: str, entry: Any) -> None:
        folder = path.parent.parent
        try:
            with housekeeping.scratch(folder) as scratch:
                archive.save(draft := scratch / path.name, kind, entry)
                size = draft.stat().st_size
                path.parent.mkdir(exist_ok=True)
                draft.replace(path)
        except (OSError, AsrkitError) as error:
            if not isinstance(cause := error if isinstance(error, OSError) else error.__context__, OSError):
                raise
            _warn_unwritable(folder, cause.strerror)
        else:
            housekeeping.grown(folder, size)


def _load(path: Path, kind: str) -> tuple[Any, list[str]] | None:
    try:
        entry = archive.load(path, kind)
    except AsrkitError:
        return None
    with suppress(OSError):
        os.utime(path)
    return entry


@functools.cache
def _warn_unwritable(folder: Path, reason: str | None) -> None:
    message = (
        f"cannot write to the cache in {folder}: {reason}. Work is not being kept. Free space, or set ASRKIT_CACHE"
    )
    Context().run(progress.warn, [message])  # Outside the context, so as not to be kept with an outer result.


@functools.lru_cache(maxsize=4096)
def _digest(path: Path, version: object) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _describe(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Path):
        return file_digest(value)
    if isinstance(value, np.ndarray | np.generic):
        return [str(value.dtype), value.shape, hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()]
    if isinstance(value, list | tuple):
        return [_describe(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _describe(item) for key, item in value.items()}
    if hook := getattr(value, "fingerprint_parts", None) or getattr(value, "fingerprint", None):
        if (parts := hook()) is not None:
            return _describe(parts)
    elif dataclasses.is_dataclass(value):
        return [type(value).__name__, {f.name: _describe(getattr(value, f.name)) for f in dataclasses.fields(value)}]
    raise _NoSource

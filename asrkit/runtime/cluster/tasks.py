"""What a worker runs."""

import functools
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from asrkit.errors import AsrkitError
from asrkit.runtime import parallel, progress
from asrkit.runtime.cache import code_digest
from asrkit.runtime.cluster.messages import Message, already_stored, pack

_loading = threading.Lock()


@dataclass(frozen=True)
class Setting:
    """What a task needs around it. Any worker may get any task, even one that has only just joined."""

    folder: Path
    code: str | None
    setups: list[Callable[[], None]]


def check(setting: Setting) -> None:
    """Refuse a worker that has other code than the caller, or other storage."""
    worker = f"the worker on {socket.gethostname()}"
    if code_digest() != setting.code:
        raise AsrkitError(f"{worker} has another version of asrkit. Install this one there, and restart the workers")
    if not setting.folder.is_dir():
        raise AsrkitError(
            f"{worker} cannot see {setting.folder.parent}. Set ASRKIT_CACHE to a folder on storage that every worker "
            "has at the same path"
        )


def apply(setting: Setting, function: Message, *items: Message) -> Message:
    """(the sum of ``function`` of each item, its warnings)."""
    with _within(setting) as warnings:
        with _loading:
            work = _unpacked(function, setting.folder)
        result = parallel.add_up(work(item.unpack(setting.folder)) for item in items)
    return pack((result, warnings), already_stored([function, *items]))


def merge(setting: Setting, *parts: Message) -> Message:
    """The sum of several results of :func:`apply` or of itself."""
    with _within(setting) as warnings:
        result = parallel.add_up(opened(part, setting.folder, warnings.extend) for part in parts)
    return pack((result, warnings), already_stored(list(parts)))


def opened(result: Message, folder: Path, warn: Callable[[list[str]], None]) -> Any:
    """A task's value, once its warnings are passed to ``warn``."""
    value, warnings = result.unpack(folder)
    warn(warnings)
    return value


@contextmanager
def _within(setting: Setting) -> Iterator[list[str]]:
    from distributed import get_worker

    check(setting)
    try:
        with _loading:
            for setup in setting.setups:
                setup()
        with parallel.using(get_worker().state.nthreads), progress.held_warnings() as warnings:
            yield warnings
    except ModuleNotFoundError as error:
        raise AsrkitError(
            f"the worker on {socket.gethostname()} cannot import {error.name}. Install it there; or, if it defines "
            "your stages, load it as a plugin"
        ) from None
    except AsrkitError as error:
        if "No such file" not in str(error):
            raise
        raise AsrkitError(
            f"on the worker on {socket.gethostname()}: {error}. Every worker must have the files at the same paths"
        ) from None


@functools.lru_cache(maxsize=2)
def _unpacked(function: Message, folder: Path) -> Callable[[Any], Any]:
    """A map's tasks share one copy of its function, with its model or network."""
    return function.unpack(folder)

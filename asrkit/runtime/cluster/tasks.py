"""What a worker runs."""

import functools
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from asrkit.chain.plugins import load_plugin, loaded_plugins
from asrkit.chain.sources import Sources
from asrkit.errors import AsrkitError
from asrkit.runtime import parallel, progress
from asrkit.runtime.cache import code_digest
from asrkit.runtime.cluster.parcels import Parcel, already_shelved, pack

_loading = threading.Lock()


@dataclass(frozen=True)
class Setting:
    """What a task needs around it. Any worker may get any task, even one that has only just joined."""

    shelf: Path
    code: str | None
    plugins: dict[str, Sources]


def check(setting: Setting) -> None:
    """Refuse a worker that has other code than the caller, or other storage."""
    worker = f"the worker on {socket.gethostname()}"
    if code_digest() != setting.code:
        raise AsrkitError(f"{worker} has another version of asrkit. Install this one there, and restart the workers")
    if not setting.shelf.is_dir():
        raise AsrkitError(
            f"{worker} cannot see {setting.shelf.parent}. Set ASRKIT_CACHE to a folder on storage that every worker "
            "has at the same path"
        )


def apply(setting: Setting, function: Parcel, *items: Parcel) -> Parcel:
    """(the sum of ``function`` of each item, its warnings)."""
    with _within(setting) as warnings:
        with _loading:
            work = _unpacked(function, setting.shelf)
        result = parallel.add_up(work(item.unpack(setting.shelf)) for item in items)
    return pack((result, warnings), already_shelved([function, *items]))


def merge(setting: Setting, *parts: Parcel) -> Parcel:
    """The sum of several results of :func:`apply` or of itself."""
    with _within(setting) as warnings:
        result = parallel.add_up(opened(part, setting.shelf, warnings.extend) for part in parts)
    return pack((result, warnings), already_shelved(list(parts)))


def opened(result: Parcel, shelf: Path, warn: Callable[[list[str]], None]) -> Any:
    """A task's value, once its warnings are passed to ``warn``."""
    value, warnings = result.unpack(shelf)
    warn(warnings)
    return value


@contextmanager
def _within(setting: Setting) -> Iterator[list[str]]:
    from distributed import get_worker

    check(setting)
    try:
        with _loading:
            for path, sources in setting.plugins.items():
                if loaded_plugins().get(path) != sources:
                    load_plugin(path, sources[""])
                if changed := [name for name in sources if loaded_plugins()[path].get(name) != sources[name]]:
                    raise AsrkitError(
                        f"the worker on {socket.gethostname()} has another version of {changed[0]}, which {path} "
                        "imports. Keep it on shared storage, and run again after any edit"
                    )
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
def _unpacked(function: Parcel, shelf: Path) -> Callable[[Any], Any]:
    """A map's tasks share one copy of its function, with its model or network."""
    return function.unpack(shelf)

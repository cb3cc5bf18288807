"""Keeping the cache's folder in bounds. It may hold other things: only names of asrkit's own pattern are removed."""

import logging
import math
import os
import platform
import re
import shutil
import time
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from asrkit.errors import AsrkitError

ENTRY = ".asrkit.zip"
DEFAULT_LIMIT_GB = 10

_SCRATCH = ".asrkit"
_LOCK = _SCRATCH + ".lock"
_TRIES = 4
_NOTABLE = 1e9  # Bytes.

_log = logging.getLogger(__name__)
_unchecked: dict[Path, float] = {}  # For each folder, the bytes written since this process last measured it.
_mentioned: set[Path] = set()


class Entry(NamedTuple):
    """A file of the cache, its bytes, and when it was last used."""

    path: Path
    size: int
    used: float

    @property
    def kind(self) -> str:
        return self.path.parent.name


def entries(folder: Path) -> list[Entry]:
    """Every entry, in order of kind."""
    found = []
    for path in sorted(_ours(folder.glob("*/*" + ENTRY), ENTRY)):
        with suppress(FileNotFoundError):
            status = path.stat()
            found.append(Entry(path, status.st_size, status.st_mtime))
    return found


def limit() -> float:
    """The bytes that a cache may hold: ``$ASRKIT_CACHE_GB``."""
    text = os.environ.get("ASRKIT_CACHE_GB") or str(DEFAULT_LIMIT_GB)
    with suppress(ValueError):
        if float(text) > 0:
            return float(text) * 1e9
    raise AsrkitError(f"ASRKIT_CACHE_GB is '{text}'. Set it to a number of gigabytes above 0, such as 50 or inf")


def clear(folder: Path) -> list[Entry]:
    """Remove every entry, and what killed runs left. Returns the entries."""
    remove_leftovers(folder, patience=0)
    for entry in (found := entries(folder)):
        try:
            entry.path.unlink(missing_ok=True)
        except OSError as error:
            raise AsrkitError(f"cannot remove {entry.path}: {error.strerror}") from None
    return found


def grown(folder: Path, size: int) -> None:
    """Note that ``size`` bytes were added. The first time, and now and then, :func:`tidy`."""
    _unchecked[folder] = _unchecked.get(folder, math.inf) + size
    if _unchecked[folder] >= min(limit() / 20, _NOTABLE):
        tidy(folder)


def tidy(folder: Path) -> None:
    """Remove what killed runs left, bring the cache under its limit, and mention it if it is large."""
    remove_leftovers(folder)
    _unchecked[folder], now = 0, time.time()
    found = sorted(entries(folder), key=lambda entry: entry.size * max(now - entry.used, 1e-3))
    before = size = sum(entry.size for entry in found)
    while size > limit():
        size -= (entry := found.pop()).size
        with suppress(OSError):
            entry.path.unlink()
    if folder not in _mentioned and (size < before or size >= _NOTABLE):
        _mentioned.add(folder)
        _log.info(
            f"The cache in {folder} has reached {before / 1e9:.2g} GB. Past {limit() / 1e9:g} GB (ASRKIT_CACHE_GB) its "
            "largest and least recently used entries are removed; 'asrkit cache --clear' empties it"
        )


@contextmanager
def scratch(folder: Path) -> Iterator[Path]:
    """A new folder inside ``folder``, removed when the block ends. A lock beside it shows that it is in use."""
    from filelock import FileLock

    if folder not in _unchecked:
        remove_leftovers(folder)
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            # Another run may take a new lock for a leftover. Where there are no locks, no run removes anything.
            for _ in range(_TRIES):
                stack.callback(_remove, lock := folder / (_host() + uuid.uuid4().hex[:24] + _LOCK))
                with suppress(OSError, NotImplementedError):
                    stack.enter_context(FileLock(lock, timeout=0))
                    break
            lock.with_suffix("").mkdir()
        except OSError as error:
            raise AsrkitError(f"cannot write in {folder}: {error.strerror}. Free space, or set ASRKIT_CACHE") from error
        yield lock.with_suffix("")


def remove_leftovers(folder: Path, patience: float = 14 * 86400) -> None:
    """Remove the scratch folders of processes that were killed.

    Some network file systems do not share locks, so another machine's are given ``patience`` seconds as well.
    """
    # A folder has no lock if a worker's last task made it again after its owner had gone.
    for path in [*_ours(folder.glob("*" + _LOCK), _LOCK), *_ours(folder.glob("*" + _SCRATCH), _SCRATCH)]:
        from filelock import FileLock

        with suppress(OSError, NotImplementedError):
            if path.name.startswith(_host()) or time.time() - path.stat().st_mtime >= patience:
                with FileLock(lock := folder / (path.name[:32] + _LOCK), timeout=0):
                    _remove(lock)


def _host() -> str:
    return f"{zlib.crc32(platform.node().encode()):08x}"


def _remove(lock: Path) -> None:
    shutil.rmtree(lock.with_suffix(""), ignore_errors=True)
    with suppress(OSError):
        lock.unlink()


def _ours(paths: Iterable[Path], suffix: str) -> list[Path]:
    return [path for path in paths if re.fullmatch("[0-9a-f]{32}", path.name.removesuffix(suffix))]

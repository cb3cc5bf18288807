"""Decodings of compressed files, kept so that each segment is an exact cut that costs no decoding of its own.

Such files seek slowly, inexactly or not at all. A short decoding is kept in memory, and a long one in a temporary file.
"""

import itertools
import mmap
import os
import tempfile
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from asrkit.corpus.audio.decoders import Blocks
from asrkit.errors import AsrkitError

_LONG = 1 << 22
_MEMORY, _DISK, _OPEN_FILES = 1 << 27, 1 << 32, 100
"""Bytes, bytes and a count. Each thread's latest decoding is kept as well."""


class Decoding(NamedTuple):
    """``values`` is (samples, channels), or GSM frames. ``size`` is in bytes."""

    rate: int
    values: Any
    size: int
    damage: str = ""


def gathered(path: str, blocks: Blocks) -> Decoding:
    """Blocks of samples as one array, which is mapped from a temporary file if it is long."""
    rate, size, first = 0, 0, []
    for rate, block in blocks:  # noqa: B007
        first.append(block)
        if (size := size + block.nbytes) > _LONG:
            break
    if not first:
        raise AsrkitError(f"{path} holds no audio that decodes. Replace it, or leave it out")
    if size <= _LONG:
        return Decoding(rate, np.concatenate(first), size)
    try:
        with tempfile.TemporaryFile() as file:
            for block in itertools.chain(first, (block for _, block in blocks)):
                file.write(np.ascontiguousarray(block).data)
            file.flush()
            values = np.memmap(file, np.float32, "r").reshape(-1, block.shape[1])
    except OSError as error:
        raise AsrkitError(f"cannot decode {path} into {tempfile.gettempdir()}: {error.strerror}") from None
    return Decoding(rate, values, values.nbytes)


def copied(values: np.ndarray, start: int, stop: int) -> np.ndarray:
    """A new array of some rows of a decoding. A mapped one lets its pages go, or all would come to be in memory."""
    rows = np.array(values[start:stop])
    if isinstance(values, np.memmap) and values.nbytes > _MEMORY and hasattr(mmap, "MADV_DONTNEED"):
        values._mmap.madvise(mmap.MADV_DONTNEED)  # type: ignore[attr-defined]
    return rows


class _Kept:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._turns = WeakValueDictionary[Hashable, Any]()
        self._caches: list[OrderedDict[Hashable, Decoding]] = [OrderedDict(), OrderedDict()]
        self._sizes = [0, 0]
        self._latest = threading.local()

    def get(self, path: str, decode: Callable[[], Decoding]) -> Decoding:
        """Each thread also keeps its latest, or threads on different long files would evict each other's."""
        status = os.stat(path)  # noqa: PTH116
        key = path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        if getattr(self._latest, "key", None) != key:
            self._latest.decoding, self._latest.key = self._shared(key, decode), key
        return self._latest.decoding

    def _shared(self, key: Hashable, decode: Callable[[], Decoding]) -> Decoding:
        """Threads that want the same file wait for the first of them."""
        with self._lock:
            turn = self._turns.setdefault(key, threading.RLock())
        with turn:
            with self._lock:
                for cache in self._caches:
                    if key in cache:
                        cache.move_to_end(key)
                        return cache[key]
            decoding = decode()
            cache = self._caches[on_disk := isinstance(decoding.values, np.memmap)]
            with self._lock:
                cache[key] = decoding
                self._sizes[on_disk] += decoding.size
                while len(cache) > 1 and self._is_full(on_disk):
                    self._sizes[on_disk] -= cache.popitem(last=False)[1].size
            return decoding

    def _is_full(self, on_disk: bool) -> bool:
        return self._sizes[1] > _DISK or len(self._caches[1]) > _OPEN_FILES if on_disk else self._sizes[0] > _MEMORY


kept = _Kept().get
"""The decoding of a file as it is now, from ``decode`` if it is not at hand."""

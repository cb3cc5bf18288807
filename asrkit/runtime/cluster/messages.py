"""Values in transit. Their large arrays are written to shared storage under a hash, and travel as that name.

So a model is written once for a map and not for each task, and a block's graphs once for all iterations. Tasks then
depend on nothing that a worker holds: Dask may run one anywhere, and again if its worker is lost.
"""

import io
import pickle
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from asrkit.errors import AsrkitError

LARGE = 1 << 15
"""Bytes. Anything smaller travels with its task."""
_KEPT_MAPS = 6

Keep = Callable[[memoryview], str | None]
"""The name of the stored copy of some bytes, if there is one."""


@dataclass(frozen=True)
class Message:
    """A pickle and then its arrays, each as bytes or as the name of a file in the shared folder."""

    pieces: tuple[bytes | np.ndarray | str, ...]

    @property
    def size(self) -> int:
        """The bytes that travel."""
        return sum(map(len, self.pieces))

    def unpack(self, folder: Path) -> Any:
        """A copy of the value."""
        stream, *arrays = (
            np.fromfile(folder / piece, np.uint8) if isinstance(piece, str) else np.frombuffer(piece, np.uint8).copy()
            for piece in self.pieces
        )
        return pickle.loads(stream.data, buffers=arrays)


def pack(value: Any, keep: Keep) -> Message:
    """``value`` as a message."""
    import cloudpickle

    arrays: list[memoryview] = []

    def stays_inside(buffer: pickle.PickleBuffer) -> bool:
        if buffer.raw().nbytes >= LARGE:
            arrays.append(buffer.raw())
        return buffer.raw().nbytes < LARGE

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, item: Any) -> Any:
            if type(item) is np.ndarray and item.nbytes >= LARGE and not item.flags.forc:
                return item.copy().__reduce_ex__(5)  # NumPy hands over only contiguous arrays.
            return super().reducer_override(item)

    try:
        Pickler(stream := io.BytesIO(), 5, stays_inside).dump(value)
    except (TypeError, pickle.PicklingError) as error:
        raise AsrkitError(f"the work cannot be sent between processes: {error}. Keep that out of your stage") from error
    # Dask sends an array without copying it.
    large = [keep(piece) or np.frombuffer(piece, np.uint8) for piece in arrays]
    pickled = stream.getvalue()
    return Message(((len(pickled) >= LARGE and keep(memoryview(pickled))) or pickled, *large))


def already_stored(messages: list[Message]) -> Keep:
    """For results, which often hold parts of what ``messages`` brought: those need not travel back."""
    names = {piece for message in messages for piece in message.pieces if isinstance(piece, str)}
    sizes = {int(name.partition("-")[0]) for name in names}
    return lambda data: name if data.nbytes in sizes and (name := _name(data)) in names else None


class SharedStore:
    """The folder of large pieces. It holds those of the running maps, and of the last few."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.written = folder, 0
        self._lock = threading.Lock()
        self._stored: set[str] = set()
        self._running: dict[object, set[str]] = {}
        self._finished: deque[set[str]] = deque(maxlen=_KEPT_MAPS)

    @contextmanager
    def for_map(self) -> Iterator[Keep]:
        """What is stored in this block stays at least until it ends."""
        names: set[str] = set()

        def keep(data: memoryview) -> str:
            name = _name(data)
            with self._lock:
                names.add(name)
                if name not in self._stored:
                    self._write(name, data)
            return name

        with self._lock:
            self._running[keep] = names
        try:
            yield keep
        finally:
            with self._lock:
                self._finished.append(self._running.pop(keep))
                for name in self._stored.difference(*self._running.values(), *self._finished):
                    self._stored.remove(name)
                    (self.folder / name).unlink(missing_ok=True)

    def _write(self, name: str, data: memoryview) -> None:
        try:
            self.written += (self.folder / name).write_bytes(data)
        except OSError as error:
            raise AsrkitError(f"cannot write in {self.folder}: {error.strerror}. Free space, and run again") from None
        self._stored.add(name)


def _name(data: memoryview) -> str:
    """Workers wait while the caller hashes, and XXH3 is ten times as fast as SHA-256."""
    from xxhash import xxh3_128_hexdigest

    return f"{data.nbytes}-{xxh3_128_hexdigest(data)}"

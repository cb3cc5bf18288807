"""An utterance's features that were computed elsewhere: where they are, and reading them."""

import hashlib
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, BinaryIO, ClassVar

import numpy as np

from asrkit.corpus.audio.origin import FeatureOrigin
from asrkit.corpus.audio.signal import Audio
from asrkit.corpus.features.matrices import read_packing
from asrkit.errors import AsrkitError

MOST_COLUMNS = 4096


class FeatureFile:
    """A file of matrices, as it was when they were listed."""

    def __init__(self, path: str) -> None:
        self.path = path
        with self._explained(""):
            status = os.stat(path)  # noqa: PTH116
            if not stat.S_ISREG(status.st_mode):
                raise ValueError("it is not a file")
        self.size, self._changed = status.st_size, status.st_mtime_ns

    @contextmanager
    def opened(self, offset: int = 0) -> Iterator[BinaryIO]:
        """The file at ``offset``. A ``ValueError`` in the block becomes a message that names the place."""
        with self._explained(f":{offset}" if offset else ""), open(self.path, "rb") as file:  # noqa: PTH123
            if os.fstat(file.fileno()).st_mtime_ns != self._changed:
                raise AsrkitError(f"{self.path} changed while it was in use. Run again")
            file.seek(min(offset, self.size))
            yield file

    @contextmanager
    def _explained(self, place: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise AsrkitError(f"cannot read the features {self.path}: {error.strerror}") from None
        except ValueError as error:
            raise AsrkitError(
                f"cannot read the features {self.path}{place}: {str(error)[:200]}. Save each utterance as a matrix "
                "of (frames, columns), in a NumPy, Kaldi or HTK file"
            ) from None


@dataclass(frozen=True, eq=False)
class FeatureSource:
    """An array, or the ``part`` of the matrix at ``offset`` in a file. It can be an utterance's source, for audio.

    It then claims a rate, and 10 ms a frame, which serve only to share out work.
    """

    origin: np.ndarray | FeatureFile
    offset: int = 0
    part: tuple[slice, slice] = (slice(None), slice(None))

    rate: ClassVar[int] = 16000

    @cached_property
    def seconds(self) -> float:
        """The duration, at 10 ms a frame."""
        if isinstance(self.origin, np.ndarray):
            return len(self.origin) / 100
        with self.origin.opened(self.offset) as file:
            return len(range(read_packing(file, self.origin.size).frames)[self.part[0]]) / 100

    def values(self, id: str) -> np.ndarray:
        """A new float32 array of (frames, columns). ``id`` is for messages."""
        values = self._read()
        where = f" in {self.origin.path}" if isinstance(self.origin, FeatureFile) else ""
        if values.shape[1] > MOST_COLUMNS:
            raise AsrkitError(
                f"the features of {id}{where} have {values.shape[1]} columns, and the most is {MOST_COLUMNS}. "
                "Give a row for each frame"
            )
        if not -1e15 < values.min(initial=0) <= values.max(initial=0) < 1e15:  # Larger ones cannot be squared.
            frame = np.argmin((np.abs(values) < 1e15).all(axis=1))
            raise AsrkitError(
                f"the features of {id}{where} have NaN, infinity or a number over 1e15 in frame {frame}, counted "
                "from 0. Floor what the front end divides by or logs"
            )
        return values

    def load(self, id: str) -> Audio:
        """Audio with no samples, that carries the features."""
        return Audio(np.empty(0), self.rate, id, origin=FeatureOrigin(self.values(id)))

    def fingerprint(self) -> str:
        """A hash of the values."""
        return self._digest

    @cached_property
    def _digest(self) -> str:
        values = self._read()
        return f"{values.shape}{hashlib.sha256(values.tobytes()).hexdigest()}"

    def _read(self) -> np.ndarray:
        if isinstance(self.origin, np.ndarray):
            return self.origin.copy()
        with self.origin.opened(self.offset) as file, np.errstate(all="ignore"):
            packing = read_packing(file, self.origin.size)
            return np.array(packing.decode(file.read(packing.size))[self.part], np.float32, order="C")


def stored_features(audio: Audio) -> np.ndarray | None:
    """The (frames, columns) of an utterance that has features and no audio."""
    return audio.origin.values if isinstance(audio.origin, FeatureOrigin) else None


def as_matrix(values: Any, id: str) -> np.ndarray:
    """A float32 copy of a user's array of (frames, columns)."""
    try:
        array = np.asarray(values)
    except (ValueError, TypeError, RuntimeError) as error:
        raise AsrkitError(f"the features of {id} are not an array of (frames, columns): {error}") from None
    if array.ndim != 2 or array.dtype.kind not in "fiu" or len(array) > 0 == array.shape[1]:
        raise AsrkitError(
            f"the features of {id} are {array.dtype} of shape {array.shape}. Give real numbers as (frames, columns)"
        )
    with np.errstate(over="ignore"):
        return np.array(array, np.float32, order="C")

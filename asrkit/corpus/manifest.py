"""What the readers of every corpus form share: the list of problems, and turning paths and times into segments."""

# os.path is several times faster than pathlib, which tells in a corpus of 100,000 files.
# ruff: noqa: PTH110, PTH111, PTH117, PTH118, PTH119, PTH122

import gc
import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import TracebackType

from asrkit.corpus.recording import Recording
from asrkit.errors import AsrkitError


class Problems(list[str]):
    """Faults found so far. Readers note one and go on, so that all can be reported at once."""

    def at(self, place: object = "", line: int | None = None) -> "_Noting":
        """A block whose error is noted, with the ``place`` and ``line`` that caused it, instead of raised."""
        return _Noting(self, place, line)

    def refuse(self, most: int = 10) -> None:
        """Raise if there are any."""
        if len(self) == 1:
            raise AsrkitError(self[0])
        if self:
            more = [f"and {len(self) - most} more, which asrkit check lists"] * (len(self) > most)
            raise AsrkitError("\n  ".join([f"{len(self)} problems:", *self[:most], *more]))


class _Noting:
    def __init__(self, problems: Problems, place: object, line: int | None) -> None:
        self.problems, self.place, self.line = problems, place, line

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> bool:
        if isinstance(error, AsrkitError):
            place = f"{self.place}, line {self.line}" if self.line else self.place
            self.problems.append(f"{place}: {error}" if place else str(error))
        return isinstance(error, AsrkitError)


class Recordings:
    """The audio files that one manifest names. Utterances that share a file share its :class:`Recording`.

    A relative path is looked for in the manifest's folder, in ``others``, in the working folder, and then in the two
    folders above the manifest's, where a Kaldi recipe would run.
    """

    def __init__(self, folder: Path, others: Iterable[Path] = ()) -> None:
        folder = folder.resolve()
        self._folders = [*map(os.path.abspath, [folder, *others, Path.cwd(), *folder.parents[:2]])]
        self._known: dict[tuple[str, int | None], Recording] = {}

    def find(self, name: str, suffixes: Iterable[str] = ("",)) -> str:
        """The absolute path of a file, with the first of ``suffixes`` that exists. It may not exist at all."""
        name = os.path.expanduser(name)
        if os.path.isabs(name) and suffixes == ("",):
            return name
        for spelling in dict.fromkeys([name, name.replace("\\", "/")]):
            for folder in self._folders:
                for suffix in suffixes:
                    if os.path.exists(path := os.path.join(folder, spelling + suffix)):
                        return path
        return os.path.join(self._folders[0], name)

    def get(self, name: str, channel: int | None = None) -> Recording:
        """The recording of that name."""
        if not name or "\0" in name:
            raise AsrkitError("no audio file is named. Give its path")
        if (name, channel) not in self._known:
            self._known[name, channel] = Recording(self.find(name), channel)
        return self._known[name, channel]


@contextmanager
def collector_paused() -> Iterator[None]:
    """The garbage collector's passes over a large corpus's objects find nothing, and add half to the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def seconds(text: str) -> float:
    """A time, written with a decimal point or a decimal comma."""
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not abs(value) < 1e9:
        raise AsrkitError(f"'{text[:40]}' is not a time. Give seconds, such as 1.25")
    return value


def channel_index(text: str) -> int | None:
    """A channel from a number counted from 0, or from A or B."""
    if text.upper() in ("A", "B"):
        return "AB".index(text.upper())
    if text and not (text.isdecimal() and len(text) < 4):
        raise AsrkitError(f"'{text[:40]}' is not a channel. Give A or B, or a number counted from 0")
    return int(text) if text else None


def file_ids(paths: list[str]) -> list[str]:
    """Ids for audio files: their names or, if two files share one, their paths below the folder that holds all."""
    ids = [os.path.splitext(os.path.basename(path))[0] for path in paths]
    if len(set(ids)) < len(set(paths)):
        skipped = len(os.path.commonpath(paths))
        ids = [os.path.splitext(path[skipped:].lstrip(os.sep))[0].replace(os.sep, "-") for path in paths]
    return [without_spaces(name) for name in ids]


def without_spaces(name: str) -> str:
    """A name that can be one field of a line."""
    return "_".join(name.split())

"""What the readers of every corpus form share: the list of problems, and turning paths and times into segments."""

# os.path is several times faster than pathlib, which tells in a corpus of 100,000 files.
# ruff: noqa: PTH110, PTH111, PTH112, PTH117, PTH118, PTH120, PTH122

import gc
import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import TracebackType

from asrkit.corpus.audio.recording import Recording
from asrkit.errors import AsrkitError

_SIDES = {"A": 0, "B": 1, "L": 0, "R": 1, "LEFT": 0, "RIGHT": 1}


class Problems(list[str]):
    """Faults found so far. Readers note one and go on, so that all can be reported at once."""

    def at(self, place: object = "", line: int | None = None) -> _Noting:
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

    A relative path is looked for near the manifest: in its folder and in ``others``. Failing that, it is looked for in
    the working folder, and then in the two folders above the manifest's, where a Kaldi recipe would run. All paths
    must start from the same one of these places, so that a missing file is not replaced by a namesake elsewhere.
    """

    def __init__(self, folder: Path, others: Iterable[Path] = (), bare_names_are_near: bool = False) -> None:
        folder = folder.resolve()
        self._near = [*map(os.path.abspath, [folder, *others])]
        self._far = [each for each in map(os.path.abspath, [Path.cwd(), *folder.parents[:2]]) if each not in self._near]
        self._bare_names_are_near = bare_names_are_near
        self._first_found = ""
        self._known: dict[tuple[str, int | None], Recording] = {}
        self._names: dict[str, str] = {}
        self._stems: dict[str, int] = {}

    def find(self, name: str, suffixes: Iterable[str] = ("",)) -> str:
        """The absolute path of a file, with the first of ``suffixes`` that exists. It may not exist at all."""
        name = os.path.expanduser(name) if name.startswith("~") else name
        if os.path.isabs(name) and (suffixes == ("",) or os.path.exists(name)):
            return name
        spellings = [name, name.replace("\\", "/")] if "\\" in name else [name]
        if path := _first_existing(self._near, spellings, suffixes):
            if self._first_found:
                raise AsrkitError(
                    f"{path} is near the manifest, but an earlier file is not, and has only the namesake "
                    f"{self._first_found}. Restore that file, or start every path from one folder"
                )
            self._far = []
            return path
        inner = os.path.dirname(os.path.normpath(spellings[-1]))
        is_near = os.path.isdir(os.path.join(self._near[0], inner)) if inner else self._bare_names_are_near
        for folder in [] if is_near and not self._first_found else self._far:
            if path := _first_existing([folder], spellings, suffixes):
                self._far, self._first_found = [folder], self._first_found or path
                return path
        return os.path.join(self._far[0] if self._first_found else self._near[0], name)

    def refuse_lone_namesake(self) -> None:
        """Call after the last file. With one bare name, no other file shows that paths start away from the manifest."""
        names = {name for name, _ in self._known} - {self._first_found}
        if self._first_found and len(names) == 1 and not os.path.dirname(name := names.pop()):
            raise AsrkitError(
                f"its only file, {name}, is not in {self._near[0]}, and {self._first_found} may be a mere namesake. "
                "Restore the file, or give its full path"
            )

    def name(self, recording: Recording) -> str:
        """An id for a recording: its file's name, numbered if an earlier file has that name too."""
        if (path := recording.path) not in self._names:
            stem = without_spaces(file_stem(path).rpartition(os.sep)[2])
            count = self._stems[stem] = self._stems.get(stem, 0) + 1
            self._names[path] = stem if count == 1 else f"{stem}-{count}"
        return self._names[path]

    def get(self, name: str, channel: int | None = None) -> Recording:
        """The recording of that name."""
        if not name or "\0" in name:
            raise AsrkitError("no audio file is named. Give its path")
        if (name, channel) not in self._known:
            self._known[name, channel] = Recording(self.find(name), channel)
        return self._known[name, channel]


def _first_existing(folders: list[str], spellings: list[str], suffixes: Iterable[str]) -> str:
    for spelling in spellings:
        for folder in folders:
            for suffix in suffixes:
                if os.access(path := os.path.join(folder, spelling + suffix), os.F_OK):
                    return path
    return ""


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
    """A channel from a number counted from 0, from A or B, or from left or right."""
    if text.upper() in _SIDES:
        return _SIDES[text.upper()]
    if text and not (text.isdecimal() and len(text) < 4):
        raise AsrkitError(f"'{text[:40]}' is not a channel. Give A or B, or a number counted from 0")
    return int(text) if text else None


def file_stem(path: str) -> str:
    """A path without its suffix."""
    folder, separator, name = path.rpartition(os.sep)
    return folder + separator + (name.rpartition(".")[0] or name)


def file_ids(paths: list[str]) -> list[str]:
    """Ids for audio files: their names or, if two files share one, their paths below the folder that holds all."""
    ids = [file_stem(path).rpartition(os.sep)[2] for path in paths]
    if len(set(ids)) < len(set(paths)):
        skipped = len(os.path.commonpath(paths))
        ids = [os.path.splitext(path[skipped:].lstrip(os.sep))[0].replace(os.sep, "-") for path in paths]
    return [without_spaces(name) for name in ids]


def without_spaces(name: str) -> str:
    """A name that can be one field of a line."""
    return "_".join(name.split())

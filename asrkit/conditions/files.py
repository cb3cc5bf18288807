"""The audio files that a condition draws from."""

from pathlib import Path
from typing import NamedTuple

from asrkit.corpus.manifests.folder import audio_files
from asrkit.errors import AsrkitError


class File(NamedTuple):
    """What is kept of a file is shared by all conditions that use it, until it changes."""

    path: str
    version: tuple[int, ...]


def sound_files(path: Path, kind: str) -> list[File]:
    """A file, or those in and below a folder, sorted. ``kind`` is for messages."""
    files = [_file(name, kind) for name in (audio_files(path) if path.is_dir() else [str(path)])]
    if not files:
        raise AsrkitError(f"the {kind} folder {path} holds no audio files. Add some, or give another folder")
    return files


def _file(path: str, kind: str) -> File:
    try:
        status = Path(path).stat()
    except OSError as error:
        raise AsrkitError(f"cannot read the {kind} file {path}: {error.strerror}") from None
    return File(path, (status.st_size, status.st_mtime_ns, status.st_ctime_ns))

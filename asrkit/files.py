"""Reading users' text files, and writing outputs whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from asrkit.errors import AsrkitError

PathLike = str | os.PathLike[str]


def read_text(path: PathLike) -> str:
    """A UTF-8 file's text, without a byte-order mark and with ``\\n`` line ends."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise AsrkitError(f"{path}, line {line}: not UTF-8 text. Save the file as UTF-8") from None
    except OSError as error:
        raise AsrkitError(f"cannot read {path}: {error.strerror}") from None
    if "\0" in text:
        raise AsrkitError(f"{path}: not UTF-8 text (it holds NUL bytes, as UTF-16 does). Save the file as UTF-8")
    return text


def protect_inputs(output: PathLike, inputs: Iterable[PathLike | None]) -> None:
    """Refuse an ``output`` that is one of ``inputs``, or a folder that holds one."""
    if not Path(output).exists():
        return
    target = Path(output).resolve()
    for source in inputs:
        if source is not None and Path(source).resolve().is_relative_to(target):
            raise AsrkitError(f"writing {output} would overwrite the input {source}. Choose another output path")


@contextmanager
def _staged(path: Path) -> Iterator[Path]:
    draft = path.with_name(f".{uuid.uuid4().hex[:12]}.partial{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        draft.replace(path)
    except OSError as error:
        raise AsrkitError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        elif draft.exists():
            draft.unlink()


@contextmanager
def new_file(path: PathLike) -> Iterator[Path]:
    """Yield a draft path with the same suffix. It replaces ``path`` only if the block finishes."""
    if Path(path).exists() and not Path(path).is_file():
        raise AsrkitError(f"cannot write {path}: it is a folder or a device. Give a file name")
    with _staged(Path(path).resolve()) as draft:
        yield draft


@contextmanager
def new_folder(path: PathLike) -> Iterator[Path]:
    """Yield a draft folder. It becomes ``path``, which must be absent or empty, only if the block finishes."""
    target = Path(path).resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise AsrkitError(f"{path} already exists and is not empty. Remove it, or choose another output path")
    with _staged(target) as draft:
        draft.mkdir()
        yield draft
        if target.exists():
            target.rmdir()


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text, whole or not at all."""
    with new_file(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")

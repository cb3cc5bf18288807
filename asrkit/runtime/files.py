"""Reading users' text files, and writing outputs whole or not at all."""

import hashlib
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from asrkit.errors import AsrkitError

PathLike = str | os.PathLike[str]

_WORKBOOK = "a spreadsheet workbook, not text. Save the sheet as CSV UTF-8"
_NOT_TEXT = {
    rb"PK\x03\x04.*(xl/|opendocument\.spreadsheet)": _WORKBOOK,
    rb"PK\x03\x04.*(word/|opendocument\.text)|\{\\rtf1|%PDF-\d": "a document, not plain text. Save it as UTF-8 text",
    rb"\xd0\xcf\x11\xe0": "an Office workbook or document, not text. Save it as CSV UTF-8, or as UTF-8 text",
    rb'PK\x03\x04.{26}contents\.json\{"asrkit"': "a model or other archive that asrkit stored, not text",
    rb"PK\x03\x04": "a zip archive, not text. Unpack it",
    rb"\x1f\x8b": "a gzip archive, not text. Unpack it",
    rb"BZh\d1AY&SY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd|Rar!\x1a|.{257}ustar ? ?\0": "an archive, not text. Unpack it",
}


def first_bytes(path: PathLike, count: int = 8192) -> bytes:
    """The start of a file."""
    with Path(path).open("rb") as file:
        return file.read(count)


def require_plain(path: PathLike, start: bytes) -> None:
    """Refuse, as what it is, a workbook, document or archive whose contents begin with ``start``."""
    for signature, what in _NOT_TEXT.items():
        if re.match(signature, start[:8192], re.DOTALL):
            raise AsrkitError(f"{path} is {what}")


def read_text(path: PathLike) -> str:
    """A UTF-8 file's text, without a byte-order mark and with ``\\n`` line ends."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        require_plain(path, error.object)
        line = error.object.count(b"\n", 0, error.start) + 1
        raise AsrkitError(f"{path}, line {line}: not UTF-8 text. Save the file as UTF-8") from None
    except OSError as error:
        raise AsrkitError(f"cannot read {path}: {error.strerror}") from None
    if "\0" in text or text.startswith(("{\\rtf", "%PDF")):
        require_plain(path, text[:8192].encode())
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
    _require_file(path)
    with _staged(Path(path).resolve()) as draft:
        yield draft


def _require_file(path: PathLike) -> None:
    if Path(path).exists() and not Path(path).is_file():
        raise AsrkitError(f"cannot write {path}: it is a folder or a device. Give a file name")


def check_new_folder(path: PathLike) -> None:
    """Refuse, before any work, a path that :func:`new_folder` would refuse."""
    target = Path(path).resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise AsrkitError(f"{path} already exists and is not empty. Remove it, or choose another output path")


@contextmanager
def new_folder(path: PathLike) -> Iterator[Path]:
    """Yield a draft folder. It becomes ``path``, which must be absent or empty, only if the block finishes."""
    check_new_folder(path)
    with _staged(target := Path(path).resolve()) as draft:
        draft.mkdir()
        yield draft
        if target.exists():
            target.rmdir()


def file_for(folder: Path, name: str, suffix: str) -> Path:
    """A new file in ``folder`` for the id ``name``. Characters that a file name cannot hold are written as in a URL."""
    path = folder / ("".join(quote(c, safe="") if c in '/\\:*?"<>|%' else c for c in name) + suffix)
    if path.exists():
        raise AsrkitError(f"the id {name} differs from another only in letter case, as file names here cannot")
    return path


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text, whole or not at all."""
    with new_file(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


@dataclass(frozen=True)
class Output:
    """A kind of file that is written at a user's path. It replaces only an empty file, or one of its own kind.

    ``recognises`` tells the kind from a file's contents. Where they cannot show it, as hypotheses look just like
    references, the kind has a ``receipt``: a hidden file beside the output, with a hash of what was written.
    """

    name: str
    recognises: Callable[[Path], object] = lambda path: False
    receipt: bool = False

    def check(self, path: PathLike, inputs: Iterable[PathLike | None] = ()) -> None:
        """Refuse a ``path`` that is one of ``inputs``, or holds anything else. Call this before the work."""
        try:
            protect_inputs(path, inputs)
            _require_file(path)
            target = Path(path).resolve()
            if not target.exists() or not target.stat().st_size or self._wrote(target) or self.recognises(target):
                return
        except OSError as error:
            raise AsrkitError(f"cannot write {path}: {error.strerror or error}") from None
        raise AsrkitError(f"{path} exists and is not {self.name}. Remove it, or choose another output path")

    @contextmanager
    def new_file(self, path: PathLike) -> Iterator[Path]:
        """As :func:`new_file`, after :meth:`check`."""
        self.check(path)
        with new_file(path) as draft:
            yield draft
            line = self._receipt_line(draft) if self.receipt else ""
        if line:
            with suppress(AsrkitError):  # The output is whole, and without a receipt it is merely protected.
                write_text(_receipt_of(Path(path).resolve()), line)

    def write_text(self, path: PathLike, text: str) -> None:
        """As :func:`write_text`, after :meth:`check`."""
        with self.new_file(path) as draft:
            draft.write_text(text, encoding="utf-8", newline="")

    def _wrote(self, path: Path) -> bool:
        receipt = _receipt_of(path)
        return self.receipt and receipt.is_file() and first_bytes(receipt) == self._receipt_line(path).encode()

    def _receipt_line(self, path: Path) -> str:
        with path.open("rb") as file:
            return f"{hashlib.file_digest(file, 'sha256').hexdigest()} {self.name}\n"


def _receipt_of(path: Path) -> Path:
    return path.with_name(f".{path.name[-60:]}.asrkit")

"""Fetching, verifying and unpacking what publishers offer."""

import hashlib
import logging
import shutil
import tarfile
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit

import pooch

from asrkit.errors import AsrkitError
from asrkit.runtime.files import new_folder

FOLDER = pooch.os_cache("asrkit-corpora")

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Download:
    """A file's address, and its ``md5:`` or ``sha256:`` checksum."""

    url: str
    checksum: str


@dataclass(frozen=True)
class OpenSlr:
    """A file of an OpenSLR resource, and its ``md5:`` or ``sha256:`` checksum."""

    resource: int
    name: str
    checksum: str

    @property
    def url(self) -> str:
        return f"https://www.openslr.org/resources/{self.resource}/{self.name}"


@dataclass(frozen=True)
class Commit:
    """A commit on GitHub. Its archive is built on demand and has no fixed checksum, so the files are verified."""

    repository: str
    commit: str
    patterns: tuple[str, ...]
    digest: str
    """The :func:`content_digest` of the files that match the patterns."""


@dataclass(frozen=True)
class Downloads:
    """The folder that keeps downloads. A ``mirror`` stands for the publisher's scheme and host."""

    folder: Path = FOLDER
    mirror: str | None = None

    def file(self, file: Download | OpenSlr) -> Path:
        """A verified file."""
        return self._fetch(file.url, file.checksum, self.folder)

    def archive(self, file: Download | OpenSlr) -> Path:
        """The folder into which a verified archive is unpacked."""
        target = self.folder / file.url.rpartition("/")[2].partition(".")[0]
        if not target.exists():
            with new_folder(target) as draft:
                unpack([self.file(file)], draft)
        return target

    def repository(self, source: Commit) -> Path:
        """The folder of a commit's verified files."""
        target = self.folder / source.commit
        top = f"{source.repository.partition('/')[2]}-{source.commit}"
        if not target.exists():
            archive = self._fetch(
                f"https://github.com/{source.repository}/archive/{source.commit}.zip", None, self.folder
            )
            try:
                with new_folder(target) as draft:
                    unpack([archive], draft)
                    _verify(draft / top, source)
            finally:
                archive.unlink()
        return target / top

    def repository_files(self, source: Commit) -> Path:
        """As :meth:`repository`, for a few files of a large one. The patterns must be plain paths."""
        target = self.folder / source.digest
        if not target.exists():
            with new_folder(target) as draft:
                for path in source.patterns:
                    url = f"https://raw.githubusercontent.com/{source.repository}/{source.commit}/{quote(path)}"
                    self._fetch(url, None, (draft / path).parent, Path(path).name)
                _verify(draft, source)
        return target

    def _fetch(self, url: str, checksum: str | None, folder: Path, name: str | None = None) -> Path:
        if self.mirror:
            url = self.mirror.rstrip("/") + urlsplit(url).path
        _log.info(f"Fetching {url}")
        pooch.get_logger().setLevel(logging.WARNING)
        try:
            return Path(pooch.retrieve(url, checksum, name or url.rpartition("/")[2], folder))
        except (OSError, ValueError) as error:
            raise AsrkitError(f"cannot download {url}: {error}\nRun again, or use --mirror or --source") from None


def _verify(folder: Path, source: Commit) -> None:
    if content_digest(folder, source.patterns) != source.digest:
        raise AsrkitError(
            f"the download of {source.repository} does not hold the expected files. "
            "Run again, or give a copy with --source"
        )


def unpack(archives: Iterable[Path], folder: Path) -> None:
    """Unpack zip or tar files."""
    for archive in archives:
        try:
            if archive.suffix == ".zip":
                shutil.unpack_archive(archive, folder)
                continue
            with tarfile.open(archive) as file:
                file.extractall(folder)
        except (tarfile.TarError, zipfile.BadZipFile, shutil.ReadError, EOFError) as error:
            raise AsrkitError(f"cannot unpack {archive}: {error}. Download it again") from None


def content_digest(folder: Path, patterns: Iterable[str]) -> str:
    """The SHA-256 of what ``sha256sum`` prints for the matching files, in order of name."""
    names = sorted(path.relative_to(folder).as_posix() for pattern in patterns for path in folder.glob(pattern))
    lines = (f"{hashlib.sha256((folder / name).read_bytes()).hexdigest()}  {name}\n" for name in names)
    return hashlib.sha256("".join(lines).encode()).hexdigest()

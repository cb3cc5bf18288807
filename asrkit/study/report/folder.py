"""A study's output folder. A manifest lists what the study wrote there, and nothing else is ever replaced."""

import hashlib
import json
import re
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from asrkit.errors import AsrkitError
from asrkit.runtime.cache import Cache, file_digest
from asrkit.runtime.files import new_file, protect_inputs, read_text, write_text

MANIFEST = ".asrkit-study.json"


def file_names(names: Iterable[str]) -> dict[str, str]:
    """For each name, a file name that is safe, and distinct also where letter case is ignored.

    >>> list(file_names(["white snr=-2.5", "a/b", "A b"]).values())
    ['white_snr=-2.5', 'a_b', 'A_b_2']
    """
    files: dict[str, str] = {}
    taken = set()
    for name in names:
        file = stem = re.sub(r"[^\w=+.-]+", "_", name)[:60].strip("._") or "unnamed"
        copy = 1
        while file.casefold() in taken:
            copy += 1
            file = f"{stem}_{copy}"
        taken.add(file.casefold())
        files[name] = file
    return files


def check_folder(folder: Path, names: Iterable[str], inputs: Iterable[Path]) -> None:
    """Refuse to write ``names`` in ``folder`` if that would replace an input, or a file that no study wrote."""
    written = _manifest(folder)
    inputs = [path for path in inputs if path.resolve().is_relative_to(folder.resolve())]
    for name in names:
        path = folder / name
        if path.exists() and name not in written:
            raise AsrkitError(f"{path} exists, and no study wrote it. Move it, or choose another output folder")
        if blocker := next((parent for parent in path.parents if parent.is_file()), None):
            raise AsrkitError(f"cannot write {path}: {blocker} is a file. Choose another output folder")
        protect_inputs(path, inputs)


def write_folder(folder: Path, files: Mapping[str, bytes], inputs: Iterable[Path]) -> None:
    """Write ``files``, and remove those of an earlier study that are no longer among them and were not edited."""
    inputs = list(inputs)
    check_folder(folder, files, inputs)
    earlier = _manifest(folder)
    digests = {name: hashlib.sha256(contents).hexdigest() for name, contents in files.items()}
    # The names are claimed first, so that a run killed among the files can be run again.
    write_text(folder / MANIFEST, json.dumps(earlier | digests, indent=0))
    for name in earlier.keys() - files.keys():
        path = folder / name
        with suppress(AsrkitError, OSError):
            if path.resolve().is_relative_to(folder.resolve()) and file_digest(path) == earlier[name]:
                protect_inputs(path, inputs)
                path.unlink()
                path.parent.rmdir()
    for parent in {(folder / name).parent for name in files}:
        remove_drafts(parent)
    for name, contents in files.items():
        with new_file(folder / name) as draft:
            draft.write_bytes(contents)
    write_text(folder / MANIFEST, json.dumps(digests, indent=0))


def remove_drafts(folder: Path) -> None:
    """Remove what a killed run had begun to write, and had not yet given its name."""
    for path in folder.glob(".*.partial*"):
        if re.fullmatch(r"\.[0-9a-f]{12}\.partial(\.\w+)?", path.name):
            with suppress(OSError):
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def _manifest(folder: Path) -> dict[str, str]:
    """The digest of each file that a study wrote. A damaged manifest claims none."""
    try:
        return dict(json.loads(read_text(folder / MANIFEST)))
    except AsrkitError, ValueError, TypeError:
        return {}


def fetch_files(cache: Cache, kind: str, inputs: Any, make: Callable[[], dict[str, bytes]]) -> dict[str, bytes]:
    """:meth:`Cache.fetch` for the contents of files, by name."""
    stored = cache.fetch(kind, inputs, lambda: {name: np.frombuffer(data, np.uint8) for name, data in make().items()})
    return {name: array.tobytes() for name, array in stored.items()}

"""Measuring and emptying the cache. Its folder may hold other things, which are left alone."""

import json
import re
from contextlib import suppress
from pathlib import Path

from asrkit.errors import AsrkitError

# An entry, or the draft of one that a killed run left.
_ENTRY = re.compile(r"([0-9a-f]{32}|\.[0-9a-f]{12}\.partial)\.zip")


def cache_sizes(folder: Path) -> dict[str, list[int]]:
    """The bytes of each entry, by kind."""
    return {kind: [path.stat().st_size for path in paths] for kind, paths in _entries(folder).items()}


def clear_cache(folder: Path) -> dict[str, list[int]]:
    """Remove every entry, and return the sizes that they had."""
    sizes = cache_sizes(folder)
    for kind, paths in _entries(folder).items():
        for path in paths:
            try:
                path.unlink(missing_ok=True)
            except OSError as error:
                raise AsrkitError(f"cannot remove {path}: {error.strerror}") from None
        with suppress(OSError):
            (folder / kind).rmdir()
    return sizes


def _entries(folder: Path) -> dict[str, list[Path]]:
    """The files named like entries, in each subfolder where one of them says that it is asrkit's."""
    kinds: dict[str, list[Path]] = {}
    for path in sorted(folder.glob("*/*.zip")):
        if _ENTRY.fullmatch(path.name) and path.is_file():
            kinds.setdefault(path.parent.name, []).append(path)
    return {kind: paths for kind, paths in kinds.items() if any(_is_entry(path, kind) for path in paths)}


def _is_entry(path: Path, kind: str) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return json.dumps({"asrkit": kind})[:-1].encode() in file.read(256)
    return False

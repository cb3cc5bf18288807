"""What a user's code needs besides its text: the installed packages that it imports, and the files that it names."""

import ast
import functools
import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path

from asrkit.chain.sources import Sources, imported, libraries, own_module

_WEIGHTS = {".npy", ".npz", ".pt", ".pth", ".ckpt", ".safetensors", ".onnx", ".h5", ".pkl", ".pickle", ".joblib"}
_WEIGHTS |= {".bin", ".mat"}
_WRITES = re.compile(r"""write|dump|save|to_csv|run_study|["'][wa]b?["']""")

Stamp = tuple[str, int, int]
"""A file's name, its size and when it was changed."""


def named_files(sources: Sources, file: str, options: Iterable[object] = ()) -> list[Path]:
    """The files that ``options`` or strings in the code name, beside the code or in the working directory.

    Code that writes files may name its own output, so of its strings only those that end as weights do are taken.
    """
    found: set[Path] = set()
    for module, text in sources.items():
        given = [] if module else [option for option in options if isinstance(option, str)]
        if wanted := given + _inputs(text):
            spec = own_module(module) if module else None
            bases = {Path(file).parent, Path((spec and spec.origin) or file).parent, Path.cwd()}
            folders = filter(os.path.isdir, {base / name for base in bases for name in ["", *given, *_strings(text)]})
            found.update(filter(os.path.isfile, (folder / name for folder in folders for name in wanted)))
    return sorted(found)


def package_digests(sources: Sources) -> list[str]:
    """A hash of the stamps of the files of each installed package that the code imports."""
    names = {name for text in sources.values() for name in imported(text, None, "") if "." not in name}
    return [_package(name) for name in sorted(names - {"asrkit", *sources})]


def stamp(path: Path) -> Stamp:
    """Of a file that exists."""
    status = path.stat()
    return path.name, status.st_size, status.st_mtime_ns


@functools.cache
def _package(name: str) -> str:
    """Once for each process, which also imports a package once."""
    spec = PathFinder.find_spec(name, libraries()[:-1])
    if spec is None:
        return ""
    folders = spec.submodule_search_locations
    stamps = [each for folder in folders for each in _walk(folder)] if folders else [stamp(Path(spec.origin or ""))]
    return hashlib.sha256(repr(sorted(stamps)).encode()).hexdigest()


def _walk(folder: str) -> Iterator[Stamp]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                status = entry.stat()
                yield entry.name, status.st_size, status.st_mtime_ns
            elif entry.name not in ("__pycache__", "tests"):
                yield from _walk(entry.path)


@functools.lru_cache(maxsize=256)
def _strings(text: str) -> list[str]:
    values = (node.value for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant))
    return sorted({value for value in values if isinstance(value, str) and re.fullmatch(r"[^\n\0]{2,250}", value)})


@functools.lru_cache(maxsize=256)
def _inputs(text: str) -> list[str]:
    writes = _WRITES.search(text)
    suffixes = ((name, Path(name).suffix.lower()) for name in _strings(text))
    return [name for name, suffix in suffixes if suffix in _WEIGHTS or (suffix and not writes)]

"""Stored files: an uncompressed zip of one JSON tree and its NumPy arrays. Nothing in one is ever run.

A tree holds JSON values, tuples, dicts, arrays and records. A record has a type and keys, which :func:`storable` gives
it apart from any Python name. Changing either needs a new ``VERSION`` and a function in :mod:`.migration`.
"""

import dataclasses
import json
import types
import typing
import zipfile
from collections.abc import Callable
from typing import Any

import numpy as np

from asrkit.errors import AsrkitError
from asrkit.runtime.files import Output, PathLike, first_bytes
from asrkit.runtime.migration import MIGRATIONS

VERSION = 2
_TREE = "contents.json"

Fields = dict[str, Any]
_writers: dict[type, tuple[str, Callable[[Any], Fields]]] = {}
_readers: dict[str, Callable[[Fields], Any]] = {}


class DamagedError(AsrkitError):
    """A stored file is not what was written."""


def register(cls: type, tag: str, write: Callable[[Any], Fields], read: Callable[[Fields], Any]) -> None:
    """Store ``cls`` and its subclasses as records of the type ``tag``."""
    _writers[cls], _readers[tag] = (tag, write), read


def storable[C: type](tag: str, keys: str) -> Callable[[C], C]:
    """Store a dataclass as the type ``tag``. ``keys`` name its fields in the file, in their order.

    A field with a default may be added at the end. ``__post_init__`` is the place to refuse inconsistent values.
    """

    def decorate(cls: C) -> C:
        names = dict(zip(keys.split(), (field.name for field in dataclasses.fields(cls)), strict=True))
        register(
            cls,
            tag,
            lambda value: {key: getattr(value, name) for key, name in names.items()},
            lambda fields: checked(cls, {names[key]: item for key, item in fields.items()}),
        )
        return cls

    return decorate


def checked(cls: Any, fields: Fields) -> Any:
    """The dataclass ``cls`` with ``fields``, if each is of its annotation's class."""
    for field in dataclasses.fields(cls):
        expect(field.name not in fields or _is_a(fields[field.name], field.type), f"{cls.__name__}.{field.name}")
    return cls(**fields)


def expect(condition: object, what: str) -> None:
    """For a storable class's ``__post_init__``: kernels do not check indices, so what loads must be sound."""
    if not condition:
        raise ValueError(f"inconsistent {what}")


def indexes(values: np.ndarray, size: int, lowest: int = 0) -> bool:
    """Whether ``values`` are 32-bit integers from ``lowest`` to ``size - 1``."""
    return values.dtype == np.int32 and bool(values.size == 0 or lowest <= values.min() <= values.max() < size)


def output(kind: str) -> Output:
    """Stored files of one ``kind``. They are known by how they begin, so one that was cut short can be made again."""
    opening = (_TREE + json.dumps({"asrkit": kind})[:-1]).encode()
    return Output(f"an asrkit {kind} file", lambda path: first_bytes(path).startswith(opening, 30))


def save(path: PathLike, kind: str, tree: Any) -> None:
    """Write ``tree`` whole or not at all. ``kind`` says what it is, such as "model"."""
    arrays: list[np.ndarray] = []
    contents = {"asrkit": kind, "version": VERSION, "tree": encode(tree, arrays)}
    with output(kind).new_file(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_TREE), json.dumps(contents, ensure_ascii=False))
        for index, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{index}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def load(path: PathLike, kind: str) -> Any:
    """Read what :func:`save` wrote."""
    try:
        with zipfile.ZipFile(path) as archive:
            expect(all(member.compress_type == zipfile.ZIP_STORED for member in archive.infolist()), "compression")
            contents = json.loads(archive.read(_TREE))
            expect(contents["asrkit"] == kind, "kind of file")
            if contents["version"] > VERSION:
                raise AsrkitError(f"it has format {contents['version']}, from a newer asrkit. Upgrade asrkit")
            tree = contents["tree"]
            return _decode(tree if contents["version"] == VERSION else MIGRATIONS[contents["version"]](tree), archive)
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise AsrkitError(f"cannot read the {kind} {path}: {error.strerror}") from None
    except AsrkitError as error:
        raise AsrkitError(f"cannot load the {kind} {path}: {error}") from None
    except Exception as error:
        reason = str(error)[:200] or type(error).__name__
        raise DamagedError(
            f"{path} is damaged or not an asrkit {kind} ({reason}). Restore it or make it again"
        ) from None


def encode(value: Any, arrays: list[np.ndarray]) -> Any:
    """``value`` as JSON data. Its arrays are appended to ``arrays`` and named by position."""
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [encode(item, arrays) for item in value]
    if isinstance(value, np.ndarray):
        arrays.append(np.asarray(value, order="C"))
        return {"array": len(arrays) - 1}
    if isinstance(value, tuple):
        return {"tuple": encode(list(value), arrays)}
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {"dict": {key: encode(item, arrays) for key, item in value.items()}}
    for tag, write in (_writers[cls] for cls in type(value).__mro__ if cls in _writers):
        return {"type": tag, "fields": {key: encode(item, arrays) for key, item in write(value).items()}}
    raise AsrkitError(
        f"a {type(value).__name__} cannot be stored. Use arrays, numbers, text, and lists or dicts of them"
    )


def _decode(node: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(node, list):
        return [_decode(item, archive) if isinstance(item, list | dict) else item for item in node]
    if not isinstance(node, dict):
        return node
    if "array" in node:
        with archive.open(f"{node['array']}.npy") as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            expect(not member.read(1), "array size")  # Reading to the end also verifies the checksum.
            return np.asarray(array, order="C")
    if "tuple" in node:
        return tuple(_decode(node["tuple"], archive))
    if "dict" in node:
        return {key: _decode(item, archive) for key, item in node["dict"].items()}
    return _readers[node["type"]]({key: _decode(item, archive) for key, item in node["fields"].items()})


def _is_a(value: Any, annotation: Any) -> bool:
    """Whether ``value`` is of the annotation's outermost class, if it names any."""
    kind = typing.get_origin(annotation) or annotation
    if kind in (typing.Union, types.UnionType):
        return any(_is_a(value, option) for option in typing.get_args(annotation))
    return kind is Any or not isinstance(kind, type) or isinstance(value, int | float if kind is float else kind)

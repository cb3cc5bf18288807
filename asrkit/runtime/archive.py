"""Stored files: an uncompressed zip of one JSON tree and its NumPy arrays. Nothing in one is ever run.

A tree holds JSON values, tuples, arrays, stages, chains and dataclasses marked :func:`storable`. A dataclass's field
names are therefore part of the format, and its ``__post_init__`` is the place to refuse inconsistent values.
"""

import dataclasses
import json
import types
import typing
import zipfile
from typing import Any, TypeVar

import numpy as np

from asrkit.chain import Chain, Stage, stage_class
from asrkit.chain.probe import Probe
from asrkit.errors import AsrkitError
from asrkit.runtime.files import Output, PathLike, first_bytes

VERSION = 1
_TREE = "contents.json"
# A file of asrkit 0.1 does not say whose each stage is. These names were its own, and no plugin could have them.
_FIRST_STAGES = {
    "condition": "alaw bandpass channel gsm lowpass mulaw noise pad resample speed telephone",
    "frontend": "bwe cms cmvn dct deltas energy fe_bwe floor gsm_cepstra gsm_logmel logmel mfcc pitch precomputed "
    "rasta sbr subband subbands vpp vts wiener zvm",
    "weighting": "equal estimated_snr fixed oracle_snr wth",
    "adaptation": "fmllr vts",
}

C = TypeVar("C", bound=type)
_classes: dict[str, type] = {}


class DamagedError(AsrkitError):
    """A stored file is not what was written."""


def storable(cls: C) -> C:
    """Let a dataclass be part of a stored tree."""
    _classes[cls.__name__] = cls
    return cls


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
            return _decode(contents["tree"], archive)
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
    if isinstance(value, tuple | Chain):
        return {"chain" if isinstance(value, Chain) else "tuple": encode(list(value), arrays)}
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {"dict": {key: encode(item, arrays) for key, item in value.items()}}
    if dataclasses.is_dataclass(value) and (isinstance(value, Stage) or type(value) in _classes.values()):
        fields = {f.name: encode(getattr(value, f.name), arrays) for f in dataclasses.fields(value) if f.init}
        if not isinstance(value, Stage):
            return {"class": type(value).__name__, "fields": fields}
        probe = {"probe": encode(vars(value.probe), arrays)} if value.probe else {}
        return {"stage": [value.family, value.name], "built_in": value.built_in(), "fields": fields, **probe}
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
    if "chain" in node:
        return Chain(tuple(_decode(node["chain"], archive)))
    if "dict" in node:
        return {key: _decode(item, archive) for key, item in node["dict"].items()}
    cls = _stage_class(node) if "stage" in node else _classes[node["class"]]
    fields = {name: _decode(item, archive) for name, item in node["fields"].items()}
    for field in dataclasses.fields(cls):
        expect(field.name not in fields or _is_a(fields[field.name], field.type), f"{cls.__name__}.{field.name}")
    value = cls(**fields)
    return value.with_probe(Probe(**_decode(node["probe"], archive))) if "probe" in node else value


def _stage_class(node: dict[str, Any]) -> type[Stage]:
    family, name = node["stage"]
    return stage_class(family, name, node.get("built_in", name in _FIRST_STAGES.get(family, "").split()))


def _is_a(value: Any, annotation: Any) -> bool:
    """Whether ``value`` is of the annotation's outermost class, if it names any."""
    kind = typing.get_origin(annotation) or annotation
    if kind in (typing.Union, types.UnionType):
        return any(_is_a(value, option) for option in typing.get_args(annotation))
    return kind is Any or not isinstance(kind, type) or isinstance(value, int | float if kind is float else kind)

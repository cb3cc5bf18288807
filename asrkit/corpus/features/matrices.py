"""One matrix of features as bytes: Kaldi's binary, compressed and text forms, HTK's plain and compressed, NumPy's.

Every size that a header states is checked against the file before anything is read, and nothing is unpickled.
"""

import io
import math
import struct
import tokenize
from collections.abc import Callable
from functools import partial
from typing import BinaryIO, NamedTuple

import numpy as np

_KALDI_PLAIN = {b"FM": "<f4", b"DM": "<f8"}
_KALDI_QUANTISED = {b"CM2": "<u2", b"CM3": "u1"}
# Kaldi's one-byte codes run in straight lines between a column's minimum, lower and upper quartiles, and maximum.
_QUARTILE_SHARES = np.array([np.interp(np.arange(256), [0, 64, 192, 255], row) for row in np.eye(4)])

_HTK_COMPRESSED, _HTK_CHECKSUM, _HTK_BASE, _HTK_USER = 0o2000, 0o10000, 0o77, 9
_HTK_INTEGERS = {0: "WAVEFORM", 5: "IREFC", 10: "DISCRETE"}


class Packing(NamedTuple):
    """What a header says: the next ``size`` bytes ``decode`` to a matrix of ``frames`` rows."""

    frames: int
    size: int
    decode: Callable[[bytes], np.ndarray]


def read_packing(file: BinaryIO, end: int) -> Packing:
    """Read the header at the file's position. A fault raises ``ValueError``. ``end`` is the file's length."""
    start, mark = file.tell(), file.read(6)
    file.seek(start)
    try:
        if mark == b"\x93NUMPY":
            packing = _numpy(file)
        elif start == 0 and (htk := _htk(file, end)):
            packing = htk
        elif mark.startswith(b"\0B"):
            packing = _kaldi(file, start)
        elif mark.lstrip().startswith(b"["):
            packing = _kaldi_text(file, start)
        elif mark.startswith((b"PKL", b"\x80")):
            raise ValueError("it is a pickle, which could run code")
        else:
            raise ValueError("it is not a whole Kaldi, HTK or NumPy matrix")
    except struct.error, tokenize.TokenError, SyntaxError, TypeError:
        raise ValueError("its header is damaged") from None
    if packing.frames < 0 or not 0 <= packing.size <= end - file.tell():
        raise ValueError("it is cut short, or its header is damaged")
    return packing


def kaldi_bytes(values: np.ndarray) -> bytes:
    """Kaldi's binary float matrix. It has no columns if it has no rows."""
    shape = values.shape if values.size else (0, 0)
    return b"\0BFM " + struct.pack("<bibi", 4, shape[0], 4, shape[1]) + values.astype("<f4", copy=False).tobytes()


def htk_bytes(values: np.ndarray, shift: float) -> bytes:
    """An HTK parameter file of kind USER, with ``shift`` seconds between frames."""
    header = struct.pack(">iihh", len(values), round(shift * 1e7), 4 * values.shape[1], _HTK_USER)
    return header + values.astype(">f4").tobytes()


def _plain(shape: tuple[int, ...], kind: np.dtype | str, order: str = "C") -> Packing:
    if len(shape) != 2 or min(shape) < 0 or shape[0] > 0 == shape[1] or np.dtype(kind).kind not in "fiu":
        raise ValueError(f"it holds {np.dtype(kind)} of shape {shape}, not real numbers as (frames, columns)")
    return Packing(shape[0], math.prod(shape) * np.dtype(kind).itemsize, partial(_view, shape, kind, order))


def _view(shape: tuple[int, ...], kind: np.dtype | str, order: str, data: bytes) -> np.ndarray:
    return np.frombuffer(data, kind).reshape(shape, order="F" if order == "F" else "C")


def _numpy(file: BinaryIO) -> Packing:
    layout = np.lib.format
    read = layout.read_array_header_1_0 if layout.read_magic(file) == (1, 0) else layout.read_array_header_2_0
    shape, by_column, kind = read(file)
    return _plain(shape, kind, "F" if by_column else "C")


def _kaldi(file: BinaryIO, start: int) -> Packing:
    kind = file.read(6)[2:].partition(b" ")[0]
    file.seek(start + len(kind) + 3)
    if kind in _KALDI_PLAIN:
        return _plain(struct.unpack("<xixi", file.read(10)), _KALDI_PLAIN[kind])
    if kind != b"CM" and kind not in _KALDI_QUANTISED:
        raise ValueError("it is a Kaldi object, such as a vector or an alignment, that is not a matrix")
    least, span, frames, columns = struct.unpack("<ffii", file.read(16))
    codes = _plain((frames, columns), _KALDI_QUANTISED.get(kind, "u1"))
    if kind != b"CM":
        step = span / np.iinfo(_KALDI_QUANTISED[kind]).max
        return codes._replace(decode=lambda data: least + step * codes.decode(data))

    def decode(data: bytes) -> np.ndarray:
        quartiles = least + span / 65535 * np.frombuffer(data, "<u2", 4 * columns).reshape(columns, 4)
        levels = (quartiles @ _QUARTILE_SHARES).astype(np.float32)
        by_column = np.frombuffer(data, "u1", offset=8 * columns).reshape(columns, frames)
        return levels.take(by_column + np.arange(0, 256 * columns, 256)[:, None], mode="wrap").T

    return Packing(frames, 8 * columns + codes.size, decode)


def _kaldi_text(file: BinaryIO, start: int) -> Packing:
    frames = 0
    for line in file:
        frames += bool(line.strip(b"[] \t\r\n"))
        if b"]" in line:
            size = file.tell() - start
            file.seek(start)
            return Packing(frames, size, _parse_text if frames else lambda _: np.empty((0, 0)))
    raise ValueError("its [ is never closed")


def _parse_text(data: bytes) -> np.ndarray:
    return np.loadtxt(io.StringIO(data.decode("latin-1").strip("[] \t\r\n")), ndmin=2, comments=None)


def _htk(file: BinaryIO, end: int) -> Packing | None:
    """HTK files have no signature, so they are known by a header that gives the file's length, in either byte order."""
    header = file.read(12).ljust(12)
    for order in "><":
        frames, _, width, kind = struct.unpack(order + "iiHH", header)
        if not width or end - 12 - frames * width not in (0, 2 * bool(kind & _HTK_CHECKSUM)):
            continue
        if kind & _HTK_BASE in _HTK_INTEGERS:
            raise ValueError(f"it is of HTK's kind {_HTK_INTEGERS[kind & _HTK_BASE]}, not real-valued features")
        if kind & _HTK_COMPRESSED:
            return Packing(frames - 4, frames * width, partial(_htk_expanded, order, width // 2))
        if width % 4 == 0:
            return _plain((frames, width // 4), order + "f4")
    file.seek(0)
    return None


def _htk_expanded(order: str, columns: int, data: bytes) -> np.ndarray:
    """x = (code + B) / A, where the vectors A and B take the room of the first four frames."""
    scale, bias = np.frombuffer(data, order + "f4", 2 * columns).reshape(2, columns)
    return (np.frombuffer(data, order + "i2", offset=8 * columns).reshape(-1, columns) + bias) / scale

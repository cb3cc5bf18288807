"""Frames of 260 bits, to and from their 76 parameters.

The parameters are in the standard's order: 8 log area ratios, then for each of 4 sub-frames the lag, gain, grid, block
maximum and 13 pulses. They are as transmitted: a lag outside 40 to 120 is left for the decoder, which by the standard
repeats the last valid one.
"""

import numpy as np

RATE = 8000
FRAME_SAMPLES = 160
FRAME_BYTES = 33
WAV49_BLOCK_BYTES = 65
SIGNATURE = 0xD

_WIDTHS = np.array([6, 6, 5, 5, 4, 4, 3, 3, *[7, 2, 2, 6, *[3] * 13] * 4], np.uint16)
_STARTS = np.cumsum(_WIDTHS, dtype=np.intp) - _WIDTHS
LARGEST = (1 << _WIDTHS) - 1
"""Each parameter's largest value."""


def unpack(data: bytes) -> np.ndarray:
    """Parameters (frames, 76) of whole 33-byte frames: a 4-bit signature, then each field's highest bit first."""
    starts = _STARTS + 4
    first, second = _byte_pairs(data, FRAME_BYTES, starts)
    return ((first << 8 | second) >> (16 - starts % 8 - _WIDTHS).astype(np.uint16) & LARGEST).view(np.int16)


def unpack_wav49(data: bytes) -> np.ndarray:
    """Parameters (frames, 76) of whole 65-byte blocks: two frames with no signature, each field's lowest bit first."""
    starts = np.concatenate([_STARTS, _STARTS + 260])
    first, second = _byte_pairs(data, WAV49_BLOCK_BYTES, starts)
    fields = (second << 8 | first) >> (starts % 8).astype(np.uint16)
    return (fields.reshape(-1, len(_WIDTHS)) & LARGEST).view(np.int16)


def pack(parameters: np.ndarray) -> bytes:
    """The 33-byte frames that hold ``parameters`` (frames, 76)."""
    fields = np.insert(parameters, 0, SIGNATURE, axis=1).astype(np.uint8)
    used = np.arange(8) >= 8 - np.insert(_WIDTHS, 0, 4)[:, None]
    return np.packbits(np.unpackbits(fields, axis=1)[:, used.ravel()]).tobytes()


def _byte_pairs(data: bytes, size: int, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each block of ``size`` bytes, the byte in which each field starts and the next: no field spans three."""
    blocks = np.frombuffer(data, np.uint8, len(data) // size * size).reshape(-1, size).astype(np.uint16)
    return blocks.take(starts // 8, axis=1), blocks.take(starts // 8 + 1, axis=1, mode="clip")

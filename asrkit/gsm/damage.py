"""Transmission errors: flipped bits, and what a receiver puts in place of lost frames (GSM 06.11, clause 6)."""

import numpy as np

from asrkit.gsm.frames import LARGEST

SILENCE = np.array([42, 39, 21, 10, 9, 4, 3, 2, *[40, 0, 1, 0, 3, 4, 3, 4, 4, 3, 3, 3, 3, 4, 4, 3, 3] * 4], np.int16)
"""The standard's silence frame."""

_GRIDS, _MAXIMA = slice(10, None, 17), slice(11, None, 17)
_MUTING_STEP = 4
_FIELDS, _BITS = np.nonzero((1 << np.arange(7)) <= LARGEST[:, None])  # Where each of a frame's 260 bits lies.


def with_bit_errors(parameters: np.ndarray, share: float, random: np.random.Generator) -> np.ndarray:
    """``parameters`` (frames, 76), with each bit flipped with probability ``share``."""
    frames, bits = np.nonzero(random.random((len(parameters), len(_BITS)), np.float32) < share)
    damaged = parameters.copy()
    np.bitwise_xor.at(damaged, (frames, _FIELDS[bits]), (1 << _BITS[bits]).astype(damaged.dtype))
    return damaged


def with_substitutes(parameters: np.ndarray, lost: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """``parameters`` (frames, 76), with each ``lost`` frame replaced by the last that arrived.

    From the second loss in a row, the block maxima fall by 4 a frame and the grid positions are random. After the
    maxima have reached 0, and before any frame has arrived, the frames are the silence frame.
    """
    frames = np.arange(len(parameters))
    last = np.maximum.accumulate(np.where(lost, -1, frames))
    received, steps = parameters[last], frames - last - 1
    muting = steps > 0
    muted = (steps > 1) & (received[:, _MAXIMA].max(axis=1) <= _MUTING_STEP * (steps - 1))
    received[muting, _MAXIMA] = np.maximum(received[muting, _MAXIMA] - _MUTING_STEP * steps[muting, None], 0)
    received[muting, _GRIDS] = random.integers(4, size=(muting.sum(), 4))
    received[muted | (last < 0)] = SILENCE
    return received

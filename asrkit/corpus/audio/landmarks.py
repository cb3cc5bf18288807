"""Hashes by which the same samples are known again, wherever a copy of them starts.

A landmark is a hash of 32 samples. Its place, about one in 256, depends only on the two samples there, so a cut has
the landmarks that the whole has in that stretch. Samples are taken at 16 bits, to which a copy may have been rounded.
"""

import hashlib

import numpy as np

from asrkit.dsp.pcm import as_pcm16

_WIDTH = 32
_ONE_IN = 256
_QUIETEST = 8  # The range, in 16-bit steps, below which samples could be the same by chance.
_SCRAMBLE = np.uint32(0x9E3779B1)
_OFFSETS = np.arange(_WIDTH)
_WEIGHTS = np.frombuffer(hashlib.shake_128().digest(8 * _WIDTH), np.uint64) | np.uint64(1)


def whole_hash(values: np.ndarray) -> int:
    """64 bits for all of an array."""
    return int.from_bytes(hashlib.sha256(np.ascontiguousarray(values).data).digest()[:8])


def landmarks(signals: list[np.ndarray]) -> np.ndarray:
    """A hash of all of the first signal, and then the distinct landmarks of all of them."""
    rounded = [as_pcm16(each) for each in signals]
    found = {mark for each in rounded if len(each) > _WIDTH for mark in _marks(each).tolist()}
    return np.array([whole_hash(rounded[0]), *found], np.uint64)


def _marks(samples: np.ndarray) -> np.ndarray:
    pairs = np.ndarray(len(samples) - _WIDTH, np.uint32, samples, strides=(2,))
    (places,) = (pairs * _SCRAMBLE >= np.uint32(2**32 - 2**32 // _ONE_IN)).nonzero()
    windows = samples[places[:, None] + _OFFSETS].astype(np.int64)
    return (windows.view(np.uint64) @ _WEIGHTS)[np.ptp(windows, axis=1) >= _QUIETEST]

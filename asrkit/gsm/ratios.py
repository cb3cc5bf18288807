"""Log area ratios (LARs), which carry each frame's eight reflection coefficients.

The standard takes log10((1 + k) / (1 - k)) to be a line with two bends on each side of 0, and transmits
round(A · LAR + B), less its lowest value.
"""

import numpy as np

ORDER = 8
PREEMPHASIS = 28180 / 32768
"""The encoder applies it before its analysis, so the ratios describe the emphasised signal."""

_A = np.array([20480, 20480, 20480, 20480, 13964, 15360, 8534, 9036], np.float32) / 1024
_B = np.array([0, 0, 2048, -2560, 94, -1792, -341, -1144], np.float32) / 512
_LOWEST = np.array([-32, -32, -16, -16, -8, -8, -4, -4], np.float32)


def dequantise(parameters: np.ndarray) -> np.ndarray:
    """The float32 ratios (frames, 8) of ``parameters`` (frames, 76)."""
    return (parameters[:, :ORDER] + (_LOWEST - _B)) / _A


def to_reflection(ratios: np.ndarray) -> np.ndarray:
    size = np.abs(ratios)
    return np.copysign(np.minimum(np.minimum(size, size / 2 + 0.3375), size / 8 + 0.796875), ratios)


def from_reflection(reflection: np.ndarray) -> np.ndarray:
    size = np.abs(reflection)
    return np.copysign(np.maximum(np.maximum(size, 2 * size - 0.675), 8 * size - 6.375), reflection)

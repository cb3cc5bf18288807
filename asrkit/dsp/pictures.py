"""Frames-by-columns matrices as small PNG images, with time to the right and the first column at the bottom.

Both colour scales get darker away from their neutral end, so that they also read in black and white.
"""

import base64
import io
from typing import NamedTuple

import numpy as np

from asrkit.dsp.stft import Framing

RANGE = 60.0
"""The decibels from a picture's darkest colour to its lightest."""
LEVELS = "#ffffff", "#fbeec1", "#f5b567", "#dd6548", "#97306a", "#43196b", "#0b0726"
SIGNED = "#0b3d75", "#5b9fd0", "#ffffff", "#ee9552", "#8a2a06"

_SHADES = 31  # Odd, so that one is for zero.
_WIDEST, _TALLEST = 900, 128


class Picture(NamedTuple):
    """An image as a ``data:`` address. ``low`` and ``high`` label its lower and upper edges."""

    address: str
    rows: int
    low: str
    high: str


def decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(np.maximum(power, 1e-20))


def spectrogram(samples: np.ndarray, rate: int) -> np.ndarray:
    """(frames, bins) in dB, with pre-emphasis, and with no more frames than a picture can show."""
    framing = Framing(rate, 0.025, float(np.clip(len(samples) / rate / _WIDEST, 0.005, 0.02)), "hann")
    return decibels(_shrunk(framing.power(samples)[:, 1:] + framing.floor[1:]))


def level_picture(levels: np.ndarray, low: str, high: str, limits: tuple[float, float] | None = None) -> Picture:
    """From white at the lower of the ``limits`` to black at the upper. By default they span nearly all the values."""
    least, most = limits or (np.percentile(levels, [1, 99.9]) if levels.size else (0, 1))
    return _picture((levels - least) / ((most - least) or 1), LEVELS, low, high)


def signed_picture(values: np.ndarray, low: str, high: str, limit: float | None = None) -> Picture:
    """Blue at -``limit``, white at 0 and orange at ``limit``. By default that is 2.5 times each column's own RMS."""
    scale = limit or 2.5 * np.sqrt(np.square(values, dtype=float).sum(axis=0) / max(len(values), 1)) + 1e-30
    return _picture(0.5 + values / scale / 2, SIGNED, low, high)


def _picture(shares: np.ndarray, colours: tuple[str, ...], low: str, high: str) -> Picture:
    from PIL import Image

    blank = np.full((1, 1), colours.index("#ffffff") / (len(colours) - 1))
    shares = _shrunk(np.clip(np.nan_to_num(shares), 0, 1)) if shares.size else blank
    image = Image.fromarray(np.rint(shares.T[::-1] * (_SHADES - 1)).astype(np.uint8))
    anchors = np.array([list(bytes.fromhex(colour[1:])) for colour in colours])
    palette = [np.interp(np.linspace(0, 1, _SHADES), np.linspace(0, 1, len(colours)), each) for each in anchors.T]
    image.putpalette(np.rint(palette).astype(np.uint8).T.tobytes())
    image.save(buffer := io.BytesIO(), "PNG")
    return Picture("data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode(), image.height, low, high)


def _shrunk(values: np.ndarray) -> np.ndarray:
    """The means of neighbouring frames and of neighbouring columns, where there are more than a picture can show."""
    for axis, most in enumerate((_WIDEST, _TALLEST)):
        if values.size and values.shape[axis] > most:
            edges = np.linspace(0, values.shape[axis], most + 1).round().astype(int)
            values = np.add.reduceat(values, edges[:-1], axis) / np.expand_dims(np.diff(edges), 1 - axis)
    return values

"""Short overlapping frames of a signal, and their spectra.

Frame t is centred on (t + ½) · shift seconds, with the signal mirrored at its ends. Analyses with the same shift thus
line up frame for frame, whatever their sample rates and window lengths.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import scipy.fft

from asrkit.archive import expect, storable
from asrkit.jit import kernel

_BLOCK = 256
_WINDOWS = {"hamming": np.hamming, "hann": lambda length: np.hanning(length + 2)[1:-1], "rectangular": np.ones}


@storable
@dataclass(frozen=True)
class Framing:
    """``length`` and ``shift`` are in seconds. Each frame loses its mean and is pre-emphasised and windowed."""

    rate: int
    length: float = 0.025
    shift: float = 0.01
    window: str = "hamming"
    preemphasis: float = 0.97

    def __post_init__(self) -> None:
        expect(2 <= self.samples <= 2**16 and self.shift * self.rate >= 1 and self.window in _WINDOWS, "framing")

    @cached_property
    def samples(self) -> int:
        """The length of a frame."""
        return round(self.length * self.rate)

    @cached_property
    def fft_size(self) -> int:
        return 1 << (self.samples - 1).bit_length()

    @property
    def taper(self) -> np.ndarray:
        """The window's values."""
        return _taper(self.window, self.samples)

    @property
    def frequencies(self) -> np.ndarray:
        """Of the spectrum's bins, in Hz."""
        return np.fft.rfftfreq(self.fft_size, 1 / self.rate)

    def count(self, samples: int) -> int:
        """The number of frames in so many samples."""
        return int(samples / (self.shift * self.rate) + 0.5)

    def blocks(self, samples: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """A few hundred frames at a time: which they are, and their (frames, fft_size) zero-padded samples."""
        samples, count = np.require(samples, np.float32, ["C", "W"]), self.count(len(samples))
        for start in range(0, count, _BLOCK):
            frames = np.empty((min(_BLOCK, count - start), self.fft_size), np.float32)
            _cut(samples, start, float(self.shift * self.rate), self.taper, float(self.preemphasis), frames)
            yield slice(start, start + len(frames)), frames

    def spectra(self, samples: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """As :meth:`blocks`, but with each frame's complex spectrum, (frames, bins)."""
        for rows, frames in self.blocks(samples):
            yield rows, scipy.fft.rfft(frames)


@lru_cache(maxsize=64)
def _taper(window: str, length: int) -> np.ndarray:
    return _WINDOWS[window](length).astype(np.float32)  # type: ignore[operator]


@kernel
def _cut(samples: np.ndarray, first: int, hop: float, taper: np.ndarray, emphasis: float, out: np.ndarray) -> None:
    length, size, factor = len(taper), len(samples), np.float32(emphasis)
    mirrored = np.empty(length, np.float32)
    for row in range(len(out)):
        start = int(np.floor((first + row + 0.5) * hop - length / 2 + 0.5))
        if start >= 0 and start + length <= size:
            frame = samples[start : start + length]
        else:
            frame = mirrored
            for i in range(length):
                at = start + i if 0 <= start + i < size else (start + i) % (2 * size)
                frame[i] = samples[min(at, 2 * size - 1 - at)]
        total = np.float32(0)
        for i in range(length):
            total += frame[i]
        offset = total * (np.float32(1) - factor) / np.float32(length)
        out[row, 0] = (frame[0] - factor * frame[0] - offset) * taper[0]
        for i in range(length - 1):
            out[row, i + 1] = (frame[i + 1] - factor * frame[i] - offset) * taper[i + 1]
        for i in range(np.uint64(length), np.uint64(out.shape[1])):
            out[row, i] = 0

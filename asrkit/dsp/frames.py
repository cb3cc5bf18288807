"""Short overlapping frames of a signal, and their spectra.

Frame t is centred on (t + ½) · shift seconds, with the signal mirrored at its ends. Analyses with the same shift thus
line up frame for frame, whatever their sample rates and window lengths.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise

import numpy as np
import scipy.fft

from asrkit.runtime.archive import expect, storable
from asrkit.runtime.jit import kernel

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

    def first_frames(self, starts: list[int]) -> list[int]:
        """Where the frames of signals that lie end to end start, given where their samples do."""
        return [0, *accumulate(self.count(stop - start) for start, stop in pairwise(starts))]

    def blocks(self, samples: np.ndarray, starts: list[int] | None = None) -> Iterator[tuple[slice, np.ndarray]]:
        """A few hundred frames at a time: which they are, and their (frames, fft_size) zero-padded samples.

        If ``samples`` are several signals, ``starts`` has the start of each, and then the total.
        """
        samples, starts = np.require(samples, np.float32, ["C", "W"]), starts or [0, len(samples)]
        expect(starts == sorted(starts) and (starts[0], starts[-1]) == (0, len(samples)), "starts of signals")
        bounds = np.array([starts, firsts := self.first_frames(starts)], np.int64)
        for start in range(0, firsts[-1], _BLOCK):
            frames = np.empty((min(_BLOCK, firsts[-1] - start), self.fft_size), np.float32)
            _cut(samples, bounds, start, float(self.shift * self.rate), self.taper, float(self.preemphasis), frames)
            yield slice(start, start + len(frames)), frames

    def spectra(self, samples: np.ndarray, starts: list[int] | None = None) -> Iterator[tuple[slice, np.ndarray]]:
        """As :meth:`blocks`, but with each frame's complex spectrum, (frames, bins)."""
        for rows, frames in self.blocks(samples, starts):
            yield rows, scipy.fft.rfft(frames)


@lru_cache(maxsize=64)
def _taper(window: str, length: int) -> np.ndarray:
    return _WINDOWS[window](length).astype(np.float32)  # type: ignore[operator]


@kernel
def _cut(
    samples: np.ndarray, bounds: np.ndarray, first: int, hop: float, taper: np.ndarray, emphasis: float, out: np.ndarray
) -> None:
    """``bounds`` has a row for each signal's first sample, and one for its first frame."""
    length, factor, signal = len(taper), np.float32(emphasis), 0
    mirrored = np.empty(length, np.float32)
    for row in range(len(out)):
        while first + row >= bounds[1, signal + 1]:
            signal += 1
        origin, size = bounds[0, signal], bounds[0, signal + 1] - bounds[0, signal]
        start = int(np.floor((first + row - bounds[1, signal] + 0.5) * hop - length / 2 + 0.5))
        if start >= 0 and start + length <= size:
            frame = samples[origin + start : origin + start + length]
        else:
            frame = mirrored
            for i in range(length):
                at = start + i if 0 <= start + i < size else (start + i) % (2 * size)
                frame[i] = samples[origin + min(at, 2 * size - 1 - at)]
        total = np.float32(0)
        for i in range(length):
            total += frame[i]
        offset = total * (np.float32(1) - factor) / np.float32(length)
        out[row, 0] = (frame[0] - factor * frame[0] - offset) * taper[0]
        for i in range(length - 1):
            out[row, i + 1] = (frame[i + 1] - factor * frame[i] - offset) * taper[i + 1]
        for i in range(np.uint64(length), np.uint64(out.shape[1])):
            out[row, i] = 0

"""The short-time Fourier transform: :class:`Framing` for features, and :class:`Stft` where audio is made again."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise

import numpy as np
import scipy.fft

from asrkit.runtime.archive import expect, storable
from asrkit.runtime.jit import kernel

QUANTISATION_POWER = 2.0**-30 / 12
"""Of 16-bit samples' rounding error, with full scale 1."""

_BLOCK = 256
_WINDOWS = {
    "hamming": np.hamming,
    "hann": lambda length: np.hanning(length + 2)[1:-1],
    "sine": lambda length: np.sin(np.pi * (np.arange(length, dtype=np.float32) + 0.5) / length),
    "rectangular": np.ones,
}

Blocks = Iterator[tuple[slice, np.ndarray]]


@storable("framing", "rate length shift window preemphasis")
@dataclass(frozen=True)
class Framing:
    """``length`` and ``shift`` are in seconds. Each frame loses its mean and is pre-emphasised and windowed.

    Frame t is centred on (t + ½) · shift seconds, with the signal mirrored at its ends. Analyses with the same shift
    thus line up frame for frame, whatever their sample rates and window lengths.
    """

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

    @property
    def bins(self) -> int:
        return self.fft_size // 2 + 1

    @cached_property
    def floor(self) -> np.ndarray:
        """The power that 16-bit rounding adds to each bin."""
        emphasis = np.abs(1 - self.preemphasis * np.exp(-2j * np.pi * self.frequencies / self.rate)) ** 2
        return QUANTISATION_POWER * (self.taper**2).sum() * (emphasis + 1e-4)

    def count(self, samples: int) -> int:
        """The number of frames in so many samples."""
        return int(samples / (self.shift * self.rate) + 0.5)

    def first_frames(self, starts: list[int]) -> list[int]:
        """Where the frames of signals that lie end to end start, given where their samples do."""
        return [0, *accumulate(self.count(stop - start) for start, stop in pairwise(starts))]

    def blocks(self, samples: np.ndarray, starts: list[int] | None = None) -> Blocks:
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

    def spectra(self, samples: np.ndarray, starts: list[int] | None = None) -> Blocks:
        """As :meth:`blocks`, but with each frame's complex spectrum, (frames, bins)."""
        for rows, frames in self.blocks(samples, starts):
            yield rows, scipy.fft.rfft(frames, self.fft_size)

    def transform(self, samples: np.ndarray) -> np.ndarray:
        """All the spectra, as complex64 (frames, bins)."""
        return np.concatenate([np.empty((0, self.bins), np.complex64), *(each for _, each in self.spectra(samples))])

    def power(self, samples: np.ndarray, spectra: Iterable[tuple[slice, np.ndarray]] | None = None) -> np.ndarray:
        """|X|², as float32 (frames, bins). Give the ``spectra`` of these samples if they are at hand."""
        power = np.empty((self.count(len(samples)), self.bins), np.float32)
        for rows, block in spectra or self.spectra(samples):
            _square(block.view(np.float32).ravel(), power[rows].ravel())
        return power


@dataclass(frozen=True)
class Stft(Framing):
    """An invertible analysis. A frame is two or more whole shifts long, and is only windowed.

    The first frame starts ``lead`` samples before the signal: by default, just early enough that every sample is in
    equally many frames. ``padding`` is a mode of ``np.pad``, and ``size`` that of the FFT if it exceeds a frame's.
    """

    window: str = "sine"
    preemphasis: float = 0.0
    size: int | None = None
    lead: int | None = None
    padding: str = "symmetric"

    def __post_init__(self) -> None:
        super().__post_init__()
        expect(self.samples % self.hop == 0 and self.samples > self.hop and not self.preemphasis, "STFT")
        expect(self.fft_size >= self.samples, "FFT size")

    @classmethod
    @lru_cache(maxsize=64)
    def of(cls, rate: int, shift: float = 0.016, overlap: int = 2) -> Stft:
        """Frames of ``overlap`` shifts, with the shift raised to a number of samples that suits the FFT."""
        hop = scipy.fft.next_fast_len(round(shift * rate), real=True)
        return cls(rate, overlap * hop / rate, hop / rate)

    @cached_property
    def hop(self) -> int:
        """The shift in samples."""
        return round(self.shift * self.rate)

    @cached_property
    def fft_size(self) -> int:
        return self.size or self.samples

    @cached_property
    def floor(self) -> np.ndarray:
        return np.full(self.bins, QUANTISATION_POWER * (self.taper**2).sum(), np.float32)

    def count(self, samples: int) -> int:
        return -(-(self._lead + samples) // self.hop) if samples else 0

    def blocks(self, samples: np.ndarray, starts: list[int] | None = None) -> Blocks:
        expect(starts is None, "STFT of several signals")
        if count := self.count(len(samples)):
            ends = self._lead, (count - 1) * self.hop + self.samples - self._lead - len(samples)
            padded = np.pad(np.asarray(samples, np.float32), ends, self.padding)  # type: ignore[call-overload]
            frames = np.ndarray((count, self.samples), np.float32, padded, strides=(4 * self.hop, 4))
            for start in range(0, count, _BLOCK):
                yield slice(start, min(start + _BLOCK, count)), frames[start : start + _BLOCK] * self.taper

    def inverse(self, spectra: np.ndarray | Iterable[tuple[slice, np.ndarray]], samples: int) -> np.ndarray:
        """So many ``samples`` by weighted overlap-add, from what :meth:`transform` or :meth:`spectra` gives."""
        result = np.zeros(self.count(samples) * self.hop + self.samples, np.float32)
        for rows, block in [(slice(0, len(spectra)), spectra)] if isinstance(spectra, np.ndarray) else spectra:
            expect(0 <= rows.start <= self.count(samples) - len(block), "number of frames")
            frames = scipy.fft.irfft(block, self.fft_size)
            _overlap_add(frames, self._synthesis, self.hop, result[rows.start * self.hop :])
        return result[self._lead : self._lead + samples]

    @cached_property
    def _synthesis(self) -> np.ndarray:
        """The window whose products with the analysis window add to 1."""
        parts = self.taper.reshape(-1, self.hop)
        return (parts / np.square(parts).sum(axis=0)).ravel()

    @property
    def _lead(self) -> int:
        return self.samples - self.hop if self.lead is None else self.lead


@lru_cache(maxsize=64)
def _taper(window: str, length: int) -> np.ndarray:
    return _WINDOWS[window](length).astype(np.float32)  # type: ignore[operator]


@kernel
def _square(parts: np.ndarray, out: np.ndarray) -> None:
    for k in range(min(len(out), len(parts) // 2)):
        out[k] = parts[2 * k] * parts[2 * k] + parts[2 * k + 1] * parts[2 * k + 1]


@kernel
def _overlap_add(frames: np.ndarray, taper: np.ndarray, hop: int, out: np.ndarray) -> None:
    for t in range(len(frames)):
        target = out[t * hop :]
        for i in range(len(taper)):
            target[i] += frames[t, i] * taper[i]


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

"""Mel filter banks and cepstra: c = C log(W |X|² + floor)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asrkit.dsp.frames import Framing
from asrkit.runtime.archive import expect, storable
from asrkit.runtime.jit import kernel

QUANTISATION_POWER = 2.0**-30 / 12
"""Of 16-bit samples' rounding error, with full scale 1."""


def to_mel(hertz: np.ndarray | float) -> np.ndarray:
    return 1127 * np.log1p(np.asarray(hertz) / 700)


def to_hertz(mel: np.ndarray | float) -> np.ndarray:
    return 700 * np.expm1(np.asarray(mel) / 1127)


@storable
@dataclass(frozen=True)
class FilterBank:
    """Triangles of height 1, evenly spaced in mel from ``low`` to ``high`` Hz."""

    framing: Framing
    filters: int
    low: float
    high: float

    def __post_init__(self) -> None:
        expect(1 <= self.filters <= 512 and 0 <= self.low < self.high <= self.framing.rate / 2, "filter bank")

    @cached_property
    def edges(self) -> np.ndarray:
        """Filter i rises from ``edges[i]`` Hz, peaks at ``edges[i + 1]`` and ends at ``edges[i + 2]``."""
        return to_hertz(np.linspace(to_mel(self.low), to_mel(self.high), self.filters + 2))

    @cached_property
    def matrix(self) -> np.ndarray:
        """Wᵀ, as (bins, filters)."""
        peaks = to_mel(self.edges)
        distance = np.abs(to_mel(self.framing.frequencies)[:, None] - peaks[1:-1]) / (peaks[1] - peaks[0])
        return np.maximum(1 - distance, 0).astype(np.float32)

    @cached_property
    def floor(self) -> np.ndarray:
        """What 16-bit rounding adds to each filter. With it, digital silence is merely quiet, and needs no dither."""
        framing = self.framing
        emphasis = np.abs(1 - framing.preemphasis * np.exp(-2j * np.pi * framing.frequencies / framing.rate)) ** 2
        return (QUANTISATION_POWER * (framing.taper**2).sum() * (emphasis + 1e-4) @ self.matrix).astype(np.float32)

    @cached_property
    def _sparse(self) -> tuple[np.ndarray, np.ndarray]:
        """W, and the start and stop of each filter's bins."""
        used = self.matrix > 0
        first = used.argmax(axis=0)
        return self.matrix.T.copy(), np.column_stack([first, first + used.sum(axis=0)]).astype(np.uint32)

    def log_energies(self, samples: np.ndarray, starts: list[int] | None = None) -> np.ndarray:
        """The natural log of each filter's power, as (frames, filters). See :meth:`Framing.blocks` for ``starts``."""
        parts = [self.filtered(spectra) for _, spectra in self.framing.spectra(samples, starts)]
        return parts[0] if len(parts) == 1 else np.concatenate([np.empty((0, self.filters), np.float32), *parts])

    def filtered(self, spectra: np.ndarray) -> np.ndarray:
        """The same from complex64 ``spectra`` (frames, bins)."""
        expect(spectra.dtype == np.complex64 and spectra.shape[1:] == self.matrix.shape[:1], "spectra")
        energies = np.empty((len(spectra), self.filters), np.float32)
        _filter(spectra.view(np.float32), *self._sparse, self.floor, energies)
        return np.log(energies, out=energies)


@kernel
def _filter(parts: np.ndarray, weights: np.ndarray, spans: np.ndarray, floor: np.ndarray, out: np.ndarray) -> None:
    """``parts`` are real and imaginary, side by side. A bin is in just two filters, so this beats a matrix product."""
    power = np.empty(weights.shape[1], np.float32)
    for t in range(len(parts)):
        for k in range(len(power)):
            power[k] = parts[t, 2 * k] * parts[t, 2 * k] + parts[t, 2 * k + 1] * parts[t, 2 * k + 1]
        for i in range(len(weights)):
            total = floor[i]
            for k in range(spans[i, 0], spans[i, 1]):
                total += weights[i, k] * power[k]
            out[t, i] = total


@storable
@dataclass(frozen=True)
class CosineTransform:
    """The first ``cepstra`` rows of the orthonormal DCT-II, each times 1 + (lifter / 2) sin(π i / lifter)."""

    filters: int
    cepstra: int
    lifter: float = 0.0

    def __post_init__(self) -> None:
        expect(1 <= self.cepstra <= self.filters <= 512, "cosine transform")

    @cached_property
    def matrix(self) -> np.ndarray:
        """C, as (cepstra, filters)."""
        index = np.arange(self.cepstra)[:, None]
        basis = np.cos(np.pi * index * (np.arange(self.filters) + 0.5) / self.filters)
        lift = 1 + self.lifter / 2 * np.sin(np.pi * index / self.lifter) if self.lifter else 1
        return (basis * np.sqrt((1 + (index > 0)) / self.filters) * lift).astype(np.float32)

    @cached_property
    def inverse(self) -> np.ndarray:
        """C⁺, as (filters, cepstra)."""
        return np.linalg.pinv(self.matrix.astype(float)).astype(np.float32)

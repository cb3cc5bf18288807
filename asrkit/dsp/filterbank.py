"""Filter banks and cepstra: c = C log(W |X|² + floor)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from asrkit.dsp.stft import Framing
from asrkit.runtime.archive import expect, storable
from asrkit.runtime.jit import kernel

BankKind = Literal["mel", "linear", "bark", "gammatone"]


def to_mel(hertz: np.ndarray | float) -> np.ndarray:
    return 1127 * np.log1p(np.asarray(hertz) / 700)


def to_hertz(mel: np.ndarray | float) -> np.ndarray:
    return 700 * np.expm1(np.asarray(mel) / 1127)


# From hertz to each kind's scale, and back.
_SCALES: dict[str, tuple[Callable, Callable]] = {
    "mel": (to_mel, to_hertz),
    "linear": (np.asarray, np.asarray),
    "bark": (lambda hertz: 6 * np.arcsinh(hertz / 600), lambda bark: 600 * np.sinh(bark / 6)),
    "gammatone": (lambda hertz: np.log1p(0.00437 * hertz), lambda erb_rate: np.expm1(erb_rate) / 0.00437),
}


@storable("filter_bank", "framing filters low high kind")
@dataclass(frozen=True)
class FilterBank:
    """Weights on the power spectrum, of height 1 and evenly spaced on the scale of their ``kind``.

    "mel" and "linear" are triangles that span ``low`` to ``high`` Hz. "bark" is Hermansky's (1990) critical-band curve,
    and "gammatone" a fourth-order filter 1.019 ERB wide, cut off at -46 dB; their centres run from ``low`` to ``high``.
    """

    framing: Framing
    filters: int
    low: float
    high: float
    kind: BankKind = "mel"

    def __post_init__(self) -> None:
        expect(1 <= self.filters <= 512 and 0 <= self.low < self.high <= self.framing.rate / 2, "filter bank")
        expect(self.kind in _SCALES, "kind of filter bank")

    @cached_property
    def centres(self) -> np.ndarray:
        """Where each filter peaks, in Hz."""
        return _SCALES[self.kind][1](self._peaks)

    @cached_property
    def matrix(self) -> np.ndarray:
        """Wᵀ, as (bins, filters)."""
        hertz, scale = self.framing.frequencies[:, None], _SCALES[self.kind][0]
        above = scale(hertz) - self._peaks
        if self.kind == "gammatone":
            weights = (1 + ((hertz - self.centres) / (1.019 * 24.7 * (1 + 0.00437 * self.centres))) ** 2) ** -4.0
            weights *= weights > 0.005**2
        elif self.kind == "bark":
            weights = 10 ** np.minimum(0, np.minimum(above + 0.5, 2.5 * (0.5 - above))) * (abs(above + 0.6) <= 1.9)
        else:
            weights = np.maximum(1 - np.abs(above) / (self._peaks[0] - scale(self.low)), 0)
        return weights.astype(np.float32)

    @cached_property
    def floor(self) -> np.ndarray:
        """What 16-bit rounding adds to each filter. With it, digital silence is merely quiet, and needs no dither."""
        return (self.framing.floor @ self.matrix).astype(np.float32)

    @cached_property
    def _peaks(self) -> np.ndarray:
        low, high = map(_SCALES[self.kind][0], (self.low, self.high))
        if self.kind in ("mel", "linear"):
            return np.linspace(low, high, self.filters + 2)[1:-1]
        return np.linspace(low, high, self.filters)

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
        """The same from ``spectra``, as :meth:`energies` takes them."""
        energies = self.energies(spectra)
        return np.log(energies, out=energies)

    def energies(self, spectra: np.ndarray) -> np.ndarray:
        """W |X|² + floor, as (frames, filters), from (frames, bins) of complex X or of real |X|²."""
        expect(spectra.shape[1:] == (self.framing.bins,), "spectra")
        parts = np.require(spectra, np.complex64 if spectra.dtype.kind == "c" else np.float32, ["C", "W"])
        energies = np.empty((len(spectra), self.filters), np.float32)
        _filter(parts.view(np.float32), *self._sparse, self.floor, energies)
        return energies


@kernel
def _filter(parts: np.ndarray, weights: np.ndarray, spans: np.ndarray, floor: np.ndarray, out: np.ndarray) -> None:
    """``parts`` are powers, or real and imaginary parts in turn. Filters are narrow, so this beats a matrix product."""
    power = np.empty(weights.shape[1], np.float32)
    for t in range(len(parts)):
        if parts.shape[1] == len(power):
            for k in range(len(power)):
                power[k] = parts[t, k]
        else:
            for k in range(len(power)):
                power[k] = parts[t, 2 * k] * parts[t, 2 * k] + parts[t, 2 * k + 1] * parts[t, 2 * k + 1]
        for i in range(len(weights)):
            total = floor[i]
            for k in range(spans[i, 0], spans[i, 1]):
                total += weights[i, k] * power[k]
            out[t, i] = total


@storable("cosine_transform", "filters cepstra lifter")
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

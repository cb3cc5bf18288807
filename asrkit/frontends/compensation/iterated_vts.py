"""The Zero Variance Model of noisy cepstra. With r = x - n and f(r) = C log(1 + exp(C⁺ r)), exactly

    n = y - f(r) and x = n + r.

So r is the only hidden variable. Around a point r₀, ∂n/∂r = -J and ∂x/∂r = K, for J = C diag(sigmoid(C⁺ r₀)) C⁺ and
K = I - J. Under a Gaussian of speech and one of noise, r then has precision Λ = K Σx⁻¹ K + J Σn⁻¹ J and mean

    r₀ - Λ⁻¹ (K Σx⁻¹ (x - μx) - J Σn⁻¹ (n - μn)).

Move r₀ there and repeat. At the end, ν = x(r) and p(y) ∝ N(x(r); μx, Σx) N(n(r); μn, Σn) |Λ|^(-1/2).
The first step, from r₀ = μx - μn, is first-order VTS with a full covariance.

C has orthonormal rows, so that J is symmetric. Arrays are float32 and (cepstra, cases): many small solves vectorise
only if the cases come last.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from asrkit.dsp.filterbank import CosineTransform
from asrkit.runtime.jit import kernel

_LANES = 128


class Gaussians(NamedTuple):
    """Diagonal Gaussians, as (cepstra, cases), or (cepstra, 1) for one that all cases share."""

    mean: np.ndarray
    variance: np.ndarray


def infer(
    dct: CosineTransform, noisy: np.ndarray, speech: Gaussians, noise: Gaussians, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """ν (cepstra, cases) and log p(y) (cases,), after so many ``steps``."""
    ratio, precision, noise_precision = speech.mean - noise.mean, 1 / speech.variance, 1 / noise.variance[:, 0]
    distance, pivots = np.empty(ratio.shape[1], np.float32), np.empty_like(ratio)
    for _ in range(steps):
        offset, slopes = _linearise(dct, ratio)
        noise_error = noisy - offset - noise.mean
        error = noisy - offset + ratio - speech.mean
        _step(slopes, error, precision, noise_error, noise_precision, ratio, distance, pivots)
    spread = np.log(pivots * speech.variance * (2 * np.pi * noise.variance)).sum(axis=0)
    return speech.mean + error, -(distance + spread) / 2


def _linearise(dct: CosineTransform, ratio: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """f(r), and J as (cepstra, cepstra, cases)."""
    odds = dct.matrix.T @ ratio
    np.exp(np.clip(odds, -20, 80, out=odds), out=odds)
    total = odds + 1
    slopes = _products(dct) @ np.divide(odds, total, out=odds)
    return dct.matrix @ np.log(total, out=total), slopes.reshape(dct.cepstra, dct.cepstra, -1)


@lru_cache(maxsize=16)
def _products(dct: CosineTransform) -> np.ndarray:
    return (dct.matrix[:, None] * dct.matrix).reshape(-1, dct.filters)


@kernel
def _step(
    slopes: np.ndarray,
    error: np.ndarray,
    precision: np.ndarray,
    noise_error: np.ndarray,
    noise_precision: np.ndarray,
    ratio: np.ndarray,
    distance: np.ndarray,
    pivots: np.ndarray,
) -> None:
    """Move ``ratio``, and ``error`` = x - μx with it. ``distance`` is the two Gaussians' squared distances there.

    Λ is factored as L D Lᵀ, with the downhill gradient as its last row; ``pivots`` gets D.
    """
    size, cases = error.shape
    system = np.empty((size + 1, size, _LANES), np.float32)
    for start in range(np.uint64(0), np.uint64(cases), np.uint64(_LANES)):
        at, lanes = np.uint64(start), np.uint64(min(_LANES, cases - np.int64(start)))
        for c in range(lanes):
            distance[at + c] = 0
        for i in range(size):
            for c in range(lanes):
                e, n = error[i, at + c], noise_error[i, at + c]
                distance[at + c] += e * e * precision[i, at + c] + n * n * noise_precision[i]
            for j in range(i, size + 1):
                for c in range(lanes):
                    system[j, i, c] = 0
            for d in range(size):
                own, noise = np.float32(d == i), noise_precision[d]
                for c in range(lanes):
                    slope = slopes[d, i, at + c]
                    gradient = (own - slope) * precision[d, at + c] * error[d, at + c]
                    system[size, i, c] += slope * noise * noise_error[d, at + c] - gradient
                for j in range(i, size):
                    other = np.float32(d == j)
                    for c in range(lanes):
                        a, b = slopes[d, i, at + c], slopes[d, j, at + c]
                        system[j, i, c] += (own - a) * (other - b) * precision[d, at + c] + a * b * noise
        for i in range(size):
            for k in range(i):
                for j in range(i, size + 1):
                    for c in range(lanes):
                        system[j, i, c] -= system[j, k, c] * system[i, k, c] * pivots[k, at + c]
            for c in range(lanes):
                pivots[i, at + c] = max(system[i, i, c], np.float32(1e-6))
            for j in range(i + 1, size + 1):
                for c in range(lanes):
                    system[j, i, c] /= pivots[i, at + c]
            for c in range(lanes):
                distance[at + c] -= system[size, i, c] * system[size, i, c] * pivots[i, at + c]
        for i in range(size - 1, -1, -1):
            for j in range(i + 1, size):
                for c in range(lanes):
                    system[size, i, c] -= system[j, i, c] * system[size, j, c]
            for c in range(lanes):
                ratio[i, at + c] += system[size, i, c]
            for d in range(size):
                for c in range(lanes):
                    error[d, at + c] += (np.float32(d == i) - slopes[d, i, at + c]) * system[size, i, c]

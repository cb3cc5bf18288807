"""Linear prediction: the all-pole model 1 / A(z), with A(z) = 1 + a₁ z⁻¹ + … + a_p z⁻ᵖ.

Every function works along the last axis, on any number of frames at once. A polynomial is (..., p + 1) and starts
with its 1. The reflection coefficient k_i is the last coefficient of the polynomial of order i, so k₁ = -r₁ / r₀.
"""

from functools import lru_cache

import numpy as np

_LEAST_ERROR = 1e-12  # Of the frame's power. What is left below it is rounding error, which is not worth predicting.


def autocorrelation(frames: np.ndarray, order: int) -> np.ndarray:
    """r_j = Σ x_n x_{n+j} for j = 0 to ``order``, in float64. For a power spectrum, take ``irfft(power)`` instead."""
    frames = np.asarray(frames, float)
    size = frames.shape[-1]
    return np.stack([np.vecdot(frames[..., j:], frames[..., : max(size - j, 0)]) for j in range(order + 1)], axis=-1)


def levinson(correlation: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The polynomial, reflection coefficients and prediction error power that fit ``correlation`` (..., p + 1).

    The filter is always stable: a frame that is silent, or fully predicted at some order, gets no further poles.
    """
    r = np.moveaxis(np.asarray(correlation, float), -1, 0)
    polynomial, reflection, error = np.zeros(r.shape), np.zeros(r[1:].shape), r[0].copy()
    polynomial[0] = 1
    for i in range(1, len(r)):
        unexplained = (polynomial[:i] * r[i:0:-1]).sum(axis=0)
        usable = (error > _LEAST_ERROR * r[0]) & (np.abs(unexplained) < error)
        k = reflection[i - 1] = -unexplained / np.where(usable, error, np.inf)
        polynomial[1 : i + 1] += k * polynomial[i - 1 :: -1]
        error *= 1 - k * k
    return np.moveaxis(polynomial, 0, -1), np.moveaxis(reflection, 0, -1), error


def from_reflection(reflection: np.ndarray) -> np.ndarray:
    """The polynomial of ``reflection`` (..., p), by A_i(z) = A_{i-1}(z) + k_i z⁻ⁱ A_{i-1}(1 / z)."""
    polynomial = np.zeros((reflection.shape[-1] + 1, *reflection.shape[-2::-1]), reflection.dtype)
    polynomial[0] = 1
    for i, k in enumerate(np.ascontiguousarray(reflection.T), 1):
        polynomial[1 : i + 1] += k * polynomial[i - 1 :: -1]
    return polynomial.T


def cepstra(polynomial: np.ndarray, count: int) -> np.ndarray:
    """The first ``count`` terms of the inverse transform of log 1 / |A|². The model has no gain, so c₀ is 0.

    c_n = -a_n - Σ (1 - j / n) a_j c_{n-j}, over j from 1 to n - 1.
    """
    a = np.zeros((max(count, polynomial.shape[-1]), *polynomial.shape[-2::-1]), polynomial.dtype)
    a[: polynomial.shape[-1]] = polynomial.T
    scaled = np.zeros_like(a[:count])  # n c_n
    for n in range(1, count):
        scaled[n] = -n * a[n] - (a[1:n] * scaled[n - 1 : 0 : -1]).sum(axis=0)
    return scaled.T / np.maximum(np.arange(count, dtype=a.dtype), 1)


def power_response(polynomial: np.ndarray, fft_size: int) -> np.ndarray:
    """1 / |A|² at the ``fft_size // 2 + 1`` bins of a real FFT, in the polynomial's precision."""
    cosines, sines = _fourier_basis(polynomial.shape[-1], fft_size, polynomial.dtype)
    power, imaginary = polynomial @ cosines, polynomial @ sines
    power *= power
    power += np.square(imaginary, out=imaginary)
    power += np.finfo(power.dtype).eps ** 2  # A pole may lie within rounding error of the unit circle.
    return np.reciprocal(power, out=power)


@lru_cache(maxsize=16)
def _fourier_basis(terms: int, fft_size: int, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    angles = 2 * np.pi * np.outer(np.arange(terms), np.fft.rfftfreq(fft_size))
    return np.cos(angles).astype(dtype), np.sin(angles).astype(dtype)

"""How noise and a channel change a log-mel energy: y = x + h + g(v), with v = n - x - h and g(v) = log(1 + eᵛ).

For v ~ N(m, s²), an approximation replaces g by the line G + A (v - m), which leaves a variance R unexplained.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

BREAK, REACH = 3.0, 15.0


class Line(NamedTuple):
    """Each has the shape of m."""

    shift: np.ndarray  # G
    slope: np.ndarray  # A
    leftover: np.ndarray | float  # R


Approximation = Callable[[np.ndarray, np.ndarray], Line]
"""Takes m and s²."""


def taylor(mean: np.ndarray, variance: np.ndarray) -> Line:
    """VTS: the tangent at the mean."""
    shift = np.maximum(mean, 0) + np.log(1 + np.exp(-np.minimum(np.abs(mean), 15)))
    return Line(shift, np.exp(np.maximum(mean - shift, -15)), 0.0)


def _pieces() -> tuple[Polynomial, Polynomial, Polynomial]:
    """Least-squares lines out to ±REACH, and between ±BREAK the first three terms of g's Chebyshev series."""
    tail = np.linspace(BREAK, REACH, 1000)
    low, high = (Polynomial.fit(v, np.logaddexp(0, v), 1).convert() for v in (-tail, tail))
    series = Chebyshev.interpolate(lambda v: np.logaddexp(0, v), 30, (-BREAK, BREAK))
    return low, series.cutdeg(2).convert(kind=Polynomial), high


PIECES = _pieces()


def piecewise(mean: np.ndarray, variance: np.ndarray) -> Line:
    """VPP: the regression of the piecewise polynomial p on v. G = E p, A = Cov(p, v) / s² and R = Var p - A² s².

    p is the low line, plus at each break a quadratic q in z = (v - m) / s that holds from there on. So the moments of
    p follow from Mⱼ = ∫ zʲ φ(z) dz above each break. Since p(v) = p(-v) + v, only m ≤ 0 is needed, where p is small.
    """
    m, s = -np.abs(mean), np.sqrt(variance)
    low, middle, high = ([*piece.coef.tolist(), 0.0][:3] for piece in PIECES)
    shift, spread, square = (np.zeros_like(m) for _ in range(3))  # E of d, d z and d², for d = p - the low line
    below = None
    for edge, piece in (-BREAK, middle), (BREAK, high):
        d0, d1, d2 = (own - base for own, base in zip(piece, low, strict=True))
        a, b, c = d0 + m * (d1 + d2 * m), s * (d1 + 2 * d2 * m), d2 * variance
        m0, m1, m2, m3, m4 = _upper_moments((edge - m) / s)
        (qa, qb, qc), (ra, rb, rc) = (a, b, c), (a, b, c)
        if below:  # The new piece's square less the old one's is their difference times their sum.
            (qa, qb, qc), (ra, rb, rc) = np.subtract((a, b, c), below), np.add((a, b, c), below)
        first, second = qa * m0 + qb * m1 + qc * m2, qa * m1 + qb * m2 + qc * m3
        square += ra * first + rb * second + rc * (qa * m2 + qb * m3 + qc * m4)
        shift += first
        spread += second
        below = a, b, c
    leftover = np.maximum(square - shift * shift - spread * spread, 0)
    slope = spread / s + low[1]
    return Line(shift + low[0] + low[1] * m + np.maximum(mean, 0), np.where(mean > 0, 1 - slope, slope), leftover)


def _upper_moments(z: np.ndarray) -> tuple[np.ndarray, ...]:
    """M₀ to M₄ above z. M₀ = 1 - Φ(z) is Abramowitz and Stegun's 26.2.17, good to 1e-7 and far quicker than erfc."""
    z = np.clip(z, -8, 8)
    m1 = np.exp(-0.5 * z * z) * (2 * np.pi) ** -0.5
    t = 1 / (1 + 0.2316419 * np.abs(z))
    tail = m1 * t * (0.319381530 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))))
    m0 = np.where(z < 0, 1 - tail, tail)
    m2 = m0 + z * m1
    return m0, m1, m2, (2 + z * z) * m1, 3 * m2 + z * z * z * m1

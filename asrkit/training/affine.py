"""Maximum-likelihood linear maps of features under diagonal Gaussians, as MLLT and fMLLR need (Gales, 1998).

For W = [A b] with rows w_d, maximise β log|det A| + Σ_d (w_d · k_d - ½ w_d G_d w_dᵀ), one row at a time.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from asrkit.runtime.jit import kernel

_TILE = 128


@dataclass
class AffineStatistics:
    """With ξ = [x, 1], and each frame's Σγ/σ² and Σγμ/σ²: G_d = Σ precision_d ξξᵀ and k_d = Σ linear_d ξ."""

    count: float  # β
    quadratic: np.ndarray  # G: (dimensions, dimensions + 1, dimensions + 1)
    linear: np.ndarray  # k: (dimensions, dimensions + 1)

    @classmethod
    def of(cls, frames: np.ndarray, precisions: np.ndarray, linear: np.ndarray, count: float) -> Self:
        """All three arrays are (frames, dimensions)."""
        width = frames.shape[1]
        centre = frames.mean(axis=0, dtype=float) if len(frames) else np.zeros(width)
        extended = np.ones((len(frames), width + 1), np.float32)
        extended[:, :-1] = frames - centre.astype(np.float32)  # Centred, so that float32 products lose nothing.
        quadratic = np.zeros((width, width + 1, width + 1))
        _add_outer_products(extended, np.ascontiguousarray(precisions, np.float32), quadratic)
        shift = np.eye(width + 1)
        shift[:-1, -1] = centre.astype(np.float32)
        return cls(count, shift @ quadratic @ shift.T, linear.T.astype(float) @ extended.astype(float) @ shift.T)

    def __iadd__(self, other: Self) -> Self:
        self.count += other.count
        self.quadratic += other.quadratic
        self.linear += other.linear
        return self

    def solve(self, sweeps: int = 20, offset: bool = True) -> np.ndarray:
        """The best W, as (dimensions, dimensions + 1), or just A if there is to be no ``offset``."""
        size = len(self.linear) + offset
        transform, linear = np.eye(len(self.linear), size), self.linear[:, :size].copy()
        _update_rows(transform, np.eye(len(linear)), self.inverses(offset), linear, float(self.count), sweeps)
        return transform

    def inverses(self, offset: bool = True) -> np.ndarray:
        """Each G_d⁻¹, with a slight ridge for features that do not vary."""
        ridge = np.eye(len(self.linear) + offset)
        return np.linalg.inv(self.quadratic[:, : len(ridge), : len(ridge)] * (1 + 1e-7 * ridge) + 1e-12 * ridge)


def apply_affine(transform: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """A x + b for each frame."""
    transform = transform.astype(np.float32)
    result = frames @ transform[:, :-1].T
    result += transform[:, -1]
    return result


@kernel
def _add_outer_products(extended: np.ndarray, precisions: np.ndarray, quadratic: np.ndarray) -> None:
    size = extended.shape[1]
    for start in range(0, len(extended), 8 * _TILE):
        sums = np.zeros((size * (size + 1) // 2, precisions.shape[1]), np.float32)
        for first in range(start, min(start + 8 * _TILE, len(extended)), _TILE):
            count = min(_TILE, len(extended) - first)
            columns = np.empty((size, count), np.float32)
            for t in range(count):
                for i in range(size):
                    columns[i, t] = extended[first + t, i]
            products = np.empty((len(sums), count), np.float32)
            pair = 0
            for i in range(size):
                for j in range(i + 1):
                    for t in range(count):
                        products[pair, t] = columns[i, t] * columns[j, t]
                    pair += 1
            part = np.dot(products, precisions[first : first + count])
            for pair in range(len(sums)):
                for d in range(sums.shape[1]):
                    sums[pair, d] += part[pair, d]
        for d in range(sums.shape[1]):
            pair = 0
            for i in range(size):
                for j in range(i + 1):
                    quadratic[d, i, j] += sums[pair, d]
                    pair += 1
    for d in range(len(quadratic)):
        for i in range(size):
            for j in range(i):
                quadratic[d, j, i] = quadratic[d, i, j]


@kernel
def _update_rows(
    transform: np.ndarray, cofactors: np.ndarray, inverses: np.ndarray, linear: np.ndarray, count: float, sweeps: int
) -> None:
    """Row d becomes (α c_d + k_d) G_d⁻¹, where α solves a quadratic. Rank-one updates keep ``cofactors`` at A⁻ᵀ."""
    width, size = transform.shape
    along, towards = np.empty(size), np.empty(size)
    for _ in range(sweeps):
        for d in range(width):
            a = b = 0.0
            for i in range(size):
                first = second = 0.0
                for j in range(width):
                    first += inverses[d, i, j] * cofactors[d, j]
                for j in range(size):
                    second += inverses[d, i, j] * linear[d, j]
                along[i], towards[i] = first, second
                if i < width:
                    a += first * cofactors[d, i]
                    b += second * cofactors[d, i]
            alpha = (np.sqrt(b * b + 4 * a * count) - b) / (2 * a)
            for i in range(size):
                transform[d, i] = alpha * along[i] + towards[i]
            for i in range(width):
                cofactors[d, i] /= alpha * a + b
            for row in range(width):
                overlap = 0.0
                for i in range(width):
                    overlap += cofactors[row, i] * transform[d, i]
                for i in range(width if row != d else 0):
                    cofactors[row, i] -= overlap * cofactors[d, i]

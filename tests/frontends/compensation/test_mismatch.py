import numpy as np
import pytest

from asrkit.frontends.compensation.mismatch import BREAK, PIECES, piecewise, taylor


def polynomial(v):
    return np.select([v < -BREAK, v <= BREAK], [PIECES[0](v), PIECES[1](v)], PIECES[2](v))


def test_the_pieces_are_within_a_twentieth_of_the_environment_function():
    v = np.linspace(-15, 15, 3001)
    assert np.abs(polynomial(v) - np.logaddexp(0, v)).max() < 0.05


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_vpp_moments_match_quadrature(dtype):
    random = np.random.default_rng(0)
    m, s = random.uniform(-20, 20, 60), np.exp(random.uniform(-2.5, 1.6, 60))
    m[:30] /= 5
    z = np.linspace(-9, 9, 40_001)[:, None]
    weights = np.exp(-0.5 * z**2) / np.exp(-0.5 * z**2).sum()
    p = polynomial(m + s * z)
    shift = (weights * p).sum(axis=0)
    slope = (weights * p * z).sum(axis=0) / s
    leftover = (weights * (p - shift - slope * s * z) ** 2).sum(axis=0)
    for found, expected in zip(
        piecewise(m.astype(dtype), (s * s).astype(dtype)), (shift, slope, leftover), strict=True
    ):
        np.testing.assert_allclose(found, expected, atol=2e-4)


def test_vts_is_the_tangent():
    m = np.linspace(-40, 40, 161)
    line = taylor(m, np.ones_like(m))
    np.testing.assert_allclose(line.shift, np.logaddexp(0, m), atol=1e-6)
    np.testing.assert_allclose(line.slope, (np.logaddexp(0, m + 1e-5) - np.logaddexp(0, m - 1e-5)) / 2e-5, atol=1e-6)

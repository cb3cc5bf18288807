import numpy as np
import pytest
import scipy.linalg

from asrkit.dsp import lpc


@pytest.fixture
def frames():
    return np.random.default_rng(0).standard_normal((2, 3, 200)).cumsum(axis=-1)


def test_autocorrelation_is_numpys(frames):
    expected = np.correlate(frames[1, 2], frames[1, 2], "full")[199:210]
    np.testing.assert_allclose(lpc.autocorrelation(frames, 10)[1, 2], expected)
    np.testing.assert_array_equal(lpc.autocorrelation(np.array([1, 2]), 3), [5, 2, 0, 0])


def test_levinson_solves_the_normal_equations(frames):
    r = lpc.autocorrelation(frames, 10)
    polynomial, reflection, error = lpc.levinson(r)
    for index in np.ndindex(2, 3):
        np.testing.assert_allclose(polynomial[index][1:], -scipy.linalg.solve_toeplitz(r[index][:-1], r[index][1:]))
    np.testing.assert_allclose(error, np.vecdot(polynomial, r))
    np.testing.assert_allclose(lpc.from_reflection(reflection), polynomial)
    np.testing.assert_allclose(lpc.levinson(r[0, 1])[0], polynomial[0, 1])


@pytest.mark.parametrize("r", [np.zeros(9), np.ones(9), np.cos(0.3 * np.arange(9)), np.arange(9.0)])
def test_silence_tones_and_impossible_correlations_give_a_stable_filter(r):
    polynomial, reflection, error = lpc.levinson(r)
    assert np.abs(reflection).max() < 1
    assert error >= 0
    assert np.isfinite(lpc.power_response(polynomial, 64)).all()


@pytest.mark.parametrize("count", [1, 5, 20])
def test_spectrum_and_cepstra_are_those_of_the_fft(count):
    polynomial = lpc.from_reflection(np.random.default_rng(1).uniform(-0.6, 0.6, (2, 3, 8)))
    power = np.abs(np.fft.rfft(polynomial, 8192)) ** -2
    np.testing.assert_allclose(lpc.power_response(polynomial, 8192), power)
    np.testing.assert_allclose(lpc.cepstra(polynomial, count), np.fft.irfft(np.log(power))[..., :count], atol=1e-6)

import numpy as np
import pytest
import scipy.signal

from asrkit.dsp.filters import Filter, biquad_response


@pytest.mark.parametrize("length", [1, 100, 1024, 70_000])
@pytest.mark.parametrize(("count", "delay"), [(1, 0), (33, 0), (33, 32), (700, 350)])
def test_a_filter_is_a_convolution(length, count, delay):
    random = np.random.default_rng(0)
    samples, taps = random.standard_normal(length, np.float32), random.standard_normal(count) / np.sqrt(count)
    assert np.allclose(Filter(taps, delay)(samples), np.convolve(samples, taps)[delay : delay + length], atol=1e-5)


def test_a_biquad_has_scipys_response():
    hertz, expected = scipy.signal.freqz([1, 0.3, -0.2], [1, -0.9, 0.5], 64, fs=8000)
    assert np.allclose(biquad_response(hertz, 8000, (0.3, -0.2), (-0.9, 0.5)), expected)

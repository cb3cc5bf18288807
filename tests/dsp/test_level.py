import numpy as np
import pytest
import scipy.ndimage
import scipy.signal

from asrkit.dsp.level import active_power, power


def p56(samples, rate):
    """Method B sample by sample, with thresholds 0.1 dB apart."""
    decay, hangover = np.exp(-1 / (0.03 * rate)), round(0.2 * rate)
    envelope = scipy.signal.lfilter([(1 - decay) ** 2], [1, -2 * decay, decay**2], np.abs(samples))
    held = scipy.ndimage.maximum_filter1d(envelope, hangover + 1, mode="constant", origin=hangover // 2)
    for threshold in np.arange(-70, 0, 0.1):
        level = 10 * np.log10(np.sum(samples**2) / np.count_nonzero(held >= 10 ** (threshold / 20)))
        if level - threshold <= 15.9:
            return level
    raise AssertionError


@pytest.mark.parametrize("rate", [8000, 11025, 16000])
def test_the_active_level_follows_p56(rate):
    random = np.random.default_rng(rate)
    levels = random.choice([0.0005, 0.0005, 0.02, 0.2], 12).repeat(random.integers(rate // 10, rate // 2, 12))
    samples = levels * random.standard_normal(len(levels))
    assert 10 * np.log10(active_power(samples.astype(np.float32), rate)) == pytest.approx(p56(samples, rate), abs=0.05)


def test_power_stays_exact_over_a_long_recording():
    assert power(np.full(5_000_000, 0.1, np.float32)) == pytest.approx(0.01, rel=1e-5)

import numpy as np
import pytest
from scipy.fft import dct, idct

from asrkit import AsrkitError
from asrkit.conditions import degrade
from asrkit.corpus import Audio
from asrkit.dsp.filterbank import to_mel
from asrkit.frontends import Frontend, fit_frontend, log_spectral_distortion, mean_distortion
from asrkit.frontends.extension.envelope import WIDE, narrow_analysis


def hiss(rate=16000, seconds=1):
    return Audio(np.random.default_rng(0).normal(0, 0.05, rate * seconds), rate)


def test_a_gain_is_its_own_decibels_in_every_band():
    louder = Audio(hiss().samples * 10 ** (3 / 20), 16000)
    for estimate in (louder, Frontend.plan("mfcc", 16000)(louder), Frontend.plan("logmel", 16000)(louder)):
        assert log_spectral_distortion(hiss(), estimate) == pytest.approx({"low": 3, "narrow": 3, "high": 3}, abs=1e-3)


def test_it_equals_the_formula_frame_by_frame(calls):
    heard = calls[0].load()
    hertz, peaks = np.arange(257) * 31.25, to_mel(WIDE.bank.centres)
    energies = [WIDE.bank.log_energies(audio.resampled(16000).samples) for audio in (heard.clean, heard)]
    errors = []
    for wanted, found in zip(*energies, strict=False):
        smooth = idct(dct(wanted - found, norm="ortho")[:19], n=64, norm="ortho")
        decibels = 10 * np.log10(np.exp(np.interp(to_mel(hertz), peaks, smooth)))
        errors.append(np.sqrt(np.mean(decibels[hertz >= 3400] ** 2)))
    assert log_spectral_distortion(heard.clean, heard)["high"] == pytest.approx(np.mean(errors), abs=1e-3)


@pytest.mark.parametrize("analysis", [WIDE, narrow_analysis(13, WIDE.bank.framing)])
def test_an_envelope_is_power_per_hertz_at_either_rate(analysis):
    rate = analysis.bank.framing.rate
    density = analysis.density(analysis(hiss(rate, 5)).mean(axis=0))[10:110]
    # The mean of a log is up to 2 dB under the log of the mean.
    assert np.abs(10 * np.log10(density / (0.05**2 / (rate / 2))) + 1).max() < 1.2


def test_a_front_end_is_judged_before_its_normalisation_and_only_where_its_filters_reach(unseen, calls):
    whole = fit_frontend(Frontend.plan("mfcc | cms | deltas", 16000), unseen)
    assert mean_distortion(calls, whole) == mean_distortion(calls, Frontend.plan("mfcc", 16000))
    assert mean_distortion(unseen, whole) == {"low": 0, "narrow": 0, "high": 0}
    assert list(mean_distortion(calls, Frontend.plan("mfcc", 8000))) == ["low", "narrow"]
    assert mean_distortion(degrade(calls, "gsm"), Frontend.plan("gsm_cepstra('lar', scale='linear')", 8000)) == {}


def test_what_cannot_be_compared_is_refused():
    with pytest.raises(AsrkitError, match="aligned in time"):
        log_spectral_distortion(hiss(), hiss(seconds=2))
    with pytest.raises(AsrkitError, match="before normalisation and deltas"):
        log_spectral_distortion(hiss(), Frontend.plan("mfcc | deltas", 16000)(hiss()))
    with pytest.raises(AsrkitError, match="'treble' is empty"):
        log_spectral_distortion(hiss(), hiss(), {"treble": (9000, 12000)})

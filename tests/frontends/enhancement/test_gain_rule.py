from dataclasses import dataclass

import numpy as np
import pytest

from asrkit.corpus import Audio
from asrkit.frontends import Frontend, GainRule, Logmel, Spectrum
from asrkit.frontends.probing import probe_audio


@dataclass(frozen=True)
class HalvedTreble(GainRule):
    def gains(self, power, features):
        return np.where(features.layout.framing.frequencies > 2000, 0.5, np.ones_like(power))


@pytest.mark.parametrize("chain", [HalvedTreble() | Logmel(), Spectrum() | HalvedTreble() | Logmel()], ids=str)
def test_gains_scale_the_amplitudes_of_audio_and_of_a_spectrum(chain):
    audio = Audio(0.1 * np.random.default_rng(0).standard_normal(40_000), 8000)
    change = (Frontend.plan(chain, 8000)(audio).values - Frontend.plan("logmel", 8000)(audio).values).mean(axis=0)
    np.testing.assert_allclose(change[2:14], 0, atol=0.01)
    np.testing.assert_allclose(change[-4:], np.log(0.25), atol=0.01)


@pytest.mark.parametrize("chain", ["wiener | logmel", "spectrum | wiener | logmel"])
def test_wiener_turns_the_pauses_down_by_its_floor_and_keeps_the_peaks(chain):
    audio, plain = probe_audio(8000, 3.0), Frontend.plan("logmel", 8000)
    clean, noisy, enhanced = plain(audio.clean).values, plain(audio).values, Frontend.plan(chain, 8000)(audio).values
    decibels = (enhanced - noisy) * 10 / np.log(10)
    assert np.median(decibels[clean.max(axis=1) < -10]) == pytest.approx(-15, abs=0.5)
    assert np.median(decibels[clean > np.percentile(clean, 98)]) > -1
    for length in 0, 1, 400:
        assert np.isfinite(Frontend.plan(chain, 8000)(Audio(np.zeros(length), 8000)).values).all()

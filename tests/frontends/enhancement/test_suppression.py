"""The noise tracker and the gain rules, against their papers' equations written out frame by frame."""

import numpy as np
import pytest
from scipy.special import exp1

from asrkit.conditions import degrade
from asrkit.corpus import Audio
from asrkit.dsp.stft import Stft
from asrkit.frontends import Features, IdealMask, Layout, Logmmse, SpectralSubtraction
from asrkit.frontends.enhancement.noise_tracking import track_noise

STFT = Stft.of(16000)
LAYOUT = Layout("spectrum", 16000, STFT.shift, framing=STFT)
MEMORY = -0.016 / np.log(0.8)


def powers(samples):
    return STFT.power(samples) + STFT.floor.astype(np.float32)


def enhanced(stage, audio):
    return stage.apply(Features(audio.samples, Layout("audio", audio.rate), audio))


def snr(samples, clean):
    return 10 * np.log10(np.square(clean).sum() / np.square(samples - clean).sum())


@pytest.fixture(scope="module")
def noisy(digits):
    return degrade(digits.test[:1], "noise('white', snr=5)")[0].load()


@pytest.fixture(scope="module")
def rising(noisy):
    """Long enough, and with a large enough step in the noise, to reach the tracker's cap."""
    return powers(np.append(noisy.samples, np.random.default_rng(0).normal(0, 20 * noisy.noise.std(), 32000)))


def test_the_tracker_follows_its_equations(rising):
    tracked = track_noise(rising, LAYOUT, MEMORY)
    noise, lately, prior = tracked[0].astype(float), 0.5, 10**1.5
    for t, power in enumerate(rising[1:], 1):
        present = 1 / (1 + (1 + prior) * np.exp(-power / noise * prior / (1 + prior)))
        lately = 0.9 * lately + 0.1 * present
        present = np.where(lately > 0.99, np.minimum(present, 0.99), present)
        noise = 0.8 * noise + 0.2 * (present * noise + (1 - present) * power)
        assert np.median(np.abs(tracked[t] / noise - 1)) < 1e-3


def test_the_tracker_follows_a_rise_and_holds_through_digital_silence():
    noise = np.random.default_rng(0).normal(0, 0.001, 80000)
    samples = np.concatenate([np.zeros(16000), noise, np.zeros(16000), noise[:16000], 10 * noise])
    tracked = 10 * np.log10(track_noise(powers(samples), LAYOUT, MEMORY).mean(axis=1) / powers(noise).mean())
    assert tracked[[64, 300, 445, -1]] == pytest.approx([0, 0, 0, 20], abs=2.5)


def test_the_tracker_does_not_start_from_speech():
    samples = np.random.default_rng(0).normal(0, 0.001, 16000)
    level = powers(samples).mean()
    samples[:8000] *= 30
    assert track_noise(powers(samples), LAYOUT, MEMORY)[:25].mean() < 2 * level


def test_logmmse_follows_its_equations(noisy, rising):
    gains = Logmmse(memory=MEMORY).gains(rising.copy(), Features(rising, LAYOUT, noisy))
    noise = track_noise(rising, LAYOUT, MEMORY).astype(float)
    last = noise[0]
    for t, ratio in enumerate(rising / noise):
        prior = np.maximum(0.98 * last / noise[t] + 0.02 * np.maximum(ratio - 1, 0), 10**-2.5)
        expected = np.minimum(prior / (1 + prior) * np.exp(exp1(prior / (1 + prior) * ratio) / 2), 1)
        np.testing.assert_allclose(gains[t], expected, rtol=2e-3)
        last = expected**2 * rising[t]


def test_spectral_subtraction_follows_its_equations(noisy, rising):
    gains = SpectralSubtraction(memory=MEMORY).gains(rising.copy(), Features(rising, LAYOUT, noisy))
    for gain, power, noise in zip(gains, rising, track_noise(rising, LAYOUT, MEMORY), strict=True):
        factor = np.interp(10 * np.log10(power.sum() / noise.sum()), [-5, 20], [4.75, 1])
        expected = np.minimum(np.maximum(power - factor * noise, 0.01 * noise), power)
        np.testing.assert_allclose(gain**2 * power, expected, rtol=2e-3)


@pytest.mark.parametrize(
    ("stage", "least"), [(Logmmse(), 4), (SpectralSubtraction(), 4), (IdealMask(), 8), (IdealMask("binary"), 8)]
)
def test_the_snr_rises(noisy, stage, least):
    assert snr(enhanced(stage, noisy), noisy.clean.samples) > 5 + least


def test_ideal_masks_follow_their_equations(noisy):
    speech, noise, power = powers(noisy.clean.samples), STFT.power(noisy.noise), powers(noisy.samples)
    given = Features(power, LAYOUT, noisy)
    ratio = np.maximum(np.sqrt(speech / (speech + noise)), 1e-3)
    np.testing.assert_allclose(IdealMask().gains(power, given), ratio, atol=1e-3)
    binary = np.where(speech > 0.1 * noise, 1, 0.1)
    assert np.isclose(IdealMask("binary", threshold=-10, floor=20).gains(power, given), binary).mean() > 0.999


def test_without_known_noise_the_mask_takes_what_is_not_the_clean_signal(noisy):
    quieter = Audio(noisy.samples / 2, 16000, clean=noisy.clean)
    assert snr(2 * enhanced(IdealMask(), quieter), enhanced(IdealMask(), noisy)) > 25


def test_the_mask_leaves_clean_audio_alone(noisy):
    np.testing.assert_allclose(enhanced(IdealMask(), noisy.clean), noisy.clean.samples, atol=1e-5)

"""EM for noise and channel, on frames drawn from a known model and on audio."""

import numpy as np
import pytest

from asrkit.conditions import degrade
from asrkit.frontends import Frontend, fit_frontend
from asrkit.frontends.compensation.environment import Environment, EnvironmentStatistics, refine
from asrkit.frontends.compensation.logmel_vts import Enhancer, estimate_environment
from asrkit.frontends.compensation.mismatch import piecewise, taylor
from asrkit.gmm import Mixtures

DECIBEL = np.log(10) / 10
both = pytest.mark.parametrize("approximation", [taylor, piecewise])


def speech_prior(random, components=16, filters=10):
    means = np.linspace(-9, 3, components)[:, None] + random.normal(0, 1.5, (components, filters))
    variances = random.uniform(0.1, 0.5, means.shape)
    return Mixtures(np.array([0, components], np.int32), np.full(components, 1 / components), means, variances)


def heard(random, prior, environment, frames):
    drawn = random.integers(len(prior.weights), size=frames)
    clean = random.normal(prior.means[drawn], np.sqrt(prior.variances[drawn]))
    noise = random.normal(environment.noise_mean, np.sqrt(environment.noise_variance), clean.shape)
    return clean, np.logaddexp(clean + environment.channel, noise).astype(np.float32)


@both
@pytest.mark.parametrize("seed", range(3))
def test_em_recovers_each_noise_and_the_channel_within_a_decibel(approximation, seed):
    random = np.random.default_rng(seed)
    prior = speech_prior(random)
    noises = random.normal(-3, 0.7, (3, 10))
    truth = Environment(noises, random.uniform(0.1, 0.4, noises.shape), np.linspace(-1, 2, 10))
    utterances = [heard(random, prior, truth[index], 1000)[1] for index in range(3)]
    found, scores = estimate_environment(prior, utterances, approximation)
    assert np.abs(found.noise_mean - truth.noise_mean).max() < DECIBEL
    assert np.abs(found.channel - truth.channel).max() < DECIBEL
    assert np.abs(np.sqrt(found.noise_variance) - np.sqrt(truth.noise_variance)).max() < DECIBEL
    assert len(scores) > 2 and (np.diff(scores) >= 0).all()


@pytest.mark.parametrize("stage", ["vts", "vpp"])
def test_a_known_noise_and_channel_are_recovered_from_audio(digits, stage):
    """The channel is relative to the voices' own, and shows only where speech stands well above the noise."""
    frontend = fit_frontend(Frontend.plan(f"logmel | {stage}(components=64)", 16000), digits.train)
    bank = frontend.layout.bank
    flat, tilted = (
        [each.load() for each in degrade(digits.train[:60], f"pad(0.2) | {channel} noise('pink', snr=20)")]
        for channel in ("", "channel(tilt=-1.5) |")
    )
    before, after = frontend.apply_speaker(flat), frontend.apply_speaker(tilted)

    noises = np.array([bank.log_energies(audio.noise).mean(axis=0) for audio in tilted])
    errors = np.array([features.notes["noise_mean"] for features in after]) - noises
    assert np.abs(errors.mean(axis=0)).max() < DECIBEL and np.sqrt(np.mean(errors**2)) < DECIBEL

    original, filtered = (
        np.concatenate([bank.log_energies(audio.samples - audio.noise) for audio in group]) for group in (flat, tilted)
    )
    observable = np.quantile(filtered, 0.9, axis=0) > noises.mean(axis=0) + 10 * DECIBEL
    error = after[0].notes["channel"] - before[0].notes["channel"] - np.median(filtered - original, axis=0)
    assert observable.sum() >= 8 and np.abs(error[observable]).max() < DECIBEL
    assert (np.diff(after[0].notes["log_likelihoods"]) >= 0).all()


def test_digital_silence_does_not_drag_the_channel_down():
    random = np.random.default_rng(0)
    prior, truth = speech_prior(random), Environment(np.full(10, -20.0), np.full(10, 0.1), np.linspace(-1, 1, 10))
    gated = np.vstack([heard(random, prior, truth, 1000)[1], np.full((3000, 10), -18, np.float32)])
    assert np.abs(estimate_environment(prior, [gated])[0].channel - truth.channel).max() < DECIBEL


def test_a_channel_from_few_frames_is_shrunk_but_its_level_is_not():
    random = np.random.default_rng(0)
    prior, shape = speech_prior(random), np.linspace(-1, 1, 10)
    truth = Environment(np.full(10, -20.0), np.full(10, 0.1), shape + 4)
    few, many = (estimate_environment(prior, [heard(random, prior, truth, n)[1]])[0].channel for n in (12, 2000))
    assert np.polyfit(shape, few, 1)[0] < 0.75 < 0.95 < np.polyfit(shape, many, 1)[0]
    assert many.mean() == pytest.approx(4, abs=0.1)
    assert not estimate_environment(prior, [heard(random, prior, truth, 100)[1]], channel=False)[0].channel.any()


def test_a_step_that_overshoots_is_halved():
    def expect(environment):
        error, tiny = 0.5 - environment.noise_mean, np.zeros((1, 1, 1, 1))
        gradient = 3 * error[..., None, None]  # Three times the step to the peak.
        return EnvironmentStatistics(
            -float(error[0, 0] ** 2), tiny, tiny, tiny, gradient, tiny, environment.noise_variance
        )

    start = Environment(np.zeros((1, 1)), np.ones((1, 1)), np.zeros(1))
    found, scores = refine(start, expect, None, np.ones(1), 20, 1e-9)
    assert found.noise_mean[0, 0] == pytest.approx(0.5, abs=1e-3) and (np.diff(scores) > 0).all()


@both
@pytest.mark.parametrize("order", [0, 1])
def test_the_estimate_follows_its_formula(approximation, order):
    random = np.random.default_rng(1)
    prior, environment = speech_prior(random), Environment(np.full(10, -2.0), np.full(10, 0.3), np.full(10, 0.5))
    clean, y = heard(random, prior, environment, 2100)
    shift, slope, leftover = approximation(-2.5 - prior.means, prior.variances + 0.3)
    mean, variance = prior.means + 0.5 + shift, (1 - slope) ** 2 * prior.variances + slope**2 * 0.3 + leftover
    errors = y[:, None] - mean
    posteriors = np.exp(-0.5 * (errors**2 / variance + np.log(variance)).sum(axis=2))
    posteriors /= posteriors.sum(axis=1, keepdims=True)
    estimates = prior.means + (1 - slope) * prior.variances * errors / variance if order else y[:, None] - 0.5 - shift

    enhancer = Enhancer.of(prior, environment, approximation, order)
    np.testing.assert_allclose(enhancer.posteriors(y), posteriors, atol=1e-3)
    np.testing.assert_allclose(enhancer.estimates(y), estimates, atol=1e-3)
    np.testing.assert_allclose(enhancer(y), np.einsum("tk,tkd->td", posteriors, estimates), atol=5e-3)
    assert np.mean((enhancer(y) - clean) ** 2) < np.mean((y - clean) ** 2) / 4

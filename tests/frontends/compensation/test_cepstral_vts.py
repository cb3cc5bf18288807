from dataclasses import replace

import numpy as np
import pytest

from asrkit.dsp.filterbank import CosineTransform
from asrkit.frontends.compensation.cepstral_vts import AlignedBatch, CepstralVts
from asrkit.frontends.compensation.environment import Environment
from asrkit.gmm import Mixtures

DCT = CosineTransform(12, 7, 22.0)
C, INVERSE = DCT.matrix.astype(float), DCT.inverse.astype(float)


def mismatch(x, n, phase):
    speech, noise = x @ INVERSE.T, n @ INVERSE.T
    return np.log(np.exp(speech) + np.exp(noise) + 2 * phase * np.exp((speech + noise) / 2)) @ C.T


def derivative(function, point):
    return np.stack([(function(point + step) - function(point - step)) / 2e-5 for step in 1e-5 * np.eye(7)], axis=-1)


@pytest.mark.parametrize("phase", [0, 1.5])
def test_means_and_variances_follow_finite_difference_jacobians(phase):
    random = np.random.default_rng(0)
    means, variances = random.normal(0, 8, (1100, 3, 8)), random.uniform(0.5, 9, (1100, 3, 8))  # A column such as pitch
    clean = Mixtures.single(means.reshape(-1, 24).copy(), variances.reshape(-1, 24).copy())
    noise, spread, channel = random.normal(0, 4, 7), random.uniform(0.5, 4, (3, 7)), random.normal(0, 2, 7)
    vts, environment = CepstralVts(DCT, 3, phase), Environment(noise, spread.ravel(), channel)
    noisy, jacobians = vts.linearise(clean, environment)

    x = means[:, 0, :7] + channel
    by_speech = derivative(lambda x: mismatch(x, noise, phase), x)
    by_noise = derivative(lambda n: mismatch(x, n, phase), noise)
    means[:, 0, :7] = mismatch(x, noise, phase)
    means[:, 1:, :7] = means[:, 1:, :7] @ by_speech.mT
    variances[..., :7] = variances[..., :7] @ by_speech.mT**2 + spread @ by_noise.mT**2
    np.testing.assert_allclose(jacobians, by_speech, atol=1e-4)
    for found in noisy, vts.compensate(clean, environment):
        np.testing.assert_allclose(found.means, means.reshape(-1, 24), atol=1e-3)
        np.testing.assert_allclose(found.variances, variances.reshape(-1, 24), rtol=1e-3)


def test_em_on_known_paths_recovers_noise_and_channel():
    random, vts = np.random.default_rng(0), CepstralVts(DCT)
    means = (np.linspace(-8, 4, 20)[:, None] + random.normal(0, 1, (20, 12))) @ C.T
    clean = Mixtures.single(means, np.tile(0.1 * (C**2).sum(axis=1), (20, 1)))
    noises, channel = random.normal(-2, 0.7, (2, 12)) @ C.T, np.linspace(-1, 1.5, 12) @ C.T
    spread = 0.2 * (C**2).sum(axis=1)
    paths = [random.integers(20, size=2500) for _ in noises]
    utterances = [
        mismatch(
            random.normal(means[path], np.sqrt(clean.variances[path])) + channel,
            random.normal(noise, np.sqrt(spread), (len(path), 7)),
            0,
        ).astype(np.float32)
        for path, noise in zip(paths, noises, strict=True)
    ]
    paths, utterances = [*paths, np.full(30, -1)], [*utterances, utterances[0][:30]]  # One has no path.
    start = Environment(np.full((3, 12), -3.5) @ C.T, np.tile(4 * spread, (3, 1)), np.zeros(7))
    found, scores = vts.estimate(AlignedBatch.of(clean, utterances, paths), start, 12, settled=1e-4)
    assert np.abs((found.noise_mean[:2] - noises) @ INVERSE.T).max() < 0.23
    assert np.abs((found.channel - channel) @ INVERSE.T).max() < 0.23
    np.testing.assert_allclose(found.noise_variance[:2], [spread, spread], rtol=0.3)
    np.testing.assert_allclose(found.noise_mean[2], start.noise_mean[2])
    assert (np.diff(scores) >= 0).all()
    held = vts.estimate(AlignedBatch.of(clean, utterances, paths), replace(start, channel=channel), 2, channel=False)[0]
    np.testing.assert_array_equal(held.channel, channel)

from importlib.resources import files
from itertools import product

import numpy as np
import pytest

from asrkit import AsrkitError
from asrkit.conditions import degrade
from asrkit.corpus import Audio, load_corpus
from asrkit.dsp.filterbank import CosineTransform
from asrkit.frontends import Frontend, fit_frontend, mean_distortion
from asrkit.frontends.compensation.cepstral_prior import CepstralPrior, Inference
from asrkit.gmm import Mixtures

DIGITS = files("asrkit.study") / "demo_data"


@pytest.fixture(scope="module")
def train():
    return load_corpus(DIGITS / "train")[:120]


@pytest.mark.parametrize("chain", ["mfcc | zvm(components=32)", "logmel | zvm(components=32) | dct"])
def test_it_brings_noisy_features_nearer_the_clean_and_leaves_those_alone(train, chain):
    frontend, test = fit_frontend(Frontend.plan(chain, 16000), train), load_corpus(DIGITS / "dev")[:10]
    noisy = degrade(test, "noise('white', snr=10)")
    assert mean_distortion(noisy, frontend)["narrow"] < 0.6 * mean_distortion(noisy, frontend.for_training())["narrow"]
    assert mean_distortion(test, frontend)["narrow"] < 1.5
    for length in (0, 1, 200, 8000):
        values = frontend(Audio(np.zeros(length), 16000)).values
        assert values.shape == (round(length / 160), 13) and np.isfinite(values).all()


@pytest.mark.parametrize("chain", ["mfcc | cms | zvm", "mfcc | deltas | zvm", "mfcc(energy=True) | zvm"])
def test_features_in_which_noise_does_not_add_are_refused(chain):
    with pytest.raises(AsrkitError, match=r"The order is: mfcc \| zvm"):
        Frontend.plan(chain, 16000)


def test_the_shortlist_holds_each_frames_likeliest_components():
    random = np.random.default_rng(1)
    frames = np.cumsum(random.normal(size=(2000, 4)), axis=0, dtype=np.float32)
    prior = CepstralPrior.fit([frames], CosineTransform(8, 4), 40, level=False, context=0)
    (posterior,) = prior.posteriors(frames, Inference(shortlist=5, temperature=1))
    full = prior.mixture.posteriors(frames)[0]
    largest = -np.sort(-full)[:, :5]
    np.testing.assert_allclose(np.take_along_axis(full, posterior.components, axis=1), largest, rtol=1e-5)
    np.testing.assert_allclose(posterior.weights, largest / largest.sum(axis=1, keepdims=True), rtol=1e-4)


def test_posteriors_under_transitions_equal_a_sum_over_all_paths():
    random = np.random.default_rng(0)
    weights, means = np.array([0.2, 0.3, 0.5]), random.normal(size=(3, 2))
    mixture = Mixtures(np.array([0, 3], np.int32), weights, means, np.ones((3, 2)))
    transitions = random.dirichlet(np.ones(3), 3).astype(np.float32)
    prior = CepstralPrior(mixture, CosineTransform(4, 2), 0, transitions, np.ones(4, np.float32), None)
    frames = random.normal(size=(5, 2)).astype(np.float32)
    (posterior,) = prior.posteriors(frames, Inference(shortlist=3, temperature=2, transitions=True))

    likelihoods, expected = np.exp(-((frames[:, None] - means) ** 2).sum(axis=2) / 2 / 2), np.zeros((5, 3))
    for path in map(np.array, product(range(3), repeat=5)):
        chance = weights[path[0]] * transitions[path[:-1], path[1:]].prod()
        expected[range(5), path] += chance * likelihoods[range(5), path].prod()
    expected = np.take_along_axis(expected / expected.sum(axis=1, keepdims=True), posterior.components, axis=1)
    np.testing.assert_allclose(posterior.weights, expected, atol=1e-4)

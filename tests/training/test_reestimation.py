"""The first rung finds the HMMs that made its frames."""

import numpy as np
import pytest

from asrkit.gmm import Mixtures
from tests.builders import naive_forward, naive_scores
from tests.training.known import fit, gaussians, self_loops, states_of

MEANS = np.array([[-8, 0], [0, 8], [8, 0]])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("algorithm", ["baum-welch", "viterbi"])
def test_a_flat_start_finds_each_states_mean_variance_and_self_loop(rng, algorithm):
    durations, deviations = rng.geometric([0.5, 0.1, 0.2], (400, 3)), np.array([[1], [1.5], [0.7]])
    paths = [np.repeat(np.arange(3), each) for each in durations]
    examples = [("a", MEANS[path] + deviations[path] * rng.normal(size=(len(path), 2))) for path in paths]
    recogniser = fit(examples, states=3, algorithm=algorithm)
    states = states_of(recogniser, "a")
    np.testing.assert_allclose(self_loops(recogniser)[states], 1 - 1 / durations.mean(axis=0), atol=0.005)
    np.testing.assert_allclose(gaussians(recogniser).means[states], MEANS, atol=0.1)
    np.testing.assert_allclose(gaussians(recogniser).variances[states] ** 0.5 / deviations, 1, atol=0.2)


@pytest.mark.parametrize("rung", [{}, {"adapt": "fmllr"}, {"lda": True}], ids=["first", "fmllr", "lda"])
def test_every_rung_reaches_the_number_of_gaussians(rng, rung):
    examples = [(word, rng.normal(5 * (word == "a"), 1, (50, 2))) for word in "ab" * 20]
    assert fit(examples, mixtures=4, **rung).summary()["gaussians"] == 8


def test_splitting_finds_the_components_of_a_mixture(rng):
    centres = np.array([[-3, -2, 0], [3, 2, 0]])
    examples = [("a", centres[(rng.random(50) < 0.7).astype(int)] + rng.normal(size=(50, 3))) for _ in range(100)]
    found = gaussians(fit(examples, mixtures=2, iterations=100))
    order = np.argsort(found.weights)
    np.testing.assert_allclose(found.weights[order], [0.3, 0.7], atol=0.02)
    np.testing.assert_allclose(found.means[order], centres, atol=0.1)
    np.testing.assert_allclose(found.variances, 1, atol=0.15)


def test_a_rare_states_variance_is_drawn_toward_the_average(rng):
    common, rare = rng.normal(0, 2, (5000, 2)), rng.normal(1, 0.5, (25, 2))
    recogniser = fit([*(("a", part) for part in np.split(common, 50)), *(("b", part) for part in np.split(rare, 5))])
    average = (5000 * common.var(axis=0) + 25 * rare.var(axis=0)) / 5025
    [found] = gaussians(recogniser).variances[states_of(recogniser, "b")]
    np.testing.assert_allclose(found, (25 * rare.var(axis=0) + 100 * average) / 125, rtol=1e-3)


def test_silence_starts_from_the_quiet_frames(rng):
    """After a single iteration, only the pause's loudness can have told it from the word."""
    source = np.repeat([[5, -4], [5, 4], [-5, 0]], 10, axis=0)
    examples = [("a", source + rng.normal(size=source.shape)) for _ in range(60)]
    recogniser = fit(examples, frontend="precomputed(c0=True)", states=2, silence=True, iterations=1)
    np.testing.assert_allclose(gaussians(recogniser).means[states_of(recogniser, None), 0], -5, atol=0.5)


def test_baum_welch_sums_over_paths_and_so_finds_the_likelihood_of_states_that_overlap(rng):
    source, stay = Mixtures.single(np.array([[0.0], [1.0]]), np.ones((2, 1))), np.array([0.8, 0.8])
    paths = [np.repeat([0, 1], each) for each in rng.geometric(1 - stay, (400, 2))]
    examples = [("a", rng.normal(source.means[path])) for path in paths]
    total = sum(naive_forward(np.arange(2), naive_scores(source, x), stay, np.logaddexp)[1] for _, x in examples)
    expected = total / sum(map(len, paths))
    soft, hard = (fit(examples, states=2, algorithm=name).history[-2] for name in ("baum-welch", "viterbi"))
    assert soft["log_likelihood"] == pytest.approx(expected, abs=0.003) and hard["log_likelihood"] < expected - 0.03

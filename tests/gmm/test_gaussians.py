from dataclasses import replace

import numpy as np
import pytest

from asrkit import gmm
from asrkit.gmm import Mixtures, Occupancy
from tests.builders import naive_components, naive_scores, random_mixtures


def scores(mixtures, frames):
    return gmm.log_likelihoods(frames, mixtures.packed, np.ones(1))


@pytest.mark.parametrize("seed", range(6))
def test_scores_equal_the_formula(seed):
    rng = np.random.default_rng(seed)
    mixtures = random_mixtures(rng, rng.integers(1, 60), rng.integers(1, 40), most=20)
    frames = rng.normal(size=(rng.integers(1, 600), mixtures.dimensions)).astype(np.float32)
    np.testing.assert_allclose(scores(mixtures, frames), naive_scores(mixtures, frames), rtol=1e-5, atol=2e-4)


def test_a_quiet_state_far_from_zero_keeps_its_precision():
    mixtures = Mixtures.single(np.array([[1000.0], [1003.0]]), np.array([[0.01], [4.0]]))
    frames = np.linspace(999.5, 1000.5, 50, dtype=np.float32)[:, None]
    np.testing.assert_allclose(scores(mixtures, frames), naive_scores(mixtures, frames), atol=1e-3)


def test_streams_add_by_weight():
    rng = np.random.default_rng(0)
    streams, frames = [random_mixtures(rng, 5, 2), random_mixtures(rng, 5, 7)], rng.normal(size=(30, 9))
    expected = 0.2 * naive_scores(streams[0], frames[:, :2]) + 0.8 * naive_scores(streams[1], frames[:, 2:])
    np.testing.assert_allclose(gmm.log_likelihoods(frames, gmm.pack(streams), np.array([0.2, 0.8])), expected, 1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_statistics_equal_the_formula_and_add(seed):
    rng = np.random.default_rng(seed)
    mixtures, frames = random_mixtures(rng, 3, 4), rng.normal(size=(900, 4)).astype(np.float32)
    occupancy = Occupancy(np.arange(900, dtype=np.int32), rng.integers(0, 3, 900, np.int32), rng.random(900, "f"))
    posteriors = np.exp(naive_components(mixtures, frames) - naive_scores(mixtures, frames)[:, mixtures.owners])
    gamma = posteriors * (mixtures.owners == occupancy.state[:, None]) * occupancy.weight[:, None]
    means = gamma.T @ frames / gamma.sum(axis=0)[:, None]
    variances = gamma.T @ frames**2 / gamma.sum(axis=0)[:, None] - means**2

    statistics = gmm.accumulate(mixtures, frames, Occupancy(*(part[:100] for part in occupancy)))
    statistics += gmm.accumulate(mixtures, frames, Occupancy(*(part[100:] for part in occupancy)))
    np.testing.assert_allclose(statistics.counts, gamma.sum(axis=0), rtol=1e-4)
    np.testing.assert_allclose(statistics.means_and_variances(), (means, variances), atol=1e-4)
    expected = gamma @ (1 / mixtures.variances), gamma @ (mixtures.means / mixtures.variances)
    np.testing.assert_allclose(gmm.frame_precisions(mixtures, frames, occupancy), expected, atol=1e-4)


def test_em_never_lowers_the_likelihood():
    rng = np.random.default_rng(1)
    mixtures, frames = random_mixtures(rng, 4, 3), rng.standard_t(4, size=(2000, 3))
    occupancy, likelihoods = Occupancy.of(rng.integers(0, 4, 2000)), []
    for _ in range(8):
        statistics = gmm.accumulate(mixtures, frames, occupancy)
        likelihoods.append(statistics.log_likelihood)
        mixtures, _ = gmm.maximise(mixtures, statistics, np.full(3, 1e-3))
    assert (np.diff(likelihoods) > 0).all()


def test_an_unvisited_state_keeps_a_gaussian_and_a_constant_feature_is_floored():
    rng = np.random.default_rng(2)
    mixtures = random_mixtures(rng, 2, 2)
    statistics = gmm.accumulate(mixtures, np.ones((50, 2)), Occupancy.of(np.zeros(50, int)))
    updated, counts = gmm.maximise(mixtures, statistics, np.full(2, 0.1))
    np.testing.assert_allclose(counts, [50, 0], atol=1e-3)
    np.testing.assert_allclose(updated.variances[0], 0.1)
    assert (updated.means[-1] == mixtures.means[mixtures.first[1] :]).all(axis=1).any()


def test_splitting_reaches_the_sizes_and_keeps_each_mean():
    mixtures = random_mixtures(np.random.default_rng(3), 3, 5, most=2)
    grown = gmm.split(mixtures, np.array([2, 7, 16]))
    assert grown.sizes.tolist() == [2, 7, 16]
    np.testing.assert_allclose(*(each.by_state(each.weights[:, None] * each.means) for each in (mixtures, grown)))


def test_a_fitted_mixture_finds_separate_clusters():
    rng = np.random.default_rng(4)
    centres = np.array([[-9.0, 1], [0, 8], [7, -3], [15, 12]])
    mixture = gmm.fit_mixture((centres[rng.integers(0, 4, 4000)] + rng.normal(size=(4000, 2))).astype("f"), 4, 12)
    np.testing.assert_allclose(mixture.means[np.argsort(mixture.means[:, 0])], centres, atol=0.15)


def test_unsound_mixtures_and_frames_never_reach_a_kernel():
    mixtures = random_mixtures(np.random.default_rng(5), 2, 3)
    with pytest.raises(ValueError, match="inconsistent"):
        replace(mixtures, first=mixtures.first + np.int32(1))
    with pytest.raises(ValueError, match="dimensions"):
        scores(mixtures, np.zeros((4, 2)))

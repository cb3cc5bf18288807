from dataclasses import replace

import numpy as np
import pytest
import scipy.optimize

from asrkit import gmm
from asrkit.adaptation.supervised import map_update, mllr_update
from asrkit.gmm import Mixtures, Occupancy
from asrkit.hmm import GmmHmm, Hmm, Tying
from asrkit.training.affine import AffineStatistics, apply_affine
from asrkit.training.fmllr import estimate_transforms, identity_statistics

STATES, WIDTH = 40, 4


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def mixtures(rng):
    return Mixtures.single(3 * rng.normal(size=(STATES, WIDTH)), rng.uniform(0.3, 2, (STATES, WIDTH)))


def draw(rng, mixtures, count, among=STATES):
    states = rng.integers(0, among, count, np.int32)
    frames = mixtures.means[states] + rng.normal(size=(count, WIDTH)) * mixtures.variances[states] ** 0.5
    return frames.astype(np.float32), states


def distortion(rng):
    return np.eye(WIDTH, WIDTH + 1) + 0.2 * rng.normal(size=(WIDTH, WIDTH + 1))


def test_row_updates_find_what_a_general_optimiser_finds(rng, mixtures):
    frames, states = draw(rng, mixtures, 1500)
    frames = apply_affine(distortion(rng), frames)
    means, precisions = mixtures.means[states], 1 / mixtures.variances[states]

    def cost(flat):
        matrix, offset = np.hsplit(flat.reshape(WIDTH, -1), [WIDTH])
        distances = (frames @ matrix.T + offset.T - means) ** 2 * precisions
        return 0.5 * distances.sum(axis=1).mean() - np.linalg.slogdet(matrix)[1]

    expected = scipy.optimize.minimize(cost, np.eye(WIDTH, WIDTH + 1).ravel()).x.reshape(WIDTH, -1)
    found = AffineStatistics.of(frames, precisions, precisions * means, len(frames)).solve()
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_fmllr_undoes_a_distortion_and_holds_back_on_little_data(rng, mixtures):
    tying = Tying.independent(np.array([STATES]), np.array([-1, 0]))
    model = GmmHmm(Hmm(list(map(str, range(len(tying.roots) - 1))), tying, np.full(STATES, 0.5)), (mixtures,))
    clean, states = draw(rng, mixtures, 60_000)
    heard = apply_affine(distortion(rng), clean)
    [transform] = estimate_transforms(model, heard, heard, states)
    assert np.abs(apply_affine(transform, heard) - clean).mean() < 0.05
    [cautious] = estimate_transforms(model, heard[:2], heard[:2], states[:2])
    np.testing.assert_allclose(cautious, np.eye(WIDTH, WIDTH + 1), atol=0.06)
    np.testing.assert_allclose(identity_statistics(mixtures).solve(), np.eye(WIDTH, WIDTH + 1), atol=1e-4)


def test_mllr_moves_gaussians_that_no_frame_visits_and_map_does_not(rng, mixtures):
    moved = replace(mixtures, means=apply_affine(distortion(rng), mixtures.means))
    frames, states = draw(rng, moved, 20_000, among=30)
    statistics, silent = gmm.accumulate(mixtures, frames, Occupancy.of(states)), np.zeros(STATES, bool)
    np.testing.assert_allclose(mllr_update(mixtures, statistics, silent).means, moved.means, atol=0.3)
    means = map_update(mixtures, statistics, silent).means
    np.testing.assert_allclose(
        means[0], (10 * mixtures.means[0] + frames[states == 0].sum(0)) / (10 + sum(states == 0)), 1e-4
    )
    assert (means[30:] == mixtures.means[30:]).all()

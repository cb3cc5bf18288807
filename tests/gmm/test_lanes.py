"""Scores of sixteen frames at a time, for every way in which frames and Gaussians can fail to fill a tile."""

import numpy as np
import pytest

from asrkit.gmm import Mixtures, log_likelihoods
from tests.builders import naive_scores


@pytest.mark.parametrize("frames", [1, 15, 16, 17, 250])
@pytest.mark.parametrize("sizes", [[1], [2, 1, 4], [3, 1100, 1, 700, 600]])
def test_partly_filled_tiles_score_as_the_formula_does(frames, sizes):
    rng = np.random.default_rng(frames)
    means, weights = rng.normal(size=(sum(sizes), 3)), 1 / np.repeat(sizes, sizes)
    mixtures = Mixtures(np.cumsum([0, *sizes], dtype=np.int32), weights, means, rng.uniform(0.5, 2, means.shape))
    values, states = rng.normal(size=(frames, 3)), rng.permutation(len(sizes)).astype(np.int32)
    found = log_likelihoods(values, mixtures.packed, np.ones(1), states)
    np.testing.assert_allclose(found, naive_scores(mixtures, values)[:, states], atol=2e-3)

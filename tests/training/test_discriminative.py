import itertools

import numpy as np
import scipy.sparse

import asrkit
from asrkit.conditions import degrade
from asrkit.training.discriminative import rival_occupancy


def test_rival_posteriors_equal_a_sum_over_every_path():
    rng = np.random.default_rng(0)
    moves, scores = rng.random((3, 3)) * (rng.random((3, 3)) < 0.7) + np.eye(3), rng.normal(size=(6, 3))
    expected, found = np.zeros((2, 6, 3))
    for path in map(np.array, itertools.product(range(3), repeat=6)):
        expected[np.arange(6), path] += moves[path[:-1], path[1:]].prod() * np.exp(scores[np.arange(6), path].sum())
    occupancy = rival_occupancy(scores, scipy.sparse.csr_array(moves))
    found[occupancy[:2]] = occupancy.weight
    np.testing.assert_allclose(found, expected / expected.sum(axis=1, keepdims=True), atol=0.005)


def test_mmi_makes_a_weak_model_surer_of_its_training_words(digits):
    noisy = degrade(digits.train, "noise('white', snr=0)")

    def margin(mmi):
        found = asrkit.train(noisy, states=3, mixtures=1, mmi=mmi).recognise(noisy)
        return np.mean([found[each.id].confidences[0] * (found[each.id].words == each.words) for each in noisy])

    assert margin(4) > margin(0)

import functools
import itertools
import logging

import numpy as np
import pytest
import scipy.sparse

import asrkit
from asrkit.conditions import degrade
from asrkit.training.discriminative import denominator_occupancy
from tests.builders import naive_forward, naive_scores
from tests.training.known import fit, gaussians, self_loops, states_of


def test_rival_posteriors_equal_a_sum_over_every_path():
    rng = np.random.default_rng(0)
    moves, scores = rng.random((3, 3)) * (rng.random((3, 3)) < 0.7) + np.eye(3), rng.normal(size=(6, 3))
    expected, found = np.zeros((2, 6, 3))
    for path in map(np.array, itertools.product(range(3), repeat=6)):
        expected[np.arange(6), path] += moves[path[:-1], path[1:]].prod() * np.exp(scores[np.arange(6), path].sum())
    occupancy, log_total = denominator_occupancy(scores, scipy.sparse.csr_array(moves))
    found[occupancy[:2]] = occupancy.weight
    np.testing.assert_allclose(found, expected / expected.sum(axis=1, keepdims=True), atol=0.005)
    assert log_total == pytest.approx(np.log(expected[0].sum()))


def objectives(caplog):
    return [record.args[-1] for record in caplog.records if "MMI objective" in record.getMessage()]


@pytest.fixture
def confusable():
    """Two words of two states, said in turn. Column 0 gives the state away, and column 1 hints at the word."""
    rng = np.random.default_rng(0)
    means = np.repeat([[-6, 0], [6, 0.3], [-6, 0.5], [6, 0.9]] * 2, 3, axis=0)
    return [("a b a b", means + rng.normal(size=means.shape)) for _ in range(40)]


def test_the_objective_equals_its_formula_and_rises(confusable, caplog):
    caplog.set_level(logging.INFO, "asrkit")
    before = fit(confusable, states=2)
    fit(confusable, states=2, mmi=5)
    row = np.concatenate([states_of(before, word) for word in "abab"])
    stay, total = self_loops(before), 0
    bigram = np.diag(stay)
    bigram[row[:-1], row[1:]] = 1 - stay[row[:-1]]
    for _, frames in confusable:
        scores = 0.03 * naive_scores(gaussians(before), frames)
        boosted = np.exp(scores - 0.1 * np.eye(4)[np.repeat(row, 3)])
        every_path = functools.reduce(lambda alpha, frame: alpha @ bigram * frame, boosted)
        total += naive_forward(row, scores, stay, np.logaddexp)[1] - np.log(every_path.sum())
    found = objectives(caplog)
    assert found[0] == pytest.approx(total / (24 * len(confusable)), abs=1e-4)
    assert len(found) == 5 and (np.diff(found) > 0).all()


def test_held_out_speakers_join_by_mmi_and_do_not_undo_it(confusable, caplog):
    caplog.set_level(logging.INFO, "asrkit")
    fit(confusable, states=2, mmi=5, grammar="loop", lm_weight=None)
    found = objectives(caplog)
    assert len(found) == 6 and abs(found[5] - found[4]) < abs(found[5] - found[0])


def test_mmi_makes_a_weak_model_surer_of_its_training_words(digits):
    noisy = degrade(digits.train, "noise('white', snr=0)")

    def margin(mmi):
        found = asrkit.train(noisy, states=3, mixtures=1, mmi=mmi).recognise(noisy)
        return np.mean([found[each.id].confidences[0] * (found[each.id].words == each.words) for each in noisy])

    assert margin(4) > margin(0)

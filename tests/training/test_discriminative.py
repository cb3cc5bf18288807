import functools
import itertools
import logging

import numpy as np
import pytest
import scipy.sparse

import asrkit
from asrkit.conditions import degrade
from asrkit.runtime.cache import Cache
from asrkit.training import discriminative
from asrkit.training.blocks import Block
from asrkit.training.denominator import Bigram, likely_states, posteriors, state_bigram
from asrkit.training.reestimation import Aligned
from tests.builders import naive_scores
from tests.training.known import errors, fit, gaussians, states_of


def every_path(moves, scores):
    """Each (step, state)'s posterior and the log of the sum, one path at a time."""
    steps, total = np.arange(len(scores)), np.zeros(scores.shape)
    for path in map(np.array, itertools.product(range(len(moves)), repeat=len(scores))):
        total[steps, path] += moves[path[:-1], path[1:]].prod() * np.exp(scores[steps, path].sum())
    return total / total[0].sum(), np.log(total[0].sum())


def random_moves(rng):
    moves = rng.random((3, 3)) * (rng.random((3, 3)) < 0.7) + np.eye(3)
    return moves / moves.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("seed", range(3))
def test_posteriors_over_listed_states_equal_a_sum_over_every_path(seed):
    rng = np.random.default_rng(seed)
    moves, scores, listed = random_moves(rng), rng.normal(size=(9, 3)), rng.random((9, 3)) < 0.7
    listed[:, 0] = True
    first, bigram = np.append(0, np.cumsum(listed.sum(axis=1))), Bigram.of(scipy.sparse.csr_array(moves))
    shares, total = posteriors(first, np.nonzero(listed)[1], scores[listed], bigram, np.array([0, 5, 5, 9]))
    utterances = np.split(np.where(listed, scores, -np.inf), [5])
    expected, sums = zip(*(every_path(moves, own) for own in utterances), strict=True)
    np.testing.assert_allclose(shares, np.vstack(expected)[listed], atol=1e-5)
    assert total == pytest.approx(sum(sums), abs=1e-4)


def test_the_likely_states_are_listed_and_the_others_are_not():
    rng = np.random.default_rng(0)
    moves, scores, listed = random_moves(rng), 4 * rng.normal(size=(7, 3)), np.zeros((7, 3), bool)
    listed[likely_states(scores.astype(np.float32), Bigram.of(scipy.sparse.csr_array(moves)))] = True
    expected = every_path(moves, scores)[0]
    assert listed[expected > 0.01].all() and not listed[expected < 0.001].any() and not listed.all()


def test_the_bigram_counts_no_move_from_one_utterance_to_the_next():
    states = np.array([0, 0, 1, 1, -1, -1, 2, 2, 3, 3, 0, 0, 1, 1])
    block = Block(np.zeros((14, 1)), (1,), np.array([0, 4, 6, 10, 14]), np.array([0, 4]), list("abcd"), [()] * 4)
    first, targets, moves = state_bigram([Aligned(block, states, states)], 4, 2)
    assert (first.tolist(), targets.tolist(), moves.tolist()) == ([0, 1, 1, 2, 2], [1, 3], [1, 1])


def objectives(caplog):
    return [record.args[-1] for record in caplog.records if "MMI objective" in record.getMessage()]


@pytest.fixture
def confusable():
    """Two words of two states, said in turn. Column 0 gives the state away, and column 1 hints at the word."""
    rng = np.random.default_rng(0)
    means = np.repeat([[-6, 0], [6, 0.3], [-6, 0.5], [6, 0.9]] * 2, 3, axis=0)
    return [("a b a b", means + rng.normal(size=means.shape)) for _ in range(40)]


def test_the_objective_equals_its_formula_and_rises(confusable, caplog):
    """Each state lasts one step. At a step, the state before and the one after count as right too."""
    caplog.set_level(logging.INFO, "asrkit")
    before = fit(confusable, states=2)
    fit(confusable, states=2, mmi=7)
    row = np.concatenate([states_of(before, word) for word in "abab"])
    bigram, right, total = np.zeros((4, 4)), np.eye(4, dtype=bool)[row], 0
    bigram[row[:-1], row[1:]] = 1
    right[1:-1] |= right[2:] | right[:-2]
    right[0, row[1]] = right[-1, row[-2]] = True
    for _, frames in confusable:
        scores = discriminative.SCALE * naive_scores(gaussians(before), frames[1::3])
        for sign, weights in (1, right), (-1, np.exp(discriminative.BOOST * ~right)):
            paths = functools.reduce(lambda alpha, step: alpha @ bigram * step, np.exp(scores) * weights)
            total += sign * np.log(paths.sum())
    found = objectives(caplog)
    assert found[0] == pytest.approx(total / (8 * len(confusable)), abs=1e-3)
    assert len(found) == 7 and found[0] < found[3] and found[0] < found[6]


def skewed(rng, speakers):
    """One Gaussian fits "a" badly, as a tenth of its examples lie far on the side away from "b"."""
    means = [("a", -1)] * 9 + [("a", -12)] + [("b", 1)] * 10 + [("c", 12)] * 10 + [("d", -30)] * 10
    return [
        (word, rng.normal(mean, 0.7) + rng.normal(speaker, 0.5, (12, 1)), speaker)
        for speaker in speakers
        for word, mean in means * 5
    ]


def test_with_fmllr_it_is_the_speaker_adaptive_model_that_gains():
    rng = np.random.default_rng(0)
    train, test = skewed(rng, [-1, -0.5, 0, 0.5, 1]), skewed(rng, [-0.7, 0.2, 0.7, 0.9])
    plain, trained = fit(train, adapt="fmllr"), fit(train, adapt="fmllr", mmi=9)
    np.testing.assert_array_equal(gaussians(trained).means, gaussians(plain).means)
    assert errors(trained, test) < 0.9 * errors(plain, test)


def test_held_out_speakers_join_before_mmi_is_done_again(confusable):
    stages = [entry["stage"] for entry in fit(confusable, states=2, mmi=2, grammar="loop", lm_weight=None).history]
    assert [stage for stage, _ in itertools.groupby(stages)] == ["words", "all data", "MMI"]


def test_a_checkpoint_without_mmi_leads_to_the_same_model(confusable, tmp_path):
    options = {"states": 2, "adapt": "fmllr"}
    fit(confusable, **options, cache=Cache(tmp_path))
    resumed, whole = (fit(confusable, **options, mmi=2, cache=Cache(folder)) for folder in (tmp_path, None))
    np.testing.assert_array_equal(gaussians(resumed, adaptive=True).means, gaussians(whole, adaptive=True).means)


def test_mmi_makes_a_weak_model_surer_of_its_training_words(digits):
    noisy = degrade(digits.train, "noise('white', snr=0)")

    def margin(mmi):
        found = asrkit.train(noisy, states=3, mixtures=1, mmi=mmi).recognise(noisy)
        return np.mean([found[each.id].confidences[0] * (found[each.id].words == each.words) for each in noisy])

    assert margin(4) > margin(0)


def test_silence_is_left_as_it_was(confusable):
    plain, trained = (fit(confusable, states=2, silence=True, mmi=mmi) for mmi in (0, 3))
    moved = np.abs(gaussians(trained).means - gaussians(plain).means).max(axis=1) > 1e-6
    assert moved.tolist() == (~plain.hmm.tying.silent).tolist()


def test_phone_models_get_it_by_default_with_or_without_fmllr():
    asked = [{}, {"lexicon": "graphemes"}, {"lexicon": "graphemes", "units": "triphone", "adapt": "fmllr"}]
    assert [asrkit.Settings.from_options(each).training.mmi for each in asked] == [0, 6, 6]

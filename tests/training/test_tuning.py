"""Choosing the LM weight and the word penalty, on speech for which the defaults are wrong."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

import asrkit
from asrkit.conditions import degrade
from asrkit.recogniser import tuning
from tests.builders import connected
from tests.training.known import corpus_of, errors, fit, gaussians, states_of

FREE = {"lm_weight": None, "word_penalty": None, "grammar": "loop"}
DEFAULTS = {"lm_weight": 14, "word_penalty": 0}


def spoken(seed, count, length, distance, burst=0):
    """One to four alternating words of ``length`` frames. In the middle of each, ``burst`` frames are the other's."""
    rng, examples = np.random.default_rng(seed), []
    shape = np.ones(length)
    shape[length // 2 : length // 2 + burst] = -1
    for _ in range(count):
        signs = rng.choice([-1, 1]) * (-1) ** np.arange(rng.integers(1, 5))
        means = np.outer(signs, shape).reshape(-1, 1) * distance / 2
        examples.append((["ab"[int(sign > 0)] for sign in signs], means + rng.normal(size=means.shape)))
    return examples


def test_against_insertions_the_weights_are_as_good_as_the_best_that_decoding_a_grid_finds():
    dev = spoken(1, 60, 40, 6, burst=3)
    tuned = fit(spoken(0, 200, 40, 6), dev=corpus_of(dev, "dev"), **FREE)
    grid = itertools.product([8, 14, 20], [-40, -20, 0, 20])
    best = min(errors(tuned.with_search(lm_weight=weight, word_penalty=penalty), dev) for weight, penalty in grid)
    assert errors(tuned, dev) <= best + 2 < errors(tuned.with_search(**DEFAULTS), dev) / 10


@pytest.mark.parametrize(("given", "free"), list(itertools.permutations(DEFAULTS)))
def test_a_weight_that_is_given_stays_and_the_other_is_tuned(given, free):
    dev = corpus_of(spoken(1, 60, 40, 6, burst=2), "dev")
    summary = fit(spoken(0, 200, 40, 6), dev=dev, **FREE | {given: DEFAULTS[given] + 0.5}).summary()
    assert summary[given] == DEFAULTS[given] + 0.5 and summary[free] != DEFAULTS[free]


def test_without_dev_held_out_speakers_find_a_penalty_beyond_the_first_grid():
    """So heavy an LM weight deletes words, unless each is given back more than the first grid's 40."""
    tuned, test = fit(spoken(0, 400, 8, 3.5), states=5, **FREE | {"lm_weight": 100}), spoken(1, 60, 8, 3.5)
    assert tuned.summary()["word_penalty"] > 40
    assert errors(tuned, test) < errors(tuned.with_search(word_penalty=0), test) / 4


def test_the_held_out_speakers_then_join_the_model():
    rng = np.random.default_rng(0)
    train = [
        (word, rng.normal(voice + 30 * (word == "b"), 1, (20, 1)), voice) for voice in range(10) for word in "aabb"
    ]
    tuned = fit(train, **FREE)
    expected = np.mean([frames for word, frames, _ in train if word == "a"])
    assert gaussians(tuned).means[states_of(tuned, "a")].item() == pytest.approx(expected, abs=1e-3)


def test_tune_on_is_tuning_on_the_degraded_audio(digits):
    train, dev = connected(digits.train), connected(digits.test)

    def weights(**options):
        summary = asrkit.train(train, mixtures=1, iterations=6, jobs=1, **options).summary()
        return [summary[name] for name in DEFAULTS]

    assert weights(dev=dev, tune_on="speed(0.6)") == weights(dev=degrade(dev, "speed(0.6)")) != weights(dev=dev)


def test_a_suggestion_that_does_worse_in_a_search_of_its_own_is_not_kept(monkeypatch):
    train, dev = spoken(0, 200, 8, 3.5), spoken(1, 60, 8, 3.5)
    monkeypatch.setattr("asrkit.recogniser.tuning._suggestion", lambda *_: (14.0, 400.0))
    tuned = fit(train, dev=corpus_of(dev, "dev"), **FREE)
    assert errors(tuned, dev) <= errors(tuned.with_search(**DEFAULTS), dev)
    assert errors(tuned, dev) < errors(tuned.with_search(word_penalty=400), dev)


def test_only_a_sample_of_a_large_dev_set_is_kept_however_many_speakers_it_has(monkeypatch, digits):
    dev = digits.test.with_utterances(replace(each, speaker=each.id) for each in digits.test)
    monkeypatch.setattr(tuning, "_MINUTES", dev.durations().sum() / 600)
    assert len(tuning._sample(dev)) == round(len(dev) / 10)

"""Pronunciation probabilities. "both" is said as A or B, and sounds just like the word "only" when it is said as B."""

import numpy as np
import pytest

import asrkit
from asrkit.hmm import Pronunciations
from asrkit.language import read_lexicon
from tests.training.known import corpus_of, fit

MEANS = {"A": -6, "B": 0, "C": 6}


def said(word, phone, count):
    rng = np.random.default_rng(count)
    return [(word, rng.normal(MEANS[phone], 1, (12, 1))) for _ in range(count)]


def probabilities(recogniser, word):
    lexicon = recogniser.lexicon
    logs = Pronunciations(lexicon, recogniser.hmm).log_probabilities()
    return np.exp(logs[lexicon.entry_word == lexicon.find([word])[0]])


@pytest.fixture
def train(tmp_path):
    def train(lexicon, examples, **options):
        (tmp_path / "lexicon").write_text(lexicon + "first A\nonly B\nother C\n")
        anchors = said("first", "A", 40) + said("only", "B", 41) + said("other", "C", 42)
        return fit(anchors + examples, lexicon=tmp_path / "lexicon", **options)

    return train


@pytest.mark.parametrize("options", [{}, {"units": "triphone", "adapt": "fmllr", "mmi": 1}])
def test_they_are_counted_in_training_and_saved(train, tmp_path, options):
    train("both A\nboth B\n", said("BOTH", "A", 19) + said("BOTH", "B", 4), **options).save(tmp_path / "model")
    assert probabilities(asrkit.load(tmp_path / "model"), "both") == pytest.approx([1, 5 / 20])


def test_a_rare_pronunciation_costs_its_log_probability_in_the_search(train):
    recogniser = train("both A\nboth B\n", said("both", "A", 19) + said("both", "B", 4), lm_weight=3)
    [found] = recogniser.recognise(corpus_of(said("only", "B", 1)), nbest=2).values()
    assert [each.words for each in found.nbest] == [("only",), ("both",)]
    assert found.nbest[1].score - found.nbest[0].score == pytest.approx(3 * np.log(5 / 20), abs=1e-3)


def test_the_lexicons_own_serve_for_unheard_words_and_give_way_to_counts(train):
    recogniser = train("both 0.25 A\nboth 0.75 B\nunheard 1.0 A C\nunheard 0,2 B C\n", said("both", "A", 19))
    assert probabilities(recogniser, "unheard") == pytest.approx([1, 0.2])
    assert probabilities(recogniser, "both") == pytest.approx([1, 1.5 / 19.5])


def test_a_new_lexicon_brings_its_own_and_keeps_the_counts_of_the_same_phones(train, tmp_path):
    recogniser = train("both A\nboth B\nunheard 1.0 A C\nunheard 0.2 B C\n", said("both", "A", 19))
    (tmp_path / "new").write_text("Both 1.0 C\nBoth 1.0 A\nunheard 0.5 A C\nunheard 1.0 B C\n")
    recogniser = recogniser.with_lexicon(tmp_path / "new")
    assert probabilities(recogniser, "both") == pytest.approx([1 / 20, 1])
    assert probabilities(recogniser, "unheard") == pytest.approx([0.5, 1])


@pytest.mark.parametrize("text", ["a -0.1 AH\na -2.3 EY\n", "a 0.1 AH\na 2.3 EY\n", "a AH 0.9\na EY 0.1\n"])
def test_weights_that_may_not_be_probabilities_are_not_used(tmp_path, text):
    (tmp_path / "lexicon").write_text(text)
    assert read_lexicon(tmp_path / "lexicon").probabilities == {}


def test_the_odds_of_a_pause_are_counted_if_asked_for_and_cost_their_log_in_the_search():
    rng = np.random.default_rng(0)

    def example(pause):
        means = np.repeat([-12, 0, -12, 6, -12], [9, 12, 9 * pause, 12, 9])
        return "a b", rng.normal(means, 0.5)[:, None]

    examples = [example(index % 5 == 0) for index in range(50)] + said("a", "B", 20) + said("b", "C", 21)
    plain, counted = (fit(examples, silence=True, lm_weight=3, pauses=pauses) for pauses in (None, True))
    assert plain.hmm.pause_odds == 1 and counted.hmm.pause_odds == pytest.approx(11 / 41)
    for pause in 0, 1:
        corpus = corpus_of([example(pause)])
        before, after = (each.recognise(corpus)["u0000"].nbest[0].score for each in (plain, counted))
        assert after - before == pytest.approx((2 + pause) * 3 * np.log(11 / 41), abs=0.01)

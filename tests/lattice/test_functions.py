import logging
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein
from scipy.special import softmax

from asrkit import AsrkitError
from asrkit.language import estimate_ngrams, write_arpa
from asrkit.lattice import confusion_network, minimum_risk, oracle_errors
from asrkit.lattice.calibration import Calibration, evidence_of
from asrkit.lattice.lattice import joined
from asrkit.lattice.rescoring import Rescorer, read_rescoring
from asrkit.runtime.cache import Cache
from tests.lattice.examples import every_path, lattice_of, random_lattice

SEEDS = pytest.mark.parametrize("seed", range(8))


def listed(lattice):
    """Each path's arcs, words and score."""
    paths = every_path(lattice)
    words = [lattice.spell(lattice.arcs["word"][path]) for path in paths]
    return paths, words, np.array([lattice.scores()[path].sum() for path in paths])


def ngrams(seed, order, words="abcd"):
    rng = np.random.default_rng(seed)
    return estimate_ngrams([list(rng.choice(list(words), rng.integers(1, 7))) for _ in range(40)], order, list(words))


@SEEDS
def test_posteriors_n_best_pruning_and_oracle_agree_with_a_list_of_all_paths(seed):
    lattice = random_lattice(seed)
    paths, words, scores = listed(lattice)
    expected, best = np.zeros(len(lattice.arcs)), defaultdict(lambda: -np.inf)
    for path, sentence, score, share in zip(paths, words, scores, softmax(scores / lattice.lm_weight), strict=True):
        expected[path] += share
        best[sentence] = max(best[sentence], score)
    assert lattice.posteriors() == pytest.approx(expected)
    assert dict(lattice.nbest(20)) == pytest.approx(dict(sorted(best.items(), key=lambda item: -item[1])[:20]))
    near = {arc for path, score in zip(paths, scores, strict=True) if score > scores.max() - 4 for arc in path}
    assert lattice.pruned(4).arcs["acoustic"].tolist() == lattice.arcs["acoustic"][sorted(near)].tolist()
    for reference in "", "A d", "d c x a b", "a b c d a b c d a b":
        least = min(Levenshtein.distance(reference.lower().split(), sentence) for sentence in words)
        assert oracle_errors(lattice, reference) == least


def test_minimum_risk_words_need_not_be_any_one_path():
    lattice = lattice_of({"a b c": 0.4, "a d x": 0.3, "e d c": 0.3}, lm_weight=12)
    network = confusion_network(lattice)
    assert lattice.best() == ("a", "b", "c") and minimum_risk(lattice) == ("a", "d", "c")
    assert network.slots[1] == [("d", pytest.approx(0.6), 0.1, 0.2), ("b", pytest.approx(0.4), 0.1, 0.2)]
    assert network.risk == pytest.approx(1, abs=1e-3)
    along_best = confusion_network(lattice, minimise=False).words()
    assert [each[:2] for each in along_best] == [(w, pytest.approx(p)) for w, p in [("a", 0.7), ("b", 0.4), ("c", 0.7)]]


def test_a_word_that_most_paths_lack_is_dropped_and_one_that_most_have_is_added():
    assert minimum_risk(lattice_of({"a x b": 0.4, "a b": 0.35, "a b y": 0.25})) == ("a", "b")
    assert minimum_risk(lattice_of({"a b": 0.4, "a x b": 0.35, "c x b": 0.25})) == ("a", "x", "b")


@SEEDS
def test_a_confusion_network_is_sound_and_its_risk_bounds_the_expected_errors(seed):
    lattice = random_lattice(seed)
    _, words, scores = listed(lattice)
    network = confusion_network(lattice)
    said = network.words()
    risk = softmax(scores / 2) @ [Levenshtein.distance([each.word for each in said], other) for other in words]
    assert tuple(each.word for each in said) == minimum_risk(lattice)
    assert risk - 1e-6 <= network.risk <= confusion_network(lattice, minimise=False).risk + 1e-6
    assert all(sum(each.posterior for each in slot) <= 1 + 1e-9 for slot in network.slots)
    times = [time for each in said for time in (each.start, each.end)]
    assert times == sorted(times) and all(each.start < each.end for each in said)


def test_a_long_lattice_is_read_in_pieces():
    piece = lattice_of({"a b c": 0.4, "a d x": 0.3, "e d c": 0.3, "x": 0.0001})
    long = joined([replace(piece, frames=piece.frames + 30 * number) for number in range(300)])
    long.arcs["end"] = long.frames[long.arcs["source"]] + 10
    assert [len(each.arcs) for each in long.pieces(3000)] == [100 * len(piece.arcs)] * 3
    words = confusion_network(long).words()
    assert [each.word for each in words] == ["a", "d", "c"] * 300 and words[-1].end == 90


@SEEDS
def test_rescoring_changes_each_paths_score_by_the_two_models_difference(seed):
    lattice, old, new = random_lattice(seed, 7), ngrams(seed, 2).automaton(), ngrams(9, 1 + seed % 4).automaton()
    _, words, scores = listed(lattice)
    changes = np.array([new.log_probability(each) - old.log_probability(each) for each in words])
    _, found, rescored = listed(Rescorer(old, new)(lattice))
    expected, got = sorted(zip(words, scores + 2 * changes, strict=True)), sorted(zip(found, rescored, strict=True))
    assert [each for each, _ in got] == [each for each, _ in expected]
    assert [each for _, each in got] == pytest.approx([each for _, each in expected], abs=1e-4)


def test_a_rescoring_model_may_lack_some_words_but_not_all(tmp_path, caplog):
    old = ngrams(0, 1).automaton()
    write_arpa(tmp_path / "some", ngrams(1, 1, "ABCz"))
    write_arpa(tmp_path / "none", ngrams(1, 2, "xyz"))
    with caplog.at_level(logging.WARNING):
        new = read_rescoring(tmp_path / "some", old, Cache(None))
    assert "lacks 1 of the recogniser's 4 words, which keep their first scores: d" in caplog.text
    rescored = dict(Rescorer(old, new)(lattice_of({"a": 0.5, "a d": 0.5})).nbest(2))
    assert rescored["a",] == pytest.approx(rescored["a", "d"])
    assert rescored["a",] == pytest.approx(np.log(0.5) + new.log_probability("a") - old.log_probability("a"))
    with pytest.raises(AsrkitError, match="has none of the recogniser's words"):
        read_rescoring(tmp_path / "none", old, Cache(None))


def test_calibration_finds_the_true_curve_from_many_words_and_stays_modest_after_a_few():
    rng, true = np.random.default_rng(0), Calibration(-1.5, 1.2)
    evidence = evidence_of(rng.beta(1, 0.2, 20_000), 8)
    fitted = Calibration.fit(evidence, rng.random(len(evidence)) < true(evidence))
    assert [fitted.bias, fitted.slope] == pytest.approx([-1.5, 1.2], abs=0.08)
    faultless = Calibration.fit(evidence_of([1.0] * 300, 25), np.ones(300, bool))
    assert faultless(evidence_of([0.5, 1], 25)).tolist() == [
        pytest.approx(0.4, abs=0.1),
        pytest.approx(0.98, abs=0.009),
    ]
    assert Calibration.fit(np.zeros(0), np.zeros(0)) == Calibration()

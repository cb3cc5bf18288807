import itertools

import numpy as np
import pytest

from asrkit import AsrkitError, score
from asrkit.scoring import bootstrap, compare, holm, ranking
from asrkit.scoring.decibels import snr_gain
from asrkit.scoring.ranking import rank
from benchmarks.intervals import from_counts
from benchmarks.verdicts import Design, trial_shares


def systems(rates, speakers=8, each=30, seed=0):
    generator, owners = np.random.default_rng(seed), np.repeat(np.arange(speakers), each)
    lengths = np.full(len(owners), 10)
    return {name: from_counts(owners, lengths, generator.binomial(lengths, rate)) for name, rate in rates.items()}


@pytest.mark.parametrize("rivals", [(0.3,) * 8, (0.3,)])
def test_false_wins_are_rare_and_the_stated_difference_is_found_with_five_speakers(monkeypatch, rivals):
    monkeypatch.setattr(bootstrap, "_RESAMPLES", 300)
    monkeypatch.setattr(ranking, "_REPEATS", 300)
    shares = trial_shares(Design(5, 8, 40, rivals), 250)
    assert shares["false wins"] <= 0.05 and shares["false losses"] <= 0.05
    assert shares["found"] == pytest.approx(0.8, abs=0.08)


@pytest.mark.parametrize("speakers", [2, 8])
def test_each_pair_is_the_paired_test_corrected_within_its_family(speakers):
    scores = systems({"mine": 0.2, "a": 0.22, "b": 0.23, "c": 0.3}, speakers)
    found = rank(scores, own=["mine"])
    pairs = list(itertools.combinations(scores, 2))
    for family in pairs[:3], pairs[3:]:
        alone = [compare(scores[other], scores[one]) for one, other in family]
        for (one, other), plain, adjusted in zip(family, alone, holm([each.p_value for each in alone]), strict=True):
            pair = found.pair(one, other)
            assert (pair.difference, *pair.interval) == pytest.approx((plain.difference, *plain.interval))
            assert (pair.p_value, pair.adjusted_p_value) == pytest.approx((plain.p_value, adjusted))
            assert found.pair(other, one).adjusted_p_value == pair.adjusted_p_value


def test_ties_places_and_outcomes():
    scores = systems({"weak": 0.5, "mine": 0.2, "equal": 0.2, "oracle": 0.05})
    found = rank(scores, ["mine"], ["oracle"])
    assert list(found.rates)[::3] == ["oracle", "weak"] and found.tied_with("mine") == ["equal"]
    assert [found.places(name) for name in scores] == [(3, 3), (1, 2), (1, 2), None]
    assert found.outcome("mine", ["weak"]) == "better" and found.outcome("mine", ["weak", "equal"]) == "undecided"
    assert found.outcome("weak", ["mine", "equal"]) == "worse"


def test_more_speakers_and_fewer_close_rivals_detect_less():
    rates = {"mine": 0.2, **dict.fromkeys("abcd", 0.2)}
    few, many = (rank(systems(rates, speakers), ["mine"]).detectable("mine", "abcd") for speakers in (10, 40))
    assert 1.6 < few / many < 3.2
    assert rank(systems({"mine": 0.2, "a": 0.2}, 40), ["mine"]).detectable("mine", "a") < many


def test_systems_without_errors_tie_and_could_not_show_a_win():
    found = rank(systems({"a": 0, "b": 0}))
    assert found.pair("a", "b") == (0, (0, 0), 1, 1) and found.detectable("a", ["b"]) > 6 / 2400
    with pytest.raises(AsrkitError, match="same utterances"):
        rank({"a": score({"a": "x"}, {"a": "x"}), "b": score({"b": "x"}, {"b": "x"})})


def test_a_shifted_curve_gives_its_shift_in_decibels():
    snrs, covered = [20, 15, 10, 5, 0], 0
    for seed in range(20):
        ours, theirs = (
            list(systems({snr: 0.9 / (1 + np.exp((snr + shift - 8) / 4)) for snr in snrs}, seed=[seed, shift]).values())
            for shift in (3, 0)
        )
        gain, (low, high) = snr_gain(snrs, ours, theirs)
        assert gain == pytest.approx(3, abs=0.5) and high - low < 1.5
        covered += low <= 3 <= high
    assert covered >= 17 and snr_gain(snrs, theirs, ours).decibels == pytest.approx(-gain)
    assert snr_gain([20, 15], ours[:2], theirs[3:]) is None

import numpy as np
import pytest
from scipy import special

from asrkit import AsrkitError, score
from asrkit.scoring import bootstrap, compare, compare_all, pool
from benchmarks.intervals import coverage, from_counts, simulate


@pytest.mark.parametrize(("speakers", "each", "words", "rate"), [(2, 30, 8, 0.2), (6, 12, 8, 0.2), (30, 4, 1, 0.3)])
def test_intervals_cover_the_truth_95_times_in_100(monkeypatch, speakers, each, words, rate):
    monkeypatch.setattr(bootstrap, "_RESAMPLES", 200)
    assert coverage(speakers, each, words, rate, 1000) == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize("freedom", [1, 2.5, 5, 40, 999])
def test_students_distribution_equals_scipys(freedom):
    spread = bootstrap.Spread(2.0, freedom)
    assert spread.margin() == pytest.approx(2 * special.stdtrit(freedom, 0.975), rel=1e-4)
    assert spread.p_value(-6.0) == pytest.approx(2 * special.stdtr(freedom, -3), rel=1e-3)


def test_many_utterances_give_the_binomial_interval():
    errors = np.random.default_rng(0).binomial(1, 0.2, 10_000)
    low, high = from_counts(errors * 0, errors * 0 + 1, errors).interval
    assert (high - low) / 2 == pytest.approx(1.96 * 0.4 / 100, rel=0.08)


def test_no_errors_or_nothing_right_is_not_certainty():
    said = dict.fromkeys(range(300), "yes")
    assert score(said, said).interval == pytest.approx((0, 0.0126), abs=1e-4)
    assert score(said, dict.fromkeys(said, "no")).interval == pytest.approx((0.9874, 1), abs=1e-4)


def test_repeats_of_the_same_utterances_add_no_evidence():
    baseline, system, *_ = simulate(np.random.default_rng(0), 2, 30, 8, 0.2)
    assert pool([baseline] * 3).interval == pytest.approx(baseline.interval)
    once, repeated = compare(baseline, system), compare(pool([baseline] * 3), pool([system] * 2))
    assert (repeated.p_value, repeated.mapsswe_p_value) == pytest.approx((once.p_value, once.mapsswe_p_value))


def test_a_handful_of_changes_is_never_significant():
    said = dict.fromkeys(range(300), "yes")
    perfect = score(said, said)
    few, many = (score(said, said | dict.fromkeys(range(count), "no")) for count in (5, 15))
    assert compare(perfect, perfect).p_value == compare(perfect, perfect).mapsswe_p_value == 1
    assert compare(few, perfect).p_value == 2 / 2**5
    first, second = compare_all([(many, perfect), (few, perfect)])
    assert first.significant and not second.significant
    assert (first.difference, first.adjusted_p_value) == (-0.05, 2 * first.p_value)


def test_only_scores_of_the_same_utterances_compare():
    with pytest.raises(AsrkitError, match="only one of the two scores has a, b"):
        compare(score({"a": "x"}, {"a": "x"}), score({"b": "x"}, {"b": "x"}))

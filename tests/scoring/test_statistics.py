import numpy as np
import pytest
from scipy import special

from asrkit import AsrkitError, score
from asrkit.scoring import Alignment, Normalisation, Score, bootstrap, compare, compare_all, pool


def from_counts(speakers, lengths, errors):
    rows = enumerate(zip(speakers.tolist(), lengths.tolist(), errors.tolist(), strict=True))
    utterances = (Alignment(f"u{k}", f"s{s}", "", "", "S" * e + "C" * (n - e)) for k, (s, n, e) in rows)
    return Score(tuple(utterances), Normalisation())


def simulate(generator, speakers, each, words, rate):
    """Two systems whose true rates are ``rate`` and 0.8 of it, and the first's true rate.

    Speakers differ in rate and in size, errors cluster in utterances, and the second system helps some speakers more
    than others. With too few speakers to resample, the truth is that for these speakers.
    """
    owners = np.repeat(np.arange(speakers), generator.integers(each // 2, each * 3 // 2 + 1, speakers))
    lengths = generator.integers(1, 2 * words, len(owners))
    rates = generator.beta(30 * rate, 30 * (1 - rate), speakers)[owners].clip(1e-6)
    chances = generator.beta(8 * rates, 8 * (1 - rates))
    gains = generator.uniform(0.6, 1.0, speakers)[owners]
    scores = [from_counts(owners, lengths, generator.binomial(lengths, p)) for p in (chances, chances * gains)]
    if speakers < bootstrap.ENOUGH_SPEAKERS:
        return *scores, rates.mean(), (rates * (gains - 1)).mean()
    return *scores, rate, -0.2 * rate


@pytest.mark.parametrize(("speakers", "each", "words", "rate"), [(2, 30, 8, 0.2), (6, 12, 8, 0.2), (30, 4, 1, 0.3)])
def test_intervals_cover_the_truth_95_times_in_100(monkeypatch, speakers, each, words, rate):
    monkeypatch.setattr(bootstrap, "_RESAMPLES", 200)
    generator, covered = np.random.default_rng(0), []
    for _ in range(1000):
        baseline, system, *truths = simulate(generator, speakers, each, words, rate)
        intervals = baseline.interval, compare(baseline, system).interval
        covered.append([low <= truth <= high for (low, high), truth in zip(intervals, truths, strict=True)])
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.02)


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

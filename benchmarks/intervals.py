"""How often the 95% intervals of an error rate, and of a difference between two, hold the truth in simulation."""

import numpy as np

from asrkit.scoring import Alignment, Normalisation, Score, compare
from benchmarks.harness import Bench

TRIALS = 2000
# Speakers, utterances each, words in an utterance, error rate.
DESIGNS = [
    (2, 75, 20, 0.3),
    (5, 30, 20, 0.25),
    (6, 50, 1, 0.1),
    (10, 13, 6, 0.05),
    (10, 13, 6, 0.4),
    (40, 5, 10, 0.1),
]


def from_counts(speakers: np.ndarray, lengths: np.ndarray, errors: np.ndarray) -> Score:
    """The score of utterances with so many words and substitutions."""
    rows = enumerate(zip(speakers.tolist(), lengths.tolist(), errors.tolist(), strict=True))
    utterances = (Alignment(f"u{k}", f"s{s}", "", "", "S" * e + "C" * (n - e)) for k, (s, n, e) in rows)
    return Score(tuple(utterances), Normalisation())


def simulate(
    generator: np.random.Generator, speakers: int, each: int, words: int, rate: float
) -> tuple[Score, Score, float, float]:
    """Two systems whose true rates are ``rate`` and 0.8 of it; then the first's true rate, and the true difference.

    Speakers differ in rate and in size, errors cluster in utterances, and the second system helps some speakers more
    than others. With too few speakers to resample, the truth is that for these speakers.
    """
    owners = np.repeat(np.arange(speakers), generator.integers(each // 2, each * 3 // 2 + 1, speakers))
    lengths = generator.integers(1, 2 * words, len(owners))
    rates = generator.beta(30 * rate, 30 * (1 - rate), speakers)[owners].clip(1e-6)
    chances = generator.beta(8 * rates, 8 * (1 - rates))
    gains = generator.uniform(0.6, 1.0, speakers)[owners]
    first, second = (from_counts(owners, lengths, generator.binomial(lengths, p)) for p in (chances, chances * gains))
    if first.resampled == "utterances":
        return first, second, rates.mean(), (rates * (gains - 1)).mean()
    return first, second, rate, -0.2 * rate


def coverage(speakers: int, each: int, words: int, rate: float, trials: int) -> np.ndarray:
    """The shares of trials in which the rate's interval, and the difference's, hold the truth."""
    generator, covered = np.random.default_rng(0), []
    for _ in range(trials):
        baseline, system, *truths = simulate(generator, speakers, each, words, rate)
        intervals = baseline.interval, compare(baseline, system).interval
        covered.append([low <= truth <= high for (low, high), truth in zip(intervals, truths, strict=True)])
    return np.mean(covered, axis=0)


def run(bench: Bench) -> None:
    for design in DESIGNS:
        name = "coverage: {} speakers x {} utterances x {} words, rate {:.0%}".format(*design)
        bench.note(name, "rate {:.1%}, difference {:.1%}".format(*coverage(*design, TRIALS)))

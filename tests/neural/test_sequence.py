import itertools

import numpy as np
import pytest

from asrkit.neural import sequence
from asrkit.neural.sequence import Denominator

STATES, STRIDE = 4, 3


def random_labels(rng, frames):
    return np.repeat(rng.integers(0, STATES, frames), rng.integers(1, 7, frames))[:frames].astype(np.int32)


def log_numerator(b, labels):
    """By listing every way to move the boundaries."""
    starts = np.flatnonzero(np.diff(labels)) + 1
    states, frames, most = labels[[0, *starts]], len(labels), sequence._TOLERANCE
    choices = [range(max(start - most, 1), min(start + most, frames - 1) + 1) for start in starts]
    lengths = (np.diff([0, *moved, frames]) for moved in itertools.product(*choices))
    return np.log(sum(b[np.arange(frames), np.repeat(states, each)].prod() for each in lengths if each.min() > 0))


def log_denominator(b, weights):
    alpha = np.zeros(STATES)
    for row in b:
        alpha = (alpha @ weights + float(sequence._LEAK) / (STATES + 1) * (alpha.sum() or 1)) * row
    return np.log(alpha.sum())


@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_is_that_of_the_objective(seed):
    rng, chunks, steps = np.random.default_rng(seed), 18, 4
    denominator = Denominator([random_labels(rng, 12) for _ in range(2)], STATES)
    weights = denominator.weights.toarray()[:STATES, :STATES].astype(float)
    labels = np.array([random_labels(rng, steps * STRIDE) for _ in range(chunks)])
    scores = rng.uniform(-4, 0, (chunks, steps, STATES))
    found = denominator.gradient(np.exp(scores).astype(np.float32), labels.reshape(chunks, steps, STRIDE))

    def objective(own, chunk):
        b = np.exp(own).repeat(STRIDE, axis=0)
        return log_numerator(b, labels[chunk]) - log_denominator(b, weights)

    for chunk in 0, chunks - 1:
        for direction in rng.normal(0, 1e-5, (3, steps, STATES)):
            change = objective(scores[chunk] + direction, chunk) - objective(scores[chunk] - direction, chunk)
            assert (found[chunk] * direction).sum() * 1e5 == pytest.approx(change / 2 * 1e5, abs=1e-3)


def test_the_bigram_counts_moves_and_staying_is_free():
    weights = Denominator([np.array([0, 0, 0, 1, 1]), np.array([0, 2, 0, 1])], 3).weights.toarray()
    assert weights == pytest.approx(np.array([[1, 2 / 3, 1 / 3, 0], [0, 1, 0, 1], [1, 0, 1, 0], [1, 0, 0, 1]]))


def test_a_gap_between_utterances_keeps_them_apart():
    rng = np.random.default_rng(0)
    denominator = Denominator([random_labels(rng, 12) for _ in range(9)], STATES)
    labels = np.tile(random_labels(rng, 10 * STRIDE).reshape(1, 10, STRIDE), (2, 1, 1))
    labels[:, 4:7] = -1
    likelihoods = rng.uniform(0.01, 1, (2, 10, STATES)).astype(np.float32)
    likelihoods[1, :4] = likelihoods[0, :4]
    found = denominator.gradient(likelihoods, labels)
    assert np.abs(found[0, :4]).max() > 0.1
    assert found[0, :4] == pytest.approx(found[1, :4], abs=1e-4)

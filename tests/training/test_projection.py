"""LDA and MLLT, on two words of one state whose columns are correlated."""

import numpy as np
import pytest

from tests.training.known import errors, fit, gaussians, projected, states_of


def spoken(seed, means, mixings, length, copies):
    rng = np.random.default_rng(seed)
    pairs = list(zip("ab", means, np.array(mixings), strict=True)) * copies
    return [(word, mean + rng.normal(size=(length, len(mean))) @ mixing) for word, mean, mixing in pairs]


def by_word(examples, change):
    return [np.vstack([change(frames) for word, frames in examples if word == wanted]) for wanted in "ab"]


def spliced(frames):
    padded = np.pad(frames, ((4, 4), (0, 0)), "edge")
    return np.hstack([padded[start : start + len(frames)] for start in range(9)])


def separation(first, second):
    """The squared Mahalanobis distance between two classes, which Fisher's direction keeps whole."""
    difference = first.mean(axis=0) - second.mean(axis=0)
    return difference @ np.linalg.solve((np.cov(first.T) + np.cov(second.T)) / 2, difference)


def test_lda_keeps_fishers_direction_and_finds_words_under_a_noise_that_all_columns_share():
    source = [(0.2, -0.2), (-0.2, 0.2)], [[[10, 10], [0.3, -0.3]]] * 2
    train, test = spoken(0, *source, 20, 200), spoken(1, *source, 20, 50)
    recogniser = fit(train, lda=True)
    kept = by_word(train, lambda frames: projected(recogniser, frames))
    assert kept[0].shape[1] == 7
    assert separation(*kept) == pytest.approx(separation(*by_word(train, spliced)), rel=0.01)
    assert errors(recogniser, test) == 0 and errors(fit(train), test) > 20


def test_mllt_makes_both_words_covariances_diagonal_and_the_model_follows():
    """One map can do that for any two covariances, while LDA does it only for their average."""
    train = spoken(0, [(1, 0), (-1, 0)], [[[2, 2], [0.5, -0.5]], [[0.5, 0.5], [2, -2]]], 100, 100)
    recogniser = fit(train, lda=True)
    for word, frames in zip("ab", by_word(train, lambda frames: projected(recogniser, frames)), strict=True):
        [state] = states_of(recogniser, word)
        lost = -np.linalg.slogdet(np.corrcoef(frames.T))[1] / 2  # A diagonal Gaussian's loss, in nats a frame.
        assert lost < 0.05
        np.testing.assert_allclose(gaussians(recogniser).means[state], frames.mean(axis=0), atol=0.01)

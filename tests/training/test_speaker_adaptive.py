"""adapt = "fmllr", on speakers who each put the same four words through an affine map of their own."""

import numpy as np
import pytest

from tests.training.known import errors, fit, gaussians, states_of

MEANS = {"a": (2, 2), "b": (2, -2), "c": (-2, 2), "d": (-2, -2)}


def speaker(rng, name, offset, gain=1.0):
    """Each word's own mean also wanders, by a deviation of 0.5, so that its frames together cannot settle a doubt."""
    return [
        (word, gain * (rng.normal(MEANS[word], 0.5) + rng.normal(0, 0.5, (25, 2))) + offset, name)
        for word in "abcd" * 25
    ]


@pytest.fixture(scope="module")
def train():
    rng, offsets = np.random.default_rng(0), [(1, 1), (1, -1), (-1, 1), (-1, -1)]
    return [example for name, offset in enumerate(offsets) for example in speaker(rng, name, offset)]


@pytest.fixture(scope="module")
def recogniser(train):
    return fit(train, adapt="fmllr")


def test_the_adaptive_model_has_lost_the_variance_between_speakers(recogniser):
    """Means 2 from the centre have a variance of 0.5 within a speaker and 1.5 in all. The scale itself is free."""
    model = gaussians(recogniser, adaptive=True)
    assert np.mean(model.variances / model.means.var(axis=0)) == pytest.approx(0.5 / 4, rel=0.15)


def test_the_first_pass_model_fits_frames_that_have_no_transform(recogniser, train):
    for word in MEANS:
        frames, [state] = np.vstack([each[1] for each in train if each[0] == word]), states_of(recogniser, word)
        np.testing.assert_allclose(gaussians(recogniser).means[state], frames.mean(axis=0), atol=0.01)
        np.testing.assert_allclose(gaussians(recogniser).variances[state], frames.var(axis=0), rtol=0.05)


def test_a_new_speakers_map_is_undone_without_transcripts(recogniser, train):
    test = speaker(np.random.default_rng(1), "new", offset=(1.3, -1.3), gain=0.8)
    assert errors(recogniser, test) <= 2 and errors(fit(train), test) >= 15


def test_held_out_speakers_join_the_adaptive_model():
    """Half the speakers say b nearer to a and half nearer to c, which no affine map undoes. All ten put it midway."""
    rng = np.random.default_rng(0)
    train = [
        (word, rng.normal(mean, 1, (50, 1)), voice)
        for voice in range(10)
        for word, mean in [("a", -30), ("b", 6 * (-1) ** voice), ("c", 30)] * 4
    ]
    recogniser = fit(train, adapt="fmllr", grammar="loop", lm_weight=None)
    a, b, c = (gaussians(recogniser, adaptive=True).means[states_of(recogniser, word)].item() for word in "abc")
    assert (b - a) / (c - a) == pytest.approx(0.5, abs=0.003)

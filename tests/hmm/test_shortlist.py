import numpy as np
import pytest

from asrkit.hmm import GaussianEmissions
from tests.builders import naive_scores, random_mixtures, random_model


def large_model(rng, streams=1):
    model = random_model(rng, 3, context=True)
    return model.with_streams(random_mixtures(rng, model.hmm.states, 3, most=8) for _ in range(streams))


@pytest.mark.parametrize("weights", [[1], [0.3, 0.7]])
def test_silence_and_the_states_near_the_best_get_true_scores_and_the_rest_rough_ones(weights):
    rng = np.random.default_rng(0)
    model, frames = large_model(rng, len(weights)), rng.normal(size=(42, 3 * len(weights)))
    true, rough = (
        np.average(list(map(naive_scores, each.streams, np.hsplit(frames[2:], len(weights)), strict=True)), 0, weights)
        for each in (model, model.merged)
    )
    gaps = rough.max(axis=1, keepdims=True) - rough
    near = np.minimum.reduceat(gaps, [0, 16, 32]).repeat([16, 16, 8], axis=0) < 0.2
    emissions = GaussianEmissions(model, frames, np.array(weights))
    assert 0 < near.mean() < 0.8
    assert emissions.shortlisted(0.2).block(2, 42) == pytest.approx(
        np.where(near | model.tying.silent, true, rough), abs=1e-3
    )
    assert emissions.shortlisted(np.inf) is emissions


def test_a_merged_state_has_the_mean_and_variance_of_its_mixture():
    rng = np.random.default_rng(1)
    model = large_model(rng)
    (mixtures,), (merged,) = model.streams, model.merged.streams
    own = np.flatnonzero(mixtures.owners == np.diff(mixtures.first).argmax())
    picks = rng.choice(own, 100_000, p=mixtures.weights[own])
    drawn, state = rng.normal(mixtures.means[picks], mixtures.variances[picks] ** 0.5), mixtures.owners[own[0]]
    assert merged.means[state] == pytest.approx(drawn.mean(axis=0), abs=0.03)
    assert merged.variances[state] == pytest.approx(drawn.var(axis=0), rel=0.03)

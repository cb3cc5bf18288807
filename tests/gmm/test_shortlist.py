import numpy as np
import pytest

from asrkit.gmm.shortlist import merged, shortlisted_scores
from asrkit.hmm import GaussianEmissions
from tests.builders import naive_scores, random_mixtures, random_model


@pytest.mark.parametrize(("count", "dimensions"), [(1, 1), (7, 4), (50, 13), (33, 40)])
def test_states_near_the_best_get_true_scores_and_the_rest_rough_ones(count, dimensions):
    rng = np.random.default_rng(count)
    mixtures, frames = random_mixtures(rng, 30, dimensions, most=7), rng.normal(size=(count, dimensions))
    true, rough = naive_scores(mixtures, frames), naive_scores(merged(mixtures), frames)
    gaps = rough.max(axis=1, keepdims=True) - rough
    margins = rng.choice([0.5 * np.median(gaps), 1.5 * np.median(gaps), np.inf], 30)
    found = shortlisted_scores(frames, mixtures, merged(mixtures), margins)
    assert found == pytest.approx(np.where(gaps < margins, true, rough), rel=1e-4, abs=1e-3)


def test_silence_is_always_scored_in_full_and_an_infinite_margin_changes_nothing():
    rng = np.random.default_rng(0)
    model = random_model(rng, 3, context=True)
    model = model.with_streams([random_mixtures(rng, model.hmm.states, 3, most=8)])
    emissions, silent = GaussianEmissions(model, rng.normal(size=(20, 3))), model.tying.silent
    true, guessed = emissions.block(2, 20), emissions.shortlisted(0.1).block(2, 20)
    assert guessed[:, silent] == pytest.approx(true[:, silent], abs=1e-3)
    assert guessed != pytest.approx(true, abs=1e-3)
    assert emissions.shortlisted(np.inf) is emissions

import numpy as np
import pytest
from scipy.special import logsumexp

from asrkit.hmm import GaussianEmissions, Pronunciations, align, build_graphs, sweep
from asrkit.language import Lexicon
from tests.builders import naive_forward, naive_scores, random_model, spoken_rows

LEXICON = Lexicon.from_entries([("a", "x"), ("a", "y z"), ("b", "z x y"), ("c", "y"), ("c", "x x")])


def case(seed, frames=25):
    rng = np.random.default_rng(seed)
    model = random_model(rng, 3, context=seed % 2, silence=seed % 3 > 0)
    words = list(rng.choice(LEXICON.words, rng.integers(1, 4)))
    return model, words, rng.normal(size=(frames, 3)).astype(np.float32)


def aligned(model, words, frames, **options):
    graphs = build_graphs([words], Pronunciations(LEXICON, model.hmm))
    return align(model, frames, np.array([0, len(frames)]), graphs, **options)


@pytest.mark.parametrize("seed", range(12))
def test_viterbi_finds_the_best_of_all_pronunciations_and_pauses(seed):
    model, words, frames = case(seed)
    scores = naive_scores(model.streams[0], frames)
    best = max(
        naive_forward(row, scores, model.hmm.self_loops, np.maximum)[1]
        for row in spoken_rows(words, LEXICON, model.tying)
    )
    alignment = aligned(model, words, frames, beam=np.inf)
    assert alignment.log_likelihoods[0] == pytest.approx(best, abs=2e-3)

    order = np.argsort(alignment.occupancy.frame)
    states, leaves = alignment.occupancy.state[order], np.append(np.diff(alignment.slots[order]) != 0, True)
    path = scores[np.arange(len(frames)), states] + np.log(
        np.where(leaves, 1 - model.hmm.self_loops[states], model.hmm.self_loops[states])
    )
    assert path.sum() == pytest.approx(best, abs=2e-3)


@pytest.mark.parametrize("seed", range(12))
def test_forward_backward_equals_the_textbook_recursions(seed):
    model, words, frames = case(seed)
    scores, rows = naive_scores(model.streams[0], frames), list(spoken_rows(words, LEXICON, model.tying))
    forward = [naive_forward(row, scores, model.hmm.self_loops, np.logaddexp) for row in rows]
    total = logsumexp([score for _, score in forward])
    gamma, exits = np.zeros(scores.shape), np.zeros(len(model.hmm.self_loops))
    for row, (alpha, score) in zip(rows, forward, strict=True):
        beta = naive_forward(row[::-1], scores[::-1], model.hmm.self_loops, np.logaddexp)[0][::-1, ::-1]
        np.add.at(gamma.T, row, np.exp(alpha + beta - scores[:, row] + np.log1p(-model.hmm.self_loops[row]) - total).T)
        np.add.at(exits, row, np.exp(score - total))

    alignment, found = aligned(model, words, frames, soft=True, beam=np.inf), np.zeros(scores.shape)
    np.add.at(found, alignment.occupancy[:2], alignment.occupancy.weight)
    assert alignment.log_likelihoods[0] == pytest.approx(total, abs=5e-3)
    np.testing.assert_allclose(found, gamma, atol=0.02)
    np.testing.assert_allclose(alignment.exits, exits, atol=0.05)


def test_a_beam_and_scoring_in_blocks_change_nothing_on_a_long_utterance():
    model, _, frames = case(1, frames=700)
    exact, pruned = (aligned(model, ["a", "b", "c"] * 20, frames, beam=beam) for beam in (np.inf, 400))
    assert pruned.log_likelihoods == pytest.approx(exact.log_likelihoods)
    assert (pruned.path(700) == exact.path(700)).all()


@pytest.mark.parametrize(("words", "frames"), [(["b", "b"], 5), (["a"], 0), (["unknown"], 20)])
def test_an_utterance_with_no_path_has_no_occupancy(words, frames):
    model, _, values = case(1, frames)
    alignment = aligned(model, words, values)
    assert alignment.log_likelihoods[0] == -np.inf
    assert len(alignment.slots) == 0


@pytest.mark.parametrize("soft", [False, True])
def test_runs_that_are_worked_out_again_give_the_same_path(soft, monkeypatch):
    monkeypatch.setattr(sweep, "_RUN", 64)
    monkeypatch.setattr(sweep, "_KEPT_CELLS", 10_000)
    model, _, frames = case(1, frames=700)
    words = ["a", "b", "c"] * 20
    graphs = build_graphs([words], Pronunciations(LEXICON, model.hmm))
    path = sweep.sweep(GaussianEmissions(model, frames), graphs, 400, soft)
    whole = aligned(model, words, frames, beam=400, soft=soft)
    assert path.log_likelihood == pytest.approx(whole.log_likelihoods[0])
    found, expected = np.zeros((2, 700, model.hmm.states))
    np.add.at(found, path.occupancy[:2], path.occupancy.weight)
    np.add.at(expected, whole.occupancy[:2], whole.occupancy.weight)
    np.testing.assert_allclose(found, expected, atol=0.01)

import numpy as np
import pytest

from asrkit.hmm import GaussianEmissions
from asrkit.search import SearchOptions
from asrkit.search.outlook import ONWARD, OUTLOOK, outlook
from tests.builders import spoken_rows
from tests.search.test_decoder import LEXICON, case, decoder


@pytest.mark.parametrize("seed", range(6))
def test_looking_ahead_changes_no_score_and_closes_no_path(seed, tmp_path):
    model, language, frames = case(seed, tmp_path)
    search, emissions = decoder(model, language).search, GaussianEmissions(model, frames)
    plain, ahead = (
        dict(
            search(emissions, SearchOptions(1, 0, beam=500, lattice_beam=500, patient=True, looks_ahead=looks)).nbest(
                10_000
            )
        )
        for looks in (False, True)
    )
    assert ahead == pytest.approx(plain, abs=1e-3)


def test_the_outlook_is_the_best_way_on_less_a_constant(tmp_path):
    model, language, frames = case(1, tmp_path)
    graph, scores, steps = decoder(model, language)._network.graph, model.scores(frames), model.hmm.transitions
    moves = np.full((model.hmm.states,) * 2, -np.inf)
    for last, hub in graph.leaving:
        moves[last, graph.entering[graph.entering[:, 0] == hub, 1]] = steps[last, 1] - 3
    moves[tuple(graph.inside.T)] = steps[graph.inside[:, 0], 1]
    np.fill_diagonal(moves, np.maximum(moves.diagonal(), steps[:-1, 0]))
    expected = np.zeros(scores.shape)
    for t in reversed(range(len(scores) - 1)):
        expected[t] = (moves + scores[t + 1] + expected[t + 1]).max(axis=1)
    found = outlook(scores, graph, steps, 3.0)[:, OUTLOOK]
    assert found - found[:, :1] == pytest.approx(expected - expected[:, :1], abs=1e-3)


def test_with_few_tokens_it_finds_better_paths_across_blocks(tmp_path):
    model, language, _ = case(1, tmp_path)
    rng, mixtures = np.random.default_rng(0), model.streams[0]
    states = np.concatenate([next(iter(spoken_rows([w], LEXICON, model.tying))) for w in rng.choice(list("bce"), 200)])
    frames = mixtures.means[mixtures.first[states]].repeat(2, axis=0) + rng.normal(size=(2 * len(states), 3))
    exact, plain, ahead = (
        decoder(model, language).search(GaussianEmissions(model, frames), SearchOptions(1, 0, **limits)).lattice()
        for limits in ({}, {"max_active": 4}, {"max_active": 4, "looks_ahead": True})
    )
    exact, plain, ahead = (each.nbest(1)[0].score for each in (exact, plain, ahead))
    assert -1e-3 < exact - ahead < (exact - plain) / 2


@pytest.mark.parametrize("seed", range(4))
def test_no_state_that_the_network_leads_to_beats_the_onward_bound(seed, tmp_path):
    model, language, frames = case(seed, tmp_path)
    network, scores = decoder(model, language)._network, model.scores(frames)
    found, rows = outlook(scores, network.graph, model.hmm.transitions, 3.0), network.arcs.tolist()

    def following(first, last):
        for _, state, _, *own in rows[first:last]:
            yield from following(*own) if state < 0 else [state]

    pairs = {(state, after) for _, state, _, *own in rows if state >= 0 for after in following(*own)}
    before, after = np.array([pair for pair in pairs if max(pair) < model.hmm.states]).T
    slack = found[:, ONWARD, before] - (scores + found[:, OUTLOOK])[:, after]
    assert slack.min() == pytest.approx(0, abs=1e-3)

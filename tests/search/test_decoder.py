import itertools

import numpy as np
import pytest

from asrkit.hmm import GaussianEmissions, Pronunciations, align, build_graphs
from asrkit.hmm.sweep import sweep
from asrkit.language import Lexicon, estimate_ngrams, isolated_words, read_arpa, word_loop, write_arpa
from asrkit.lattice import traced
from asrkit.runtime.cache import Cache
from asrkit.search import Decoder, SearchOptions, build_network
from tests.builders import random_model, spoken_rows
from tests.lattice.examples import every_path

# Shared prefixes, one word inside another, homophones, one-phone words and variants.
LEXICON = Lexicon.from_entries([("a", "x"), ("a", "y z"), ("b", "y z x"), ("c", "y z y x"), ("d", "y z"), ("e", "z y")])
FRAMES = 7


def case(seed, folder):
    rng = np.random.default_rng(seed)
    model = random_model(rng, 3, context=seed % 4 > 0, silence=seed % 3 > 0)
    sentences = [list(rng.choice(LEXICON.words, rng.integers(1, 5))) for _ in range(12)]
    write_arpa(folder / "lm", estimate_ngrams(sentences, 1 + seed % 4, LEXICON.words))
    language = read_arpa(folder / "lm", Cache(None)) if seed % 5 else word_loop(LEXICON.words)
    return model, language, rng.normal(size=(FRAMES, 3)).astype(np.float32)


def sentences(room):
    yield ()
    for word in LEXICON.words:
        if (length := min(map(len, LEXICON.pronunciations(word)))) <= room:
            yield from ((word, *rest) for rest in sentences(room - length))


def exhaustive(model, language, frames, lm_weight, word_penalty):
    """Every sentence that fits with its Viterbi score, best first."""
    every = list(sentences(len(frames)))
    graphs = build_graphs(every, Pronunciations(LEXICON, model.hmm))
    starts = np.arange(len(every) + 1) * len(frames)
    acoustic = align(model, np.tile(frames, (len(every), 1)), starts, graphs, beam=np.inf).log_likelihoods
    totals = acoustic + [lm_weight * language.log_probability(words) + word_penalty * len(words) for words in every]
    return sorted(((total, words) for total, words in zip(totals, every, strict=True) if total > -np.inf), reverse=True)


def decoder(model, language):
    return Decoder(build_network(Pronunciations(LEXICON, model.hmm), language))


@pytest.mark.parametrize("seed", range(20))
def test_without_pruning_it_equals_exhaustive_viterbi(seed, tmp_path):
    model, language, frames = case(seed, tmp_path)
    expected = exhaustive(model, language, frames, 0.7, 0.4)
    lattice = decoder(model, language).search(
        GaussianEmissions(model, frames), SearchOptions(0.7, 0.4, lattice_beam=np.inf, patient=True)
    )
    found, scores = lattice.nbest(len(expected) + 1), {words: total for total, words in expected}
    assert found[0].words == lattice.best()
    assert dict(found) == pytest.approx(scores, abs=2e-3)
    assert [each.score for each in found] == pytest.approx([total for total, _ in expected], abs=2e-3)
    assert len(every_path(lattice)) == len(expected)


@pytest.mark.parametrize("seed", range(10))
def test_a_lattice_has_exactly_the_sentences_within_its_beam_and_widens_to_give_more(seed, tmp_path):
    model, language, frames = case(seed, tmp_path)
    expected, search = exhaustive(model, language, frames, 0.7, 0.4), decoder(model, language).search
    near = {words: total for total, words in expected if total > expected[0][0] - 3}
    lattice = search(GaussianEmissions(model, frames), SearchOptions(0.7, 0.4, lattice_beam=3))
    assert dict(lattice.nbest(10_000)) == pytest.approx(near, abs=2e-3)
    lattice = search(GaussianEmissions(model, frames), SearchOptions(0.7, 0.4, lattice_beam=0.1, sentences=8))
    assert [each.score for each in lattice.nbest(8)] == pytest.approx([total for total, _ in expected[:8]], abs=2e-3)


@pytest.mark.parametrize("seed", range(1, 7))
def test_each_path_has_the_times_and_the_two_scores_of_its_forced_alignment(seed, tmp_path):
    model, language, frames = case(seed, tmp_path)
    emissions = GaussianEmissions(model, frames)
    lattice = decoder(model, language).search(emissions, SearchOptions(0.7, 0.4, lattice_beam=4))
    for path in every_path(lattice):
        arcs = lattice.arcs[path]
        words, spoken = lattice.spell(arcs["word"]), arcs[arcs["word"] >= 0]
        graph = build_graphs([words], Pronunciations(LEXICON, model.hmm))
        forced = sweep(emissions, graph, np.inf)
        assert arcs["language"].sum() == pytest.approx(language.log_probability(words), abs=1e-3)
        if lattice.scores()[path].sum() > lattice.nbest(1)[0].score - 4 and seed % 4:  # Monophones' paths can tie.
            assert arcs["acoustic"].sum() == pytest.approx(forced.log_likelihood, abs=2e-3)
            positions = np.full(FRAMES, -1)
            for position, arc in enumerate(spoken):
                positions[lattice.frames[arc["source"]] : arc["end"]] = position
            assert positions.tolist() == graph.word[forced.nodes].tolist()


def test_an_isolated_word_has_all_the_others_as_alternatives(tmp_path):
    model, _, frames = case(1, tmp_path)
    language = isolated_words(LEXICON.words)
    options = SearchOptions(1, 0, lattice_beam=7, sentences=10)
    found = decoder(model, language).search(GaussianEmissions(model, 6 * frames), options).nbest(10)
    expected = {words: total for total, words in exhaustive(model, language, 6 * frames, 1, 0)}
    assert len(found) > 3 and found[0].score - found[-1].score > 7
    assert dict(found) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("seed", range(1, 5))
def test_other_weights_pick_what_a_search_with_them_finds(seed, tmp_path):
    model, language, frames = case(seed, tmp_path)
    emissions, search = GaussianEmissions(model, frames), decoder(model, language).search
    lattice = search(emissions, SearchOptions(1, 0, lattice_beam=np.inf, patient=True))
    for weights in itertools.product([0.2, 3], [-4, 5]):
        assert lattice.best(weights) == search(emissions, SearchOptions(*weights)).best()


def test_a_lattice_that_would_be_too_large_says_that_its_beam_is_narrower(tmp_path):
    model, language, _ = case(2, tmp_path)
    emissions = GaussianEmissions(model, np.random.default_rng(0).normal(size=(60, 3)))
    search = decoder(model, language).search
    lattice = search(emissions, SearchOptions(1, 0, lattice_beam=np.inf))
    assert 0 < lattice.beam < 100
    assert lattice.best() == search(emissions, SearchOptions(1, 0)).best()


def test_a_long_search_makes_its_lattice_in_pieces_and_still_scores_its_words_exactly(tmp_path, monkeypatch):
    model, language, _ = case(2, tmp_path)
    frames = np.random.default_rng(0).normal(size=(3000, 3)).astype(np.float32)
    emissions, options = GaussianEmissions(model, frames), SearchOptions(1, 0, beam=40, lattice_beam=2)
    whole, sizes, make = decoder(model, language).search(emissions, options), [], traced.Traced.lattice
    monkeypatch.setattr("asrkit.search.decoder._PIECE", 480)
    monkeypatch.setattr(traced.Traced, "lattice", lambda own: sizes.append(np.ptp((it := make(own)).frames)) or it)
    lattice = decoder(model, language).search(emissions, options)
    assert max(sizes) < 1500 and lattice.frames[[0, -1]].tolist() == [0, 3000]
    assert 0.85 * len(whole.arcs) < len(lattice.arcs) < 1.05 * len(whole.arcs)

    words, score = lattice.nbest(1)[0]
    graphs = build_graphs([words], Pronunciations(LEXICON, model.hmm))
    acoustic = align(model, frames, np.array([0, 3000]), graphs, beam=200).log_likelihoods[0]
    assert words == whole.best()
    assert score == pytest.approx(acoustic + language.log_probability(words), abs=0.05)


def test_speech_cut_off_within_a_word_widens_only_its_last_block(tmp_path, monkeypatch):
    model, _, _ = case(0, tmp_path)
    [row] = spoken_rows(["c"], LEXICON, model.tying)
    frames = 5 * model.streams[0].means[model.streams[0].first[row[0]]] * np.ones((2000, 1))
    scored, block = [], GaussianEmissions.block
    monkeypatch.setattr(GaussianEmissions, "block", lambda *given: scored.append(given[2] - given[1]) or block(*given))
    search = decoder(model, word_loop(["c"])).search
    for beam in 2.0 ** np.arange(12, 0, -1):
        scored.clear()
        if search(GaussianEmissions(model, frames), SearchOptions(1, 0, beam=beam)) and sum(scored) > 2000:
            break
    assert sum(scored) == 2000 + 480


def test_histogram_pruning_never_beats_the_exact_search(tmp_path):
    model, language, _ = case(3, tmp_path)
    frames, search = np.random.default_rng(0).normal(size=(200, 3)), decoder(model, language).search
    exact, narrow, wide = (
        search(GaussianEmissions(model, frames), SearchOptions(1, 0, **limits)).lattice().nbest(1)[0].score
        for limits in ({}, {"max_active": 10}, {"beam": 60, "max_active": 400})
    )
    assert narrow < exact == pytest.approx(wide)


def test_too_few_frames_for_any_sentence_give_no_lattice(tmp_path):
    model, _, frames = case(0, tmp_path)
    assert decoder(model, word_loop(["c"])).search(GaussianEmissions(model, frames[:3]), SearchOptions(1, 0)) is None

import itertools

import numpy as np
import pytest

from asrkit.hmm import GaussianEmissions, Pronunciations, align, build_graphs
from asrkit.language import Lexicon, estimate_ngrams, read_arpa, word_loop, write_arpa
from asrkit.runtime.cache import Cache
from asrkit.search import Decoder, SearchOptions, build_network
from tests.builders import random_model, spoken_rows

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
        GaussianEmissions(model, frames), SearchOptions(0.7, 0.4, lattice_beam=np.inf)
    )
    found, scores = lattice.nbest(8), {words: total for total, words in expected}
    assert found[0].words == lattice.best()
    assert [lattice.score, scores[lattice.best()]] == pytest.approx([expected[0][0]] * 2, abs=2e-3)

    # A runner-up is a real path, though not always the best one for its words.
    assert len({each.words for each in found}) == len(found) > 1
    assert found == sorted(found, key=lambda each: -each.score)
    assert all(each.score <= scores[each.words] + 2e-3 for each in found)


@pytest.mark.parametrize("seed", range(1, 5))
def test_rescoring_picks_the_best_of_the_lattices_sentences_under_the_other_weights(seed, tmp_path):
    model, language, frames = case(seed, tmp_path)
    lattice = decoder(model, language).search(
        GaussianEmissions(model, frames), SearchOptions(1, 0, lattice_beam=np.inf)
    )
    for weight, penalty in itertools.product([0.2, 3], [-4, 5]):
        scores = {
            words: score + (weight - 1) * language.log_probability(words) + penalty * len(words)
            for words, score in lattice.nbest(10_000)
        }
        assert scores[lattice.best((weight, penalty))] == pytest.approx(max(scores.values()), abs=1e-3)


def test_a_long_search_collects_its_traces_and_still_scores_its_words_exactly(tmp_path):
    model, language, _ = case(2, tmp_path)
    frames = np.random.default_rng(0).normal(size=(3000, 3)).astype(np.float32)
    lattice = decoder(model, language).search(
        GaussianEmissions(model, frames), SearchOptions(1, 0, beam=40, lattice_beam=2)
    )
    words = lattice.best()
    graphs = build_graphs([words], Pronunciations(LEXICON, model.hmm))
    acoustic = align(model, frames, np.array([0, 3000]), graphs, beam=200).log_likelihoods[0]
    assert lattice.score == pytest.approx(acoustic + language.log_probability(words), abs=0.05)
    assert len(lattice.confidences()) == len(words)
    assert 0 < min(lattice.confidences()) < max(lattice.confidences()) <= 1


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
    exact = search(GaussianEmissions(model, frames), SearchOptions(1, 0)).score
    assert search(GaussianEmissions(model, frames), SearchOptions(1, 0, max_active=10)).score < exact
    assert search(
        GaussianEmissions(model, frames), SearchOptions(1, 0, beam=60, max_active=400)
    ).score == pytest.approx(exact)


def test_too_few_frames_for_any_sentence_give_no_lattice(tmp_path):
    model, _, frames = case(0, tmp_path)
    assert decoder(model, word_loop(["c"])).search(GaussianEmissions(model, frames[:3]), SearchOptions(1, 0)) is None

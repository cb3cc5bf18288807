import itertools
import math
import random
import re
from collections import defaultdict

import numpy as np
import pytest

from asrkit.language import Lexicon, read_aloud, read_lexicon, train_g2p, word_loop, write_lexicon
from asrkit.language.g2p import graphones
from asrkit.recogniser.vocabulary import language_lexicon
from asrkit.runtime.cache import Cache

SYLLABLES = [onset + vowel for onset in ["c", "sh", "x", "t", "s", "ll", "m"] for vowel in "aeio"]


def said(word):
    """A made-up language: c is soft before e and i, sh and ll are one phone, x is two, and a last e is silent."""
    for letters, phones in ("c(?=[ei])", "S"), ("c", "K"), ("sh", "Z"), ("ll", "L"), ("x", "KS"), ("e$", ""):
        word = re.sub(letters, phones, word)
    return tuple(word.upper())


@pytest.fixture(scope="module")
def words():
    every = ["".join(each) for each in itertools.product(SYLLABLES, repeat=3)]
    return random.Random(0).sample(every, 1200)


@pytest.fixture(scope="module")
def lexicon(words):
    return Lexicon.from_entries((word, said(word)) for word in words[200:])


def test_it_learns_digraphs_double_phones_silent_letters_and_context(lexicon, words):
    found = train_g2p(lexicon).pronounce(words[:200])
    assert sum(found[word][0].phones == said(word) for word in words[:200]) >= 198


@pytest.mark.parametrize("first", [0x430, 0x915, 0xAC00, 0x4E00], ids=["Cyrillic", "Devanagari", "Korean", "Chinese"])
def test_a_script_with_a_sign_for_each_syllable(first):
    signs = {chr(first + number): (*syllable.upper(), "N") for number, syllable in enumerate(SYLLABLES[:9])}
    entries = {"".join(word): sum(map(signs.get, word), ()) for word in itertools.product(signs, repeat=3)}
    held = list(entries)[::13]
    model = train_g2p(Lexicon.from_entries(entry for entry in entries.items() if entry[0] not in held))
    assert all(guesses[0].phones == entries[word] for word, guesses in model.pronounce(held).items())


def test_the_search_agrees_with_a_sum_over_every_graphone_sequence():
    generator = random.Random(0)
    entries = [("".join(generator.choices("abc", k=4)), generator.choices("XY", k=4)) for _ in range(60)]
    model = train_g2p(Lexicon.from_entries(entries), order=3)
    for word in "ab", "ca", "cc":
        sums = defaultdict(float)
        choices = [np.flatnonzero(model.graphone_letter == model.alphabet.index(letter)) for letter in word]
        for sequence in itertools.product(*choices):
            names = list(map(str, sequence))
            phones = tuple(model.phones[each] for each in model.graphone_phones[list(sequence)].flat if each >= 0)
            both = model.forward.log_probability(names) + model.backward.log_probability(names[::-1])
            sums[phones] += math.exp(both / 2)
        found = model.pronounce([word], variants=50)[word]
        assert [each.probability for each in found] == sorted((each.probability for each in found), reverse=True)
        expected = {phones: share / sum(sums.values()) for phones, share in sums.items() if phones}
        assert dict(found) == pytest.approx(expected, abs=1e-5)


def test_expected_counts_agree_with_a_list_of_the_paths():
    runs, run_at = graphones._runs(np.array([0, 1, 0], np.int32), 2)
    sizes = np.array([3]), np.array([3], np.int32), np.array([0]), np.array([0], np.int32)
    *arcs, keys = graphones._arcs(*sizes, np.array([0, 1, 0]) * len(runs), run_at)
    probability, counts = np.random.default_rng(0).uniform(size=len(keys)), np.zeros(len(keys))
    for lengths in (each for each in itertools.product(range(3), repeat=3) if sum(each) == 3):
        steps = zip([0, 1, 0], np.cumsum([0, *lengths]), lengths, strict=False)
        path = [keys.tolist().index(letter * len(runs) + run_at[start, length]) for letter, start, length in steps]
        np.add.at(counts, path, probability[path].prod())
    np.testing.assert_allclose(graphones._expected_counts(*arcs, probability), 3 * counts / counts.sum())


def test_a_model_is_learned_only_when_needed_and_only_once(lexicon, words, tmp_path, monkeypatch):
    cache = Cache(tmp_path)
    reading = read_aloud(lexicon, [f"“{words[300]}-{words[301]},", "привет", "[noise]"], cache)
    assert list(reading.unknown) == ["привет", "[noise]"] and not list(tmp_path.iterdir())
    assert read_aloud(lexicon, words[:1], cache).pronunciations(words[0]) == [said(words[0])]
    monkeypatch.setattr("asrkit.language.g2p.model.train_g2p", lambda _: pytest.fail("learned again"))
    assert read_aloud(lexicon, [words[1].upper()], cache).pronunciations(words[1].upper()) == [said(words[1])]


def test_a_large_languages_words_are_guessed_once_and_listed_each_time(lexicon, tmp_path, monkeypatch, caplog):
    language = word_loop(list(map("".join, itertools.product(SYLLABLES[:6], repeat=4))))
    first = language_lexicon(lexicon, language, Cache(tmp_path))
    monkeypatch.setattr("asrkit.recogniser.vocabulary.read_aloud", None)
    assert (
        language_lexicon(lexicon, language, Cache(tmp_path)).words
        == first.words
        == lexicon.words + sorted(language.words)
    )
    assert caplog.text.count("1,296 words of the language") == 2


def test_the_command(lexicon, words, cli, tmp_path):
    write_lexicon(source := tmp_path / "lexicon", lexicon)
    new, known = words[0], words[300]
    (text := tmp_path / "words").write_text(f"{new}\n{known},\n{new}.\nzeta\n{'ta' * 60}\n")
    result = cli("g2p", source, text)
    assert result.out.splitlines() == [" ".join([word, *said(word)]) for word in sorted([new, known])]
    assert result.status == 0 and "zeta cannot be guessed, as the lexicon never has z" in result.err
    assert cli("g2p", source, text, "--missing", "--variants", 3, "--out", tmp_path / "new").status == 0
    guessed = read_lexicon(tmp_path / "new")
    assert guessed.words == [new] and guessed.pronunciations(new)[0] == said(new) and len(guessed.entry_word) > 1
    assert cli("g2p", source, text, "--out", source).status == 1 and len(read_lexicon(source).words) == 1000
    assert "zeta z e t a\n" in cli("g2p", "graphemes", text).out


def test_a_lexicon_too_small_to_learn_from_still_gives_its_own_words(cli, tmp_path):
    (tmp_path / "lexicon").write_text("one W AH N\ntwo T UW\n")
    (tmp_path / "words").write_text("one\nnew\n")
    result = cli("g2p", tmp_path / "lexicon", tmp_path / "words")
    assert (result.status, result.out) == (0, "one W AH N\n") and "2 words is too small to learn" in result.err
    assert cli("g2p", tmp_path / "lexicon", tmp_path / "words", "--missing").status == 1

"""Capitals, punctuation, numerals and unknown words, from training to alignment and decoding."""

from dataclasses import replace
from itertools import product

import pytest
import soundfile

import asrkit
from asrkit.corpus import Corpus
from asrkit.language import Lexicon, read_lexicon, write_lexicon
from tests.builders import LEXICONS, connected

DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


def written(utterance):
    """As in: “One-two, — 3."""
    first, second, third, *rest = utterance.words
    return replace(utterance, words=(f"“{first.title()}-{second},", "—", f"{DIGITS.index(third)}.", *rest))


def error_rate(recogniser, corpus, **options):
    result = asrkit.score(corpus, recogniser.decode(corpus, **options))
    return result.errors / result.reference_length


@pytest.fixture(scope="module")
def recogniser(digits):
    return asrkit.train(digits.train, lexicon=LEXICONS / "digits.dict", mmi=0)


@pytest.fixture(scope="module")
def strings(digits):
    return connected(digits.test).subset(range(6))


@pytest.fixture(scope="module")
def compounds():
    """A lexicon that lacks "five", but has enough words like "fivesix" to learn it from."""
    digits, phones = read_lexicon(LEXICONS / "digits.dict"), {}
    for word in DIGITS:
        phones[word] = digits.pronunciations(word)[0]
    phones |= {"".join(words): sum(map(phones.get, words), ()) for words in list(product(DIGITS, repeat=3))[::3]}
    return Lexicon.from_entries(entry for entry in phones.items() if entry[0] != "five")


def test_written_text_trains_the_same_words(digits, strings):
    corpus = Corpus(map(written, connected(digits.train)))
    recogniser = asrkit.train(corpus, lexicon=LEXICONS / "digits.dict", mmi=0)
    assert {word.lower() for word in recogniser.words} == set(DIGITS) and "SPN" not in recogniser.hmm.phones
    assert error_rate(recogniser, strings) < 0.15


def test_alignment_shows_the_users_spelling_at_the_times_of_its_words(recogniser, strings):
    corpus = Corpus(map(written, strings))
    plain, found = recogniser.align(strings), recogniser.align(corpus)
    for utterance in corpus:
        (first, second, third, *_), spans = plain[utterance.id].words, found[utterance.id].words
        assert [span.label for span in spans] == [utterance.words[0], *utterance.words[2:]]
        assert [*spans[0][1:], *spans[1][1:]] == pytest.approx([first.start, second.end, *third[1:]], abs=0.1)
        assert len(found[utterance.id].phones) >= len(plain[utterance.id].phones) - 1


def test_the_users_own_replacements_serve_training_and_alignment(recogniser, digits, tmp_path):
    (tmp_path / "rules").write_text("V => five\n")
    steps = f"replace('{tmp_path / 'rules'}')"
    roman = Corpus(replace(each, words=("V",)) if each.words == ("five",) else each for each in digits.train)
    assert "five" in asrkit.train(roman, lexicon=LEXICONS / "digits.dict", mmi=0, text_steps=steps).words
    five = next(each for each in roman if each.words == ("V",))
    timing = recogniser.align([five], normalise=steps)[five.id]
    assert [span.label for span in timing.words + timing.phones] == ["V", "F", "AY", "V"]


def test_an_unknown_word_is_guessed_in_training_alignment_and_decoding(recogniser, digits, compounds, tmp_path, caplog):
    write_lexicon(tmp_path / "lexicon", compounds)
    trained = asrkit.train(digits.train, lexicon=tmp_path / "lexicon", mmi=0)
    assert trained.lexicon.pronunciations("five") == [("F", "AY", "V")] and "guessed: five (F AY V)" in caplog.text
    lacking, fives = replace(recogniser, lexicon=compounds), [each for each in digits.test if each.words == ("five",)]
    assert [span.label for span in lacking.align(fives[:1])[fives[0].id].phones] == ["F", "AY", "V"]
    assert set(lacking.decode(fives).values()) == {"five"}
    assert "of the transcripts are not in" in caplog.text and "of the language are not in" in caplog.text


def test_a_graphemic_lexicon_needs_no_file(digits):
    recogniser = asrkit.train(digits.train, lexicon="graphemes", mmi=0)
    assert recogniser.hmm.phones == sorted(set("".join(DIGITS))) and error_rate(recogniser, digits.test) < 0.15
    nine = next(each for each in digits.test if each.words == ("nine",))
    timing = recogniser.align([replace(nine, words=("Nin!",))], min_fit=0)[nine.id]
    assert [span.label for span in timing.words + timing.phones] == ["Nin!", "n", "i", "n"]


def test_decode_and_align_take_a_lexicon(recogniser, digits, cli, tmp_path):
    audio = next(each for each in digits.test if each.words == ("five",)).load()
    soundfile.write(tmp_path / "a.wav", audio.samples / max(1, abs(audio.samples).max()), audio.rate)
    recogniser.save(tmp_path / "model")
    (tmp_path / "more").write_text("cinq F AY V\n")
    (tmp_path / "grammar").write_text("public <s> = cinq | one | two;")
    (tmp_path / "list.csv").write_text("audio,text\na.wav,cinq\n")
    given = tmp_path / "model", tmp_path / "list.csv", "--lexicon", tmp_path / "more"
    assert cli("decode", *given, "--grammar", tmp_path / "grammar").out.split()[1:] == ["cinq"]
    assert [line.split()[4] for line in cli("align", *given, "--phones").out.splitlines()] == ["F", "AY", "V"]
    assert cli("align", *given, "--out", tmp_path / "more").status == 1

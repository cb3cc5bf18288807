"""Words and speakers under two spellings, blank transcripts and stray words."""

import numpy as np
import pytest

from asrkit import AsrkitError
from asrkit.corpus import Corpus, Utterance, check_corpus
from asrkit.corpus.consistency import speaker_spellings
from asrkit.recogniser.settings import Settings
from asrkit.recogniser.vocabulary import training_text
from asrkit.runtime.cache import Cache
from asrkit.study.run.file import Data
from asrkit.study.run.splits import load_split

USUAL = ["one", "two"] * 20


def modelled(texts, **settings):
    text = training_text(Settings().changed(settings), corpus(texts := list(texts), "a" * len(texts)), Cache(None))
    return [word.lower() for word in text.lexicon.words]


def split(train, folds=None, **tests):
    return load_split(Data(train=train, dev=None, tests=tests, folds=folds, prepare=None), "test", Cache(None))


def corpus(texts, speakers):
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, (len(texts), 800))
    rows = enumerate(zip(noise, texts, speakers, strict=True))
    return Corpus(Utterance.from_array(f"u{n}", samples, 8000, text, name) for n, (samples, text, name) in rows)


def test_unicode_forms_and_letter_cases_are_one_word():
    assert len(modelled(["z\u00e9ro", "ze\u0301ro", "Z\u00c9RO"])) == 1


@pytest.mark.parametrize("word", ["One.", "one,", '"one"', "one\u200b", "one。"])
def test_punctuation_does_not_make_another_word(word, put):
    assert modelled(USUAL + [word] * 20) == ["one", "two"]
    assert modelled([*USUAL, word], lexicon=put("lexicon.txt", "one W AH N\ntwo T UW\n")) == ["one", "two"]


def test_possessives_fragments_and_noises_are_words_of_their_own():
    assert len(modelled(["dogs dogs' th th- noise [noise]"])) == 6


def test_many_blank_transcripts_are_refused_and_a_few_are_silence():
    assert modelled([*USUAL, "", ""]) == ["one", "two"]
    with pytest.raises(AsrkitError, match="20 of 60 transcripts are blank"):
        modelled(USUAL + [""] * 20)
    assert "4 of 5 transcripts are blank" in check_corpus(corpus(["one", "", "", "", ""], "aaaaa")).problems[0]


def test_stray_words_are_refused_and_listed():
    texts = [*USUAL, "06", "99", "5wav"]
    with pytest.raises(AsrkitError, match=r"too rare .*06 \(1\), 5wav \(1\), 99 \(1\)"):
        modelled(texts)
    assert "06 (1), 5wav (1), 99 (1)" in str(check_corpus(corpus(texts, "a" * 43)))
    assert len(modelled(f"the word{n}" for n in range(40))) == 41
    assert len(modelled(["one two three four"] * 20 + ["ten", "ten ten", "april"])) == 6
    with pytest.raises(AsrkitError, match=r"too rare .*tow \(1\)"):
        modelled(["one two"] * 20 + ["one tow"])


@pytest.mark.parametrize(("one", "other"), [("Theo", "theo"), ("Théo", "theo."), ("s01", "S_1"), ("7", "7.0")])
def test_two_spellings_of_a_speaker_stay_on_one_side(one, other, wav, put):
    for count in range(4, 9):
        names = [one, other, *(f"{'ax'[n % 2]}{n}" for n in range(count))]
        assert all(len({one, other} & {u.speaker for u in part}) != 1 for part in corpus(names, names).hold_out())
    wav("a.wav"), wav("b.wav"), wav("c.wav")
    table = put("list.csv", f"audio,text,speaker\na.wav,one,{one}\nb.wav,one,{other}\nc.wav,one,ann\n")
    with pytest.raises(AsrkitError, match="whether these speakers are one person"):
        split(table, folds="speaker")


def test_different_speakers_stay_apart():
    assert not speaker_spellings(["1-11", "11-1", "s10", "s1", "s100", "ann", "anna", "किरण", "करण"])


def test_a_study_refuses_unnamed_speakers_in_folds(wav, put):
    wav("a.wav"), wav("b.wav"), wav("c.wav")
    train = put("train.csv", "audio,text,speaker\na.wav,one,ann\nb.wav,one,\nc.wav,one,bob\n")
    with pytest.raises(AsrkitError, match="names none for b"):
        split(train, folds="speaker")

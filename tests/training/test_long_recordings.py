from dataclasses import replace

import numpy as np
import pytest

import asrkit
from asrkit import AsrkitError
from asrkit.alignment import cutting
from asrkit.corpus import Utterance
from asrkit.corpus.features.source import FeatureSource
from asrkit.runtime.cache import Cache
from asrkit.training.rough_alignment import vowels
from tests.builders import LEXICONS, joined


@pytest.fixture(scope="module")
def long(digits):
    return joined(digits.train.subset(np.random.default_rng(0).permutation(len(digits.train))))


def errors(recogniser, digits):
    return asrkit.score(digits.test, recogniser.decode(digits.test, grammar="isolated")).errors


@pytest.mark.parametrize("options", [{}, {"lexicon": LEXICONS / "digits.dict", "mmi": 0}])
def test_one_long_recording_trains_as_well_as_its_pieces(digits, long, options):
    pieces = asrkit.train([replace(each, speaker="one") for each in digits.train], **options)
    assert errors(asrkit.train([long], **options), digits) <= errors(pieces, digits) + 2


def test_speech_that_the_transcript_lacks_is_not_trained_on(digits, long):
    assert errors(asrkit.train([replace(long, words=long.words[8:100] + long.words[115:])]), digits) <= 4


def test_a_long_recording_with_another_transcript_is_refused_or_left_out(digits, long, caplog):
    with pytest.raises(AsrkitError, match="do not fit their audio: long"):
        asrkit.train([replace(long, words=long.words[::-1])])
    wrong = joined(digits.test, "wrong")
    asrkit.train([*digits.train, long, replace(wrong, words=long.words[:80])], lm_weight=14, word_penalty=0)
    assert "do not fit their audio: wrong." in caplog.text


def test_only_the_ends_of_a_very_long_recording_are_aligned_roughly(digits, long, monkeypatch, caplog):
    monkeypatch.setattr(cutting, "_ROUGH_SECONDS", 0.8 * long.shape()[1])
    words = [word if index % 20 else "six" for index, word in enumerate(long.words)]
    assert errors(asrkit.train([replace(long, words=tuple(words))], cache=Cache(None)), digits) <= 4
    assert "1 long training recordings were cut" in caplog.text


def test_a_long_matrix_of_features_is_cut_too(digits, long):
    train, test = (asrkit.extract_features(each, "mfcc") for each in ([long], digits.test))
    corpus = [Utterance("long", FeatureSource(train["long"]), long.words)]
    recogniser = asrkit.train(corpus, "precomputed(c0=True) | cms | deltas")
    tested = [replace(each, source=FeatureSource(test[each.id])) for each in digits.test]
    assert asrkit.score(digits.test, recogniser.decode(tested, grammar="isolated")).errors <= 4


def test_vowels_are_found_from_the_spellings_alone():
    words = "a banana is on a sofa so we take a lemon to a menu".split(" ")  # noqa: SIM905
    letters = sorted(set("".join(words)))
    found = vowels([list(map(letters.index, word)) for word in words], len(letters))
    assert "".join(np.array(letters)[found]) == "aeiou"

from dataclasses import replace

import numpy as np
import pytest

import asrkit
from asrkit import AsrkitError
from asrkit.corpus import Utterance
from asrkit.training.cutting import Piece, pieces_of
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


def test_a_recording_past_the_limit_is_refused():
    with pytest.raises(AsrkitError, match=r"at most 60 minutes.*hours"):
        asrkit.train([Utterance.from_array("hours", np.zeros(3601 * 1000, np.int16), 1000, "one")])


def test_cuts_are_in_pauses_and_leave_out_untranscribed_speech():
    positions = np.repeat([-1, 0, 1, -1, 2, -1, 3], [10, 30, 30, 20, 30, 100, 30])
    untranscribed = np.isin(np.arange(250), range(140, 200))
    assert pieces_of("abcd", positions, untranscribed, 0.01) == [
        Piece(0, 80, ("a", "b")),
        Piece(80, 130, ("c",)),
        Piece(210, 250, ("d",)),
    ]


def test_vowels_are_found_from_the_spellings_alone():
    words = "a banana is on a sofa so we take a lemon to a menu".split(" ")  # noqa: SIM905
    letters = sorted(set("".join(words)))
    found = vowels([list(map(letters.index, word)) for word in words], len(letters))
    assert "".join(np.array(letters)[found]) == "aeiou"

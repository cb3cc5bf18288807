from dataclasses import replace

import numpy as np
import pytest
import soxr
from praatio import textgrid

import asrkit
from asrkit.alignment import ctm_text, write_textgrids
from asrkit.conditions import degrade
from asrkit.corpus import Utterance
from tests.builders import LEXICONS, connected


@pytest.fixture(scope="module")
def recogniser(digits):
    return asrkit.train(digits.train, lexicon=LEXICONS / "digits.dict")


def test_higher_rates_are_resampled_and_narrow_audio_is_reported(recogniser, digits, caplog):
    clean = recogniser.decode(digits.test)
    assert not caplog.text
    assert asrkit.score(clean, recogniser.decode(degrade(digits.test, "resample(44100)"))).errors <= 1
    assert not caplog.text
    samples = digits.test[0].load().samples
    narrow = soxr.resample(samples, 16000, 8000)
    upsampled = Utterance.from_array("upsampled", soxr.resample(narrow, 8000, 16000), 16000)
    recogniser.decode([Utterance.from_array("narrow", narrow, 8000), upsampled, digits.test[1]])
    assert "2 of 3 utterances lack the bandwidth" in caplog.text


def test_lone_files_decode_about_as_well_as_whole_speakers(recogniser, digits):
    lone = [replace(each, speaker="") for each in digits.test]
    assert asrkit.score(lone, recogniser.decode(lone)).error_rate < 0.15


def test_an_utterance_with_no_path_is_named_and_the_rest_are_decoded(recogniser, digits, caplog):
    found = recogniser.decode([Utterance.from_array("blip", np.zeros(80), 16000), *digits.test[:5]])
    assert [bool(words) for words in found.values()] == [False] + [True] * 5
    assert "no path survived the search: blip" in caplog.text


def test_a_grammar_limits_the_words_and_those_that_cannot_be_spoken_are_reported(digits, tmp_path, caplog):
    (tmp_path / "lexicon").write_text((LEXICONS / "digits.dict").read_text() + "nun N AH N\nhum HH AH M\n")
    (tmp_path / "grammar").write_text("public <s> = one | two | nun | hum | eleven;")
    recogniser = asrkit.train(digits.train, lexicon=tmp_path / "lexicon")
    assert (
        {"one", "two"}
        <= set(recogniser.decode(digits.test, grammar=tmp_path / "grammar").values())
        <= {"one", "two", "nun"}
    )
    assert "no pronunciation, and cannot be recognised: eleven" in caplog.text
    assert "unseen in training, and cannot be recognised: hum" in caplog.text


def test_confidences_are_lower_for_wrong_words(recogniser, digits):
    noisy = degrade(digits.test, "noise('white', snr=15)")
    found = recogniser.recognise(noisy, nbest=3)
    assert all(each.nbest[0].words == each.words and len(each.nbest) <= 3 for each in found.values())
    right = np.array([found[each.id].words == each.words for each in noisy])
    confidences = np.array([each.confidences[0] for each in found.values()])
    assert confidences[~right].mean() < confidences[right].mean()


def test_each_aligned_word_lies_within_the_audio_that_it_came_from(recogniser, digits, tmp_path):
    parts = digits.test[:8]
    samples = np.concatenate([each.load().samples for each in parts])
    joined = Utterance.from_array("a/b", samples, 16000, [each.words[0] for each in parts])
    timings, edges = recogniser.align([joined]), np.cumsum([0, *parts.durations()])
    words, phones = timings["a/b"].words, timings["a/b"].phones
    assert tuple(span.label for span in words) == joined.words
    assert all(edges[n] - 0.05 <= span.start < span.end <= edges[n + 1] + 0.05 for n, span in enumerate(words))
    assert tuple(span.label for span in phones if span.end <= words[0].end) in recogniser.lexicon.pronunciations(
        words[0].label
    )

    assert [line.split()[4] for line in ctm_text(timings).splitlines()] == list(joined.words)
    write_textgrids(timings, tmp_path / "grids")
    grid = textgrid.openTextgrid(tmp_path / "grids" / "a%2Fb.TextGrid", includeEmptyIntervals=False)
    assert [(label, start, end) for start, end, label in grid.getTier("phones").entries] == phones


@pytest.mark.parametrize("method", ["mllr", "map", "mllr | map"])
def test_supervised_adaptation_helps_in_a_new_setting(recogniser, digits, method):
    noisy = degrade(digits.test, "noise('white', snr=10)")
    adapted = recogniser.adapted(noisy[:40], method)
    before, after = (asrkit.score(noisy[40:], each.decode(noisy[40:])).errors for each in (recogniser, adapted))
    assert after < before


def test_a_long_recording_is_decoded_whole(recogniser, digits):
    speaker = digits.test.subset(digits.test.by_speaker()[0] * 10)
    long = connected(speaker, len(speaker))
    assert asrkit.score(long, recogniser.decode(long, grammar="loop")).error_rate < 0.25

from dataclasses import replace

import numpy as np
import pytest
import soundfile

import asrkit
from asrkit import AsrkitError
from asrkit.alignment import ctm_text
from asrkit.corpus import Utterance
from tests.builders import LEXICONS, connected, joined


@pytest.fixture(scope="module")
def recogniser(digits):
    return asrkit.train(digits.train, lexicon=LEXICONS / "digits.dict", mmi=0)


@pytest.fixture(scope="module")
def long(digits):
    return joined(digits.test.subset(np.random.default_rng(0).permutation(len(digits.test))))


def without(utterance, missing):
    return replace(utterance, words=tuple(word for index, word in enumerate(utterance.words) if index not in missing))


@pytest.mark.parametrize("missing", [range(7), range(30, 50), range(70, 80), range(5, 80, 20)])
def test_words_keep_their_times_around_speech_that_the_transcript_lacks(recogniser, long, missing, caplog):
    exact = recogniser.align([long])["long"]
    assert not exact.untranscribed
    timing = recogniser.align([without(long, missing)])["long"]
    expected = np.array([span[1:] for index, span in enumerate(exact.words) if index not in missing])
    assert (np.abs(np.array([span[1:] for span in timing.words]) - expected).max(axis=1) < 0.2).mean() >= 0.95
    if missing.step == 1:
        seconds = exact.words[missing[-1]].end - exact.words[missing[0]].start
        assert sum(end - start for _, start, end in timing.untranscribed) == pytest.approx(seconds, rel=0.3)
        assert "not in their transcripts: long" in caplog.text


def test_an_unknown_word_is_timed_and_reported(recogniser, long, caplog):
    exact = recogniser.align([long])["long"].words
    found = recogniser.align([replace(long, words=(*long.words[:9], "eleven", *long.words[10:]))])["long"].words
    assert found[9].label == "eleven"
    np.testing.assert_allclose([span[1:] for span in found], [span[1:] for span in exact], atol=0.2)
    assert "aligned as any speech: eleven" in caplog.text
    with pytest.raises(AsrkitError, match=r"no pronunciation.*eleven"):
        recogniser.align([replace(long, words=("eleven",))])


def test_swapped_transcripts_are_reported_and_right_ones_are_not(recogniser, digits, caplog):
    right = connected(digits.test, 5)
    swapped = [replace(each, id=f"x{each.id}", words=right[index - 1].words) for index, each in enumerate(right)]
    kept = recogniser.align([*right, *swapped])
    assert {each.id for each in right} <= set(kept)
    assert len(kept) <= len(right) + 1
    assert f"do not fit their audio: {swapped[0].id} (fit 0." in caplog.text
    assert len(recogniser.align(swapped, min_fit=0)) == len(swapped)


def test_a_transcript_of_little_of_the_speech_or_of_far_more_does_not_fit(recogniser, digits, long):
    with pytest.raises(AsrkitError, match=r"do not fit their audio: long \(fit"):
        recogniser.align([replace(long, words=long.words[:6])])
    with pytest.raises(AsrkitError, match="too short"):
        recogniser.align([replace(digits.test[0], words=("seven",) * 30)])


def test_supervised_adaptation_leaves_out_wrong_transcripts(recogniser, digits, caplog):
    right = connected(digits.test, 5)
    wrong = replace(right[0], id="wrong", speaker="other", words=right[1].words)
    mixed, clean = (recogniser.adapted(corpus, "map") for corpus in ([*right, wrong], right))
    assert "do not fit their audio: wrong" in caplog.text
    scores = [each.recognise(right[:1])[right[0].id].nbest[0].score for each in (mixed, clean)]
    assert scores[0] == pytest.approx(scores[1])


def test_a_ctm_has_the_recordings_id_channel_and_times(recogniser, digits, tmp_path):
    parts = digits.test[:3]
    soundfile.write(tmp_path / "tape.wav", joined(parts).load().samples, 16000)
    edges = np.cumsum([0, *parts.durations()])
    files = {
        "wav.scp": f"rec {tmp_path / 'tape.wav'}\n",
        "reco2file_and_channel": "rec side B\n",
        "segments": f"a rec {edges[2]} {edges[3]}\nb rec {edges[1]} {edges[2]}\n",
        "text": f"a {parts[2].words[0]}\nb {parts[1].words[0]}\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    rows = [line.split() for line in ctm_text(recogniser.align(tmp_path)).splitlines()]
    assert [(*row[:2], row[4]) for row in rows] == [("side", "B", each.words[0]) for each in parts[1:]]
    assert all(edges[n] <= float(row[2]) < edges[n + 1] for n, row in enumerate(rows, 1))

    part = Utterance.from_file("part", tmp_path / "tape.wav", parts[1].words, start=edges[1], end=edges[2])
    name, _, start, *_ = ctm_text(recogniser.align([part])).split()
    assert name == "tape"
    assert float(start) == pytest.approx(float(rows[0][2]), abs=0.05)


def test_single_words_are_kept_if_right_and_reported_if_wrong_or_not_spoken(digits):
    sharp = asrkit.train(digits.train, lexicon=LEXICONS / "digits.dict")
    assert len(sharp.align(digits.test)) == len(digits.test)
    wrong = [replace(each, words=("six" if each.words != ("six",) else "one",)) for each in digits.test]
    assert sum(timing.fit >= 0.6 for timing in sharp.align(wrong, min_fit=0).values()) <= 8
    first = digits.test[0]
    silent = Utterance.from_array("silent", np.tile(first.load().samples[:800], 10), 16000, ["two"], first.speaker)
    assert "silent" not in sharp.align([*digits.test, silent])

from dataclasses import replace

import numpy as np
import pytest
import soundfile

from asrkit import AsrkitError
from asrkit.conditions import degrade
from asrkit.corpus import Corpus, Utterance, load_corpus
from tests.builders import connected


def kept_positions(corpus, tape, edges=None):
    """Where the kept words are on the tape, after checking that each utterance has the words spoken in it."""
    edges, positions = tape.edges if edges is None else edges, []
    for each in corpus:
        inside = range(*np.searchsorted((edges[1:] + edges[:-1]) / 2, [each.source.start, each.source.end]))
        assert [word.lower() for word in each.words] == [tape.words[index] for index in inside]
        assert each.source.seconds <= 16
        positions += inside
    return positions


def segmented(recogniser, tape, words):
    return recogniser.segment([Utterance.from_file("tape", tape.path, words, "reader")])


def test_an_exact_transcript_is_kept_in_its_own_spelling(recogniser, tape):
    found = segmented(recogniser, tape, [word.upper() for word in tape.words])
    assert len(kept_positions(found.corpus, tape)) >= 74
    assert all(each.words[0].isupper() and each.speaker == "reader" for each in found.corpus)


def test_wrong_missing_and_unspoken_words_are_left_out_and_listed(recogniser, tape):
    words, extra = list(tape.words), np.random.default_rng(1).choice(tape.words, 300).tolist()
    for index in 10, 68:
        words[index] = "six" if words[index] != "six" else "one"
    text = words[:22] + words[34:52] + extra + words[52:]
    found = segmented(recogniser, tape, text)
    assert len(set(kept_positions(found.corpus, tape)) - {10, 68, *range(22, 34)}) >= 60
    assert [word for each in found.stretches for word in each.words] == text
    longest = max(found.left_out, key=lambda each: each.end - each.start)
    assert (longest.start, longest.end) == pytest.approx(tape.edges[[22, 34]], abs=1.5)
    assert max(len(each.words) for each in found.left_out) >= 298


def test_text_in_another_order_is_found(recogniser, tape):
    assert len(kept_positions(segmented(recogniser, tape, tape.words[40:] + tape.words[:40]).corpus, tape)) >= 72


@pytest.mark.parametrize("loudness", [0, 0.1])
def test_minutes_of_silence_or_music_are_reported(recogniser, tape, loudness, tmp_path, caplog):
    notes = np.repeat(220 * 2 ** (np.random.default_rng(0).integers(0, 24, 480) / 12), 4000)
    music = loudness * sum(np.sin(2 * np.pi * n * np.cumsum(notes) / 16000) / n for n in (1, 2, 3))
    soundfile.write(tmp_path / "a.wav", np.insert(tape.samples, round(16000 * tape.edges[40]), music), 16000)
    found = recogniser.segment([Utterance.from_file("a", tmp_path / "a.wav", tape.words)])
    assert found.share >= 0.75
    assert not any(tape.edges[40] + 1 < each.source.end < tape.edges[40] + 120 for each in found.corpus)
    assert found.corpus.durations().sum() <= tape.edges[-1] + 1
    assert "1 long stretches" in caplog.text


def test_another_text_is_reported_and_the_rest_is_done(recogniser, tape, caplog):
    texts = {"right": tape.words, "other": np.random.default_rng(2).choice(tape.words, 80), "greek": ["ένα", "δύο"]}
    corpus = [Utterance.from_file(name, tape.path, words) for name, words in texts.items()]
    found = recogniser.segment(corpus)
    assert {each.id.split("-")[0] for each in found.corpus} == {"right"}
    assert "do not fit their audio: other, greek." in caplog.text
    with pytest.raises(AsrkitError, match=r"do not fit their audio: other\. .*language"):
        recogniser.segment(corpus[1:2])


def test_short_utterances_that_agree_stay_as_they_are(recogniser, digits):
    right = connected(digits.test, 5)
    found = recogniser.segment([*right, replace(right[0], id="wrong", words=right[1].words)])
    assert len({each.id for each in found.corpus} & {each.id for each in right}) >= len(right) - 3
    assert found.misfits() == ["wrong"]


def test_degraded_audio_is_cut_with_its_noise(recogniser, tape):
    noisy = degrade(Corpus([Utterance.from_file("tape", tape.path, tape.words)]), "noise('white', snr=40)")
    found, whole = recogniser.segment(noisy), noisy[0].load()
    start = round(16000 * [each for each in found.stretches if each.verdict == "kept"][-1].start)
    last = found.corpus[-1].load()
    np.testing.assert_array_equal(last.samples, whole.samples[start:][: len(last.samples)])
    np.testing.assert_allclose(last.clean.samples + last.noise, last.samples, atol=1e-6)


def test_the_command_finds_the_text_beside_a_file_and_writes_a_corpus(recogniser, tape, cli, tmp_path):
    recogniser.save(model := tmp_path / "model")
    soundfile.write(audio := tmp_path / "talk.flac", tape.samples, 16000)
    text = " ".join(tape.words[:30]) + "\r\n\r\n" + " ".join(tape.words[45:])
    (tmp_path / "talk.txt").write_text(text, "utf-8-sig")
    assert "left_out.txt" in cli("segment", model, audio, tmp_path / "out").out
    assert len(kept_positions(load_corpus(tmp_path / "out"), tape)) >= 60
    assert any(line.split()[3] == "untranscribed" for line in (tmp_path / "out/left_out.txt").read_text().splitlines())
    assert "not empty" in cli("segment", model, audio, tmp_path / "out").err

    assert len(cli("align", model, audio).out.splitlines()) == 65
    assert "would overwrite the input" in cli("align", model, audio, "--out", tmp_path / "talk.txt").err
    assert load_corpus(audio)[0].words is None

import numpy as np
import pytest
import soundfile
from praatio import textgrid

import asrkit
from asrkit import AsrkitError
from asrkit.alignment import Span, Timing, srt_text
from asrkit.corpus.audio.recording import Recording
from asrkit.recogniser import windows


@pytest.fixture
def talk(tape, tmp_path, monkeypatch):
    """The tape with two minutes of silence after its 40th word. No more than that may be read at once."""
    samples = np.insert(tape.samples, round(16000 * tape.edges[40]), np.zeros(16000 * 120))
    soundfile.write(tmp_path / "talk.wav", samples, 16000)
    read = Recording.read

    def bounded(self, start, stop, id=""):
        assert stop - start <= 16000 * windows.WHOLE_SECONDS
        return read(self, start, stop, id)

    monkeypatch.setattr(Recording, "read", bounded)
    return tmp_path / "talk.wav"


def test_a_long_recording_is_decoded_in_windows_and_keeps_its_times(recogniser, tape, talk):
    looping = recogniser.with_language(grammar="loop").with_search(word_penalty=-40)
    found = looping.recognise(talk, nbest=4)["talk"]
    assert asrkit.score({"talk": " ".join(tape.words)}, looping.decode(talk)).errors <= 6
    middles = np.array([(start + end) / 2 for _, start, end in found.timing.words])
    spoken = np.searchsorted(tape.edges, np.where(middles > 100, middles - 120, middles)) - 1
    assert sum(tape.words[index] == word for index, word in zip(spoken, found.words, strict=True)) >= 76
    assert len({each.words for each in found.nbest}) == 4
    assert [each.score for each in found.nbest] == sorted((each.score for each in found.nbest), reverse=True)
    sentences = found.timing.sentences()
    assert " ".join(each.label for each in sentences) == " ".join(found.words)
    assert all(end - start <= 7 for _, start, end in sentences)


def test_a_grammar_describes_the_whole_recording(recogniser, tape, monkeypatch):
    monkeypatch.setattr(windows, "WHOLE_SECONDS", 41)
    assert len(recogniser.decode(tape.path, grammar="isolated")["tape"].split()) == 1


def test_subtitles_have_the_recordings_times_and_no_markup():
    words = [Span("<b>", 0, 0.5), Span("two", 0.6, 1), Span("three", 2, 2.9996)]
    timing = Timing(words, [], 3, recording="film", offset=3597)
    assert srt_text({"a": timing}) == (
        "1\n00:59:57,000 --> 00:59:58,000\n(b) two\n\n2\n00:59:59,000 --> 01:00:00,000\nthree\n\n"
    )
    with pytest.raises(AsrkitError, match=r"one recording.*film, b"):
        srt_text({"a": timing, "b": Timing(words, [], 3)})


def test_the_command_writes_the_same_words_and_times_in_each_format(recogniser, tape, talk, cli, tmp_path):
    recogniser.with_language(grammar="loop").with_search(word_penalty=-40).save(model := tmp_path / "model")
    ctm, srt, grids = tmp_path / "a.ctm", tmp_path / "a.srt", tmp_path / "grids"
    _, *words = cli("decode", model, talk, "--ctm", ctm, "--srt", srt, "--textgrids", grids).out.split()
    rows = [line.split() for line in ctm.read_text().splitlines()]
    grid = textgrid.openTextgrid(str(grids / "talk.TextGrid"), includeEmptyIntervals=False)
    sentences = [Span(label, start, end) for start, end, label in grid.getTier("sentences").entries]
    assert [row[4] for row in rows] == words == [word for each in sentences for word in each.label.split()]
    assert [each.start for each in grid.getTier("words").entries] == pytest.approx([float(row[2]) for row in rows])
    assert sentences[-1].end == pytest.approx(tape.edges[-1] + 120, abs=1)
    cues = [cue.split("\n", 2) for cue in srt.read_text().strip().split("\n\n")]
    assert [cue[2].split() for cue in cues] == [each.label.split() for each in sentences]

    assert "one recording" in cli("decode", model, talk, tape.path, "--srt", srt).err
    srt.write_text(corrected := srt.read_text().replace("one", "won"))
    assert "exists and is not" in cli("decode", model, talk, "--srt", srt).err
    assert srt.read_text() == corrected

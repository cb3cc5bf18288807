import numpy as np
import pytest
import soundfile

from asrkit import gsm
from asrkit.conditions import degrade, prepare
from asrkit.corpus import load_corpus


@pytest.fixture
def table(tmp_path):
    soundfile.write(tmp_path / "talk.wav", 0.1 * np.sin(np.arange(32000) / 9), 16000)
    (tmp_path / "list.csv").write_text(
        "id,audio,start,end,text,speaker\na,talk.wav,0,0.73,one,ann\nb,talk.wav,1,2,two,bob\n"
    )
    return tmp_path / "list.csv"


def test_the_files_hold_what_a_study_hears(cli, table, tmp_path):
    options = ["--prepare", "pad", "--condition", "noise('pink') | telephone", "--seed", 3, "--role", "train"]
    result = cli("corrupt", table, tmp_path / "out", *options)
    assert (result.status, result.out) == (0, "")
    expected = degrade(prepare(table, "pad", 3, "train"), "noise('pink') | telephone", 3, "train")
    for written, heard in zip(load_corpus(tmp_path / "out"), expected, strict=True):
        assert (written.id, written.words, written.speaker) == (heard.id, heard.words, heard.speaker)
        assert written.shape() == pytest.approx(heard.shape())
        assert np.abs(written.load().samples - heard.load().samples).max() <= 2**-16


def test_loud_audio_is_scaled_and_not_clipped(cli, table, tmp_path):
    assert (
        "2 utterances were scaled down" in cli("corrupt", table, tmp_path / "out", "--condition", "noise(snr=-30)").err
    )
    heard = degrade(table, "noise(snr=-30)")[0].load().samples
    assert np.allclose(load_corpus(tmp_path / "out")[0].load().samples, heard / np.abs(heard).max(), atol=2**-14)


def test_gsm_is_written_with_its_frames_and_never_coded_twice(cli, table, tmp_path):
    cli("corrupt", table, tmp_path / "once", "--condition", "gsm")
    cli("corrupt", tmp_path / "once", tmp_path / "twice", "--condition", "gsm")
    for name in "once", "twice":
        for written, heard in zip(load_corpus(tmp_path / name), degrade(table, "gsm"), strict=True):
            assert gsm.pack(written.load().gsm.parameters) == gsm.pack(heard.load().gsm.parameters)
            assert np.array_equal(written.load().samples, heard.load().samples)


def test_a_plugin_adds_a_condition(cli, table, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from asrkit.conditions import Condition\n"
        "class Inverted(Condition):\n"
        "    def apply(self, audio, draw):\n        return audio.with_samples(-audio.samples)\n"
    )
    assert (
        cli("corrupt", table, tmp_path / "out", "--condition", "inverted", "--plugin", tmp_path / "mine.py").status == 0
    )
    assert np.array_equal(load_corpus(tmp_path / "out")[0].load().samples, -load_corpus(table)[0].load().samples)


def test_no_input_is_overwritten_and_no_failure_leaves_output(cli, table, tmp_path):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for out, condition, message in [
        (tmp_path, "noise", "already exists"),
        (table, "noise", "already exists"),
        (tmp_path / "out", "nosie", "did you mean 'noise'"),
        (tmp_path / "out", "telephone | noise(band=(5000, 6000))", "above the 4000 Hz"),
    ]:
        result = cli("corrupt", table, out, "--condition", condition)
        assert result.status == 1 and message in result.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before

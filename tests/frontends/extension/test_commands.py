import numpy as np
import pytest
import soundfile

import asrkit
from asrkit.corpus import load_corpus, write_kaldi_directory


@pytest.fixture(scope="module")
def folder(tmp_path_factory, wideband, unseen, calls, fe_bwe):
    folder = tmp_path_factory.mktemp("extension")
    for name, corpus in {"wideband": wideband, "unseen": unseen, "calls": calls}.items():
        write_kaldi_directory(corpus, folder / name)
    soundfile.write(folder / "call.wav", calls[0].load().samples, 8000, "ULAW")
    fe_bwe.save(folder / "stored")
    return folder


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


def test_an_extender_is_fitted_stored_and_reused(cli, tmp_path):
    fitting = "--fit-on", "wideband", "--method", "bwe(components=8)"
    assert cli("extend", "call.wav", tmp_path / "a.wav", *fitting).status == 0
    assert cli("extend", *fitting, "--save", tmp_path / "extender").status == 0
    assert cli("extend", "call.wav", tmp_path / "b.flac", "--extender", tmp_path / "extender").status == 0
    (first, rate), (second, _) = (soundfile.read(tmp_path / name) for name in ("a.wav", "b.flac"))
    assert (rate, len(first)) == (16000, 2 * soundfile.info("call.wav").frames)
    np.testing.assert_array_equal(first, second)


def test_a_corpus_keeps_its_transcripts_speakers_and_durations(cli, tmp_path):
    assert cli("extend", "calls", tmp_path / "out", "--extender", "stored").status == 0
    given, written = load_corpus("calls"), load_corpus(tmp_path / "out")
    assert written.transcripts() == given.transcripts() and written.by_speaker() == given.by_speaker()
    assert set(written.rates()) == {16000} and np.array_equal(written.durations(), given.durations())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("call.wav out.wav", "give either --fit-on"),
        ("call.wav out.wav --extender stored --method bwe", "give either --fit-on"),
        ("call.wav --extender stored", "where to write it"),
        ("call.wav call.wav --extender stored", "would overwrite the input"),
        ("call.wav out.wav --fit-on wideband --save call.wav", "would overwrite the input"),
        ("call.wav out.wav --fit-on wideband --save out.wav", "cannot both go"),
        ("calls out.wav --extender stored", "Give a new folder"),
        ("calls unseen --extender stored", "already exists"),
        ("call.wav out.mp3 --extender stored", ".wav or .flac"),
        ("call.wav out.wav --extender call.wav", "not an asrkit extender"),
        ("call.wav out.wav --fit-on calls", "no high band"),
        ("unseen out --extender stored", "already wideband"),
    ],
)
def test_a_mistake_gives_one_message_and_writes_nothing(cli, folder, arguments, message):
    before = {path: path.stat().st_mtime_ns for path in folder.iterdir()}
    result = cli("extend", *arguments.split())
    assert result.status == 1 and message in result.err
    assert {path: path.stat().st_mtime_ns for path in folder.iterdir()} == before


def test_a_stored_wideband_model_decodes_telephone_audio(cli, tmp_path):
    asrkit.train("wideband", "mfcc | cms | deltas").save(model := tmp_path / "model")
    chain = "--test-frontend", "fe_bwe(components=32) | cms | deltas"
    errors = []
    for options in [(), (*chain, "--fit-on", "wideband")]:
        result = cli("decode", model, "calls", "--out", tmp_path / "words", *options)
        assert ("lack the bandwidth" in result.err) == (not options)
        errors.append(asrkit.score("calls", tmp_path / "words").errors)
    assert errors[1] <= min(errors[0], 2)
    assert "--fit-on" in cli("decode", model, "calls", *chain).err
    forgetful = "--test-frontend", "bwe(components=1) | deltas", "--fit-on", "unseen"
    assert "has cms and the test front end does not" in cli("decode", model, "call.wav", *forgetful).err


def test_a_study_measures_distortion_with_one_model(folder, tmp_path):
    (study := folder / "study.toml").write_text("""
        measures = ["wer", "lsd"]
        data = { train = "wideband", test = "unseen" }
        conditions = { call = "telephone" }
        [systems]
        plain = "mfcc | deltas"
        extended = { frontend = "mfcc | deltas", test_frontend = "bwe(components=16) | deltas" }
    """)
    results = asrkit.run_study(study, tmp_path / "out")
    plain, extended = (results.values(system, "call", measure="lsd") for system in ("plain", "extended"))
    assert extended["high"] < plain["high"] / 3
    assert results.score("extended", "call").errors < results.score("plain", "call").errors

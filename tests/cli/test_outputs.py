"""No command replaces a file that is not its own kind of output, and each refuses before it works."""

import zipfile

import pytest
import soundfile

import asrkit
from asrkit import AsrkitError, language
from asrkit.corpus import write_kaldi_directory
from asrkit.frontends.extension.extender import Extender
from asrkit.runtime import archive
from asrkit.study import plot_nmse

COMMANDS = {
    "train": ["train", "data", "{}", "--set", "iterations=1"],
    "adapt": ["adapt", "model", "data", "{}"],
    "decode": ["decode", "model", "data", "--out", "{}"],
    "align": ["align", "model", "data", "--out", "{}"],
    "lm": ["lm", "data", "--out", "{}"],
    "extender": ["extend", "--fit-on", "data", "--save", "{}"],
    "extend": ["extend", "call.wav", "{}", "--fit-on", "data"],
    "features": ["features", "data", "{}"],
    "textgrids": ["align", "model", "data", "--textgrids", "{}"],
}
OTHERS = ["recordings.zip", "words.dict", "reference", "speech.wav", "stored"]


@pytest.fixture(scope="module")
def folder(digits, tmp_path_factory):
    folder, corpus = tmp_path_factory.mktemp("outputs"), digits.train[:30]
    write_kaldi_directory(corpus, folder / "data")
    asrkit.train(corpus, iterations=1).save(folder / "model")
    with zipfile.ZipFile(folder / "recordings.zip", "w") as recordings:
        recordings.writestr("contents.json", "{}")
    (folder / "words.dict").write_text(";;; digits\none W AH N")
    (folder / "reference").write_bytes((folder / "data" / "text").read_bytes())
    for name in "call.wav", "speech.wav":
        soundfile.write(folder / name, corpus[0].load().resampled(8000).samples, 8000)
    archive.save(folder / "stored", "lexicon", [])
    return folder


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


@pytest.mark.parametrize("command", COMMANDS)
def test_other_files_are_refused_before_the_work(cli, folder, monkeypatch, command):
    for owner, name in (asrkit, "train"), (asrkit, "load"), (Extender, "fit"), (language, "read_sentences"):
        monkeypatch.setattr(owner, name, lambda *_, **__: pytest.fail("the work began"))
    for other in OTHERS:
        before = (folder / other).read_bytes()
        result = cli(*(part.format(other) for part in COMMANDS[command]))
        assert result.status == 1 and other in result.err and "exists and is not" in result.err
        assert (folder / other).read_bytes() == before


@pytest.mark.parametrize(
    ("command", "name"),
    [("train", "own"), ("adapt", "new"), ("decode", "hyp"), ("align", "ctm"), ("lm", "lm"), ("lm", "lm.gz")],
)
def test_a_command_replaces_its_own_output(cli, folder, command, name):
    for _ in range(2):
        assert cli(*(part.format(name) for part in COMMANDS[command])).status == 0
    assert (folder / name).stat().st_size


def test_extended_audio_is_made_again(folder, monkeypatch):
    monkeypatch.setattr(Extender, "__call__", lambda self, audio: audio.resampled(16000))
    for _ in range(2):
        object.__new__(Extender).write("call.wav", "wide.wav")
    assert soundfile.info(folder / "wide.wav").samplerate == 16000


def test_the_api_keeps_other_files_too(folder):
    model, ngrams = asrkit.load("model"), language.estimate_ngrams(["one two"])
    (folder / "paper.pdf").write_text("%PDF-1.5")
    for write, name in [
        (model.save, "recordings.zip"),
        (lambda path: language.write_arpa(path, ngrams), "model"),
        (lambda path: plot_nmse({"a": [1.0]}, path), "paper.pdf"),
    ]:
        before = (folder / name).read_bytes()
        with pytest.raises(AsrkitError, match="exists and is not"):
            write(name)
        assert (folder / name).read_bytes() == before
    (folder / "cut").write_bytes((folder / "model").read_bytes()[:500])
    model.save("cut")
    assert asrkit.load("cut").words == model.words

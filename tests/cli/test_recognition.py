import importlib.metadata
import json
import subprocess
import sys

import pytest
import soundfile

import asrkit
from asrkit.corpus import write_kaldi_directory
from tests.builders import LEXICONS

PLUGIN = '''
from dataclasses import dataclass
from asrkit.frontends import FeatureStage

@dataclass(frozen=True)
class Doubled(FeatureStage):
    """Twice the input."""

    def apply(self, features):
        return 2 * features.values
'''


@pytest.fixture(scope="module")
def folder(digits, tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    write_kaldi_directory(digits.train, folder / "train")
    write_kaldi_directory(digits.test, folder / "test")
    asrkit.train(digits.train, lexicon=LEXICONS / "digits.dict").save(folder / "model")
    return folder


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


def test_train_decode_and_score_with_a_plugin(cli, folder):
    (folder / "plugin.py").write_text(PLUGIN)
    frontend = "mfcc | doubled | cms | deltas"
    assert (
        cli("train", "train", "own", "--frontend", frontend, "--plugin", "plugin.py", "--set", "states=7").status == 0
    )
    assert cli("decode", "own", "test", "--plugin", "plugin.py", "--out", "words").status == 0
    assert json.loads(cli("score", "test", "words", "--json").out)["error_rate"] < 0.1
    assert "Twice the input." in cli("list", "--plugin", "plugin.py").out

    fresh = subprocess.run([sys.executable, "-m", "asrkit", "decode", "own", "test"], capture_output=True, text=True)
    assert fresh.returncode == 1
    assert "--plugin" in fresh.stderr
    assert "Traceback" not in fresh.stderr


def test_a_stereo_file_decodes_to_an_n_best_list(cli, digits):
    utterance = digits.test[0]
    soundfile.write("one.flac", utterance.load().samples[:, None].repeat(2, axis=1), 16000)
    assert cli("decode", "model", "one.flac").out == f"one {utterance.words[0]}\n"
    assert json.loads(cli("decode", "model", "one.flac", "--nbest", 2).out)["nbest"][0]["text"] == utterance.words[0]


def test_align_and_adapt(cli, digits, folder):
    assert [line.split()[4] for line in cli("align", "model", "test").out.splitlines()] == [
        each.words[0] for each in sorted(digits.test, key=lambda each: each.id)
    ]
    assert cli("align", "model", "test", "--textgrids", "grids").out == ""
    assert len(list((folder / "grids").glob("*.TextGrid"))) == len(digits.test)
    assert cli("adapt", "model", "test", "adapted").status == 0
    assert asrkit.score("test", asrkit.load("adapted").decode("test")).errors == 0


@pytest.mark.parametrize(
    "arguments",
    [
        ("train", "train", "train/text"),
        ("train", "train", "test/text"),
        ("decode", "model", "test", "--out", "test/text"),
        ("decode", "model", "test", "--out", "model"),
        ("align", "model", "test", "--out", "test/wav.scp"),
        ("adapt", "model", "test", "model"),
    ],
)
def test_no_input_is_overwritten(cli, folder, arguments):
    before = (folder / arguments[-1]).read_bytes()
    result = cli(*arguments)
    assert (result.status, result.err.count("asrkit: error")) == (1, 1)
    assert (folder / arguments[-1]).read_bytes() == before


def test_list_describes_one_stage_or_suggests_it(cli):
    assert "scope: 'speaker' or 'utterance'" in cli("list", "cms").out
    assert "did you mean 'deltas'" in cli("list", "delta").err


@pytest.mark.parametrize("arguments", [["--help"], ["score", "test", "test/text"]])
def test_help_and_score_import_neither_numba_nor_matplotlib(arguments):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "asrkit", *arguments], capture_output=True, text=True
    )
    assert run.returncode == 0
    assert not {"numba", "matplotlib"} & {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}


def test_a_fault_in_a_plugin_is_one_message_with_its_line(cli, folder):
    (folder / "faulty.py").write_text(PLUGIN.replace("Doubled", "Faulty").replace("values", "valeus"))
    result = cli("train", "train", "unmade", "--frontend", "mfcc | faulty", "--plugin", "faulty.py")
    assert result.status == 1
    assert "valeus" in result.err
    assert "faulty.py, line 10" in result.err


def test_the_version_is_the_installed_one(cli):
    assert cli("--version").out == f"asrkit {importlib.metadata.version('asrkit')}\n"

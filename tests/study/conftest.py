import shutil
from collections import defaultdict

import pytest
import soundfile

from asrkit.chain import stage
from asrkit.corpus import load_corpus
from asrkit.study.demo import DEMO_STUDY

DATA = """
[data]
train = "train"
test = "test"
"""


@pytest.fixture(scope="session")
def few_digits(tmp_path_factory):
    """Kaldi directories of WAV files: ten synthetic digits from each of a few voices."""
    root = tmp_path_factory.mktemp("digits")
    for name, voices in ("train", 5), ("dev", 1), ("test", 2):
        corpus, folder = load_corpus(DEMO_STUDY.parent / name), root / name
        chosen = [each for indices in corpus.by_speaker()[:voices] for each in corpus.subset(indices[:10])]
        folder.mkdir()
        for each in chosen:
            soundfile.write(folder / f"{each.id}.wav", each.load().resampled(8000).samples, 8000)
        (folder / "wav.scp").write_text("".join(f"{each.id} {each.id}.wav\n" for each in chosen))
        (folder / "text").write_text("".join(f"{each.id} {each.words[0]}\n" for each in chosen))
        (folder / "utt2spk").write_text("".join(f"{each.id} {each.speaker}\n" for each in chosen))
    return root


@pytest.fixture
def study(few_digits, tmp_path, monkeypatch):
    """Writes a study file beside a copy of the digits, and returns its path. The test has its own cache and plugins."""
    monkeypatch.setattr(stage, "_users", defaultdict(dict, {key: dict(each) for key, each in stage._users.items()}))
    monkeypatch.setenv("ASRKIT_CACHE", str(tmp_path / "cache"))
    shutil.copytree(few_digits, tmp_path, dirs_exist_ok=True)

    def write(tables="", top="", data=DATA):
        quick = "" if "[recogniser]" in tables else "[recogniser]\niterations = 4\nstates = 5\n"
        (tmp_path / "study.toml").write_text("\n".join([top, data, quick, tables]), encoding="utf-8")
        return tmp_path / "study.toml"

    return write

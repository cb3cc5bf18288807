import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from asrkit.cli import main
from asrkit.corpus import Corpus, Utterance, load_corpus
from tests.builders import DEMO


@pytest.fixture(scope="session")
def real_data():
    """The folder of real corpora, noises and format samples."""
    folder = os.environ.get("ASRKIT_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs real corpora: set ASRKIT_TEST_DATA to their folder")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASRKIT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def cli(capsys):
    """Runs ``asrkit ARGUMENTS...`` in this process, and returns its ``status``, ``out`` and ``err``."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        captured = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code, out=captured.out, err=captured.err)

    return run


@pytest.fixture(scope="session")
def digits():
    """The demo's synthetic digits in memory: ``train`` (a third of its voices) and ``test``."""

    def read(name, voices):
        corpus = load_corpus(DEMO / name)
        chosen = [corpus[index] for indices in corpus.by_speaker()[voices] for index in indices]
        return Corpus(Utterance(each.id, each.load(), each.words, each.speaker) for each in chosen)

    return SimpleNamespace(train=read("train", slice(None, None, 3)), test=read("test", slice(4)))

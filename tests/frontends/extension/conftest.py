from importlib.resources import files

import pytest

from asrkit.conditions import degrade
from asrkit.corpus import Corpus, Utterance, load_corpus
from asrkit.frontends import Extender


def _in_memory(split, count):
    corpus = load_corpus(files("asrkit.study") / "demo_data" / split)[:count]
    return Corpus(Utterance(each.id, each.load(), each.words, each.speaker) for each in corpus)


@pytest.fixture(scope="session")
def wideband():
    """Synthetic digits at 16 kHz."""
    return _in_memory("train", 240)


@pytest.fixture(scope="session")
def unseen():
    """The same, from other voices."""
    return _in_memory("dev", 20)


@pytest.fixture(scope="session")
def calls(unseen):
    return degrade(unseen, "telephone")


@pytest.fixture(scope="session")
def bwe(wideband):
    return Extender.fit(wideband, "bwe(components=32)")


@pytest.fixture(scope="session")
def fe_bwe(wideband):
    return Extender.fit(wideband, "fe_bwe(components=32, channels='telephone')")


@pytest.fixture(params=["bwe", "fe_bwe"])
def extender(request):
    return request.getfixturevalue(request.param)

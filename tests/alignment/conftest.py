from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

import asrkit
from tests.builders import LEXICONS, joined


@pytest.fixture(scope="session")
def recogniser(digits):
    return asrkit.train(digits.train, lexicon=LEXICONS / "digits.dict", mmi=0)


@pytest.fixture(scope="session")
def tape(digits, tmp_path_factory):
    """A minute or so of digits in a file, and the ``edges`` of its words."""
    parts = digits.test.subset(np.random.default_rng(0).permutation(len(digits.test)))
    samples, path = joined(parts).load().samples, tmp_path_factory.mktemp("tape") / "tape.wav"
    soundfile.write(path, samples, 16000)
    words, edges = [each.words[0] for each in parts], np.cumsum([0, *parts.durations()])
    return SimpleNamespace(path=path, samples=samples, words=words, edges=edges)

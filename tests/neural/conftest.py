import pytest

from asrkit.corpus import Corpus
from tests.study.conftest import few_digits, study  # noqa: F401


@pytest.fixture(scope="session", autouse=True)
def torch():
    return pytest.importorskip("torch", reason="needs the extra neural")


@pytest.fixture(scope="session")
def few(digits):
    """Three voices' digits: under a minute."""
    return Corpus(digits.train[index] for indices in digits.train.by_speaker()[:3] for index in indices)

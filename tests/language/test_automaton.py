import dataclasses
import math
import subprocess
import sys

import numpy as np
import pytest

from asrkit import AsrkitError
from asrkit.language import isolated_words, word_loop
from asrkit.runtime import archive


def test_isolated_words():
    language = isolated_words(["yes", "no", "yes", "<UNK>"])
    assert language.words == ["yes", "no"]
    assert language.log_probability(["NO"]) == pytest.approx(math.log(0.5))
    assert [language.log_probability(text) for text in ("", "yes no", "maybe")] == [-math.inf] * 3


def test_word_loop():
    language = word_loop("abcd")
    assert language.log_probability("a d a") == pytest.approx(3 * math.log(0.25))
    assert language.log_probability([]) == -math.inf


def test_no_words():
    with pytest.raises(AsrkitError, match="no words"):
        word_loop([])


def test_survives_storage(tmp_path):
    archive.save(tmp_path / "loop", "language", word_loop("ab"))
    assert archive.load(tmp_path / "loop", "language").log_probability("b a") == pytest.approx(math.log(0.25))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("words", ["a"]),
        ("words", ["a", 2]),
        ("start", 2),
        ("start", 0.0),
        ("first_arc", np.int32([0, 2, 3])),
        ("first_arc", np.int32([0, 4])),
        ("first_arc", np.int64([0, 2, 4])),
        ("arc_word", np.int32([1, 0, 0, 1])),
        ("arc_word", np.int32([0, 0, 0, 1])),
        ("arc_next", np.int32([1, 1, 1, -1])),
        ("arc_next", np.int32([[1, 1], [1, 1]])),
        ("arc_weight", np.float32([0, 0, 0, np.nan])),
        ("arc_weight", np.zeros(4)),
        ("backoff", np.int32([-1, 1])),
        ("backoff", np.int32([1, 0])),
        ("backoff_weight", np.float32([0])),
        ("final_weight", np.float32([0, np.inf])),
    ],
)
def test_what_a_kernel_could_not_trust_is_refused(name, value):
    with pytest.raises(ValueError, match="inconsistent"):
        dataclasses.replace(word_loop("ab"), **{name: value})


def test_heavy_libraries_load_only_when_needed():
    code = "import sys; from asrkit.language import read_arpa, read_lexicon; print({'numba', 'lark'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"

import importlib.util
import json
import random
import runpy
from pathlib import Path

import pytest

from asrkit import AsrkitError, score
from asrkit.scoring import Normalisation


@pytest.mark.parametrize(
    ("normalise", "said", "heard", "errors", "words"),
    [
        ("english", "MISTER GREY DID NOT PAY TWENTY ONE DOLLARS", "Mr. Gray didn't pay $21.", 0, 6),
        ("english", "FOUR ONE TWO", "413", 1, 1),
        ("english-digits", "FOUR ONE TWO", "413", 1, 3),
        ("english-digits", "FOUR ONE TWO OH", "4-1-2, 0.", 0, 4),
        ("english-digits", "ENTER FIFTY ONE", "Enter 5, 1", 0, 3),
    ],
)
def test_written_and_spoken_forms_agree(normalise, said, heard, errors, words):
    for one, other in (said, heard), (heard, said):
        result = score({"u": one}, {"u": other}, normalise=normalise)
        assert (result.errors, result.reference_length) == (errors, words)


def test_the_command_takes_it_and_reports_it(cli, tmp_path):
    (tmp_path / "ref").write_text("u1 IT IS TWENTY TWO\n")
    (tmp_path / "hyp").write_text("u1 It's 22.\n")
    record = json.loads(cli("score", tmp_path / "ref", tmp_path / "hyp", "--normalise", "english", "--json").out)
    assert (record["errors"], record["normalisation"]) == (0, "Unicode NFC, case folded, Whisper's English normaliser")


def test_bad_options_are_refused():
    with pytest.raises(AsrkitError, match="did you mean 'english'"):
        score({"u": "a"}, {"u": "a"}, normalise="englsh")
    with pytest.raises(AsrkitError, match="folds case"):
        score({"u": "a"}, {"u": "a"}, normalise="english", case_sensitive=True)


def test_it_agrees_with_the_copy_of_whispers_normaliser_in_transformers():
    package = importlib.util.find_spec("transformers") or pytest.skip("needs transformers, from the neural extra")
    # Loading this file alone is far quicker than importing the package.
    file = Path(package.origin).parent / "models" / "whisper" / "english_normalizer.py"
    theirs = runpy.run_path(file)["EnglishTextNormalizer"]({"colour": "color"})
    words = (
        "one 1 two oh O nineteen twenty hundred thousand million and point first dollars cents $1 1.5 1% 3:30 007 "
        "1,000 Dr. St. John's it's didn’t won't kinda um (aside) [noise] colour café well-known P.M. ,"
    )
    generator, ours = random.Random(0), Normalisation(normalise="english")
    for _ in range(500):
        text = " ".join(generator.choices(words.split(), k=6))
        assert ours.tokens(text) == theirs(text).split(), text

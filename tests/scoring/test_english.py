import json

import pytest

from asrkit import AsrkitError, score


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

import json
import os
import subprocess
import sys

import pytest


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, words in {"ref": "one two six", "poor": "one ten", "good": "ONE TWO SIX"}.items():
        (tmp_path / name).write_text("".join(f"s{k % 6}-{k} {words}\n" for k in range(12)))


def test_one_hypothesis_gives_one_json_object(cli):
    record = json.loads(cli("score", "ref", "poor", "--json").out)
    fields = ("errors", "substitutions", "deletions", "insertions", "reference_length", "error_rate")
    assert [record[field] for field in fields] == [24, 12, 12, 0, 36, pytest.approx(2 / 3)]


def test_several_hypotheses_are_compared_with_the_first(cli):
    first, second, third = json.loads(cli("score", "ref", "poor", "good", "poor", "--json").out)
    assert "comparison" not in first and second["system"] == "good"
    assert second["comparison"]["significant"] and third["comparison"]["p_value"] == 1
    text = cli("score", "ref", "poor", "good", "ref").out
    assert "better" in text and "Holm-adjusted for 2" in text


def test_details_on_request_in_text_and_json(cli):
    arguments = ("score", "ref", "poor", "--by-speaker", "--speakers", "prefix", "--alignments", "--confusions", 2)
    text = cli(*arguments).out
    for expected in ("REF: one two six", "(deleted)", "\ns5 ", "WER 66.67%", "case folded", "resample speakers"):
        assert expected in text
    record = json.loads(cli(*arguments, "--json").out)
    assert [len(record[part]) for part in ("speakers", "confusions", "alignments")] == [6, 2, 12]


def test_the_language_and_the_columns_can_be_named(cli, tmp_path):
    (tmp_path / "a.csv").write_text("id,mine,theirs\nu1,ışık var,IŞIK YOK\n", encoding="utf-8")
    options = ("--language", "tr", "--ref-column", "theirs", "--hyp-column", "mine")
    assert "errors 1 / words 2" in cli("score", "a.csv", "a.csv", *options).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ref", "absent"], "cannot read absent"),
        (["ref", "wide"], "not UTF-8"),
        (["ref", "poor", "--unit", "chars"], "did you mean 'char'"),
        (["ref", "poor", "--hyp-format", "trn"], "poor, line 1: no utterance id"),
        (["ref", "poor", "--by-speaker"], "ref names no speakers"),
    ],
)
def test_a_mistake_gives_one_message(cli, tmp_path, arguments, message):
    (tmp_path / "wide").write_text("s0-0 one", encoding="utf-16")
    result = cli("score", *arguments)
    assert (result.status, result.out) == (1, "") and message in result.err


def test_scoring_imports_nothing_slow(request, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "asrkit", "score", tmp_path / "ref", tmp_path / "poor"]
    imports = subprocess.run(command, cwd=request.config.rootpath, capture_output=True, text=True, check=True).stderr
    assert not {"numba", "matplotlib", "scipy", "soundfile"} & set(imports.split())


def test_results_are_utf8_whatever_the_locale(tmp_path):
    (path := tmp_path / "text").write_text("a 你好", encoding="utf-8")
    line = [sys.executable, "-m", "asrkit", "score", path, path, "--alignments"]
    assert "你好".encode() in subprocess.check_output(line, env=os.environ | {"PYTHONIOENCODING": "cp1252"})

import numpy as np
import pytest

from asrkit import AsrkitError
from asrkit.corpus import Corpus, Utterance
from asrkit.language import read_arpa, read_sentences


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plain.txt").write_text("yes no\nno NA\n")


def test_estimate_and_measure(cli, tmp_path):
    assert "6 1-grams" in cli("lm", "plain.txt", "--out", "lm.arpa.gz", "--order", 2).err
    (tmp_path / "other.txt").write_text("YES maybe\n")
    assert cli("lm", "other.txt", "--perplexity", "lm.arpa.gz").out.endswith("2 words, 1 unknown (50.00%)\n")


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("saved.txt", "\ufeffyes\tno \r\n\r\n<s> no NA </s>", []),
        ("table.csv", "id;Text\n1;yes no\n2;no NA\n", []),
        ("words.mlf", '#!MLF!#\n"*/a.lab"\nyes\nno\n.\n"*/b.lab"\nno\nNA\n.\n', []),
        ("table.txt", "id\ttext\n1\tyes no\n2\tno NA\n", []),
        ("text", "u1 yes no\nu2 no NA\n", ["--ids"]),
        ("text.trn", "<s> yes no </s> (a)\nno NA (b)\n", ["--ids"]),
    ],
)
def test_other_forms_give_the_same_model(cli, tmp_path, name, text, options):
    (tmp_path / name).write_bytes(text.encode())
    cli("lm", "plain.txt", "--out", "expected")
    cli("lm", name, "--out", "found", *options)
    assert (tmp_path / "found").read_text() == (tmp_path / "expected").read_text()
    assert not options or "--ids" in cli("lm", name, "--out", "refused").err


def test_a_corpus_gives_its_transcripts():
    assert read_sentences(Corpus([Utterance.from_array("a", np.ones(800), 8000, "yes no")])) == [["yes", "no"]]


def test_characters_over_a_lexicon(cli, tmp_path):
    (tmp_path / "zh.txt").write_text("你好 <unk> 吗\n", encoding="utf-8")
    (tmp_path / "zh.dict").write_text("你 n i3\n好 h ao3\n你好 n i2 h ao3\n我 uu uo3\n", encoding="utf-8")
    assert "吗 (1)" in cli("lm", "zh.txt", "--unit", "char", "--lexicon", "zh.dict", "--out", "lm").err
    assert read_arpa("lm").words == ["你", "好", "我"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["plain.txt"], "either --out"),
        (["plain.txt", "--out", "plain.txt"], "would overwrite the input"),
        (["absent.txt", "--out", "lm"], "cannot read absent.txt"),
        (["plain.txt", "--out", "lm", "--unit", "chars"], "did you mean 'char'"),
        (["plain.txt", "--perplexity", "plain.txt"], "not an ARPA"),
    ],
)
def test_mistakes_leave_nothing_behind(cli, tmp_path, arguments, message):
    result = cli("lm", *arguments)
    assert result.status == 1
    assert message in result.err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["yes no\nno NA\n"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a 1 0.00 0.50 yes\na 1 0.50 0.20 no\n", "CTM or STM"),
        (";; notes\na 1 ann 0.00 0.50 yes no\n", "CTM or STM"),
        ("0 4000 yes\n4000 9000 no\n", "label file"),
        ('{"id": "a", "text": "yes no"}\n', "JSON"),
        ("\\data\\\nngram 1=2\n", "ARPA"),
        ("My transcripts\nu1 yes no\nu2 no\n", "utterance id, such as 'u1'"),
    ],
)
def test_ids_times_and_markup_are_not_taken_for_words(tmp_path, text, message):
    (tmp_path / "given").write_text(text)
    with pytest.raises(AsrkitError, match=message):
        read_sentences("given")

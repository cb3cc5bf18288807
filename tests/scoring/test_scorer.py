import random

import jiwer
import numpy as np
import pytest
import soundfile
from rich.cells import cell_len

from asrkit import AsrkitError, score
from asrkit.corpus import load_corpus
from asrkit.scoring import count_errors, pool

FORMS = {
    "text": "s-1 ONE two\ns-2 NA\n",
    "a.ref": "ONE two (s-1)\nNA (S-2)\n",
    "a.out": '#!MLF!#\n"*/s-1.rec"\nONE\ntwo\n.\n"*/s-2.rec"\nNA\n.\n',
    "a.ctm": "s-1 1 0 1 ONE\ns-1 1 1 1 two\ns-2 1 0 1 NA\n",
    "a.csv": "id,text\ns-1,ONE two\ns-2,NA\n",
    "a.tsv": "path\tsentence\nclips/s-1.wav\tONE two\nclips/s-2.wav\tNA\n",
    "a.txt": "ID\tText\ns-1\tONE two\ns-2\tNA\n",
    "a.json": '[\n {"id": "s-1",\n  "text": "ONE two"},\n {"id": "s-2", "text": "NA"}\n]\n',
    "a.jsonl": '{"id": "s-1", "text": "ONE two"}\n{"id": "s-2", "text": "NA"}\n',
}


def counts(result):
    return result.substitutions, result.deletions, result.insertions, result.reference_length


def test_counts_equal_jiwers_on_random_pairs():
    generator = random.Random(0)
    said, heard = ([" ".join(generator.choices("abcd", k=generator.randrange(12))) for _ in range(500)] for _ in "rh")
    result, theirs = score(dict(enumerate(said)), dict(enumerate(heard))), jiwer.process_words(said, heard)
    assert counts(result)[:3] == (theirs.substitutions, theirs.deletions, theirs.insertions)
    assert result.error_rate == theirs.wer
    assert list(map(count_errors, said, heard, strict=True)) == [utterance.errors for utterance in result.utterances]


@pytest.mark.parametrize("name", FORMS)
def test_every_format_serves_on_either_side(tmp_path, name):
    (tmp_path / name).write_text("\ufeff" + FORMS[name], encoding="utf-8", newline="\r\n")
    other = {"s-2": ["na", "x"], "s-1": "one ten"}
    assert counts(score(tmp_path / name, other)) == (1, 0, 1, 3)
    assert counts(score(other, tmp_path / name)) == (1, 1, 0, 4)


def test_one_table_can_hold_both_sides(tmp_path):
    (tmp_path / "both.csv").write_text("id,hypothesis,reference\n1,a,a b\n")
    assert counts(score(tmp_path / "both.csv", tmp_path / "both.csv")) == (0, 1, 0, 2)


def test_a_corpus_gives_its_ids_and_speakers(tmp_path):
    for folder in ("x", "y"):
        (tmp_path / folder).mkdir()
        soundfile.write(tmp_path / folder / "1.wav", np.zeros(800), 8000)
    (tmp_path / "list.csv").write_text("file,class,speaker\nx/1.wav,yes,p\ny/1.wav,no,q\n")
    corpus = load_corpus(tmp_path / "list.csv")
    for reference in (corpus, tmp_path / "list.csv"):
        parts = score(reference, {utterance.id: "yes" for utterance in corpus}).by_speaker()
        assert {name: part.errors for name, part in parts.items()} == {"p": 0, "q": 1}


def test_speakers_come_from_utt2spk_trn_ids_or_a_pattern(tmp_path):
    for name, text in (FORMS | {"utt2spk": "s-1 p\ns-2 q\n"}).items():
        (tmp_path / name).write_text(text)
    assert list(score(tmp_path, tmp_path / "text").by_speaker()) == ["p", "q"]
    assert list(score(tmp_path / "a.ref", tmp_path / "text").by_speaker()) == ["s"]
    assert list(score(tmp_path, tmp_path / "text", speakers=r"-(\d)").by_speaker()) == ["1", "2"]
    with pytest.raises(AsrkitError, match="no speaker for s-2"):
        score(tmp_path, tmp_path / "text", speakers="1")


@pytest.mark.parametrize(
    ("said", "heard", "options", "expected"),
    [
        ("Cafe\u0301\tİş", "CAFÉ\u00a0iş", {}, (0, 2)),
        ("Yes", "yes", {"case_sensitive": True}, (1, 1)),
        ("yes, don’t!", "yes don't", {}, (2, 2)),
        ("yes, don’t! 3.5 well-known", "yes don't 3.5 well known", {"remove_punctuation": True}, (0, 5)),
        ("ＯＫ", "ok", {"unicode_form": "NFKC"}, (0, 1)),
        ("ab c", "a bd", {"unit": "char"}, (1, 3)),
        ("我用Python 写", "我 用 pylon写", {"unit": "mixed"}, (1, 4)),
        ("<UNK> a", "a sil", {"ignore": ["<unk>", "SIL"], "unit": "char"}, (0, 1)),
        ("hel\xadlo\u200b \u202bworld\u200f \u2060 a\u200db\ufe0f", "hello world ab", {}, (0, 3)),
        ("e\u200b\u0301", "é", {"unit": "char"}, (0, 1)),
        ("می\u200cروم क्\u200dष ന്\u200d", "میروم क्ष ന്", {}, (3, 3)),
        ("\u200cمن\u200c", "من", {}, (0, 1)),
        ("Işık KAPALI İyi", "ışık kapalı iyi", {"language": "tr"}, (0, 3)),
        ("QIZ I\u0307ki", "qız i\u0307ki", {"language": "az-Latn"}, (0, 2)),
        ("SIR", "sir", {"language": "Turkish"}, (1, 1)),
        ("SIR", "sir", {"language": "en"}, (0, 1)),
        ("ฉันชอบ python มาก", "ฉันชอบ python มา", {"unit": "mixed"}, (1, 10)),
        ("ລາວ ខ្មែរ မြန် བོད ㄅㄆ 한국", "ລາວ ខ្មែរ မြန် བོད ㄅ 한국", {"unit": "mixed"}, (1, 18)),
        ("well-known", "wellknown", {"remove_hyphens": True}, (0, 1)),
        ("{a} (b) @", "a b", {}, (3, 3)),
    ],
)
def test_normalisation(said, heard, options, expected):
    result = score({"u": said}, {"u": heard}, **options)
    assert (result.errors, result.reference_length) == expected


def test_the_two_kinds_of_i_are_named_when_no_language_is_given(caplog):
    said, heard = {"u": "Işık KAPALI İyi"}, {"u": "ışık kapalı iyi"}
    assert score(said, heard, language="tr").errors == 0 and not caplog.text
    assert score(said, heard).errors == 2 and "dotted and dotless i differ" in caplog.text
    with pytest.raises(AsrkitError, match="unknown language 'turkisch'"):
        score(said, heard, language="turkisch")


def test_a_missing_hypothesis_is_deletions_and_is_reported(caplog):
    result = score({"a": "x", "b": "y z"}, {"a": "x"})
    assert (result.deletions, result.missing, result.sentence_error_rate) == (2, ("b",), 0.5)
    assert "1 of 2 utterances have no hypothesis" in caplog.text


@pytest.mark.parametrize(("heard", "errors"), [("", 0), ("x", 1), ("x y", 2)])
def test_empty_references_work(heard, errors):
    result = score({"a": ""}, {"a": heard})
    assert result.insertions == result.error_rate == errors
    assert result.interval[0] <= errors <= result.interval[1]


@pytest.mark.parametrize(
    ("said", "heard", "message"),
    [
        ({"a": "x"}, {"a": "x", "b": "y"}, "ids that are not in the reference: b"),
        ({"a": "x"}, {"b": "x"}, "no ids in common"),
        ({"a": "x"}, {}, "no ids in common"),
        ({"a": "x"}, {"a": "x", "A": "y"}, "duplicate id 'A'"),
        ({}, {"a": "x"}, "holds no utterances"),
        ({"a": "x"}, {"a": None}, "the hypothesis of 'a' is None"),
        (["x y"], ["x"], "has no ids"),
    ],
)
def test_ids_must_match(said, heard, message):
    with pytest.raises(AsrkitError, match=message):
        score(said, heard)


def test_ids_match_across_unicode_forms():
    assert score({"caf\u00e9": "x"}, {"cafe\u0301": "x"}).errors == 0


def test_confusions_and_worst_utterances():
    result = score({"a": "p q", "b": "p r s t", "c": "q"}, {"a": "x q", "b": "x r t", "c": "q"})
    assert result.confusions() == {("p", "x"): 2, ("s", ""): 1}
    assert result.confusions(correct=True)["q", "q"] == 2
    assert [utterance.id for utterance in result.worst()] == ["b", "a"]


def test_aligned_lines_stay_aligned_for_wide_characters_and_wrap():
    [utterance] = score({"u": "你好 a 世界 end"}, {"u": "x a end"}).utterances
    said, heard, marks = utterance.lines()
    assert cell_len(said) == cell_len(heard)
    assert marks.index("D") == heard.index("****") == cell_len(said[: said.index("世")])
    assert max(map(cell_len, utterance.lines(width=12))) <= 12


def test_pooled_folds_equal_one_score():
    said, heard = {"a": "x y", "b": "z"}, {"a": "x", "b": "w"}
    folds = [score({name: said[name]}, {name: heard[name]}) for name in "ba"]
    assert pool(folds).to_dict() == score(said, heard).to_dict()
    with pytest.raises(AsrkitError, match="same unit"):
        pool([folds[0], score(said, heard, "char")])

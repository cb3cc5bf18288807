"""Files that could be read in more than one way give the right count, or a message that names the cause."""

import json
import os

import numpy as np
import pytest
import soundfile

from asrkit import AsrkitError, score
from asrkit.corpus import load_corpus
from asrkit.scoring import compare

REFERENCE = "id,text\nu1,one two\nu2,three\n"
SEGMENTS = [
    {"audio_filepath": "r.wav", "offset": 0, "duration": 4, "text": "a b", "pred_text": "x y"},
    {"audio_filepath": "r.wav", "offset": 4, "duration": 4, "text": "c d", "pred_text": "c"},
]


@pytest.fixture
def counted(tmp_path):
    """The errors and the reference's length for two files, or for one file on both sides."""

    def count(suffixes, said, heard=None, **options):
        first, *_, second = [*suffixes.split(), suffixes.split()[-1]]
        paths = tmp_path / f"r.{first}", tmp_path / f"{'r' if heard is None else 'h'}.{second}"
        for path, text in zip(paths, (said, said if heard is None else heard), strict=True):
            path.write_text(text, encoding="utf-8")
        result = score(*paths, **options)
        return result.errors, result.reference_length

    return count


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    "headings",
    ["text,predicted", "Sentence,ASR Output", "ground_truth,transcription", "target,Hyp_Text", "gold text,predictions"],
)
@pytest.mark.parametrize(("suffix", "separator"), [("csv", ","), ("tsv", "\t"), ("txt", "\t")])
def test_a_table_is_not_scored_against_its_own_column(counted, headings, suffix, separator):
    table = f"id,{headings}\nu1,one two,six six\nu2,three,four\n".replace(",", separator)
    assert counted(suffix, table) == counted(f"csv {suffix}", REFERENCE, table) == (3, 3)


@pytest.mark.parametrize("heading", ["whisper_large", "transcription", "model A"])
@pytest.mark.parametrize("said", [REFERENCE, None, "id,text\nu1,one too\nu2,four\n"])
def test_a_column_that_may_be_the_hypothesis_is_refused_until_one_is_chosen(counted, heading, said):
    table = f"id,text,{heading}\nu1,one two,six six\nu2,three,four\n"
    sides = (said, table) if said else (table,)
    with pytest.raises(AsrkitError, match=f"any of text, {heading}.*--hyp-column"):
        counted("csv", *sides)
    assert counted("csv", *sides, hypothesis_column=heading)[0] >= 2


def test_columns_that_are_not_transcripts_change_nothing(counted):
    table = "id,text,gender,score,model\nu1,one two,f,0.5,tiny\nu2,four,m,3,tiny\n"
    assert counted("csv", REFERENCE, table) == (1, 3)
    assert counted("csv", "id,text,gender,score\nu1,one,f,0.5\n") == (0, 1)


def test_segments_of_one_file_are_matched_by_time_in_any_order(counted, tmp_path):
    assert counted("json", jsonl(SEGMENTS)) == counted("json", jsonl(SEGMENTS), jsonl(SEGMENTS[::-1])) == (3, 4)
    assert counted("json", jsonl(SEGMENTS), jsonl(SEGMENTS[1:])) == (3, 4)
    assert counted("json txt", jsonl(SEGMENTS), "r-0001 a b\nr-0002 c\n") == (1, 4)
    soundfile.write(tmp_path / "r.wav", np.zeros(64000), 8000)
    (tmp_path / "h.json").write_text(jsonl(SEGMENTS[::-1]))
    assert score(load_corpus(tmp_path / "r.json"), tmp_path / "h.json").errors == 3


WHISPER = json.dumps({"text": " a cat", "segments": [{"id": 0, "text": " a cat"}], "language": "en"}, indent=1)
HYPSEG = "a1 S 0 T -9 A -6 L -3 0 -1 0 <s> 5 -2 -1 ZERO(2) 20 -2 -1 TWO 40 -1 -1 </s> 50\n"


@pytest.mark.parametrize(
    ("suffixes", "said", "heard", "expected"),
    [
        # No ids.
        ("txt", "the cat sat\na dog ran\n", "the cat sit\na dog ran\n", (1, 6)),
        ("txt", "go on\ngo back\nstop\n\n", "no on\n\nstop\n", (3, 5)),
        ("txt", "a dog\na cat\n", "\x1b[32ma dog\x1b[0m\na cot\n\x1a", (1, 4)),
        ("txt", "yes\nno\n", "yes\nyes\n", (1, 2)),
        ("txt", "今天很好\n我去\n", "今天不好\n我去\n", (1, 2)),
        ("txt", "1 2 3\n1 5 6\n", "7 2 3\n1 5 6\n", (1, 6)),
        ("csv", "reference,hypothesis\na b,a\nc,c\n", None, (1, 3)),
        ("csv", 'ref,hyp\n"[\'a\', \'b\']","[\'a\', ""b\'s""]"\nc,[]\n', None, (2, 3)),
        # Ids, however much like words.
        ("txt", "anna one two\nbob six\n", "bob six\nanna one\n", (1, 3)),
        ("txt", "anna\tone two\nbob\tsix\n", "anna\tone\nbob\tsix\n", (1, 3)),
        ("txt trn", "anna one two\n", "one (anna)\n", (1, 2)),
        ("txt", "1 7 7\n2 5\n3 4\n", "1 7\n2 5\n3 4\n", (1, 4)),
        ("txt", "id text\nu1 one\n", "id text\nu1 two\n", (1, 1)),
        ("txt", "u1 one\n\ufeffu2 two\n", "u1 one\nu2\u200e two\n", (0, 2)),
        ("txt json", "u1 one two\nu2 six\n", '{\n"u1": "one",\n"u2": "six"\n}', (1, 3)),
        ("txt json", "h the cat\n", WHISPER, (1, 2)),
        ("csv", "file,onset,offset,text,pred\nr.wav,0,1,a,a\nr.wav,1,2,b,c\n", None, (1, 2)),
        ("csv", REFERENCE, f"```\n{REFERENCE}```\n", (0, 3)),
        # Sphinx.
        ("transcription match", "<s> <sil> ZERO(2) ++NOISE++ ONE </s> (a1)\n", "ZERO ONE (a1 -123)\n", (0, 2)),
        ("transcription hyp", "<s> ZERO ONE </s> (a1)\n", "ZERO [NOISE] (test/ann/a1 -123 -4.5)\n", (1, 2)),
        ("transcription txt", "<s> ZERO(2) ONE </s> (a1)\n", "a1 <sil> ZERO(2) ONE(3)\n", (0, 2)),
        ("txt", "a1 ZERO ONE\n", HYPSEG, (1, 2)),
        # sclite.
        ("stm ctm", "r A s 0 1 yes\nr A s 1 2 IGNORETIMESEGMENTINSCORING\n", "r A 0 1 yes\nr A 1.2 .2 a\n", (0, 1)),
        ("stm ctm", "r 1 A 0.0 2.0 yes\nr 1 B 0.0 2.0 no\n", "r 1 0.5 0.3 yes\n", (1, 2)),
        ("stm ctm", "r 1 A 0 3 yes\nr 1 B 0 2 no\n", "r 1 0.5 0.3 yes\n", (1, 2)),
        ("stm ctm", "r A s 0 2 yes\n", "r A 0.5 -0.01 yes\n", (0, 1)),
        ("stm ctm", "r A s 0 2 yes no\n", ";; nothing heard\n", (2, 2)),
        ("txt ctm", "r1 yes no\n", "", (2, 2)),
        ("ctm", "r A 0 1 yes\nr B 0 1 no\n", "r B 0 1 no\n", (1, 2)),
        ("txt", "r A s 0.0 2.0 yes\n", "r A 0.5 0.3 no\n", (1, 1)),
        ("ref hyp", "a;x { b;x/ c;x} d* e\\;f g; (s_1)\n", "a;y c d e\\;h g (s_1)\n", (1, 5)),
        ("txt", "a R O C H\nb B E L L\n", "a R O K H\nb B E L L\n", (1, 8)),
        ("txt", "17 or 15 apples\n20 main street\n", "17 or 50 apples\n20 main street\n", (1, 5)),
        ("trn txt", "yes; no (u1)\n", "u1 yes; no\n", (0, 2)),
    ],
)
def test_the_right_count(counted, suffixes, said, heard, expected):
    assert counted(suffixes, said, heard) == expected


@pytest.mark.parametrize(
    ("suffixes", "said", "heard", "message"),
    [
        ("txt", "hello world\ngood day\n", "hello word\ngood day\n", "'hello' may be an utterance id or a word"),
        ("txt", "I am\nA dog\n", "I am\nA log\n", "'I' may be"),
        ("txt", "4 2 3\n9 5 6\n", "4 2 3\n9 5 5\n", "'4' may be"),
        ("txt", "R O C H\nB E L L\n", "R O K\nB E L\n", "'R' may be"),
        ("txt", "12 main street\n7 or 15 apples\n", "12 main treat\n7 or 15 apples\n", "'12' may be"),
        ("txt", "u1 0 1500 one two\nu2 1500 2750 six\n", None, "times would count as words"),
        ("txt", "My results\nu1 a\nu2 b\n", "u1 a\nu2 b\n", "'My' may be"),
        ("txt", "# a note\nu1 a\nu2 b\n", None, "'#' may be"),
        ("txt", "the cat\nthe dog\n", "the cat\n", "has 2 lines and .* has 1"),
        ("txt", "the cat\nthe dog\n", "1 the cat\n2 the dog\n", "has no utterance ids"),
        ("txt", "u1,one two\nu2,six\n", None, "columns with no headings"),
        ("txt", "u1\tann\tone two\n", None, "columns with no headings"),
        ("txt", "u1 0.00 1.50 one two\n", None, "times would count as words"),
        ("srt", "1\n00:00:00,000 --> 00:00:01,000\none\n", None, "subtitles"),
        ("out", '{"id": "u1", "text": "one"}\n', None, "this is JSON"),
        ("json", '[{"id": 0, "seek": 0, "start": 0, "text": "a"}]', None, "Whisper's segments"),
        ("jsonl", '{"id": "u", "text": "a", "hyp": [{"text": "a"}]}', None, "'hyp' holds nested data"),
        ("csv", "id,text,text\nu1,a,b\n", None, "two columns are named 'text'"),
        ("xlsx", "", None, "a spreadsheet workbook"),
        ("tsv", "start\tend\ttext\n0\t900\tone\n", None, "no utterance id"),
        ("csv", "id,reference\nu1,one\n", None, "no hypothesis column among: reference"),
        ("csv", "id,ref,hyp,prediction\nu1,a,b,c\n", None, "any of hyp, prediction"),
        ("json", jsonl([SEGMENTS[0], {"audio_filepath": "s.wav", "text": "c"}]), None, "line 2: no .*pred_text"),
        ("json", jsonl(SEGMENTS), jsonl([SEGMENTS[0], SEGMENTS[1] | {"offset": 5}]), "not in .*: r from 5.0 s"),
        ("jsonl", '{"id": "u1", "text": "one", "result": {"best": "two"}}', None, "any of text, result"),
        ("stm ctm", "r A s 0 2 new york\n", "r A 0 1 new york\n", "'york' is not a confidence"),
        ("ctm", "r A 0 1 a\nr A 1 2 b\nr A 2 3 c\nr A 3 4 d\n", None, "holds each word's end"),
    ],
)
def test_what_is_not_understood_is_refused_by_name(counted, suffixes, said, heard, message):
    with pytest.raises(AsrkitError, match=message):
        counted(suffixes, said, heard)


@pytest.mark.parametrize(("form", "expected"), [("kaldi", (1, 2)), ("plain", (1, 4))])
def test_the_references_format_settles_a_doubt(counted, form, expected):
    assert counted("txt", "hello world\ngood day\n", "hello word\ngood day\n", reference_format=form) == expected


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="needs named file descriptors")  # noqa: PTH112
def test_a_pipe_without_ids_is_read_once(tmp_path):
    reader, writer = os.pipe()
    os.write(writer, b"the cat sat\na dog ran\n")
    os.close(writer)
    (tmp_path / "h.txt").write_text("the cat sit\na dog ran\n")
    assert score(f"/dev/fd/{reader}", tmp_path / "h.txt").reference_length == 6
    os.close(reader)


def test_systems_compare_when_only_one_writes_on_a_blank_line(tmp_path):
    for name, text in {"r": "the cat\n\nthe dog\n", "h": "the cat\num\nthe dog\n"}.items():
        (tmp_path / name).write_text(text)
    assert compare(*(score(tmp_path / "r", tmp_path / name) for name in "rh")).difference == 0.25


@pytest.mark.parametrize(("trim", "expected"), [(None, (2, 3)), ("ref", (1, 2)), ("hyp", (1, 3)), ("both", (0, 2))])
def test_trimming_to_the_other_sides_times(counted, trim, expected):
    said, heard = "r A s 0 1 a\nr A s 2 3 b\nr A s 3 4 c\n", "r A 2 .5 b\nr A 3 .5 c\nr A 9 1 d\n"
    assert counted("stm ctm", said, heard, trim=trim) == expected


def test_two_ctm_files_can_be_aligned_by_time(counted):
    said = "r A 0 1 a\nr A * * <ALT_BEGIN>\nr A 1 1 b\nr A * * <ALT>\nr A 1 1 c\nr A * * <ALT_END>\nr A 2 1 (d)\n"
    heard = "r A 1 1 c\nr A 5 1 a\n"
    assert counted("ctm", said, heard, time_mediated=True) == (2, 3)
    assert [counted("ctm", "r A 0 1 a", "r A 5 1 a", time_mediated=on) for on in (False, True)] == [(0, 1), (2, 1)]


def test_brackets_can_be_plain_text(counted):
    assert [counted("trn", "a (b) @ (u)", "a (u)", optional_words=on) for on in (True, False)] == [(0, 2), (1, 2)]


def test_only_sclites_weights_credit_a_hypothesis_for_its_optional_words(counted):
    assert [counted("trn", "a (u)", "a (b) (u)", sclite_weights=on) for on in (False, True)] == [(0, 1), (0, 2)]

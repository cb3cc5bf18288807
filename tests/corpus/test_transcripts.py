import numpy as np
import pytest
import soundfile

from asrkit import AsrkitError
from asrkit.corpus import load_corpus
from asrkit.corpus.timed import read_ctm, read_stm, segment_texts, track_texts
from asrkit.corpus.transcripts import looks_like_trn, read_mlf, read_trn


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "file").write_text(text, encoding="utf-8")
        return tmp_path / "file"

    return save


def test_trn_in_nist_and_sphinx_styles(saved):
    text = ";; a comment\n(uh) { a / b } (007)\n<s> YES </s> (b)\n (c)\nNO (d -1234)\n"
    assert read_trn(saved(text)) == {"007": "(uh) { a / b }", "b": "YES", "c": "", "d": "NO"}


def test_sphinxs_marks_are_not_words_and_nists_brackets_are(saved):
    text = "<s> <SIL> ZERO(2) ++NOISE++ [COUGH] C++ </s> (a)\n(null) (b -12.5 -3)\n<s>ONE</s> (c)\n"
    assert read_trn(saved(text)) == {"a": "ZERO C++", "b": "", "c": "ONE"}
    assert read_trn(saved("[cough] (2) c++ (a)\n")) == {"a": "[cough] (2) c++"}


def test_a_sphinx_corpus_has_no_fillers(tmp_path):
    (tmp_path / "etc").mkdir()
    (tmp_path / "wav").mkdir()
    soundfile.write(tmp_path / "wav/a1.wav", np.zeros(800), 8000)
    (tmp_path / "etc/my_train.fileids").write_text("a1\n")
    (tmp_path / "etc/my.filler").write_text("<sil> SIL\n/UM/ +UM+\n")
    (tmp_path / "etc/my_train.transcription").write_text("<s> <sil> ZERO(2) ++NOISE++ /UM/ ONE </s> (a1)\n")
    assert load_corpus(tmp_path / "etc/my_train.fileids").transcripts() == {"a1": ("ZERO", "ONE")}


def test_kaldi_lines_that_end_in_brackets_are_not_taken_for_trn():
    assert not looks_like_trn("a1 so (laughs)\na2 no (laughs)\na3 yes\n")
    assert looks_like_trn("yes (a1)\nyes (a2)\nno\n")


def test_mlf_with_times_scores_escapes_and_n_best(saved):
    text = (
        '#!MLF!#\n"*/a.1.lab"\nONE\n2\n\\\'EM\n"</s>"\n.\n'
        '"C:\\out\\b.rec"\n0 100 \\346\\210\\221 -3.5\n100 200 7 -1.0 SEVEN\n///\n0 200 OTHER\n.\n"c.lab"\n.\n'
    )
    assert read_mlf(saved(text)) == {"a.1": "ONE 2 'EM </s>", "b": "我 7", "c": ""}


def test_words_go_to_the_first_segment_that_ends_after_their_middle(saved):
    stm = "f a s 5 6 <O,M> c\nf a s 1 2 a;tag b\nf a s 3 4 IGNORE_TIME_SEGMENT_IN_SCORING\nf a s 6 7 d\n"
    segments = read_stm(saved(stm))
    assert [segment.text for segment in segments if segment.scored] == ["c", "a b", "d"]
    ctm = "f A 9 .2 late\nf A 0 .2 early 0.9\nf A 1.9 .4 lost\nf A 3.4 .2 lost\nf A 4.4 .2 gap\nf A 5.5 1 edge\n"
    texts = segment_texts(read_ctm(saved(ctm)), segments)
    assert texts == {"f-a-1-2": "early", "f-a-5-6": "gap", "f-a-6-7": "edge late"}


def test_ctm_alternatives_become_braces(saved):
    ctm = (
        "f 1 * * <ALT_BEGIN>\nf 1 1 1 it\nf 1 * * <ALT>\nf 1 * * @\nf 1 * * <ALT_END>\nf 1 0 1 do\ng 1 0 1 x\ng 2 0 1 y"
    )
    assert track_texts(read_ctm(saved(ctm))) == {"f": "do { it / @ }", "g-1": "x", "g-2": "y"}


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_trn, "a (1)\nb\n", "line 2: no utterance id"),
        (read_trn, "a (1)\nb (1)\n", "line 2: duplicate id '1', first seen on line 1"),
        (read_mlf, '#!MLF!#\n"a.lab"\nX\n"b.lab"\nY\n.\n', "line 2: the labels of"),
        (read_mlf, '#!MLF!#\n"*" -> "labels"\n', "line 2: expected a file name"),
        (read_mlf, '#!MLF!#\n"a.lab"\n\\316\\322\n.\n', "line 3: the escapes"),
        (read_stm, "f 1 s 2 1 a\n", "ends before it starts"),
        (read_stm, "f 1 s 1,5 2 a\n", "'1,5' is not a time"),
        (read_ctm, "f 1 0 nan a\n", "'nan' is not a time"),
        (read_ctm, "f 1 0 a\n", "too few fields"),
        (read_ctm, "f 1 * * <ALT>\n", "out of place"),
        (read_ctm, "f 1 * * <ALT_BEGIN>\nf 1 0 1 a\n", "line 1: <ALT_BEGIN> is never closed"),
    ],
)
def test_a_faulty_file_is_refused_with_its_line(saved, reader, text, message):
    with pytest.raises(AsrkitError, match=message):
        reader(saved(text))

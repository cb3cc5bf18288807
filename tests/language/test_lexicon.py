import dataclasses

import numpy as np
import pytest

from asrkit import AsrkitError, archive
from asrkit.language import Lexicon, base_phone, read_lexicon, write_lexicon

ENTRIES = {"a": [("AH",), ("EY",)], "'em": [("AH", "M")], "007": [("S", "P", "AY")]}


@pytest.fixture
def read(tmp_path):
    def run(text):
        (tmp_path / "words.dict").write_bytes(text.encode())
        return read_lexicon(tmp_path / "words.dict")

    return run


def entries(lexicon):
    return {word: lexicon.pronunciations(word) for word in lexicon.words}


FORMS = {
    "cmudict": ";;; notes\na  AH\na(1)  EY\n'em  AH M\n007  S P AY # name, abbrev\n",
    "sphinx": "## notes\n<s> SIL\n</s> SIL\n<sil> SIL\na      AH\n'em    AH M\n007    S P AY\na(2)   EY",
    "kaldi": "!SIL SIL\n<eps> sil\na AH\na EY\na AH\n'em AH M\n007 S P AY #1\n",
    "lexiconp": "a 1.0\tAH\na 2.5e-01\tEY\n'em 1\tAH M\n007 1e-05\tS P AY\n",
    "silprob": "a 1 0.2 1.0 1.0 AH\na 0.5 0.2 1.3 0.9 EY\n'em 1 0.2 1 1 AH M\n007 1 0.2 1 1 S P AY\n",
    "htk": "SENT-END [] sil\na [a] AH sp\na [a] AH sil\na 0.5 EY sp\n\\'em ['em] AH M sp\n007 S P AY sp\nsilence sil",
    "spreadsheet": "\ufeffWord\tPronunciation\r\na\tAH\t\r\n\t\r\na\tEY\r\n 'em \tAH\u00a0M\r\n007\tS\tP\tAY\r\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(read, form):
    lexicon = read(FORMS[form])
    assert entries(lexicon) == ENTRIES
    assert lexicon.phones == ["AH", "AY", "EY", "M", "P", "S"]


def test_real_words_that_look_special_are_kept(read):
    text = (
        "SILENCE s ay l\nsil s i l\n실 sil\n#SHARP-SIGN sh\n;SEMI-COLON s\n(PAREN p\n<unk> spn\nwisp w i sp\nun 1 n\n"
    )
    assert entries(read(text)) == {line.split()[0]: [tuple(line.split()[1:])] for line in text.splitlines()}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a AH\n\nthe\n", "line 3: 'the' has no phones"),
        ("a 1.0 AH\nthe 0.5\n", "line 2: 'the' has no phones"),
        ("<s> SIL\n", "no pronunciations"),
        ("one,W AH N\ntwo,T UW\n", "line 1: 'one,W' looks like CSV"),
        ('"one"\t"W AH N"\n', "no quotes"),
        ("a\tAH\nnew york\tN UW Y AO R K\n", "line 2: 'new york' is several words"),
    ],
)
def test_mistakes(read, text, message):
    with pytest.raises(AsrkitError, match=message):
        read(text)


def test_exact_spelling_wins_and_then_case_and_form_are_ignored():
    lexicon = Lexicon.from_entries([("us", "AH S"), ("US", "Y UW EH S"), ("café", "K"), ("straße", "S"), ("a", "EY")])
    found = lexicon.find(["US", "us", "Us", "CAFE\u0301", "STRASSE", "ａ", "cafe"])
    assert found.dtype == np.int32
    assert found.tolist() == [1, 0, 0, 2, 3, 4, -1]
    assert lexicon.missing(["x", "A", "y", "x"]) == {"x": 2, "y": 1}
    assert lexicon.pronunciations("x") == []


def test_survives_storage_and_writing(read, tmp_path):
    archive.save(tmp_path / "stored", "lexicon", read(FORMS["htk"]))
    write_lexicon(tmp_path / "written", archive.load(tmp_path / "stored", "lexicon"))
    assert entries(read_lexicon(tmp_path / "written")) == ENTRIES


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("words", ["a", "b", "c"]),
        ("phones", ["Y", "X"]),
        ("entry_word", np.int32([1, 0])),
        ("first_phone", np.int32([0, 0, 3])),
        ("phone_ids", np.int32([0, 1, 2])),
    ],
)
def test_inconsistent_arrays_are_refused(name, value):
    with pytest.raises(ValueError, match="inconsistent"):
        dataclasses.replace(Lexicon.from_entries([("a", "X"), ("b", "X Y")]), **{name: value})


def test_base_phone():
    phones = ["AH0", "ang4_E", "T_B", "S", "a_2", "9", "a:"]
    assert [base_phone(phone) for phone in phones] == ["AH", "ang", "T", "S", "a", "9", "a:"]


def test_published_lexicons(real_data):
    assert read_lexicon(real_data / "an4/etc/an4.dic").pronunciations("a") == [("AH",), ("EY",)]
    htk = read_lexicon(real_data / "formats/htk/dict")
    assert htk.pronunciations("SILENCE")[0] == ("s", "ay", "l", "ah", "n", "s")
    assert not {"sp", "sil"} & {*htk.phones, *read_lexicon(real_data / "aishell/thchs30_lexicon.txt").phones}

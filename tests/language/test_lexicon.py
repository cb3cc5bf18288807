import dataclasses

import numpy as np
import pytest

from asrkit import AsrkitError
from asrkit.language import Lexicon, base_phone, read_lexicon, write_lexicon
from asrkit.runtime import archive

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
    "decimal commas": "a 1,0 AH\na 0,5 EY\n'em 1 AH M\n007 0,25 S P AY\n",
    "logarithms": "a -0.69 AH\na -0.69 EY\n'em 0 AH M\n007 -1 S P AY\n",
    "counts first": "a 120 AH\na 7 EY\n'em 3 AH M\n007 1 S P AY\n",
    "weights last": "a AH 0.9\na\tEY\t0.1\n'em AH M 1\n007\tS P AY\t1.0\n",
    "counts last": "a\tAH\t120\na\tEY\t7\n'em\tAH M\t3\n007\tS P AY\t1\n",
    "mfa": "<unk>\tsil\na\t0.99\t0.2\t2\t0.9\tAH\na\t0.4\tEY\n'em\tAH M\n007\t1\t0.1\t1.3\t1\tS P AY\n",
    "align_lexicon": "<eps> <eps> SIL\na a AH\na a EY\n'em 'em AH M\n007 007 S P AY\n",
    "title": "My small lexicon\nMade in 2024 by hand\n\na AH\na EY\n'em AH M\n007 S P AY\n",
    "chinese title": "数字 词典\na AH\na EY\n'em AH M\n007 S P AY\n",
    "quotes and escapes": '\\141 AH\n"a" [A] EY\n"\'em" AH M\nPAUSE [] sil\n007 S P AY\n',
    "syllables": "a AH\na (2) EY\n'em AH . M // informal\n007 S - P AY\n",
    "signs": "a = AH\na = EY\n'em = AH M\n007 = S P AY\n",
    "csv": 'a,AH\na,EY\n,\n"\'em","AH M"\n007, S P AY\n',
    "csv with headings": "Our words;;;\nid;Phones;Word;POS\n1;AH;a;det\n2;EY;a;det\n3;AH M;'em;pron\n4;S P AY;007;\n",
    "quoted tabs": '"a"\t"AH"\n"a"\t"EY"\n"\'em"\t"AH M"\n"007"\t"S P AY"\n',
    "joined files": "a AH\n\ufeffa EY\n'em AH M\n007 S P AY\n",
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
        ("one\tW AH N\tnumeral\n", "several columns that could be phones"),
        ("word,phones,phones 2\none,W AH N,HH W AH N\n", "a second column of phones"),
        ("one W AH N 12\ntwo T UW 7\n", "'12' could be a count or a phone"),
        ("1 one W AH N\n2 three TH R IY\n", "a number that stands before the word"),
        ("one W AH N, HH W AH N\n", "'N,' is not a phone"),
        ("one W AH N | HH W AH N\n", "is not a phone"),
        ("one\t/wʌn/\n", "'/wʌn/' is not a phone"),
        ("one W AH N (noun)\n", "is not a phone"),
        ("one W 0.5 AH N\n", "'0.5' is not a phone"),
        ("one W AH N\nEnd of the first section\ntwo T UW\n", "line 2: 'End of the first section' is not a word"),
        ("two T UW\nsix S IH K S\none W AH N numeral\n", "line 3: 'one W AH N numeral' is not a word"),
        ("word,phones\none,ask somebody\ntwo,T UW\n", "line 2: 'one ask somebody' is not a word"),
        ('one,"W AH\nN"\ntwo,T UW\nsix,S IH K S\n', "cannot be read as CSV"),
        ("ONE [1] w ah n\n", "is an output symbol"),
        ("ONE w ah n\nBREATH [] hh\n", "line 2: .* is an output symbol"),
        ("\\304\\343 n i\n", "escapes that are not UTF-8"),
        ('"new york" n uw y ao r k\n', "is several words"),
        ('<?xml version="1.0"?>\n<lexicon a="b">', "is XML"),
        ('{"one": "W AH N",\n"two": "T UW"}', "is JSON"),
        ("a\tAH\nnew york\tN UW Y AO R K\n", "line 2: 'new york' is several words"),
    ],
)
def test_mistakes(read, text, message):
    with pytest.raises(AsrkitError, match=message):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "'N' AH N\n\"QUOTE K W OW T\n1,000 TH AW\n",
        "neuf n 9 f\nun 9\noeuf 9 f\nrue r\\ y\n",
        "妈 m a 1\n马 m a 3\n",
        "黄 h uang\n一 i\n二 er\n",
        "one 12 5 7\ntwo 3 4\n",
        "three three\nseven seven\none one\nsix six\n",
        "um FILLER\n[noise] [noise]\n<unk> garbage\none W AH N\ntwo T UW\nsix S IH K S\n",
        "x-ray x - r a y |\na a |\n",
        "a schwa\nthe dh schwa\nof schwa v\nto t uw\nsee s iy\ngo g ow\n",
        "1 W AH N\n2 T UW\n",
    ],
)
def test_unusual_phone_sets_are_kept(read, text):
    assert entries(read(text)) == {line.split()[0]: [tuple(line.split()[1:])] for line in text.splitlines()}


def test_htks_escapes_spell_the_words_of_its_label_files(read):
    assert read('\\344\\275\\240 n i\n"\'TIS" t ih z\n').words == ["你", "'TIS"]


def test_only_a_lexicon_is_replaced_by_one(read, tmp_path):
    lexicon = read(FORMS["kaldi"])
    write_lexicon(tmp_path / "words.dict", lexicon)
    write_lexicon(tmp_path / "words.dict", Lexicon.from_entries([("ni", "n i")]))
    (tmp_path / "text").write_text("u1 a a\nu2 'em\n")
    with pytest.raises(AsrkitError, match="is not a lexicon"):
        write_lexicon(tmp_path / "text", lexicon)
    assert (tmp_path / "text").read_text() == "u1 a a\nu2 'em\n"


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

import random
from dataclasses import dataclass

import pytest

from asrkit import AsrkitError, score
from asrkit.language import read_arpa
from asrkit.text import TextStep, normaliser, numbers


@pytest.mark.parametrize(
    ("steps", "text", "result"),
    [
        ("invisible", "so\u00adft \u200fmark", "soft mark"),
        ("unicode", "ze\u0301ro ﬁ", "z\u00e9ro ﬁ"),
        ("unicode('NFKC')", "ﬁＡ", "fiA"),
        ("lowercase", "IŞIK", "işik"),
        ("lowercase('tr')", "IŞIK İki", "ışık iki"),
        ("apostrophes", "don’t it´s", "don't it's"),
        ("hyphens", "worn-out", "worn out"),
        ("hyphens(join=true)", "e-mail", "email"),
        ("punctuation", "“Don’t,” 3.5—no", "Don't 3.5 no"),
        ("diacritics", "Łódź café كَتَبَ किताब 한국", "Lodz cafe كتب किताब 한국"),
        ("drop('uh um')", "uh summer um", "summer"),
        ("numerals", "the 2nd of 1,200 in 1905", "the second of one thousand two hundred in nineteen oh five"),
        ("numerals", "$5 million or £1.01", "five million dollars or one pound and one penny"),
        ("numerals('de-AT')", "21 und 1.000", "einundzwanzig und eintausend"),
        ("numerals('fr')", "80", "quatre vingts"),
        ("numerals('ja')", "2021", "二千二十一"),
        ("spoken", "Rubout, G M 39.", "rubout g m thirty nine"),
        ("spoken('sw')", "Saa 3.", "saa 3"),
        ("english", "Mr. Smith's colour: twenty one", "mister smith is color 21"),
    ],
)
def test_each_step(steps, text, result):
    assert normaliser(steps)(text) == result


def test_every_language_reads_any_numeral_without_digits():
    generator = random.Random(0)
    for language in numbers._codes():
        read = normaliser(f"numerals('{language}')")
        for size in 1, 2, 3, 4, 6, 9, 15, 30:
            digits = "".join(generator.choices("123456789", k=size))
            for numeral in digits, f"{digits},5", f"{digits}.25":
                assert (said := read(numeral)) and not any(map(str.isdigit, said)), (language, numeral)


def test_replacements_take_the_longest_phrase_once_and_keep_the_punctuation_around(tmp_path):
    rules = "\ufeff# titles\r\nDr. => doctor\r\n\r\nnew york\t=>\tNYC\r\nnew => old\r\nold => new\r\nuh =>\r\n"
    (tmp_path / "rules").write_bytes(rules.encode())
    replace = normaliser(f"replace('{tmp_path / 'rules'}')")
    assert replace("(DR.) uh New York, new news dr") == "(doctor) NYC, old news dr"
    assert score({"u": "New York"}, {"u": "nyc"}, normalise=f"replace('{tmp_path / 'rules'}')").errors == 0


@pytest.mark.parametrize(
    ("rules", "message"),
    [("a => b\nc d\n", "line 2: write one rule"), ("a => b\nA => c", "line 2: 'A' already has"), ("\n", "no rules")],
)
def test_mistakes_in_replacements(rules, message, tmp_path):
    (tmp_path / "rules").write_text(rules)
    with pytest.raises(AsrkitError, match=message):
        normaliser(f"replace('{tmp_path / 'rules'}')")("a")


def test_unknown_steps_and_languages_are_refused():
    with pytest.raises(AsrkitError, match="did you mean 'numerals'"):
        normaliser("numerls")
    with pytest.raises(AsrkitError, match="unknown language for numerals 'sw'"):
        normaliser("numerals('sw')")


def test_a_users_step_joins_a_chain():
    @dataclass(frozen=True)
    class Backwards(TextStep, abstract=True):
        def apply(self, text):
            return text[::-1]

    assert normaliser(Backwards())("ab  c") == "c ba"


def test_lm_normalises_by_steps_or_by_its_lexicon(cli, tmp_path):
    (tmp_path / "text").write_text("<s> One, two-three <unk> 2. </s>\nThree!\n")
    (tmp_path / "lexicon").write_text("one W AH N\ntwo T UW\nthree TH R IY\n")
    assert cli("lm", tmp_path / "text", "--normalise", "spoken", "--out", tmp_path / "a").status == 0
    assert cli("lm", tmp_path / "text", "--lexicon", tmp_path / "lexicon", "--out", tmp_path / "b").status == 0
    assert read_arpa(tmp_path / "a").words == ["one", "three", "two"]
    assert (tmp_path / "a").read_text() == (tmp_path / "b").read_text()


def test_scoring_keeps_punctuation_but_says_when_one_side_lacks_it(caplog):
    assert score({"u": "One, two."}, {"u": "one, two."}).errors == 0 and not caplog.text
    assert score({"u": "One, two."}, {"u": "one two"}).errors == 2 and "--normalise spoken" in caplog.text
    assert score({"u": "One, 2."}, {"u": "one two"}, normalise="spoken").errors == 0

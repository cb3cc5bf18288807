"""JSGF grammars in several files."""

import math

import pytest

from asrkit import AsrkitError
from asrkit.language import grammar_files, read_grammar

LIBRARY = {
    "digits.gram": "grammar digits; public <digit> = <low> | three; <low> = one | two; public <word> = zero;",
    "com/acme/polite.jsgf": "grammar com.acme.polite; import <com.acme.more.*>; public <word> = please | <thanks>;",
    "com/acme/more.gram": "grammar com.acme.more; public <thanks> = thanks;",
    "ring.jsgf": "import <main.s>; public <again> = and <s>;",
    "broken.gram": "\npublic <x> = <y>;",
}


@pytest.fixture
def main(tmp_path):
    for name, text in LIBRARY.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    def write(text):
        (tmp_path / "main.jsgf").write_text(text)
        return tmp_path / "main.jsgf"

    return write


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("import <digits.digit>; public <s> = dial <digit>;", {"dial one": 1 / 4, "dial three": 1 / 2, "three": 0}),
        ("import <digits.*>; public <s> = <digit> <word>; <low> = x; <word> = y;", {"two y": 1 / 4, "x y": 0}),
        (
            "import <digits.*>; import <com.acme.polite.*>; public <s> = <digits.word> <polite.word>;",
            {"zero thanks": 0.5},
        ),
        ("public <s> = <com.acme.polite.word>;", {"please": 1 / 2}),
        ("import <ring.again>; public <s> = a [<again>];", {"a and a": 1 / 4}),
    ],
)
def test_imported_rules_keep_their_own_names_and_start_no_sentence(main, text, sentences):
    grammar = read_grammar(main(text))
    assert {each: math.exp(grammar.log_probability(each)) for each in sentences} == pytest.approx(sentences)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("import <digits.low>; public <s> = a;", r"main.jsgf, line 1: .*unknown public rule 'low'"),
        ("import <digits.digit>; public <s> = <word>;", "unknown rule 'word'"),
        ("import <digits.*>; import <com.acme.polite.*>; public <s> = <word>;", "ambiguous.*<digits.word> or <com"),
        ("import <absent.*>; public <s> = a;", r"no file for the grammar absent. Tried .*absent\.gram"),
        ("import <digits>; public <s> = a;", "name a grammar and its rule"),
        ("import <broken.x>; public <s> = <x>;", r"broken.gram, line 2: unknown rule 'y'"),
        ("import <ring.again>; public <s> = a [<again>] b;", "recurses without bound"),
    ],
)
def test_mistakes_name_their_file(main, text, message):
    with pytest.raises(AsrkitError, match=message):
        read_grammar(main(text))


def test_every_file_is_listed(main):
    files = grammar_files(main("public <s> = <com.acme.polite.word>;"))
    assert [file.name for file in files] == ["main.jsgf", "polite.jsgf", "more.gram"]

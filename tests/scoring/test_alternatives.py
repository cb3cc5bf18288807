import random

import pytest
from rapidfuzz.distance import Levenshtein

from asrkit import AsrkitError
from asrkit.scoring import alternatives
from asrkit.scoring.alignment import Alignment
from asrkit.scoring.markup import MOST_NESTING, parse


def align(said, heard):
    sides = (parse(text, str.split, "here") for text in (said, heard))
    return Alignment("u", None, *alternatives.align_items(*sides, alternatives.FEWEST_ERRORS, "here"))


def random_markup(generator, depth=0):
    """Marked-up text, and the set of its readings."""
    text, readings = "", {""}
    for _ in range(generator.randrange(3 if depth else 7)):
        word, draw = generator.choice("abc"), generator.random()
        if draw < 0.25 and depth < 2:
            branches = [random_markup(generator, depth + 1) for _ in range(2)]
            piece = "{ " + " / ".join(branch or "@" for branch, _ in branches) + " }"
            ends = branches[0][1] | branches[1][1]
        else:
            piece, ends = (f"({word})", {word, ""}) if draw < 0.33 else (word, {word})
        text, readings = f"{text} {piece}", {start + end for start in readings for end in ends}
    return text, readings


@pytest.mark.parametrize(("kept_rows", "most_readings"), [(256, 32), (2, 0)])
def test_errors_are_the_fewest_over_all_readings(monkeypatch, kept_rows, most_readings):
    monkeypatch.setattr(alternatives, "_KEPT_ROWS", kept_rows)
    monkeypatch.setattr(alternatives, "_MOST_READINGS", most_readings)
    generator = random.Random(0)
    for _ in range(500):
        (said, references), (heard, hypotheses) = random_markup(generator), random_markup(generator)
        result = align(said, heard)
        assert result.errors == min(Levenshtein.distance(one, other) for one in references for other in hypotheses)
        assert result.reference.replace(" ", "") in references
        assert result.hypothesis.replace(" ", "") in hypotheses
        assert all((edit == "C") == (one == other) for edit, one, other in result.steps())


def test_an_optional_word_counts_whether_it_is_said_or_not():
    assert [align("a (uh) b", heard).edits for heard in ("a b", "a uh b", "a um b")] == ["COC", "CCC", "CSC"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("a { b", "never closed"), ("a } b", "has no '{'"), ("{" * (MOST_NESTING + 1), "nest more than 20 deep")],
)
def test_faulty_braces_are_refused(text, message):
    with pytest.raises(AsrkitError, match=f"here: .*{message}"):
        align(text, "a")


def test_the_limits_on_nesting_and_length():
    assert align("{ a / " * MOST_NESTING + "b" + " }" * MOST_NESTING + " (c)", "b").errors == 0
    with pytest.raises(AsrkitError, match="too long to align"):
        align("a " * 5000, "{ a / b } " * 1000)

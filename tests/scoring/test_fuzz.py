"""Damaged transcript files give a score or our own error."""

import random

import pytest

from asrkit import AsrkitError, score
from tests.caps import capped

SAMPLES = {
    "trn": ";; note\na { b c / { d / @ } } (uh) e (s-1)\n<s> 你好 </s> (s-2 -5)\n",
    "stm": "f A s 0.5 2 <O> a { b / @ } c;x\nf A s 2 3 IGNORE_TIME_SEGMENT_IN_SCORING\nf A t 3 4 (d)\n",
    "ctm": "f A 0.6 .1 a\nf A * * <ALT_BEGIN>\nf A 1 .1 b\nf A * * <ALT>\nf A 1 .1 c\nf A * * <ALT_END>\n",
    "mlf": '#!MLF!#\n"*/a.lab"\n0 10 \\346\\210\\221 -1\n"b"\n///\nc\n.\n"*/b.lab"\n.\n',
    "txt": "a one two\nb\n",
    "csv": 'id,file,text\na,x.wav,"one, two"\n,y.wav,\n',
    "tsv": 'id\ttext\na\t"one"\nb\ttwo\n',
    "jsonl": '{"id": 1, "audio": "a.wav", "text": ["a", "b"]}\n{"audio": "b.wav", "text": "\\u00e9"}\n',
}
PIECES = [*'{}()[]/@;,."\\*-\t\n\r \0\x1c\u2028', "1e999", "nan", "\\ud800", "\\377", "{" * 30, "9" * 5000]


def damaged(generator, text):
    for _ in range(generator.randint(1, 4)):
        start, other = generator.randrange(len(text) + 1), generator.randrange(len(text) + 1)
        patch = generator.choice(["", generator.choice(PIECES), text[other : other + 20]])
        text = text[:start] + patch + text[start + generator.choice([0, 1, 5]) :]
    return text


@pytest.mark.parametrize("suffix", SAMPLES)
def test_damage_gives_a_score_or_our_own_error(tmp_path, suffix):
    generator, path, scored = random.Random(0), tmp_path / f"damaged.{suffix}", 0
    (tmp_path / "whole.stm").write_text(SAMPLES["stm"])
    with capped(50):
        for _ in range(400):
            path.write_text(damaged(generator, SAMPLES[suffix]), encoding="utf-8")
            reference = tmp_path / "whole.stm" if suffix == "ctm" else path
            try:
                result = score(reference, path, generator.choice(["word", "char", "mixed"]), remove_punctuation=True)
            except AsrkitError as error:
                assert str(tmp_path) in str(error)
            else:
                assert result.confusions().total() == result.errors
                assert suffix == "ctm" or result.errors == 0
                scored += 1
    assert scored > 10


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{ " * 100_000, "nest more than 20 deep"),
        ("{ a / b } " * 3000, "too long to align with alternatives"),
        ("a " * 500_001, "too long to align, at 500,001 tokens"),
    ],
    ids=["nesting", "alternatives", "length"],
)
def test_a_trn_line_past_a_limit_is_refused(tmp_path, line, message):
    (tmp_path / "a.trn").write_text(f"{line} (u)\n")
    with pytest.raises(AsrkitError, match=message):
        score(tmp_path / "a.trn", tmp_path / "a.trn")

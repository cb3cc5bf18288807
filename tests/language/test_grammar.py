import itertools
import math
import random

import pytest

from asrkit import AsrkitError
from asrkit.language import read_grammar


@pytest.fixture
def read(tmp_path):
    def run(rules, header="#JSGF V1.0 UTF-8 en;\ngrammar com.example.test;\n"):
        (tmp_path / "test.jsgf").write_bytes((header + rules).encode())
        return read_grammar(tmp_path / "test.jsgf")

    return run


def probability(grammar, sentence):
    return math.exp(grammar.log_probability(sentence))


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("public <s> = a b | c;", {"a b": 0.5, "c": 0.5, "a c": 0, "": 0}),
        ("public <s> = /3/ a | / 1.0f / b | /0/ c | /.4e1/ d;", {"a": 3 / 8, "b": 1 / 8, "c": 0}),
        ("public <s> = a [b] c*;", {"a": 1 / 4, "a b c c": 1 / 16, "b": 0}),
        ("public <s> = a b+;", {"a b b": 1 / 4, "a b a b": 0}),
        ("public <s> = a {x \\} | y;\n} {z} /* b | */ c // d;\n;", {"a c": 1}),
        ('public <s> = "new  york" "\\"" "c++" "a//b";', {'new york " c++ a//b': 1}),
        ("public <s> = a <NULL> | b <VOID> | <NULL>;", {"a": 1 / 3, "b": 0, "": 1 / 3}),
        ("public <s> = a | b <s> {again};", {"a": 1 / 2, "b b a": 1 / 8, "b": 0}),
        ("<x> = a [<y>]; <y> = b <x>; public <s> = <x> c <x>;", {"a b a c a": 1 / 8, "a b c a": 0}),
        ("public <s> = a; public <t> = b; <u> = c;", {"a": 0.5, "b": 0.5, "c": 0}),
        ("public <s> = <test.t> <com.example.test.t>; <t> = 你好;", {"你好 你好": 1}),
        ("public <s> = public grammar import it's 007;", {"public grammar import it's 007": 1}),
        ("public <s> = ([a]*)+ b;", {"b": 1 / 4}),
    ],
)
def test_constructs(read, rules, expected):
    grammar = read(rules)
    assert {sentence: probability(grammar, sentence) for sentence in expected} == pytest.approx(expected)


@pytest.mark.parametrize("header", ["", "\ufeff#JSGF V1.0;\r\n\r\ngrammar g;\r\n", "/** Notes */\n#JSGF v1.0\n"])
def test_headers(read, header):
    assert read("public\t<s>\r\n=a;", header).words == ["a"]


def test_words_that_no_sentence_uses_are_left_out(read):
    assert read("public <s> = a | b <VOID> | <loop>; <loop> = c <loop>;").words == ["a"]


def random_expansion(rng, depth):
    """JSGF text, and the best probability of each of its sentences of up to four words."""

    def best(*tables):
        return {s: max(table.get(s, 0) for table in tables) for table in tables for s in table}

    def joined(first, second):
        return best(*({s + t: p * q for t, q in second.items() if len(s + t) <= 4} for s, p in first.items()))

    kind = rng.choice(["sequence", "sequence", "choice", "choice", "optional", "plus"]) if depth else "word"
    if kind == "word":
        word = rng.choice("abc")
        return word, {word: 1}
    (left, first), (right, second) = random_expansion(rng, depth - 1), random_expansion(rng, rng.randrange(depth))
    if kind == "sequence":
        return f"({left} {right})", joined(first, second)
    if kind == "choice":
        return f"(/1/ {left} | /3/ {right})", best(joined({"": 0.25}, first), joined({"": 0.75}, second))
    half = joined({"": 0.5}, first)
    if kind == "optional":
        return f"[{left}]", best(half, {"": 0.5})
    repeated = half
    for _ in range(3):
        repeated = best(half, joined(half, repeated))
    return f"({left})+", repeated


@pytest.mark.parametrize("seed", range(60))
def test_random_grammars_match_enumeration(read, seed, caplog):
    text, expected = random_expansion(random.Random(seed), 4)
    grammar = read(f"public <s> = {text};")
    for words in itertools.chain.from_iterable(itertools.product("abc", repeat=n) for n in range(5)):
        found, wanted = probability(grammar, words), expected.get("".join(words), 0)
        assert (found > 0) == (wanted > 0)
        assert "approximate" in caplog.text or found == pytest.approx(wanted, rel=1e-4)


def test_rival_loops_keep_their_sentences(read, caplog):
    grammar = read("public <s> = (a | b)+ x | (a | b | c)+ y;")
    assert probability(grammar, "a b y") == pytest.approx(1 / 72)
    assert grammar.log_probability("a " * 100 + "y") > -math.inf
    assert probability(grammar, "a " * 100 + "c x") == 0
    assert "approximate" in caplog.text


def test_deep_nesting(read):
    assert probability(read(f"public <s> = {'(' * 5000}a{')' * 5000};"), "a") == 1


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("public <s> = <s> a | a;", "line 3: the rule <s> recurses without bound"),
        ("public <s> = a <t> b;\n<t> = [<s>];", "line 4: .* recurses without bound .<s> -> <t> -> <s>"),
        ("public <s> = a <s>*;", "<s> recurses"),
        ("public <s> = a <s>;", "allows no words"),
        ("public <s> = <digt>; <digit> = a;", "line 3: unknown rule 'digt': did you mean 'digit'"),
        ("<s> = a;", "no public rule"),
        ("public <s> = a;\n<s> = b;", "line 4: the rule <s> is already defined"),
        ("public <s> = a\n<t> = b;", "line 4: did not expect '= b;'"),
        ("public <s> = (a", "line 3: did not expect the end"),
        ("public <s> = a | | b;", "line 3: did not expect"),
        ("public <s> = /1/ a | b;", "all or none"),
        ("public <s> = /0/ a;", "above zero"),
        ("public <s> = /1e999/ a;", "finite"),
        ("import <other.*>;", "no file for the grammar other"),
    ],
)
def test_mistakes(read, rules, message):
    with pytest.raises(AsrkitError, match=f"test.jsgf.*{message}"):
        read(rules)


@pytest.mark.parametrize(
    "rules",
    [
        "public <r0> = a;" + "".join(f"public <r{n + 1}> = <r{n}> <r{n}>;" for n in range(60)),
        "public <s> = (a | b)* a" + " (a | b)" * 60 + ";",
    ],
    ids=["expansion", "determinisation"],
)
def test_exponential_grammars_are_refused(read, rules, monkeypatch):
    monkeypatch.setattr("asrkit.language.network.MAX_STEPS", 20_000)
    with pytest.raises(AsrkitError, match="too large or too ambiguous"):
        read(rules)

"""Seeded mutations of valid files: each gives a usable result or an AsrkitError, in bounded memory."""

import gzip
import math
import random
import re

import pytest

from asrkit import AsrkitError
from asrkit.language import read_arpa, read_grammar, read_lexicon
from asrkit.runtime.cache import Cache
from tests.caps import capped

ARPA = (
    b"notes\n\\data\\\nngram 1=4\nngram 2=3\nngram 3=1\n\n\\1-grams:\n-99 <s> -0.5\n-1 </s>\n-0.4 a -0.2\n-0.6 b -0.1\n"
    b"\\2-grams:\n-0.1 <s> a -0.3\n-0.2 a b\n-0.3 b </s>\n\\3-grams:\n-0.1 <s> a b\n\\end\\\n"
)
JSGF = (
    b'#JSGF V1.0;\ngrammar g; // notes\npublic <s> = /2/ a <t>+ [ b ] {tag} | /1/ "a b" <s> ;\n'
    b"<t> = ( a | b <NULL> )* a | <VOID> | b <u> ; /* notes */\n<u> = a [ <t> ] ;\n"
)
LEXICON = b";;; notes\n<s> SIL\na(2) [a] 0.5 EY sp\nb\tB IY # notes\n\\'c 1 0.5 1 1 S IY\n"
ODD = [b"\0", b"\xff", b"\r", b"\x0c", b"\xc2\xa0", b"\xd9\xa3", b"nan", b"-inf", b"1e999", b"0", b"9" * 5000, b"<UNK>"]


def mutate(rng, data):
    pieces = re.findall(rb"[^\s]+|\s" if rng.random() < 0.7 else rb"\w+|\W", data)
    for _ in range(rng.randint(1, 3)):
        at, other = rng.randrange(len(pieces)), rng.randrange(len(pieces))
        replacement = rng.choice([[b""], [pieces[other]], [rng.choice(ODD)], pieces[other : other + 6] * 20])
        pieces[at : at + rng.randint(0, 2)] = replacement
    return b"".join(pieces)


def use_language(language):
    assert not math.isnan(language.log_probability(language.words[:2] * 2))


def use_lexicon(lexicon):
    assert all(map(lexicon.pronunciations, lexicon.words))


CASES = {
    "arpa": (ARPA, lambda path: use_language(read_arpa(path, Cache(None)))),
    "gzip": (gzip.compress(ARPA, mtime=0), lambda path: use_language(read_arpa(path, Cache(None)))),
    "jsgf": (JSGF, lambda path: use_language(read_grammar(path))),
    "lexicon": (LEXICON, lambda path: use_lexicon(read_lexicon(path))),
}


@pytest.mark.parametrize("kind", CASES)
def test_mutated_files(tmp_path, kind, monkeypatch):
    monkeypatch.setattr("asrkit.language.network.MAX_STEPS", 10_000)
    (valid, use), path, rng = CASES[kind], tmp_path / "file", random.Random(0)
    path.write_bytes(valid)
    use(path)
    with capped(20):
        for _ in range(400):
            path.write_bytes(mutate(rng, valid))
            try:
                use(path)
            except AsrkitError as error:
                assert str(path) in str(error)

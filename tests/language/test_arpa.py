import gzip
import itertools
import math
import random

import pytest

from asrkit import AsrkitError
from asrkit.language import read_arpa
from asrkit.runtime.cache import Cache

SMALL = """\\data\\
ngram 1=5
ngram 2=3

\\1-grams:
-99\t<s>\t-0.5
-0.7\t</s>
-2\t<unk>
-0.4\tNA\t-0.25
-0.6\t007\t-0.125

\\2-grams:
-0.1\t<s> NA
-0.2\tNA 007
-0.3\tNA </s>

\\end\\
"""


@pytest.fixture
def read(tmp_path):
    def run(contents):
        (tmp_path / "lm.arpa").write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return read_arpa(tmp_path / "lm.arpa", Cache(None))

    return run


def log10(model, sentence):
    return model.log_probability(sentence) / math.log(10)


def by_definition(grams, history, word):
    if (*history, word) in grams:
        return grams[*history, word][0]
    return grams.get(history, (0, 0))[1] + by_definition(grams, history[1:], word) if history else -math.inf


@pytest.mark.parametrize("seed", range(40))
def test_any_set_of_ngrams_scores_as_the_format_defines(read, seed):
    rng = random.Random(seed)
    order, density = rng.randint(1, 5), rng.choice([0.02, 0.1, 0.5])

    def weight():
        return -math.inf if rng.random() < 0.03 else round(rng.uniform(-2, 0.2), 3)

    grams, header, body = {}, "\\data\\\n", ""
    for n in range(1, order + 1):
        candidates = itertools.product(["a", "b", "c", "</s>", "<s>", "<unk>"][: 6 if n < 4 else 5], repeat=n)
        kept = [
            gram for gram in candidates if gram in [("a",), ("</s>",)] or rng.random() < (density if n > 1 else 0.8)
        ]
        rng.shuffle(kept)
        grams |= {gram: (weight(), rng.choice([0, weight()])) for gram in kept}
        header += f"ngram {n}={len(kept)}\n"
        body += f"\\{n}-grams:\n"
        body += "".join(f"{grams[gram][0]} {' '.join(gram)} {grams[gram][1] or ''}\n" for gram in kept)
    model = read(header + body.replace("-inf", "-99") + "\\end\\\n")
    for _ in range(60):
        words = ("<s>", *rng.choices("abc", k=rng.randint(0, 7)), "</s>")
        expected = sum(by_definition(grams, words[max(0, i - order + 1) : i], words[i]) for i in range(1, len(words)))
        assert log10(model, words[1:-1]) == pytest.approx(expected, abs=1e-4)


def test_only_histories_with_a_continuation_are_states(read):
    model = read(SMALL)
    assert model.words == ["NA", "007"]
    assert model.backoff.tolist() == [-1, 0, 0]


@pytest.mark.parametrize(
    "text",
    [
        SMALL,
        "\ufeff" + SMALL.replace("\n", "\r\n"),
        SMALL.replace("\n", "\r"),
        SMALL.replace("\n", "  \n\n ").replace("\t", "   "),
        SMALL.rstrip(),
        SMALL.upper(),
        SMALL + "Notes after the end\n",
        "It starts at \\data\\\n\\data\\\nngram 1=nr\n\\1-grams:\np_1 wd_1\n\\end\\\n" + SMALL,
        SMALL.replace("ngram 1=5", "ngram  1=     5"),
        SMALL.replace("1=5", "1=6").replace("2=3", "2=2"),
        SMALL.replace("2=3", "2=3\nngram 3=0"),
        SMALL.replace("2=3", "2=3\nngram 3=0").replace("\\end", "\\3-grams:\n\\end"),
        gzip.compress(SMALL.encode(), mtime=0),
    ],
    ids=itertools.count(),
)
def test_files_as_they_occur(read, text):
    model = read(text)
    assert model.words == ["NA", "007"]
    assert log10(model, "NA 007") == pytest.approx(-0.1 - 0.2 - 0.125 - 0.7)


def test_a_file_cut_anywhere_is_refused_with_its_last_line(read):
    for size in range(SMALL.index("ngram 2"), len(SMALL) - 1):
        with pytest.raises(AsrkitError, match=f"line {len(SMALL[:size].splitlines())}: the file is truncated"):
            read(SMALL[:size])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("one two\n", "not an ARPA language model"),
        (SMALL.replace("-0.2\t", "-0,2\t"), "line 14: expected a log probability, 2 words"),
        (SMALL.replace("-0.2\t", "nan\t"), "line 14"),
        (SMALL.replace("-0.25", "1e40"), "line 9"),
        (SMALL.replace("NA 007", "NA"), "line 14"),
        (SMALL.replace("NA 007", "NA 007 NA"), "line 14"),
        (SMALL.replace("2=3", "2=3000"), "announces 3,000 2-grams, but there are 3"),
        (SMALL.replace("2=3", "999999999=3"), "at most 32"),
        (SMALL.replace("NA", "é").encode("latin-1"), "line 9: not UTF-8"),
        (SMALL.encode("utf-16-le"), "UTF-8"),
        (gzip.compress(SMALL.encode())[:-20], "gzip data is truncated"),
        ("x" * 3_000_000, "not lines of"),
    ],
    ids=itertools.count(),
)
def test_bad_files_are_refused(read, text, message):
    with pytest.raises(AsrkitError, match=message):
        read(text)


def test_line_numbers_hold_across_blocks(read):
    lines = "".join(f"-5 word{number}\n" for number in range(30_000))
    with pytest.raises(AsrkitError, match="line 30004: expected"):
        read(f"\\data\\\nngram 1=30000\n\\1-grams:\n{lines}oops\n\\end\\\n")


def test_without_an_end_marker_ending_is_free(read, caplog):
    model = read("\\data\\\nngram 1=1\n\\1-grams:\n-0.5 a\n\\end\\\n")
    assert log10(model, "a a") == pytest.approx(-1)
    assert "no </s>" in caplog.text


def test_the_cache_follows_the_contents(tmp_path):
    path, cache = tmp_path / "lm.arpa", Cache(tmp_path / "cache")
    for text, expected in (SMALL, -0.4), (SMALL.replace("-0.1\t", "-0.9\t"), -1.2), (SMALL, -0.4):
        path.write_text(text)
        assert log10(read_arpa(path, cache), "NA") == pytest.approx(expected)
    assert len(list(cache.folder.rglob("*.zip"))) == 2


def test_an4(real_data):
    model = read_arpa(real_data / "an4/etc/an4.lm")
    assert len(model.words) == 104
    assert log10(model, "") == 0
    assert log10(model, "april a") == pytest.approx(3 * -2.0253)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("iARPA\n\n" + SMALL, "iARPA.*compile-lm"),
        (gzip.compress(("\ufeff\r\niARPA\r\n" + SMALL).encode()), "iARPA.*compile-lm"),
        ("qARPA 2 256 256\n" + SMALL, "qARPA.*compile-lm"),
        (b"mmap lm http://kheafield.com/code format version 5\n\0", "KenLM binary"),
        (b"\x11\0\0\0Darpa Trigram LM\0", "Sphinx binary"),
        (b"PK\x03\x04\0\0xl/workbook.xml", "workbook"),
        (SMALL + SMALL, "a second model"),
        (SMALL.replace("-99", "0").replace("\n-", "\n"), "base-10 logarithms"),
        (SMALL.replace("-2\t<unk>", "-2\tNA"), "different probabilities, for: NA"),
    ],
    ids=range(9),
)
def test_what_is_not_one_arpa_model_is_named(read, contents, message):
    with pytest.raises(AsrkitError, match=message):
        read(contents)

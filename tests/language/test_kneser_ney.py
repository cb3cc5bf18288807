import math
import random
import re
import shutil
import subprocess
from collections import Counter

import pytest

from asrkit import AsrkitError
from asrkit.language import estimate_ngrams, isolated_words, perplexity, read_arpa, write_arpa
from asrkit.runtime.cache import Cache


def random_text(seed, sentences, size=400):
    rng, words = random.Random(seed), [f"w{rank}" for rank in range(size)]
    weights = [1 / (rank + 1) ** 1.4 for rank in range(size)]
    return [rng.choices(words, weights, k=rng.randint(1, 8)) for _ in range(sentences)]


def naive(sentences, order):
    """P(word | history), straight from the formulas."""
    padded = [("<s>", *sentence, "</s>") for sentence in sentences]
    raw = Counter(s[i : i + n] for s in padded for n in range(1, order + 1) for i in range(len(s) - n + 1))
    del raw["<s>",]
    preceding = Counter(gram[1:] for gram in raw)
    counts = {gram: raw[gram] if len(gram) == order or gram[0] == "<s>" else preceding[gram] for gram in raw}
    discounts = {}
    for length in range(1, order + 1):
        n = Counter(count for gram, count in counts.items() if len(gram) == length)
        values = [k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3) if n[k] and n[k + 1]]
        discounts[length] = [0, *values] if len(values) == 3 and min(values) > 0 else [0, 0.5, 1, 1.5]

    def probability(history, word):
        lower = probability(history[1:], word) if history else 1 / (sum(len(gram) == 1 for gram in counts) + 1)
        after = {gram[-1]: count for gram, count in counts.items() if gram[:-1] == history}
        taken = {each: discounts[len(history) + 1][min(count, 3)] for each, count in after.items()}
        kept = after.get(word, 0) - taken.get(word, 0)
        return (kept + sum(taken.values()) * lower) / sum(after.values()) if after else lower

    return probability


@pytest.mark.parametrize("order", [1, 2, 3, 5])
@pytest.mark.parametrize("sentences", [1, 4, 300])
def test_matches_the_formulas_through_a_file(tmp_path, order, sentences):
    text = random_text(order, sentences)
    write_arpa(tmp_path / "lm.gz", estimate_ngrams(text, order))
    model, probability = read_arpa(tmp_path / "lm.gz", Cache(None)), naive(text, order)
    for sentence in text[:4] + [sentence[::-1] for sentence in text[:4]]:
        words = ("<s>", *sentence, "</s>")
        expected = sum(math.log(probability(words[max(0, i - order + 1) : i], words[i])) for i in range(1, len(words)))
        assert model.log_probability(sentence) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("text", [["a"], ["a"] * 50, ["a b", "", "<s> b <UNK> a </s>"], random_text(0, 40, size=9)])
@pytest.mark.parametrize("vocabulary", [None, ["A", "W1", "unseen"]])
def test_every_history_sums_to_one(text, vocabulary):
    ngrams = estimate_ngrams(text, 4, vocabulary)
    grams = {
        tuple(gram): (10.0**weight, 10.0**backoff)
        for table in ngrams.tables
        for gram, weight, backoff in zip(table.words.tolist(), table.weight, table.backoff_weight, strict=True)
    }

    def probability(gram):
        return grams[gram][0] if gram in grams else grams.get(gram[:-1], (0, 1))[1] * probability(gram[1:])

    for history in {gram[:-1] for gram in grams}:
        shares = [probability((*history, word)) for word in range(1, len(ngrams.words))]
        assert min(shares) > 0
        assert sum(shares) == pytest.approx(1, abs=1e-5)


def test_a_vocabulary_decides_the_words(caplog):
    model = estimate_ngrams(["a x b x"], vocabulary=["B", "A", "C"]).automaton()
    assert model.words == ["A", "B", "C"]
    assert model.log_probability("C") > -math.inf
    assert "x (2)" in caplog.text


@pytest.mark.parametrize("arguments", [([],), (["", "<s> </s>"],), (["a"], 0), (["a"], 99), (["a"], 3, ["b"])])
def test_nothing_to_estimate(arguments):
    with pytest.raises(AsrkitError, match=r"no words|order"):
        estimate_ngrams(*arguments)


def test_perplexity_equals_scoring_one_sentence_at_a_time():
    model, text = estimate_ngrams(random_text(0, 200, size=30), 4).automaton(), random_text(1, 100, size=10)
    total, tokens = sum(map(model.log_probability, text)), sum(len(sentence) + 1 for sentence in text)
    assert perplexity(model, text).value == pytest.approx(math.exp(-total / tokens))


def test_an_unknown_word_is_counted_and_empties_the_history():
    model = estimate_ngrams(["a b", "b a a"]).automaton()
    result = perplexity(model, ["A x", ""])
    assert (result.sentences, result.words, result.unknown) == (1, 2, {"x": 1})
    assert result.value == pytest.approx(math.exp(-(model.step(model.start, 0)[0] + model.final_weight[0]) / 2))


def test_an_impossible_sentence_has_infinite_perplexity():
    assert perplexity(isolated_words("ab"), ["a", "a b"]).value == math.inf


def as_lines(text, before="", after=""):
    return "".join(f"{before}{' '.join(sentence)}{after}\n" for sentence in text)


@pytest.mark.skipif(not shutil.which("lmplz"), reason="needs KenLM's lmplz on the PATH")
@pytest.mark.parametrize("order", [2, 4])
def test_kenlm_estimates_the_same_model(tmp_path, order):
    text = random_text(0, 3000, size=2000)
    command = ["lmplz", "-o", str(order), "-S", "50M", "-T", tmp_path, "--arpa", tmp_path / "kenlm.arpa"]
    subprocess.run(command, input=as_lines(text), text=True, check=True, capture_output=True)
    theirs, ours = read_arpa(tmp_path / "kenlm.arpa"), estimate_ngrams(text, order).automaton()
    for sentence in text[:100] + [sentence[::-1] for sentence in text[:100]]:
        assert ours.log_probability(sentence) == pytest.approx(theirs.log_probability(sentence), rel=1e-3)


@pytest.mark.skipif(not shutil.which("irstlm"), reason="needs IRSTLM (Debian's irstlm)")
def test_irstlm_finds_the_same_perplexity_in_our_file(tmp_path):
    model, text = estimate_ngrams(random_text(0, 1000), 3), random_text(1, 200, size=50)
    write_arpa(tmp_path / "lm.arpa", model)
    (tmp_path / "text").write_text(as_lines(text, "<s> ", " </s>"))
    command = ["irstlm", "compile-lm", "lm.arpa", "--eval=text"]
    output = subprocess.run(command, cwd=tmp_path, text=True, check=True, capture_output=True).stdout
    assert perplexity(model.automaton(), text).value == pytest.approx(
        float(re.search(r"PP=(\S+)", output)[1]), abs=0.01
    )

"""Interpolated modified Kneser-Ney estimation (Chen and Goodman, 1998).

    P(w | h) = (c(h w) - D(c(h w))) / c(h .) + backoff(h) P(w | h without its oldest word)
    backoff(h) = sum over w of D(c(h w)) / c(h .)
    D(k) = k - (k + 1) Y n[k + 1] / n[k] for k = 1, 2, 3 and more,   Y = n[1] / (n[1] + 2 n[2])

c counts occurrences for the highest order and for n-grams that start a sentence, and otherwise the different words
that come before. n[k] is how many n-grams of the order have c = k. Below the 1-grams lies the uniform distribution.
"""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np

from asrkit.errors import AsrkitError, listing
from asrkit.language.ngram import BEGIN_ID, END_ID, MAX_ORDER, UNKNOWN_ID, Ngrams, Table
from asrkit.language.spelling import END, MARKERS, WordIndex

_FALLBACK_DISCOUNTS = np.array([0, 0.5, 1, 1.5])

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class _Counts:
    """The different n-grams of one order. ``prefix`` and ``suffix`` are rows of the order below."""

    words: np.ndarray
    prefix: np.ndarray
    suffix: np.ndarray
    occurrences: np.ndarray


def estimate_ngrams(
    sentences: Iterable[str | Sequence[str]], order: int = 3, vocabulary: Iterable[str] | None = None
) -> Ngrams:
    """Estimate a model from sentences, each a string or a list of words.

    With a ``vocabulary``, the model has exactly those words, spelt that way, and other words count as <unk>.
    """
    if not 1 <= order <= MAX_ORDER:
        raise AsrkitError(f"the order of an n-gram must be from 1 to {MAX_ORDER}, not {order}")
    return estimate_numbered(*_numbered(sentences, vocabulary), order)


def estimate_numbered(words: list[str], text: np.ndarray, order: int, caution: float = 1.0) -> Ngrams:
    """``words`` starts with the markers. ``text`` is their int32 numbers, with <s> and </s> around each sentence.

    Each discount is multiplied by ``caution``, but stays under its count.
    """
    levels = list(_count(text, len(words), order))
    probabilities, backoffs = [np.array([1 / (len(words) - 1)])], []
    for n, level in enumerate(levels, 1):
        counts = level.occurrences.copy()
        if n < order:
            preceding = np.bincount(levels[n].suffix, minlength=len(counts))
            np.copyto(counts, preceding, where=level.words[:, 0] != BEGIN_ID)
        discount = _discounts(counts, caution)[np.minimum(counts, 3)]
        total = np.bincount(level.prefix, counts, len(probabilities[-1]))
        spare = np.bincount(level.prefix, discount, len(total))
        backoffs.append(np.divide(spare, total, out=np.ones(len(total)), where=total > 0))
        lower = backoffs[-1][level.prefix] * probabilities[-1][level.suffix]
        probabilities.append((counts - discount) / total[level.prefix] + lower)
    backoffs.append(np.ones(len(probabilities[-1])))
    tables = [
        Table(level.words, np.log10(probability).astype(np.float32), np.log10(backoff).astype(np.float32))
        for level, probability, backoff in zip(levels, probabilities[1:], backoffs[1:], strict=True)
    ]
    tables[0].weight[BEGIN_ID] = -np.inf
    return Ngrams(words, tables)


def _numbered(
    sentences: Iterable[str | Sequence[str]], vocabulary: Iterable[str] | None
) -> tuple[list[str], np.ndarray]:
    """The markers and the sorted words, and the text as their numbers, with <s> and </s> around each sentence."""
    seen: dict[str, int] = defaultdict(count(1).__next__, {END: 0})
    ended = ((*(sentence.split() if isinstance(sentence, str) else sentence), END) for sentence in sentences)
    text = np.fromiter(map(seen.__getitem__, chain.from_iterable(ended)), np.int32)
    words = [*MARKERS, *sorted({w for w in (seen if vocabulary is None else vocabulary) if w.lower() not in MARKERS})]
    numbers = WordIndex(words).find(seen)
    if not (numbers >= len(MARKERS)).any():
        raise AsrkitError("the text has no words" + " of the vocabulary" * (vocabulary is not None) + " to learn from")
    if (numbers < 0).any():
        counts = np.bincount(text) * (numbers < 0)
        spellings, commonest = list(seen), np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        outside = listing(f"{spellings[word]} ({counts[word]})" for word in commonest)
        logger.warning("%d words of the text are not in the vocabulary, and count as <unk>: %s", counts.sum(), outside)
    text = np.where(numbers < 0, UNKNOWN_ID, numbers)[text]
    text = text[text != BEGIN_ID]
    text = text[(text != END_ID) | (np.r_[END_ID, text[:-1]] != END_ID)]
    return words, np.insert(text, np.r_[0, np.flatnonzero(text == END_ID)[:-1] + 1], BEGIN_ID)


def _count(text: np.ndarray, size: int, order: int) -> Iterator[_Counts]:
    ends = np.flatnonzero(text != BEGIN_ID)
    nothing = np.zeros(size, np.int32)
    level = _Counts(np.arange(size, dtype=np.int32)[:, None], nothing, nothing, np.bincount(text[ends], minlength=size))
    yield level
    rows = text.copy()  # The row of the n-gram that ends at each position.
    for n in range(2, order + 1):
        keys = rows[ends - 1].astype(np.int64) * size + text[ends]
        keys, inverse, occurrences = np.unique(keys, return_inverse=True, return_counts=True)
        prefix, word = (part.astype(np.int32) for part in np.divmod(keys, size))
        suffix = np.empty(len(keys), np.int32)
        suffix[inverse] = rows[ends]
        level = _Counts(np.column_stack([level.words[prefix], word]), prefix, suffix, occurrences)
        yield level
        rows[ends] = inverse
        ends = ends[text[ends - (n - 1)] != BEGIN_ID]


def _discounts(counts: np.ndarray, caution: float) -> np.ndarray:
    """D(0) to D(3). Texts too small or too regular for the formula get fixed values."""
    n, k = np.bincount(np.minimum(counts, 5), minlength=6)[1:5], np.arange(1, 4)
    if not n.all():
        return _FALLBACK_DISCOUNTS
    discounts = k - (k + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:-1]
    discounts = np.minimum(discounts * caution, np.maximum(discounts, 0.999 * k))
    return np.r_[0, discounts] if (discounts > 0).all() else _FALLBACK_DISCOUNTS

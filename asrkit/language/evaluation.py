"""How well an n-gram predicts a text: perplexity = exp(-log probability / (known words + sentence ends))."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, compress

import numpy as np

from asrkit.errors import AsrkitError
from asrkit.language.automaton import WordAutomaton


@dataclass(frozen=True)
class Perplexity:
    """``words`` includes the ``unknown`` ones, which ``log_probability`` (a natural log) leaves out."""

    sentences: int
    words: int
    unknown: Counter[str]
    log_probability: float

    @property
    def value(self) -> float:
        return float(np.exp(-self.log_probability / (self.words - self.unknown.total() + self.sentences)))

    def __str__(self) -> str:
        unknown = f"{self.unknown.total():,} unknown ({self.unknown.total() / self.words:.2%})"
        return f"perplexity {self.value:.2f} on {self.sentences:,} sentences, {self.words:,} words, {unknown}"


def perplexity(model: WordAutomaton, sentences: Iterable[str | Sequence[str]]) -> Perplexity:
    """Score sentences, each a string or a list of words. An unknown word is skipped, and empties the history."""
    texts = [sentence.split() if isinstance(sentence, str) else sentence for sentence in sentences]
    texts = sorted(filter(None, texts), key=len, reverse=True)
    spelt = list(chain.from_iterable(texts))
    words = model.index.find(spelt)
    if not (words >= 0).any():
        raise AsrkitError("the language model knows no word of the text. Are both of words, or both of characters?")
    lengths = np.array([len(text) for text in texts])
    first_word = np.cumsum(lengths) - lengths
    keys = np.repeat(np.arange(len(model.backoff)) * len(model.words), np.diff(model.first_arc)) + model.arc_word
    states, total = np.full(len(texts), model.start), 0.0
    # All sentences advance together, and the longest come first.
    for position, active in enumerate(np.searchsorted(-lengths, -np.arange(lengths[0]))):
        weight, states[:active] = _advance(model, keys, states[:active], words[first_word[:active] + position])
        total += weight
    total += float(model.final_weight[states].sum(dtype=np.float64))
    return Perplexity(len(texts), len(words), Counter(compress(spelt, (words < 0).tolist())), total)


def _advance(model: WordAutomaton, keys: np.ndarray, states: np.ndarray, words: np.ndarray) -> tuple[float, np.ndarray]:
    """The summed weight of each word in its state, and the states that follow."""
    following, total = np.zeros_like(states), 0.0
    pending = np.flatnonzero(words >= 0)
    pending = pending[np.argsort(states[pending])]
    states = states[pending]
    while pending.size:
        if (states < 0).any() or not keys.size:
            return -np.inf, following
        wanted = states.astype(np.int64) * len(model.words) + words[pending]
        arcs = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        hit = keys[arcs] == wanted
        following[pending[hit]] = model.arc_next[arcs[hit]]
        total += float(np.r_[model.arc_weight[arcs[hit]], model.backoff_weight[states[~hit]]].sum(dtype=np.float64))
        pending, states = pending[~hit], model.backoff[states[~hit]]
    return total, following

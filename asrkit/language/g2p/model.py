"""Grapheme-to-phoneme conversion by a joint-sequence model (Bisani and Ney, 2008).

    P(phones | word) ∝ sum over the graphone sequences q that spell both of sqrt(P→(q) P←(q))

P→ and P← are Kneser-Ney n-grams over graphones, which read a word from its start and from its end.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from asrkit.errors import AsrkitError
from asrkit.language.automaton import Arcs, WordAutomaton
from asrkit.language.g2p.graphones import LONGEST, cut
from asrkit.language.g2p.letters import letters
from asrkit.language.g2p.search import best_sequences
from asrkit.language.kneser_ney import estimate_numbered
from asrkit.language.lexicon import Lexicon
from asrkit.language.ngram import BEGIN_ID, END_ID
from asrkit.language.spelling import MARKERS
from asrkit.runtime import parallel
from asrkit.runtime.archive import expect, indexes, storable
from asrkit.text.characters import seems_dotless

MOST_VARIANTS = 100

_ORDER = 7
_CAUTION = 1.1  # Every word to be pronounced is a new one, so the usual discounts are too small.
_WIDTH, _BEAM = 16, 10.0
_BATCH = 1000


class Guess(NamedTuple):
    """A pronunciation, and its share of the probability of those that were found for its word."""

    phones: tuple[str, ...]
    probability: float


@storable("g2p", "alphabet dotless phones graphone_letter graphone_phones forward backward")
@dataclass(frozen=True, eq=False, repr=False)
class G2p:
    """Made by :func:`train_g2p`."""

    alphabet: str
    dotless: bool  # whether I is the capital of ı
    phones: list[str]
    graphone_letter: np.ndarray  # (graphones,), ascending
    graphone_phones: np.ndarray  # (graphones, most phones), padded with -1
    forward: WordAutomaton
    backward: WordAutomaton

    def __post_init__(self) -> None:
        count = len(self.graphone_letter)
        expect(indexes(self.graphone_letter, len(self.alphabet)), "graphones' letters")
        expect(len(self.graphone_phones) == count and indexes(self.graphone_phones, len(self.phones), -1), "graphones")
        for model in self.forward, self.backward:
            expect(len(model.words) == model.first_arc[1] == count and (model.backoff[1:] >= 0).all(), "graphones")

    def pronounce(self, words: Sequence[str], variants: int = 1) -> dict[str, list[Guess]]:
        """Up to ``variants`` guesses for each word, best first. A word with a letter that was never seen has none."""
        if not 1 <= variants <= MOST_VARIANTS:
            raise AsrkitError(f"the number of variants must be from 1 to {MOST_VARIANTS}, not {variants}")
        spelt = {word: letters(word, self.dotless) for word in words}
        usable = {each for each in spelt.values() if 0 < len(each) <= LONGEST and self._choices.keys() >= set(each)}
        ordered = sorted(usable, key=lambda each: each[::-1])  # Words that end alike use the same memory.
        batches = [ordered[start : start + _BATCH] for start in range(0, len(ordered), _BATCH)]
        guesses = chain.from_iterable(parallel.each(partial(self._guesses, variants), batches, "pronouncing"))
        found = dict(zip(ordered, guesses, strict=True))
        return {word: found.get(each, []) for word, each in spelt.items()}

    def _guesses(self, variants: int, words: list[str]) -> list[list[Guess]]:
        choices = np.array([self._choices[letter] for word in words for letter in reversed(word)], np.int32)
        first_letter = np.cumsum([0, *map(len, words)])
        search = max(_WIDTH, 4 * variants), _BEAM + 3 * np.log(variants)
        sequences, scores = best_sequences(
            Arcs.of(self.backward), Arcs.of(self.forward), choices, first_letter, *search
        )
        shares = np.exp(scores - scores.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)
        found, said = [], self._said.__getitem__
        rows = zip(pairwise(first_letter.tolist()), np.count_nonzero(shares, axis=1).tolist(), shares, strict=True)
        for (start, stop), count, own in rows:
            sums: dict[str, float] = {}
            for sequence, share in zip(sequences[start:stop, :count][::-1].T.tolist(), own.tolist(), strict=False):
                if phones := "".join(map(said, sequence)):
                    sums[phones] = sums.get(phones, 0.0) + share
            best = sorted(sums, key=sums.__getitem__, reverse=True)[:variants]
            found.append([Guess(tuple(phones.split()), sums[phones]) for phones in best])
        return found

    @cached_property
    def _choices(self) -> dict[str, tuple[int, int]]:
        """The range of each letter's graphones."""
        ends = np.searchsorted(self.graphone_letter, np.arange(len(self.alphabet) + 1)).tolist()
        return {letter: (ends[n], ends[n + 1]) for n, letter in enumerate(self.alphabet) if ends[n] < ends[n + 1]}

    @cached_property
    def _said(self) -> list[str]:
        return ["".join(f"{self.phones[each]} " for each in row if each >= 0) for row in self.graphone_phones.tolist()]


def train_g2p(lexicon: Lexicon, order: int = _ORDER) -> G2p:
    """Learn from every entry of ``lexicon``, however few."""
    dotless = seems_dotless(lexicon.words)
    spelt = ["" if word.lower() in MARKERS else letters(word, dotless) for word in lexicon.words]
    entries = [spelt[word] for word in lexicon.entry_word.tolist()]
    alphabet, written = np.unique(np.frombuffer("".join(entries).encode("utf-32-le"), np.uint32), return_inverse=True)
    graphones = cut(written, np.cumsum([0, *map(len, entries)]), lexicon.phone_ids, lexicon.first_phone)
    if not len(graphones.lengths):
        raise AsrkitError("the lexicon has no entry whose phones could be those of its letters")
    names = [*MARKERS, *map(str, range(len(graphones.letter)))]

    def model(step: int) -> WordAutomaton:
        ends = np.cumsum(graphones.lengths[::step])
        text = (graphones.sequence[::step] + len(MARKERS)).astype(np.int32)
        text = np.insert(text, np.repeat(ends, 2), np.tile([END_ID, BEGIN_ID], len(ends)))
        return estimate_numbered(names, np.roll(text, 1), order, _CAUTION).automaton()

    forward, backward = parallel.each(model, [1, -1])
    return G2p(
        "".join(map(chr, alphabet)), dotless, lexicon.phones, graphones.letter, graphones.phones, forward, backward
    )

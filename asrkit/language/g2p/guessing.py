"""Pronunciations for words that a lexicon lacks. A model is learned only if some word needs it, and is cached."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from asrkit.language.g2p.letters import graphemes, is_graphemic, letters
from asrkit.language.lexicon import Lexicon
from asrkit.runtime.cache import Cache
from asrkit.text.characters import seems_dotless, without_diacritics

FEWEST_WORDS = 300
"""A smaller lexicon is not learned from."""

_RIVAL = 0.4  # By default, a second guess is kept if it has this share of the first's probability.


@dataclass(frozen=True, eq=False)
class Guesser:
    lexicon: Lexicon
    cache: Cache = field(default_factory=Cache)

    def guess(self, words: Sequence[str], variants: int | None = None) -> Lexicon:
        """Those of ``words`` that can be guessed, with up to that many ``variants``, or else with the likely ones."""
        spelt = {word: self._spelt(word) for word in words} if words and not self.obstacle else {}
        spelt = {word: each for word, each in spelt.items() if self._alphabet.issuperset(each)}
        if not spelt or self.is_graphemic:
            return Lexicon.from_entries((word, units) for word, each in spelt.items() if (units := graphemes(each)))
        return self.cache.fetch("guesses", (self._examples, spelt, variants), partial(self._guessed, spelt, variants))

    def _guessed(self, spelt: dict[str, str], variants: int | None) -> Lexicon:
        from asrkit.language.g2p.model import train_g2p

        model = self.cache.fetch("g2p", self._examples, partial(train_g2p, self._examples))
        found = model.pronounce(list(spelt.values()), variants or 2)
        return Lexicon.from_entries(
            (word, guess.phones)
            for word, each in spelt.items()
            for guess in found[each]
            if variants or guess.probability >= _RIVAL * found[each][0].probability
        )

    def why_not(self, words: Sequence[str]) -> str:
        """The reason that :meth:`guess` left out ``words``, as a clause."""
        if self.obstacle:
            return self.obstacle
        if strange := sorted({letter for word in words for letter in self._spelt(word)} - self._alphabet):
            return f"the lexicon never has {' '.join(strange[:30])}" + " and more" * (len(strange) > 30)
        return "they are marks, or too unlike the lexicon's words to be guessed"

    @cached_property
    def obstacle(self) -> str | None:
        """Why nothing can be learned from the lexicon, if that is so."""
        count = len(self.lexicon.words)
        if len(set(self.lexicon.words).intersection(self.lexicon.phones)) > 0.9 * count:
            return "a model of whole words has no phones to make others from"
        if count < FEWEST_WORDS and not self.is_graphemic:
            return f"a lexicon of {count} words is too small to learn spelling from (it takes {FEWEST_WORDS})"
        return None

    @cached_property
    def is_graphemic(self) -> bool:
        return is_graphemic(self.lexicon)

    @cached_property
    def dotless(self) -> bool:
        """Whether I is the capital of ı in the lexicon's language."""
        return seems_dotless(self.lexicon.words)

    def plainer(self, word: str) -> str:
        """``word`` without those of its diacritics that the lexicon never has."""
        if word.isascii():
            return word
        return "".join(each if self._alphabet.issuperset(letters(each)) else without_diacritics(each) for each in word)

    def _spelt(self, word: str) -> str:
        spelt = letters(self.plainer(word), self.dotless)
        return spelt if "'" in self._alphabet else spelt.replace("'", "")

    @cached_property
    def _alphabet(self) -> frozenset[str]:
        return frozenset(letters("".join(set("".join(self._examples.words))), self.dotless))

    @cached_property
    def _examples(self) -> Lexicon:
        """The entries that show how letters sound. Those of marks and numerals do not."""
        return self.lexicon.only(np.array([word.isalpha() or _is_spelt(word) for word in self.lexicon.words], bool))


def _is_spelt(word: str) -> bool:
    return word[0] not in "<[{+" and any(map(str.isalpha, word))

"""The steps that change words."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

from asrkit.chain import Chain
from asrkit.text import numbers
from asrkit.text.spelling import Apostrophes, Invisible, Lowercase, Punctuation, Unicode
from asrkit.text.step import TextStep, through


@dataclass(frozen=True)
class Drop(TextStep):
    """Delete these words, as in drop('uh um')."""

    words: str

    def apply(self, text: str) -> str:
        return " ".join([word for word in text.split() if word not in self._dropped])

    @cached_property
    def _dropped(self) -> frozenset[str]:
        return frozenset(self.words.split())


@dataclass(frozen=True)
class Numerals(TextStep):
    """Write numerals as words. In English, so too ordinals, years, prices and the signs % & + = @ °."""

    language: str = "en"

    def check(self) -> None:
        numbers.language_code(self.language)

    def apply(self, text: str) -> str:
        return " ".join(ways[0] for ways in numbers.parts(text, numbers.language_code(self.language)))


@dataclass(frozen=True)
class Spoken(TextStep):
    """The words that are said: invisible | unicode | apostrophes | numerals | lowercase | punctuation.

    Numerals are left as they are in a language that has no words for them here.
    """

    language: str = "en"

    def check(self) -> None:
        Lowercase(self.language)

    def apply(self, text: str) -> str:
        return through(self._steps, text)

    @cached_property
    def _steps(self) -> Chain[TextStep]:
        numerals = [Numerals(self.language)] if numbers.has_words(self.language) else []
        return Chain((Invisible(), Unicode(), Apostrophes(), *numerals, Lowercase(self.language), Punctuation()))


@dataclass(frozen=True)
class English(TextStep):
    """Whisper's English normaliser (Radford et al., 2023, appendix C), which writes numbers as numerals."""

    def apply(self, text: str) -> str:
        return _english(text)


@dataclass(frozen=True)
class EnglishDigits(TextStep):
    """As english, which joins "one two" into 12, but then with each digit as a word."""

    def apply(self, text: str) -> str:
        return re.sub(r"\d|\bone\b", lambda digit: f" {digit[0].replace('one', '1')} ", _english(text))


@lru_cache(maxsize=2**14)  # A study scores each reference once for each cell.
def _english(text: str) -> str:
    return _english_normaliser()(text)


@cache
def _english_normaliser() -> Callable[[str], str]:
    from whisper_normalizer.english import EnglishTextNormalizer

    normaliser = EnglishTextNormalizer(compat="whisper")  # Its default adds rules of its own.
    # Whisper's own, as released, also spells out a 1 that is beside a sign, as in $1 and 1.5.
    spellings = normaliser.standardize_spellings
    normaliser.standardize_spellings = lambda text: spellings(re.sub(r"\b1(?=s?\b)", "one", text))
    return normaliser

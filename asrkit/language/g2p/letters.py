"""The letters of words, and the graphemic lexicon, in which they are the phones."""

import re
import unicodedata
from collections.abc import Iterable

from asrkit.language.lexicon import Lexicon
from asrkit.text.characters import lowercase, seems_dotless, straight, visible

GRAPHEMES = "graphemes"
"""The name that stands for a graphemic lexicon in the place of a file."""

_HANGUL = re.compile("[\uac00-\ud7a3]+")
_SAMPLE = 50


def letters(word: str, dotless: bool = False) -> str:
    """``word`` in small letters, with each accent and each part of a Korean syllable as a character of its own."""
    if word.isascii():
        return lowercase(word, dotless)
    small = lowercase(unicodedata.normalize("NFKC", straight(visible(word))), dotless)
    return unicodedata.normalize("NFD", small.casefold())


def graphemes(word: str, dotless: bool = False) -> tuple[str, ...]:
    """The units of ``word`` in a graphemic lexicon: its letters with their accents, and any vowel signs.

    >>> graphemes("L’été")
    ('l', 'é', 't', 'é')
    """
    whole = unicodedata.normalize("NFC", letters(word, dotless))
    whole = _HANGUL.sub(lambda syllables: unicodedata.normalize("NFD", syllables[0]), whole)
    return tuple(each for each in whole if unicodedata.category(each)[0] in "LM")


def graphemic_lexicon(words: Iterable[str]) -> Lexicon:
    """A lexicon that spells out each of ``words``. Those that have no letters are left out."""
    distinct = sorted(set(words))
    dotless = seems_dotless(distinct)
    return Lexicon.from_entries((word, units) for word in distinct if (units := graphemes(word, dotless)))


def is_graphemic(lexicon: Lexicon) -> bool:
    """Whether the words' phones are their letters. Only a few need not be, such as numerals."""
    sample = lexicon.words[:: max(1, len(lexicon.words) // _SAMPLE)]
    sample = [word for word in sample if word.isalpha() or not word.isascii()]
    spelt = [word for word in sample if {graphemes(word), graphemes(word, True)} & {*lexicon.pronunciations(word)}]
    return len(spelt) > 0.95 * len(sample) and any(len(word) > 1 for word in spelt)

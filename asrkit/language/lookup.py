"""From a token as people write it to the words of a lexicon: ``“Worn-out,`` is ``Worn out``, and ``21`` is a number.

A token that the lexicon has is never changed. Any other is taken apart only as far as it must be.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby, islice, product

from asrkit.language.g2p.guessing import Guesser
from asrkit.text import numbers
from asrkit.text.characters import UNSPACED, lowercase, straight, unpunctuated, visible

Words = tuple[str, ...]

MOST_WAYS = 8

_MARK = re.compile(r"<[^<>]*>|\[[^\[\]]*\]|\{[^{}]*\}|\+\+.+\+\+")
_NUMERAL = re.compile(r"[\d&+=@%°]")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_INNER = "'\u200c\u200d"
_LONGEST_WORD = 20  # characters, in a script without spaces
_LONGEST_TOKEN = 1000


@dataclass(frozen=True, eq=False)
class Lookup:
    """In the lexicon of ``guesser``."""

    guesser: Guesser

    def readings(self, token: str) -> list[Words]:
        """The ways to say ``token``, likeliest first. Punctuation has no words, and a word may be an unknown one."""
        is_plain = token.isascii() and token.isalpha() and not self.guesser.dotless
        if is_plain or token in self.guesser.lexicon or len(token) > _LONGEST_TOKEN:
            return [(token,)]
        if is_mark(token):
            return [(unpunctuated(token),)]
        text = tidy(token)
        if word := self._entry(text):
            return [(word,)]
        if not _NUMERAL.search(text) or not self.language:
            return [self._words(text)]
        return in_turn([self._phrase(way) for way in part] for part in numbers.parts(text, self.language))

    def spoken(self, token: str) -> Words:
        """The likeliest reading that needs no guess, or else the likeliest."""
        ways = self.readings(token)
        return next((way for way in ways if not self.guesser.lexicon.missing(way)), ways[0])

    @cached_property
    def language(self) -> str | None:
        """The one whose numbers the lexicon has."""
        return numbers.language_of(self.guesser.lexicon.__contains__)

    def _phrase(self, text: str) -> Words:
        return tuple(chain.from_iterable(map(self._words, text.split())))

    def _words(self, text: str) -> Words:
        if word := self._entry(text):
            return (word,)
        pieces = plain_words(text)
        if len(pieces) > 1 and re.fullmatch(r"\W*(\w\.)+\w\W*", text):  # U.S.A. is said letter by letter.
            return tuple(self._known(f"{piece}.") or piece for piece in pieces)
        found = [self._known(piece) for piece in pieces]
        if not all(found) and (joined := self._known("".join(pieces))):
            return (joined,)
        parts = ([word] if word else self._parts(piece) for word, piece in zip(found, pieces, strict=True))
        return tuple(chain.from_iterable(parts))

    def _entry(self, text: str) -> str | None:
        """The lexicon's word that is ``text`` without the punctuation around it. 'em and Mr. keep their own."""
        inner = [position for position, each in enumerate(text) if each != "'" and _is_of_word(each)]
        if not inner:
            return None
        start, stop = inner[0], inner[-1] + 1
        if text[start - 1 : start] in ("-", "−") and text[start].isdigit():
            return None
        before, after = text[start - 1 : start] == "'", text[stop : stop + 1] == "'"
        elided = text[start - before : stop + after] if before != after else text[start:stop]
        abbreviated = text[start : stop + (text[stop : stop + 1] == ".")]
        return self._known(elided) or self._known(text[start:stop]) or self._known(abbreviated)

    def _parts(self, piece: str) -> list[str]:
        """The known words that were written as the one unknown ``piece``; or else itself."""
        head, apostrophe, tail = piece.partition("'")
        if apostrophe and len(tail) > 2 and (elided := self._known(head + apostrophe)):  # As in l'homme.
            return [elided, self._known(tail) or tail]
        return list(self._longest_matches(piece)) if _UNSPACED.search(piece) else [piece]

    def _longest_matches(self, piece: str) -> Iterator[str]:
        """Whatever lies between the matches is a word too."""
        start = done = 0
        while start < len(piece):
            stops = range(min(len(piece), start + _LONGEST_WORD), start, -1) if _UNSPACED.match(piece, start) else ()
            if stop := next((stop for stop in stops if piece[start:stop] in self.guesser.lexicon), None):
                yield from filter(None, (piece[done:start], piece[start:stop]))
                done = stop
            start = stop or start + 1
        yield from filter(None, [piece[done:]])

    def _known(self, word: str) -> str | None:
        """``word``, or the form of it that the lexicon has."""
        lexicon = self.guesser.lexicon
        if word in lexicon:
            return word
        forms = [lowercase(word, dotless=True)] if self.guesser.dotless else []
        forms += [word.replace("'", "’"), word.replace("'", "ʼ"), self.guesser.plainer(word)]
        return next((form for form in forms if form in lexicon), None)


def in_turn(parts: Iterable[list[Words]]) -> list[Words]:
    """The first few ways to say ``parts`` one after another, each of which has its own ways."""
    return [tuple(chain.from_iterable(each)) for each in islice(product(*parts), MOST_WAYS)]


def is_mark(token: str) -> bool:
    """Whether it is a transcriber's mark for a noise, such as [laughter]."""
    return bool(_MARK.fullmatch(unpunctuated(token)))


def headword(token: str) -> str:
    """``token`` as a lexicon would list it: without the punctuation around it, unless that makes it a mark."""
    text = tidy(token)
    inner = [position for position, each in enumerate(text) if _is_of_word(each)]
    return unpunctuated(token) if is_mark(token) else text[inner[0] : inner[-1] + 1] if inner else ""


def is_written_in_letters(word: str) -> bool:
    """Whether it has no digit or sign."""
    return all(each in _INNER or unicodedata.category(each)[0] in "LM" for each in word)


def tidy(token: str) -> str:
    """In one Unicode form, with straight apostrophes and nothing invisible."""
    return straight(unicodedata.normalize("NFC", visible(token)))


def plain_words(text: str) -> list[str]:
    """What lies between the punctuation of ``text``."""
    return [word for is_word, run in groupby(text, _is_of_word) if is_word and (word := "".join(run).strip("'"))]


def _is_of_word(character: str) -> bool:
    """Letters, their marks, digits and the signs that are spoken."""
    return unicodedata.category(character)[0] in "LMN" or character in _INNER + "$€£¥&+=@%°#"

"""The steps that change characters."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from asrkit.errors import AsrkitError
from asrkit.text import characters
from asrkit.text.step import TextStep

# The languages in which I is the capital of the dotless i.
_TURKIC = {
    *("tr", "tur", "turkish", "az", "aze", "azj", "azeri", "azerbaijani"),
    *("crh", "gag", "kk", "kaz", "kazakh", "tt", "tat", "tatar"),
}
_HYPHEN = re.compile("[-\u2010\u2011]")
# A mark that is part of its word, as in "don't" and "3.5", or else anything that might be punctuation.
_MARK = re.compile(r"((?<=\w)['’](?=\w)|(?<=\d)[.,](?=\d))|[^\w\s]|_")


@dataclass(frozen=True)
class Invisible(TextStep):
    """Delete the characters that print as nothing, such as soft hyphens and marks of direction."""

    def apply(self, text: str) -> str:
        return text if text.isascii() and text.isprintable() else characters.visible(text)


@dataclass(frozen=True)
class Unicode(TextStep):
    """Bring text into one Unicode form. NFKC also folds ligatures and full-width letters."""

    form: Literal["NFC", "NFKC"] = "NFC"

    def apply(self, text: str) -> str:
        return unicodedata.normalize(self.form, text)


@dataclass(frozen=True)
class Lowercase(TextStep):
    """Fold letter case as the language does. In Turkish ('tr') and Azeri ('az'), I is the capital of ı."""

    language: str | None = None

    def check(self) -> None:
        if self.language and not self._dotless and not re.fullmatch(r"[A-Za-z]{2,3}([-_].+)?", self.language):
            raise AsrkitError(f"unknown language '{self.language}'. Give its ISO 639 code, such as tr, az or en")

    def apply(self, text: str) -> str:
        return characters.lowercase(text, self._dotless)

    @cached_property
    def _dotless(self) -> bool:
        return re.split("[-_]", (self.language or "").lower())[0] in _TURKIC


@dataclass(frozen=True)
class Apostrophes(TextStep):
    """Write ' for curly apostrophes, and for the accents that are typed in their place."""

    def apply(self, text: str) -> str:
        return characters.straight(text)


@dataclass(frozen=True)
class Hyphens(TextStep):
    """Split words at their hyphens, or ``join`` the parts."""

    join: bool = False

    def apply(self, text: str) -> str:
        return _HYPHEN.sub("" if self.join else " ", text)


@dataclass(frozen=True)
class Punctuation(TextStep):
    """Take punctuation as spaces, apart from an apostrophe within a word and a point or comma within a number."""

    def apply(self, text: str) -> str:
        return _MARK.sub(_without_punctuation, text)


@dataclass(frozen=True)
class Diacritics(TextStep):
    """Remove accents, and the vowel points of Hebrew and Arabic."""

    def apply(self, text: str) -> str:
        return characters.without_diacritics(text)


def _without_punctuation(mark: re.Match[str]) -> str:
    if mark[1]:
        return mark[1].replace("’", "'")
    return " " if unicodedata.category(mark[0]).startswith("P") else mark[0]

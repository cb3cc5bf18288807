"""How text becomes the tokens that are compared."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

from asrkit.errors import unknown

# Each unit's error rate, and what it counts.
UNITS = {"word": ("WER", "words"), "char": ("CER", "characters"), "mixed": ("MER", "tokens")}
UNICODE_FORMS = ("NFC", "NFKC")

# Chinese characters, kana, and the punctuation that goes with them.
_UNSPACED = "\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff0f\uff1a-\uff20\uff61-\uff9f\U00020000-\U0003ffff"
_MIXED_TOKEN = f"[^\\s{_UNSPACED}]+|\\S"
# A mark that is part of its word, as in "don't" and "3.5", or else anything that might be punctuation.
_MARK = re.compile(r"((?<=\w)['’](?=\w)|(?<=\d)[.,](?=\d))|[^\w\s]|_")


@dataclass(frozen=True)
class Normalisation:
    """What is done to reference and hypothesis alike.

    >>> Normalisation("mixed", remove_punctuation=True).tokens("我用 Python, don't I?")
    ['我', '用', 'python', "don't", 'i']
    """

    unit: str = "word"
    case_sensitive: bool = False
    remove_punctuation: bool = False
    unicode_form: str = "NFC"
    ignore: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.unit not in UNITS:
            raise unknown("unit", self.unit, UNITS)
        if self.unicode_form not in UNICODE_FORMS:
            raise unknown("Unicode form", self.unicode_form, UNICODE_FORMS)

    def tokens(self, text: str) -> list[str]:
        """The words or characters of ``text``. None of them holds a space."""
        text = self._folded(text)
        if self.ignore:
            text = " ".join([word for word in text.split() if word not in self._ignored])
        if self.remove_punctuation:
            text = _MARK.sub(_without_punctuation, text)
        if self.unit == "word":
            return text.split()
        return list("".join(text.split())) if self.unit == "char" else re.findall(_MIXED_TOKEN, text)

    def _folded(self, text: str) -> str:
        text = unicodedata.normalize("NFKC" if self.unicode_form == "NFKC" else "NFC", text)
        # lower() alone makes two characters of the Turkish İ.
        return text if self.case_sensitive else text.replace("İ", "i").lower()

    @cached_property
    def _ignored(self) -> frozenset[str]:
        return frozenset(map(self._folded, self.ignore))

    def __str__(self) -> str:
        steps = [
            f"Unicode {self.unicode_form}",
            "case kept" if self.case_sensitive else "case folded",
            "punctuation removed" if self.remove_punctuation else "punctuation kept",
        ]
        if self.ignore:
            steps.append(f"without {' '.join(self.ignore)}")
        splitting = {"char": ["spaces ignored"], "mixed": ["Chinese characters and other words"]}
        return ", ".join(steps + splitting.get(self.unit, []))


def _without_punctuation(mark: re.Match[str]) -> str:
    if mark[1]:
        return mark[1].replace("’", "'")
    return " " if unicodedata.category(mark[0]).startswith("P") else mark[0]

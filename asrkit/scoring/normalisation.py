"""How text becomes the tokens that are compared."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

from asrkit.corpus.characters import visible
from asrkit.errors import AsrkitError, unknown

# Each unit's error rate, and what it counts.
UNITS = {"word": ("WER", "words"), "char": ("CER", "characters"), "mixed": ("MER", "tokens")}
UNICODE_FORMS = ("NFC", "NFKC")
# The sets of rules that bring written and spoken forms together, and how a report describes each.
NORMALISERS = {
    "english": "Whisper's English normaliser",
    "english-digits": "Whisper's English normaliser with each digit as a word",
}

# The scripts that are written without spaces between words, and the punctuation that goes with them.
_UNSPACED = (
    "\u0e00-\u109f\ua9e0-\ua9ff\uaa60-\uaadf"  # Thai, Lao, Tibetan, Myanmar and Tai Viet
    "\u1780-\u17ff\u1950-\u1aaf\u1b00-\u1b7f\ua980-\ua9df"  # Khmer, other Tai, Buginese, Balinese and Javanese
    "\u2e80-\u2fdf\u3001-\u312f\u3190-\u31ff\u3400-\ua4cf\uf900-\ufaff"  # Chinese, kana, Bopomofo and Yi
    "\uff01-\uff0f\uff1a-\uff20\uff61-\uff9f\U0001aff0-\U0001b16f\U00020000-\U0003ffff"
)
# The languages in which I is the capital of the dotless i.
_TURKIC = {
    *("tr", "tur", "turkish", "az", "aze", "azj", "azeri", "azerbaijani"),
    *("crh", "gag", "kk", "kaz", "kazakh", "tt", "tat", "tatar"),
}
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
    language: str | None = None
    remove_hyphens: bool = False
    normalise: str | None = None

    def __post_init__(self) -> None:
        if self.unit not in UNITS:
            raise unknown("unit", self.unit, UNITS)
        if self.unicode_form not in UNICODE_FORMS:
            raise unknown("Unicode form", self.unicode_form, UNICODE_FORMS)
        if self.normalise is not None and self.normalise not in NORMALISERS:
            raise unknown("normalisation", self.normalise, NORMALISERS)
        if self.normalise and self.case_sensitive:
            raise AsrkitError(f"the {self.normalise} normalisation folds case. Leave out one of the two options")
        if self.language and not self._dotless and not re.fullmatch(r"[A-Za-z]{2,3}([-_].+)?", self.language):
            raise AsrkitError(f"unknown language '{self.language}'. Give its ISO 639 code, such as tr, az or en")

    def tokens(self, text: str) -> list[str]:
        """The words or characters of ``text``. None of them holds a space."""
        text = self._folded(text)
        if self.ignore:
            text = " ".join([word for word in text.split() if word not in self._ignored])
        if self.remove_hyphens:
            text = re.sub("[-\u2010\u2011]", "", text)
        if self.normalise:
            text = _english(text, self.normalise == "english-digits")
        if self.remove_punctuation:
            text = _MARK.sub(_without_punctuation, text)
        if self.unit == "word":
            return text.split()
        return list("".join(text.split())) if self.unit == "char" else re.findall(_MIXED_TOKEN, text)

    def _folded(self, text: str) -> str:
        if not (text.isascii() and text.isprintable()):
            text = unicodedata.normalize("NFKC" if self.unicode_form == "NFKC" else "NFC", visible(text))
        if self.case_sensitive:
            return text
        if self.language and self._dotless:
            text = text.replace("I", "ı")
        # lower() makes an i and a combining dot of İ, here or in the program that wrote the text.
        return text.lower().replace("i\u0307", "i")

    @cached_property
    def _dotless(self) -> bool:
        return re.split("[-_]", (self.language or "").lower())[0] in _TURKIC

    @cached_property
    def _ignored(self) -> frozenset[str]:
        return frozenset(map(self._folded, self.ignore))

    def __str__(self) -> str:
        steps = [
            f"Unicode {self.unicode_form}",
            "case kept" if self.case_sensitive else "case folded" + (f" for {self.language}" if self.language else ""),
            "punctuation removed" if self.remove_punctuation else "punctuation kept",
        ]
        if self.normalise:
            steps[2 : 3 - self.remove_punctuation] = [NORMALISERS[self.normalise]]
        if self.remove_hyphens:
            steps.append("hyphens removed")
        if self.ignore:
            steps.append(f"without {' '.join(self.ignore)}")
        splitting = {"char": ["spaces ignored"], "mixed": ["scripts without spaces by character"]}
        return ", ".join(steps + splitting.get(self.unit, []))


def has_two_kinds_of_i(texts: Iterable[str]) -> bool:
    """Whether there is a capital I, and also a letter that shows that its small form may be dotless."""
    whole = "".join(texts)
    return "I" in whole and ("ı" in whole or "İ" in whole)


@lru_cache(maxsize=2**14)  # A study scores each reference once for each cell.
def _english(text: str, digits: bool) -> str:
    """By Radford et al. (2023), appendix C. That joins "one two" into 12, and ``digits`` parts it again."""
    text = _english_normaliser()(text.replace("’", "'"))
    return re.sub(r"\d|\bone\b", lambda digit: f" {digit[0].replace('one', '1')} ", text) if digits else text


@cache
def _english_normaliser() -> Callable[[str], str]:
    from whisper_normalizer.english import EnglishTextNormalizer

    return EnglishTextNormalizer()


def _without_punctuation(mark: re.Match[str]) -> str:
    if mark[1]:
        return mark[1].replace("’", "'")
    return " " if unicodedata.category(mark[0]).startswith("P") else mark[0]

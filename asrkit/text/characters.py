"""Kinds of character, and the spellings of a word that are one to a reader."""

import re
import unicodedata
from collections.abc import Sequence

# Characters that print as nothing: controls, soft hyphens, zero-width spaces, marks of direction and glyph selectors.
_INVISIBLE = (
    "\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
_COLOUR_CODE = r"\x1b\[[\d;]*[mK]"
_ARABIC = "\u0600-\u08ff\ufb50-\ufdff\ufe70-\ufefc"
_INDIC = "\u0900-\u0dff\u0f00-\u109f\u1780-\u18af\ua800-\uabff"
_ANY_INVISIBLE = re.compile(f"[{_INVISIBLE}\u200c\u200d]")
# Joiners are spelling after an Indic letter, and within a word in Arabic script. Elsewhere they change nothing.
_IDLE_JOINER = f"(?<![{_ARABIC}{_INDIC}])[\u200c\u200d]|(?<=[{_ARABIC}])\u200c(?![\u200c\u200d]*[{_ARABIC}])"

# The scripts that are written without spaces between words, and the punctuation that goes with them.
UNSPACED = (
    "\u0e00-\u109f\ua9e0-\ua9ff\uaa60-\uaadf"  # Thai, Lao, Tibetan, Myanmar and Tai Viet
    "\u1780-\u17ff\u1950-\u1aaf\u1b00-\u1b7f\ua980-\ua9df"  # Khmer, other Tai, Buginese, Balinese and Javanese
    "\u2e80-\u2fdf\u3001-\u312f\u3190-\u31ff\u3400-\ua4cf\uf900-\ufaff"  # Chinese, kana, Bopomofo and Yi
    "\uff01-\uff0f\uff1a-\uff20\uff61-\uff9f\U0001aff0-\U0001b16f\U00020000-\U0003ffff"
)
_APOSTROPHES = str.maketrans(dict.fromkeys("’‘ʼ´`′", "'"))
# Apostrophes, hyphens and brackets are not among these, as they mark possessives, fragments and noises.
_STOPS = '.,;:!?"“”„«»…¿¡。、，！？：；،؛؟।॥'
_DIACRITICS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u0652\u0670]")
_STROKED = str.maketrans("øØłŁđĐħĦ", "oOlLdDhH")


def visible(text: str) -> str:
    """``text`` without the characters that no reader can see."""
    if not _ANY_INVISIBLE.search(text):
        return text
    return re.sub(_IDLE_JOINER, "", re.sub(f"{_COLOUR_CODE}|[{_INVISIBLE}]", "", text))


def fold(word: str) -> str:
    """One spelling for all letter cases and Unicode forms of ``word``."""
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", word).casefold())


def lowercase(text: str, dotless: bool = False) -> str:
    """``dotless`` is for the languages in which I is the capital of ı."""
    # lower() makes an i and a combining dot of İ, here or in the program that wrote the text.
    return (text.replace("I", "ı") if dotless else text).lower().replace("i\u0307", "i")


def seems_dotless(words: Sequence[str]) -> bool:
    """Whether ı and İ are as common in ``words`` as they are only in such a language."""
    whole = "".join(words)
    return whole.count("ı") + whole.count("İ") > len(words) / 50


def straight(text: str) -> str:
    """``text`` with ' for every character that is typed for an apostrophe."""
    return text.translate(_APOSTROPHES)


def without_diacritics(text: str) -> str:
    """Without accents, and the vowel points of Hebrew and Arabic. The marks that are letters in other scripts stay."""
    return unicodedata.normalize("NFC", _DIACRITICS.sub("", unicodedata.normalize("NFD", text))).translate(_STROKED)


def unpunctuated(word: str) -> str:
    """A word without invisible characters or the punctuation around it. It is empty if they are all that it has."""
    return visible(word).replace("’", "'").strip(_STOPS)


def bare(word: str) -> str:
    """A word folded and :func:`unpunctuated`, unless that leaves nothing."""
    return unpunctuated(fold(word)) or word

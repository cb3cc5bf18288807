"""Lexicon files in CMUdict, Kaldi, MFA, HTK and Sphinx form: ``WORD(2) [OUTPUT] 0.5 phone phone sp  # comment``.

What is understood is used or left out. Anything else that would pass for a phone is refused by name.
"""

import logging
import re
from collections import Counter
from dataclasses import replace
from itertools import chain, dropwhile
from pathlib import Path

from asrkit.errors import AsrkitError
from asrkit.language.lexicon import Lexicon, base_phone
from asrkit.language.lexicon_rows import DECIMAL, Fields, Row, is_number, mistake, read_rows
from asrkit.runtime.files import Output, PathLike
from asrkit.text.characters import fold

_SILENCE_PHONES = {"sil", "sp", "<sil>"}
_SILENCE_WORDS = {"sil", "sp", "silence", "sent-start", "sent-end", "sent_start", "sent_end"}
_SYLLABLE_MARKS = {".", "-"}
_NOT_A_PHONE = re.compile(r'[,;/=|:]|-+>|[(/].+|.+[,;].*|.*\w\)|.*[^_]/|".+"|.*[\x00-\x1f].*|\[.*\]')
_LETTERS = re.compile(r"[^\W\d_]+")
_CHINESE = re.compile("[\u3400-\u9fff]")
_TITLE_LINES = 20
_LEAST_PROBABILITY = 1e-4  # A file that is rounded to a few decimals has zeros.
_TONE = re.compile(r"\d|[1-5]{2,3}")

logger = logging.getLogger(__name__)


def read_lexicon(path: PathLike) -> Lexicon:
    """Read a lexicon. Entries for silence are left out, and all weights but a probability before the phones."""
    rows, headed = read_rows(path)
    _refuse_numbered(path, rows)
    seen = _fields(rows)
    rows = _without_titles(path, rows, seen, headed)
    given: dict[int, float] = {}
    if any(map(is_number, seen)):
        weighted, rows = rows, _without_weights(path, rows)
        given = _probabilities(weighted, rows)
    rows = _without_repeated_word(rows)
    has_pauses = sum(fields[-1] == "sp" for _, _, fields in rows if len(fields) > 1) > len(rows) / 4
    odd = {field for field in seen if _NOT_A_PHONE.fullmatch(field) or DECIMAL.fullmatch(field)}
    odd |= _SYLLABLE_MARKS & seen
    entries = []
    probabilities: dict[str, dict[str, float]] = {}
    for line, word, phones in rows:
        if odd and not odd.isdisjoint(phones):
            if (vetted := _vetted(path, (line, word, phones), odd)) is None:
                continue
            phones = vetted
        if has_pauses and len(phones) > 1 and phones[-1] in _SILENCE_PHONES:
            phones = phones[:-1]
        if not phones:
            raise mistake(path, line, word, "has no phones. Write a word and its phones, separated by spaces")
        if " " in word:
            raise mistake(path, line, word, "is several words. Join them, as in new_york")
        if len(phones) > 1 or not _is_silence(word, phones[0]):
            entries.append((word, phones))
            if given.get(line, 1) < 1:
                probabilities.setdefault(word, {})[" ".join(phones)] = given[line]
    if not entries:
        raise AsrkitError(f"{path} has no pronunciations. Write a word and its phones on each line")
    return replace(Lexicon.from_entries(entries), probabilities=probabilities)


def write_lexicon(path: PathLike, lexicon: Lexicon) -> None:
    """Write ``word phone phone`` lines, sorted by word, whole or not at all."""

    def has_our_phones(file: Path) -> bool:
        """A transcript reads as a lexicon too, but its words are not these phones."""
        try:
            other = read_lexicon(file)
        except AsrkitError:
            return False
        ours = {base_phone(phone) for phone in lexicon.phones}
        return sum(base_phone(phone) in ours for phone in other.phones) > len(other.phones) / 2

    Output("a lexicon of these phones", has_our_phones, receipt=True).write_text(path, lexicon_text(lexicon))


def lexicon_text(lexicon: Lexicon) -> str:
    """What :func:`write_lexicon` writes."""
    entries = ((word, phones) for word in sorted(lexicon.words) for phones in lexicon.pronunciations(word))
    return "".join(f"{word} {' '.join(phones)}\n" for word, phones in entries)


def _fields(rows: list[Row]) -> set[str]:
    return set(chain.from_iterable(fields for _, _, fields in rows))


def _letters(field: str) -> int:
    return max(map(len, _LETTERS.findall(field)), default=0)


def _without_titles(path: PathLike, rows: list[Row], seen: set[str], headed: bool) -> list[Row]:
    """Prose is left out above the entries, and refused among them or below headings."""
    prose = _prose(rows, seen)
    for index, (line, word, fields) in enumerate(rows if prose else ()):
        if prose.isdisjoint(fields) or _is_noise(word, fields):
            continue
        text = " ".join([word, *fields])
        others = _fields(rows[index + 1 : index + 1000])
        mostly = 2 * sum(field in others for field in fields) < len(fields)
        if index == 0 and mostly and not headed and not DECIMAL.fullmatch(fields[0]) and line <= _TITLE_LINES:
            logger.warning("%s, line %d: '%s' is taken as a title", path, line, text[:60])
            return _without_titles(path, rows[1:], seen, headed)
        if len(fields) > 1:
            raise mistake(path, line, text, "is not a word and phones like the others. Put # before a remark")
    return rows


def _prose(rows: list[Row], seen: set[str]) -> set[str]:
    """The rare fields that are words, by their length, letter case or script, where most entries have short phones."""
    wordy = {field for field in seen if (_letters(field) > 3 and field[0] != "[") or _CHINESE.search(field)}
    plain = [row for row in rows if row[2] and wordy.isdisjoint(row[2])] if wordy else []
    if not plain or len(rows) - len(plain) > max(len(plain), 3):
        return set()
    phones = _fields(plain)
    longest, capitals = max(map(_letters, phones)), all(phone == phone.upper() for phone in phones)
    uses = Counter(field for _, _, fields in rows for field in wordy.intersection(fields))
    pinyin = _fields([row for row in rows if _CHINESE.search(row[1]) and "".join(row[2]).isascii()])
    return {
        field
        for field, count in uses.items()
        if count <= 2 and field not in pinyin and not re.search(r"_|\D\d$", field)
        if _CHINESE.search(field) or _letters(field) > longest + 1 or (capitals and field != field.upper())
    }


def _is_noise(word: str, fields: Fields) -> bool:
    """Whether an entry is a noise or a word with a model of its own, whose one phone may have any name."""
    return word[0] in "<[+!{" or (len(fields) == 1 and (fields[0].isupper() or fold(fields[0]) == fold(word)))


def _refuse_numbered(path: PathLike, rows: list[Row]) -> None:
    if rows and all(is_number(word) and len(fields) > 1 for _, word, fields in rows):
        seconds = {fields[0] for _, _, fields in rows}
        if max(map(_letters, seconds)) > 1 + max(_letters(field) for row in rows for field in row[2][1:]):
            raise mistake(path, *rows[0][:2], "is a number that stands before the word. Put each word first")


def _without_weights(path: PathLike, rows: list[Row]) -> list[Row]:
    """Numbers before the phones, as in Kaldi's lexiconp and MFA's dictionaries, or after them.

    A whole number may be a phone, as in SAMPA, or a tone. It is a weight only where the other lines show that.
    """
    fields = _fields(rows)
    numbers = set(filter(is_number, fields))
    decimals = set(filter(DECIMAL.fullmatch, numbers))
    if not numbers or (numbers == fields and not decimals):
        return rows
    firsts, lasts = ({row[2][end] for row in rows if row[2]} for end in (0, -1))
    inside = numbers.intersection(chain.from_iterable(dropwhile(numbers.__contains__, row[2][:-1]) for row in rows))
    if lasts & decimals or (lasts == {"1"} and not inside):
        last = numbers if lasts <= numbers else decimals | {"1"}
        rows = [(line, word, own[:-1] if own and own[-1] in last else own) for line, word, own in rows]
    elif lasts <= numbers != fields and not inside:
        tones = all(map(_TONE.fullmatch, lasts)) and not all(word.isascii() for _, word, _ in rows)
        if not tones:
            advice = "could be a count or a phone. Remove the counts, or join each tone to its vowel"
            raise mistake(path, *next((line, own[-1]) for line, _, own in rows if own), advice)
    if not (firsts & decimals or (firsts <= numbers and (firsts == {"1"} or not inside))):
        return rows
    if not inside and numbers != fields and not (lasts & numbers - decimals):
        return [(line, word, tuple(dropwhile(numbers.__contains__, own))) for line, word, own in rows]
    weights = numbers if firsts <= numbers else decimals | {"0", "1"}
    counts = (4 if len(own) > 4 and numbers.issuperset(own[:4]) and numbers != fields else 1 for _, _, own in rows)
    return [
        (line, word, own[count:] if own and own[0] in weights else own)
        for (line, word, own), count in zip(rows, counts, strict=True)
    ]


def _probabilities(weighted: list[Row], plain: list[Row]) -> dict[int, float]:
    """The weight that each line begins with, if all are from 0 to 1. Others may be counts, costs or logarithms."""
    pairs = zip(weighted, plain, strict=True)
    firsts = {line: own[0] for (line, _, own), (_, _, rest) in pairs if rest and own[: len(rest)] != rest}
    values = {line: float(first.replace(",", ".").replace("%", "")) for line, first in firsts.items()}
    usable = all(0 <= value <= 1 for value in values.values())
    return {line: max(value, _LEAST_PROBABILITY) for line, value in values.items()} if usable else {}


def _without_repeated_word(rows: list[Row]) -> list[Row]:
    """Kaldi's align_lexicon gives each word twice, and some lexicons have a sign between the word and its phones."""
    if all(len(own) > 1 and own[0] in (word, "=", ":", "->") for _, word, own in rows):
        return [(line, word, own[1:]) for line, word, own in rows]
    if all(len(word) > 1 and word[-1] == ":" for _, word, _ in rows):
        return [(line, word[:-1], own) for line, word, own in rows]
    return rows


def _vetted(path: PathLike, row: Row, odd: set[str]) -> Fields | None:
    """The phones of a row that has ``odd`` fields, or ``None`` for one of HTK's silences.

    In a lexicon of letters, a word's own punctuation is a phone.
    """
    line, word, phones = row
    if len(phones) > 1 and phones[0][0] == "[" and phones[0] in odd:
        if len(phones) == 2 and base_phone(phones[1]).lower() in _SILENCE_PHONES:
            return None
        raise mistake(path, line, phones[0], f"is an output symbol, but asrkit would write {word}. Remove one of them")
    for place, phone in enumerate(phones, 1):
        boundary = phone == "|" and place == len(phones)
        noise = phone[0] == "[" and word[0] in "<[+!{"
        if phone in odd and phone not in _SYLLABLE_MARKS and not (boundary or noise or phone in word):
            raise mistake(
                path, line, phone, "is not a phone. Give one pronunciation on a line, with spaces between phones"
            )
    return tuple(phone for phone in phones if phone not in _SYLLABLE_MARKS or phone in word)


def _is_silence(word: str, phone: str) -> bool:
    return base_phone(phone).lower() in _SILENCE_PHONES and (word[0] in "<![+" or word.lower() in _SILENCE_WORDS)

"""Lexicon files in CMUdict, Kaldi, HTK and Sphinx form: ``WORD(2) [OUTPUT] 0.5 phone phone sp  # comment``."""

import re
from collections.abc import Iterator

from asrkit.errors import AsrkitError
from asrkit.files import PathLike, read_text, write_text
from asrkit.language.lexicon import Lexicon, base_phone

_VARIANT = re.compile(r"(?<=.)\(\d{1,3}\)$")
_DECIMAL = re.compile(r"\d*+\.\d++(e[-+]?\d++)?|\d++e-\d++", re.IGNORECASE)
_HEADER = re.compile(r"words?\W+(pronunciation|phone|phoneme|transcription)s?", re.IGNORECASE)
_SEPARATED = re.compile(r'.[,;|].|^".+"$')
_SILENCE_PHONES = {"sil", "sp", "<sil>"}
_SILENCE_WORDS = {"sil", "sp", "silence", "sent-start", "sent-end", "sent_start", "sent_end"}


def read_lexicon(path: PathLike) -> Lexicon:
    """Read a lexicon. Probabilities and output symbols are ignored, and entries for silence are left out."""
    rows = list(_rows(path))
    if rows and _HEADER.fullmatch(" ".join([rows[0][1], *rows[0][2]])):
        del rows[0]
    if len(joined := [row for row in rows if _SEPARATED.search(row[1])]) > len(rows) / 2:
        line, word, _ = joined[0]
        raise AsrkitError(f"{path}, line {line}: '{word[:60]}' looks like CSV. Use spaces or tabs, and no quotes")
    leading = {fields[0] for _, _, fields in rows if fields}
    has_probabilities = leading == {"1"} or any(map(_DECIMAL.fullmatch, leading))
    has_pauses = sum(fields[-1] == "sp" for _, _, fields in rows if len(fields) > 1) > len(rows) / 4
    entries = []
    for line, word, phones in rows:
        if has_probabilities:
            phones = _without_probabilities(phones)
        if has_pauses and len(phones) > 1 and phones[-1] in _SILENCE_PHONES:
            phones = phones[:-1]
        if not phones:
            raise AsrkitError(
                f"{path}, line {line}: '{word[:60]}' has no phones. Write a word and its phones, separated by spaces"
            )
        if len(phones) > 1 or not _is_silence(word, phones[0]):
            entries.append((word, phones))
    if not entries:
        raise AsrkitError(f"{path} has no pronunciations. Write a word and its phones on each line")
    return Lexicon.from_entries(entries)


def write_lexicon(path: PathLike, lexicon: Lexicon) -> None:
    """Write ``word phone phone`` lines, sorted by word, whole or not at all."""
    lines = (
        f"{word} {' '.join(phones)}\n" for word in sorted(lexicon.words) for phones in lexicon.pronunciations(word)
    )
    write_text(path, "".join(lines))


def _rows(path: PathLike) -> Iterator[tuple[int, str, tuple[str, ...]]]:
    """The line number, word and remaining fields of each entry."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        word, *fields = line.split() or ["#"]
        if word == "#" or word.startswith((";;", "##")):
            continue
        head, _, tail = line.strip().partition("\t")
        if " " in tail and " " in head.rstrip() and fields[0][0] not in "[.01" and "#" not in line:
            raise AsrkitError(f"{path}, line {number}: '{head[:60]}' is several words. Join them, as in new_york")
        if "#" in line:
            fields = fields[: next((i for i, field in enumerate(fields) if field[0] == "#"), None)]
        if fields and fields[0][0] == "[" and fields[0][-1] == "]":
            del fields[0]
        if word[-1] == ")":
            word = _VARIANT.sub("", word)
        yield number, word[1:] if word.startswith(("\\'", '\\"')) else word, tuple(fields)


def _without_probabilities(fields: tuple[str, ...]) -> tuple[str, ...]:
    """Kaldi's lexiconp has one number before the phones, and its lexiconp_silprob has four."""
    numbers = [field in ("0", "1") or bool(_DECIMAL.fullmatch(field)) for field in fields[:4]]
    return fields[4:] if numbers == [True] * 4 else fields[sum(numbers[:1]) :]


def _is_silence(word: str, phone: str) -> bool:
    return base_phone(phone).lower() in _SILENCE_PHONES and (word[0] in "<![+" or word.lower() in _SILENCE_WORDS)

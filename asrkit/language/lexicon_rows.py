"""A lexicon file's lines as words and fields: its separators, headings, comments, quotes and escapes."""

import csv
import re
from itertools import islice
from pathlib import Path

from asrkit.errors import AsrkitError
from asrkit.runtime.files import PathLike, read_text
from asrkit.text.characters import fold

Fields = tuple[str, ...]
Row = tuple[int, str, Fields]
"""A line's number, its word, and the fields that follow."""
Columns = tuple[int, slice] | None

DECIMAL = re.compile(r"[-+]?(\d*+[.,]\d++|\d++\.)(e[-+]?\d++)?%?|\d++(e[-+]\d++|%)|-\d++", re.IGNORECASE)

_COMMENT = re.compile(r"\n[^\S\n]*+(?:;;|##|//|#(?!\S)).*")
_SPECIAL = re.compile(r"""[\\"(\[#/]""")
_VARIANT = re.compile(r"(?<=.)\(\d{1,3}\)$")
_ESCAPE = re.compile(rb"""\\(?:([0-3][0-7]{2})|(['"\\]))""")
_OUTPUT = re.compile(r"\[(.*?)\] (?=\S)")
_WORD_HEADING = re.compile(r"(head)?words?|orthography|spelling|graphemes?|token|entry", re.IGNORECASE)
_PHONE_HEADING = re.compile(r"(pron|phon|transcription|ipa|arpabet|(x-)?sampa)[\w ()-]*", re.IGNORECASE)
_OTHER_FORMATS = {
    r"<\?xml|<lexicon\b": "XML, such as a PLS lexicon",
    r'[\[{]\s*[{"].*":': "JSON",
    r'(MNCL\s+)?\(\s*"[^"]+"\s+\S+\s+\(': "a Festival lexicon",
    r"\\data\\|#JSGF|#!MLF!#": "a language model, a grammar or a label file",
}


def read_rows(path: PathLike) -> tuple[list[Row], bool]:
    """Each line that is not blank, a comment or a heading; and whether there were headings."""
    text = read_text(path).replace("\ufeff", "")
    for opening, what in _OTHER_FORMATS.items():
        if re.match(opening, text[:1000].lstrip()):
            raise AsrkitError(f"{path} is {what}. Write a word and its phones on each line")
    lines = _COMMENT.sub("\n", "\n" + text).split("\n")  # Each line's index is its number.
    separator = _separator(path, list(islice(filter(str.strip, lines), 200)))
    first, columns = _headings(path, lines, separator)
    spaced = separator in text and any(" " in line.partition(separator)[2].strip() for line in lines[first:])
    rows = []
    for number, line in enumerate(lines[first:], first):
        if not (parts := line.split()):
            continue
        if separator == "\t" and not _SPECIAL.search(line) and ("\t" not in line or _two_cells(line, columns)):
            rows.append((number, parts[0], tuple(parts[1:])))
        elif entry := _entry(path, number, _chosen(path, number, line, separator, columns), separator, spaced):
            rows.append(_plain(path, number, *entry))
    return rows, first > 0


def mistake(path: PathLike, line: int, text: str, what: str) -> AsrkitError:
    """The error for ``text`` on a ``line``."""
    return AsrkitError(f"{path}, line {line}: '{text[:60]}' {what}")


def is_number(field: str) -> bool:
    """Whether ``field`` is a whole or a decimal number."""
    return field.isdecimal() or bool(DECIMAL.fullmatch(field))


def _separator(path: PathLike, lines: list[str]) -> str:
    """What follows the first word of most lines. It is a tab for lines that have only spaces."""
    counts = {
        mark: sum(bool(re.match(rf'\s*("[^"]*"|[^\s{mark}]+) ?[{mark}]', line)) for line in lines) for mark in ",;|"
    }
    mark = max(counts, key=counts.__getitem__)
    return mark if counts[mark] > len(lines) / 2 or (counts[mark] and Path(path).suffix.lower() == ".csv") else "\t"


def _two_cells(line: str, columns: Columns) -> bool:
    """Whether a line with a tab is just a word and then its fields."""
    return line.count("\t") == 1 and " " not in line.partition("\t")[0] and not (columns and columns[0])


def _chosen(path: PathLike, number: int, line: str, separator: str, columns: Columns) -> list[str]:
    """The cells that are not empty, of the ``columns`` if there are headings."""
    if separator == "\t" and "\t" not in line:
        return [line]
    cells = _cells(path, number, line, separator)
    if columns and len(cells) > max(columns[0], 1):
        cells = [cells[columns[0]], " ".join(cells[columns[1]])]
    return [cell for cell in cells if cell]


def _cells(path: PathLike, number: int, line: str, separator: str) -> list[str]:
    if separator == "\t":  # A quote that is not closed is part of a word, or a stress mark.
        cells = [cell.strip() for cell in line.split("\t")]
        return [cell[1:-1].replace('""', '"') if re.fullmatch(r'"([^"]|"")*"', cell) else cell for cell in cells]
    try:
        return [
            cell.strip()
            for cell in next(csv.reader([line.strip()], delimiter=separator, skipinitialspace=True, strict=True))
        ]
    except csv.Error as error:
        raise mistake(path, number, line, f"cannot be read as CSV ({error}). Correct the line") from None


def _headings(path: PathLike, lines: list[str], separator: str) -> tuple[int, Columns]:
    """The first line after any row of headings, and the columns of the word and of the phones if it names them."""
    for number, line in islice(((number, line) for number, line in enumerate(lines) if line.strip()), 20):
        cells = _cells(path, number, line.rstrip(separator), separator)
        names = cells if len(cells) > 1 else line.split()
        words = [place for place, name in enumerate(names) if _WORD_HEADING.fullmatch(name)]
        phones = [place for place, name in enumerate(names) if _PHONE_HEADING.fullmatch(name)]
        if not words or not phones:
            continue
        if len(cells) == 1:
            return number + 1, None
        if len(phones) > 1:
            raise mistake(path, number, names[phones[1]], "is a second column of phones. Give each its own row")
        return number + 1, (words[0], slice(phones[0], None if phones[0] == len(names) - 1 else phones[0] + 1))
    return 0, None


def _entry(path: PathLike, number: int, cells: list[str], separator: str, spaced: bool) -> tuple[str, Fields] | None:
    """The word and fields of a row of cells. If phones are ``spaced`` within a cell, a cell of numbers is a weight."""
    if not cells:
        return None
    if len(cells) == 1:
        word, *own = cells[0].split()
        return word, tuple(_uncommented(own))
    (word, *own), *rest = (cell.split() for cell in cells)
    rest = rest[: next((place for place, cell in enumerate(rest) if not _uncommented(cell)), None)]
    if spaced and not all(is_number(field) for cell in rest for field in cell):
        rest = [cell for cell in rest if not all(map(is_number, cell))]
    parts = [cell for cell in rest if cell[0][0] != "["]
    several = any(len(cell) > 1 for cell in parts) or (parts and separator != "\t")
    if own and several and own[0][0] != "[" and not is_number(own[0]) and own == _uncommented(own):
        raise mistake(path, number, cells[0], "is several words. Join them, as in new_york")
    if several and len(parts) > 1 and any(len(cell) > 1 for cell in parts):
        raise mistake(
            path,
            number,
            " | ".join(cells),
            "has several columns that could be phones. Add the headings word and phones",
        )
    return word, tuple(_uncommented([*own, *(field for cell in rest for field in cell)]))


def _uncommented(fields: list[str]) -> list[str]:
    if "#" not in (joined := "".join(fields)) and "//" not in joined:
        return fields
    return fields[: next((place for place, field in enumerate(fields) if field.startswith(("#", "//"))), None)]


def _plain(path: PathLike, number: int, word: str, fields: Fields) -> Row:
    """A row without its variant number, and without HTK's quotes and escapes.

    An output symbol is left out if it spells the word. Any other stays, as one field.
    """
    if word[0] == '"' != word[-1] and (end := next((f for f in fields[:-1] if f[-1] == '"' != f[0]), None)):
        raise mistake(path, number, f"{word} ... {end}", "is several words. Join them, as in new_york")
    if word[-1] in ")\"'" or "\\" in word:
        word = _spelling(path, number, word)
    if fields and fields[0][0] == "(" and _VARIANT.search(word + fields[0]):
        fields = fields[1:]
    if fields and fields[0][0] == "[" and (output := _OUTPUT.match(joined := " ".join(fields))):
        same = fold(_spelling(path, number, output[1])) in (fold(word), fold(word.replace("_", " ")))
        fields = (output[0][:-1],) * (not same) + tuple(joined[output.end() :].split())
    return number, word, fields


def _spelling(path: PathLike, number: int, word: str) -> str:
    """Single quotes count only around double ones, since 'N' is a word of CMUdict."""
    if re.fullmatch(r"""".+"|'.*".*'""", word):
        word = word[1:-1]
    if "\\" in word:
        try:
            word = _ESCAPE.sub(lambda match: match[2] or bytes([int(match[1], 8)]), word.encode()).decode()
        except UnicodeDecodeError:
            raise mistake(path, number, word, "has escapes that are not UTF-8. Write the words in UTF-8") from None
    return _VARIANT.sub("", word)

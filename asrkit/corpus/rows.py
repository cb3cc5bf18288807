"""Rows of CSV, TSV and JSONL tables, and Kaldi's ``id rest`` lines, each with its line number for messages."""

import csv
import gzip
import io
import json
import re
import threading
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from asrkit.errors import AsrkitError, listing
from asrkit.runtime.files import PathLike, read_text

Columns = Mapping[str, Sequence[str]]
Choice = Callable[[str], bool] | None

# The headings that each column goes by, best first. Letter case, spaces, hyphens and underscores do not count.
COLUMNS: Columns = {
    "id": ("id", "utterance_id", "utt_id", "utt", "utterance", "segment_id", "key"),
    "audio": (
        *("audio", "audio_filepath", "audio_path", "audio_file", "wav", "wav_filename", "wav_path", "wav_file"),
        *("path", "file_path", "file", "file_name"),
    ),
    "text": ("text", "transcript", "transcription", "sentence", "words", "wrd", "word", "label", "class"),
    "speaker": ("speaker", "speaker_id", "spk", "spk_id", "client_id", "talker", "speaker_name", "spkr"),
    "start": ("start", "start_time", "begin", "offset"),
    "end": ("end", "end_time", "stop"),
    "duration": ("duration",),
    "channel": ("channel",),
}
OTHER = "@"
"""What precedes a heading in the key of a cell that was asked for with ``also``."""

MOST_TITLE_LINES = 20
MOST_UNPACKED_CHARACTERS = 2**30

_BINARY = dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".fods", ".numbers"), "a spreadsheet workbook")
_BINARY |= {suffix: f"a binary {suffix} table" for suffix in (".parquet", ".arrow")}
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_limit_lock = threading.Lock()


class Row(NamedTuple):
    """``cells`` holds stripped text for each known column that the table has, under that column's first name."""

    line: int
    cells: dict[str, str]


def is_table(path: PathLike) -> bool:
    """Whether the file's name is that of a table."""
    return Path(path).name.lower().endswith((".csv", ".tsv", ".jsonl", ".jsonl.gz", ".ndjson", *_BINARY))


def is_delimited(path: PathLike) -> bool:
    """Whether a table is not JSON, by its name."""
    return Path(path).suffix.lower() not in (".json", ".jsonl", ".ndjson", ".gz")


def table_text(path: PathLike) -> str:
    """A table's text, unless its name shows a workbook or another binary table."""
    if (suffix := Path(path).suffix.lower()) in _BINARY:
        raise AsrkitError(f"{path} is {_BINARY[suffix]}, which is not read. Save it as CSV in UTF-8")
    return read_text(path)


def read_table(
    path: PathLike, required: Sequence[str] = (), columns: Columns = COLUMNS, also: Choice = None
) -> list[Row]:
    """The rows that are not blank. The table must have the ``required`` columns.

    Other columns are ignored, unless ``also`` is true of their headings.
    """
    return list((_delimited_rows if is_delimited(path) else _json_rows)(path, required, columns, also))


def starts_with_headings(text: str) -> bool:
    """Whether the first line names an id and a text column, as in a table saved as tab-separated .txt."""
    return _positions(re.split("[,;\t]", text.lstrip()[:1000].partition("\n")[0]), COLUMNS).keys() >= {"id", "text"}


def read_json_lines(path: PathLike, numbers: Callable[[str], Any] | None = None) -> Iterator[tuple[int, Any]]:
    """The line number and object of each line of a JSONL file, which may be gzipped. ``numbers`` parses numbers.

    A file that is one JSON array gives its objects, numbered as if each were a line.
    """
    decoder = json.JSONDecoder(parse_int=numbers, parse_float=numbers)

    def decoded(first: int, text: str) -> Any:
        try:
            return decoder.decode(text)
        except (ValueError, RecursionError) as error:
            reason, line = getattr(error, "msg", "too long or too deeply nested"), getattr(error, "lineno", 1)
            place = f"{path}, line {first + line - 1}"
            raise AsrkitError(f"{place}: not JSON ({reason}). Write one object on each line") from None

    text = _unpacked(path) if Path(path).suffix.lower() == ".gz" else read_text(path)
    lines = ((number, decoded(number, line)) for number, line in numbered_lines(text))
    for number, record in enumerate(decoded(1, text), 1) if re.match(r"\s*\[\s*\{", text) else lines:
        if not isinstance(record, dict):
            raise AsrkitError(f"{path}, line {number}: not a JSON object. Write one {{...}} on each line")
        yield number, record


def keyed_lines(text: str) -> Iterator[tuple[int, str, str]]:
    """The number, id and rest of each of Kaldi's ``id rest`` lines. The rest may be empty."""
    parts = ((number, line.split(None, 1)) for number, line in numbered_lines(text))
    return ((number, part[0], part[1] if len(part) > 1 else "") for number, part in parts)


def write_keyed_lines(path: Path, lines: Iterable[tuple[str, str]]) -> None:
    """Write ``id rest`` lines in a draft folder."""
    path.write_text("".join(f"{key} {rest}".rstrip() + "\n" for key, rest in lines), "utf-8", newline="")


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers."""
    return ((number, line) for number, line in enumerate(map(str.strip, text.split("\n")), 1) if line)


def by_id[Value](path: PathLike, entries: Iterable[tuple[int, str, Value]]) -> dict[str, Value]:
    """The values of ``(line, id, value)`` entries, refusing an id that comes twice."""
    found, lines = dict[str, Value](), dict[str, int]()
    for line, name, value in entries:
        if name in found:
            raise AsrkitError(f"{path}, line {line}: {duplicate_id(name, lines[name])}")
        found[name], lines[name] = value, line
    return found


def duplicate_id(name: str, first_line: int) -> AsrkitError:
    """The error for an id that a manifest gives twice."""
    return AsrkitError(f"duplicate id '{name}', first seen on line {first_line}. Remove or rename one")


def _unpacked(path: PathLike) -> str:
    try:
        with gzip.open(path, "rt", encoding="utf-8-sig") as file:
            text = file.read(MOST_UNPACKED_CHARACTERS + 1)
    except (OSError, EOFError, zlib.error, UnicodeDecodeError) as error:
        raise AsrkitError(f"cannot read {path} as gzipped UTF-8 text: {error}") from None
    if len(text) > MOST_UNPACKED_CHARACTERS:
        raise AsrkitError(f"{path} unpacks to more than {MOST_UNPACKED_CHARACTERS:,} characters. Unpack it first")
    return text


def plain_heading(heading: str) -> str:
    """What the spellings of one heading have in common."""
    return re.sub(r"[\s_-]", "", heading).lower()


def _positions(headings: Sequence[str], columns: Columns) -> dict[str, int]:
    """Where each known column stands among ``headings``."""
    plain = [plain_heading(heading) for heading in headings]
    matches = {
        column: [name for name in map(plain_heading, names) if name in plain] for column, names in columns.items()
    }
    return {column: plain.index(names[0]) for column, names in matches.items() if names}


def _no_column(place: str, headings: Sequence[str], required: Sequence[str], columns: Columns) -> AsrkitError:
    found = _positions(headings, columns)
    column = next(column for column in (*required, *columns) if column not in found)
    return AsrkitError(
        f"{place}: no '{column}' column among: {listing(heading[:40] for heading in headings) or '(none)'}. "
        f"Name one of them {' or '.join(columns[column][:4])}"
    )


def _others(headings: Sequence[str], also: Choice) -> list[tuple[str, int]]:
    return [(OTHER + heading.strip(), index) for index, heading in enumerate(headings) if also and also(heading)]


def _json_rows(path: PathLike, required: Sequence[str], columns: Columns, also: Choice) -> Iterator[Row]:
    layouts: dict[tuple[str, ...], dict[str, int]] = {}
    others = {}
    for line, record in read_json_lines(path, numbers=str):
        headings = tuple(record)
        if headings not in layouts:
            layouts[headings], others[headings] = _positions(headings, columns), _others(headings, also)
            if not layouts[headings].keys() >= set(required):
                raise _no_column(f"{path}, line {line}", headings, required, columns)
        cells = {}
        for column, position in layouts[headings].items():
            value = record[headings[position]]
            if not isinstance(value, str):
                value = _json_text(value)
            if value is None or _NOT_TEXT.search(value):
                raise AsrkitError(f"{path}, line {line}: '{headings[position]}' must be text or a number")
            cells[column] = value.strip()
        for key, position in others[headings]:
            value = record[headings[position]]
            text = value if isinstance(value, str) else _json_text(value)
            cells[key] = json.dumps(value) if text is None else text.strip()
        yield Row(line, cells)


def _json_text(value: Any) -> str | None:
    """The text of null or of a list of words."""
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        return " ".join(value)
    return "" if value is None else None


def _header(path: PathLike, lines: list[str], required: Sequence[str], columns: Columns) -> tuple[int, str, list[str]]:
    """The index, separator and headings of the line that names the most columns; any above it are titles."""
    candidates = [
        (index, separator, next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=separator != "\t")))
        for index, line in enumerate(lines[: MOST_TITLE_LINES + 1])
        for separator in ",\t;|"
        if line.strip()
    ]
    if not candidates:
        raise AsrkitError(f"{path} has no header. Start it with a row of column names, such as: id,audio,text")
    index, separator, headings = max(candidates, key=lambda candidate: len(_positions(candidate[2], columns)))
    found = _positions(headings, columns)
    if not found or not found.keys() >= set(required):
        raise _no_column(f"{path}, line {index + 1}", headings, required, columns)
    plain = [plain_heading(heading) for heading in headings]
    for position in found.values():
        if plain.count(plain[position]) > 1:
            raise AsrkitError(f"{path}, line {index + 1}: two columns are named '{headings[position]}'. Rename one")
    return index, separator, headings


@contextmanager
def _long_cells() -> Iterator[None]:
    """The csv module's limit on a cell's length is the whole process's, so it is put back."""
    with _limit_lock:
        limit = csv.field_size_limit(2**31 - 1)
        try:
            yield
        finally:
            csv.field_size_limit(limit)


@_long_cells()
def _records(path: PathLike, lines: list[str], first: int, separator: str) -> list[tuple[int, list[str]]]:
    """The line number and cells of each record from ``lines[first]`` on."""
    reader = csv.reader(lines[first:], delimiter=separator, strict=True, skipinitialspace=separator != "\t")
    records, line = [], first + 1
    try:
        for cells in reader:
            if separator == "\t" and any("\t" in cell for cell in cells):
                raise csv.Error
            records.append((line, cells))
            line = first + reader.line_num + 1
    except csv.Error:
        if separator in "\t|":  # Spreadsheets quote such cells, but corpora such as Common Voice do not.
            return [(number, text.split(separator)) for number, text in enumerate(lines[first:], first + 1)]
        raise AsrkitError(
            f'{path}, line {line}: a quoted cell does not end properly. Close it, and write a quote inside it as ""'
        ) from None
    return records


def _delimited_rows(path: PathLike, required: Sequence[str], columns: Columns, also: Choice) -> Iterator[Row]:
    lines = io.StringIO(table_text(path)).readlines()
    index, separator, headings = _header(path, lines, required, columns)
    others = _others(headings, also)
    if twice := [key[1:] for key, count in Counter(key for key, _ in others).items() if count > 1]:
        raise AsrkitError(f"{path}, line {index + 1}: two columns are named '{twice[0]}'. Rename one")
    positions = _positions(headings, columns) | dict(others)
    for line, record in _records(path, lines, index + 1, separator):
        cells = [cell.strip() for cell in record] + [""] * (len(headings) - len(record))
        if any(cells[len(headings) :]):
            raise AsrkitError(
                f"{path}, line {line}: {len(cells)} cells under {len(headings)} headings. "
                f"Put quotes around text that holds {separator!r}"
            )
        if any(cells):
            yield Row(line, {column: cells[position] for column, position in positions.items()})

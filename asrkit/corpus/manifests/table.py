"""Reading a corpus from a CSV, TSV or JSONL table with one row for each utterance."""

import functools
import math
import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from asrkit.corpus.audio.headers import AUDIO_SUFFIXES
from asrkit.corpus.audio.recording import Recording, Segment
from asrkit.corpus.corpus import Corpus
from asrkit.corpus.manifests.common import Problems, Recordings, file_ids, without_spaces
from asrkit.corpus.manifests.stretches import TIME_LIKE, Placement, may_place, unread_times
from asrkit.corpus.rows import OTHER, Row, duplicate_id, is_delimited, numbered_lines, read_table, table_text
from asrkit.corpus.utterance import Utterance
from asrkit.errors import AsrkitError

_Placed = tuple[int, dict[str, str], Segment]
_SUFFIXES = ("", *AUDIO_SUFFIXES, ".WAV")
_placement = functools.lru_cache(256)(Placement)


def read_tabular_corpus(path: Path, problems: Problems) -> Corpus:
    """The rows in order. With no id column, ids come from the files' names, numbered if rows share a file."""
    recordings = _recordings(path)
    table = headerless_rows(path, recordings) or read_table(path, required=["audio"], also=may_place)
    rows = _placed(path, table, recordings, problems)
    is_named = all(cells.get("id") for _, cells, _ in rows)
    names = [""] * len(rows) if is_named else file_ids([source.recording.path for _, _, source in rows])
    uses = Counter(names)
    seen: Counter[str] = Counter()
    first_lines: dict[str, int] = {}
    utterances = []
    for name, (line, cells, source) in zip(names, rows, strict=True):
        if not is_named:
            seen[name] += 1
            if uses[name] > 1 and (source.start or source.end or source.recording.channel is not None):
                name = f"{name}-{seen[name]:04d}"
        name = without_spaces(cells.get("id", "")) or name
        if not name:
            problems.append(f"{path}, line {line}: the file's name gives no id. Add an id column")
        elif first_lines.setdefault(name, line) != line:
            problems.append(f"{path}, line {line}: {duplicate_id(name, first_lines[name])}")
        else:
            words = tuple(cells["text"].split()) if "text" in cells else None
            utterances.append(Utterance(name, source, words, without_spaces(cells.get("speaker", ""))))
    return Corpus(utterances, [path], str(path))


def rows_by_id(path: Path) -> dict[str, Row]:
    """Each utterance's row, with all its cells. The table must be one that loads."""
    corpus = read_tabular_corpus(path, Problems())
    rows = headerless_rows(path, _recordings(path)) or read_table(path, required=["audio"], also=bool)
    return {utterance.id: row for utterance, row in zip(corpus, rows, strict=True)}


def _recordings(path: Path) -> Recordings:
    return Recordings(path.parent, [path.parent / "clips", path.parent / "wavs"], bare_names_are_near=True)


def _placed(path: Path, table: Sequence[Row], recordings: Recordings, problems: Problems) -> list[_Placed]:
    uses = Counter(cells["audio"] for _, cells in table)
    rows = []
    for line, cells in table:
        placement, name = _placement(tuple(cells)), cells["audio"]
        try:
            source = (
                Segment(recordings.get(name))
                if placement.is_empty
                else placement.segment(cells, recordings, uses[name] > 1)
            )
            rows.append((line, cells, source))
        except AsrkitError as error:
            problems.append(f"{path}, line {line}: {error}")
    if len(uses) < len(table):
        shared = [row for row in rows if uses[row[1]["audio"]] > 1]
        _refuse_unread_times(path, shared, problems)
        _refuse_blank_times(path, shared, problems)
    return rows


def _refuse_blank_times(path: Path, rows: list[_Placed], problems: Problems) -> None:
    """A blank time is the file's own start or end, unless the row would then swallow another."""
    open_rows = [row for row in rows if row[2].end is None or not row[2].start]
    blanks = [(row, sides) for row in open_rows if any(sides := _placement(tuple(row[1])).blanks(row[1]))]
    first_end: dict[Recording, float] = {}
    last_start: dict[Recording, float] = {}
    for _, _, source in rows if blanks else ():
        first_end[source.recording] = min(first_end.get(source.recording, math.inf), source.end or math.inf)
        last_start[source.recording] = max(last_start.get(source.recording, 0), source.start)
    for (line, _, source), (no_start, no_end) in blanks:
        early = no_start and first_end[source.recording] < (source.end or math.inf)
        if early or (no_end and last_start[source.recording] > source.start):
            problems.append(
                f"{path}, line {line}: with no {'start' if early else 'end'}, it covers other rows. Give one"
            )


def _refuse_unread_times(path: Path, rows: list[_Placed], problems: Problems) -> None:
    """Rows that give one stretch different words, and differ in numbers too, have times under headings of their own."""
    first: dict[object, _Placed] = {}
    for row in rows:
        line, cells, source = row
        other = first.setdefault((source.recording, source.start, source.end), row)
        if other[1].get("text") != cells.get("text"):
            whole = {} if OTHER in cells else dict(read_table(path, ["audio"], also=bool))
            this, that = whole.get(line, {}), whole.get(other[0], {})
            pairs = {key: (cell, that.get(key)) for key, cell in this.items() if cell != that.get(key)}
            read = [pair for key, pair in pairs.items() if not key.startswith(OTHER)]
            if unread := [key[1:] for key, pair in pairs.items() if pair not in read and TIME_LIKE.fullmatch(pair[0])]:
                problems.append(f"{path}, line {line}: its audio is that of line {other[0]}. {unread_times(unread)}")
            return


def headerless_rows(path: Path, recordings: Recordings) -> list[Row]:
    """The rows of ``file|words``, or of LJSpeech's ``name|text|text as spoken``. Any other table gives none."""
    if not is_delimited(path) or not path.is_file():
        return []
    text = table_text(path)
    name, bar, _ = text.lstrip()[:5000].partition("\n")[0].partition("|")
    if not (bar and name and os.path.isfile(recordings.find(name.strip(), _SUFFIXES))):  # noqa: PTH113
        return []
    lines = [(number, _cells(line)) for number, line in numbered_lines(text) if line.strip("| \t")]
    pairs = [cells[1:] for _, cells in lines if any(cells[2:])]
    alike = sum(not _words(pair[0]).isdisjoint(_words(pair[1])) for pair in pairs)
    if 2 * alike < len(pairs) or any(any(pair[2:]) for pair in pairs) or any(len(cells) < 2 for _, cells in lines):
        raise AsrkitError(
            f"{path} has no header, and its lines are not all file|words or name|text|text as spoken. "
            "Start it with a row of column names, such as: audio|speaker|text"
        )
    return [
        Row(number, {"audio": recordings.find(cells[0], _SUFFIXES), "text": "".join(cells[2:]) or cells[1], OTHER: ""})
        for number, cells in lines
    ]


def _cells(line: str) -> list[str]:
    """Quotes are part of the text, as in LJSpeech, unless doubled ones inside show that a spreadsheet added them."""
    cells = [cell.strip() for cell in line.split("|")]
    return [cell[1:-1].replace('""', '"') if '""' in cell and cell[0] == cell[-1] == '"' else cell for cell in cells]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))

"""Transcripts in tables and JSON: which column is the reference, which the hypothesis, and what names a row."""

import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from asrkit.corpus import tables
from asrkit.errors import AsrkitError, listing, unknown
from asrkit.files import read_text
from asrkit.scoring.transcripts import Place, Transcripts

_KEYS = ("id", "audio", "speaker", "start", "channel")
_KNOWN = {name: tables.COLUMNS[name] for name in _KEYS}
_TEXT = "(text|txt|str|transcript|transcription|sentence|word|label|output)s?"
# The headings that name a side, in lower case and without spaces, hyphens or underscores.
_SIDES = {
    "reference": re.compile(f"(ref|reference|truth|groundtruth|gt|gold|true|actual|expected)s?({_TEXT})?"),
    "hypothesis": re.compile(
        f"(hypo?|hypothes[ie]s|pred|predicted|prediction|asr|decoded|recogni[sz]ed|generated)s?({_TEXT})?"
    ),
}
# Headings that may be either side, best first.
_EITHER = (*tables.COLUMNS["text"], "target", "target_text")
_NOT_TEXT = re.compile(r"(end|endtime|stop|duration|gender|sex|age|accents?|locale|lang|language|split|[wc]er)")


def is_heading_row(cells: Sequence[str]) -> bool:
    """Whether the cells name a column of text, and another that is known."""
    headings = [cell.strip(' "') for cell in cells]
    texts = [*_either(headings), *_named(headings, "reference"), *_named(headings, "hypothesis")]
    return bool(texts) and len(texts) + sum(map(_is_key, headings)) > 1


def read_columns(path: Path, column: str | None, reference: Transcripts | None) -> Transcripts:
    """A table's reference, or its hypothesis for ``reference``. ``column`` is the heading of the text, if given."""
    if (whole := _one_object(path)) is not None:
        return Transcripts(str(path), whole)
    headings = _headings(path, column)
    side = "hypothesis" if reference else "reference"
    chosen = _text_column(path, headings, side, column)
    rows = tables.read_table(path, ["text"], _KNOWN | {"text": (chosen,)})
    names, places = _row_names(path, rows, reference)
    entries = ((row.line, name, row.cells) for name, row in zip(names, rows, strict=True))
    cells = {name: row for name, (_, row) in tables.by_id(path, entries).items()}
    texts = {name: _listed_words(row["text"]) for name, row in cells.items()}
    if reference and not column and not _named([chosen], side):
        _refuse_rivals(path, headings, chosen, texts, reference)
    speakers = {name: row["speaker"] for name, row in cells.items() if row.get("speaker")}
    unnamed = bool(rows) and not any(row.cells.get("id") or row.cells.get("audio") for row in rows)
    return Transcripts(str(path), texts, speakers, places=places, by_position=unnamed)


def _plain(heading: str) -> str:
    return re.sub(r"[\s_-]", "", heading).lower()


def _named(headings: Iterable[str], side: str) -> list[str]:
    return [heading for heading in headings if _SIDES[side].fullmatch(_plain(heading))]


def _either(headings: Iterable[str]) -> list[str]:
    spellings = {_plain(heading): heading for heading in headings}
    return [spellings[name] for name in map(_plain, _EITHER) if name in spellings]


def _is_key(heading: str) -> bool:
    return any(_plain(heading) == _plain(name) for names in _KNOWN.values() for name in names)


def _headings(path: Path, column: str | None) -> list[str]:
    """The headings of a delimited table, or every key that the objects of a JSON table have."""
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson", ".gz"):
        return list({key: None for _, record in tables.read_json_lines(path) for key in record})
    lines = io.StringIO(read_text(path)).readlines()
    cells = [cell.strip(' "\n') for line in lines[: tables.MOST_TITLE_LINES + 1] for cell in re.split("[,;\t|]", line)]
    sides = {side: _named(cells, side)[:1] for side in _SIDES}
    return tables._header(path, lines, (), _KNOWN | sides | {"text": (column or "text", *_EITHER)})[2]


def _text_column(path: Path, headings: list[str], side: str, column: str | None) -> str:
    if column:
        if _plain(column) not in map(_plain, headings):
            raise AsrkitError(f"{path}: {unknown('column', column, headings)}")
        return column
    option = f"--{side[:3]}-column"
    named = _named(headings, side)
    if len(named) > 1:
        raise AsrkitError(f"{path}: the {side} may be any of {listing(named)}. Choose one with {option}")
    if not (found := named or _either(headings)):
        raise AsrkitError(
            f"{path}: no {side} column among: {listing(heading[:40] for heading in headings) or '(none)'}. "
            f"Name one of them {side} or text, or choose it with {option}"
        )
    return found[0]


def _refuse_rivals(path: Path, headings: list[str], chosen: str, texts: dict[str, str], said: Transcripts) -> None:
    """A column such as ``text`` may be a copy of the reference, with the hypothesis under an unknown heading.

    Another column is a rival if it shares the reference's words, or if it has words and ``chosen`` has no errors.
    """
    others = [
        heading
        for heading in headings
        if heading not in (chosen, *_named(headings, "reference"))
        and not (_is_key(heading) or _NOT_TEXT.fullmatch(_plain(heading)))
    ]
    if not others:
        return
    is_copy = list(map(_words, texts.values())) == [_words(said.texts.get(name, "")) for name in texts]
    vocabulary = set(_words(" ".join(said.texts.values())))
    rivals = []
    for heading in others:
        words = _words(" ".join(_cells(path, heading, chosen)))
        lettered = any(map(str.isalpha, words))
        shared = sum(word in vocabulary and (lettered or is_copy) for word in words)
        if (is_copy and (lettered or shared)) or 4 * shared > len(words):
            rivals.append(heading or "(a column with no heading)")
    if rivals:
        raise AsrkitError(
            f"{path}: the hypothesis may be any of {listing([chosen, *rivals])}. "
            "Choose one with --hyp-column, or name it hypothesis"
        )


def _cells(path: Path, heading: str, chosen: str) -> list[str]:
    """A column as text, whatever it holds."""
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson", ".gz"):
        return [str(record.get(heading) or "") for _, record in tables.read_json_lines(path, numbers=str)]
    rows = tables.read_table(path, ["text"], _KNOWN | {"text": (chosen,), "other": (heading,)})
    return [row.cells.get("other", "") for row in rows]


def _words(text: str) -> list[str]:
    """Roughly: without case or punctuation, and with a word for each Chinese character or kana."""
    return re.findall(r"[\u3040-\u9fff]|[^\W_]+", text.lower())


def _listed_words(cell: str) -> str:
    """pandas saves a list of words as ``['one', 'two']``."""
    item = r"""'([^'\\]*)'|"([^"\\]*)\""""
    if cell.startswith("[") and re.fullmatch(rf"\[(?:(?:{item})(?:,? |,|(?=\])))*\]", cell):
        return " ".join(single or double for single, double in re.findall(item, cell))
    return cell


def _row_names(path: Path, rows: list[tables.Row], said: Transcripts | None) -> tuple[list[str], dict[str, Place]]:
    """Each row's id, and its place in its audio. A row with no id is named as a corpus would name it."""
    names = ["_".join(row.cells.get("id", "").split()) for row in rows]
    timed = any(row.cells.get("start") or row.cells.get("channel") for row in rows)
    if all(row.cells.get("audio") for row in rows) and (timed or not all(names)):
        from asrkit.corpus.manifest import channel_index, file_ids, seconds

        folder = path.absolute().parent
        files = file_ids([str(folder / row.cells["audio"].replace("\\", "/")) for row in rows])
        known = {place: name for name, place in said.places.items()} if said else {}
        uses, seen, places = Counter(files), Counter[str](), {}
        for index, (file, (line, cells)) in enumerate(zip(files, rows, strict=True)):
            try:
                channel = channel_index(cells.get("channel", ""))
                place = file, round(seconds(cells.get("start") or "0"), 3), str(channel or "")
            except AsrkitError as error:
                raise AsrkitError(f"{path}, line {line}: {error}") from None
            seen[file] += 1
            if not names[index] and known and timed:
                names[index] = known.get(place, f"{file} from {place[1]} s")
            names[index] = names[index] or (f"{file}-{seen[file]:04d}" if uses[file] > 1 and timed else file)
            places[names[index]] = place
        return names, places
    if not any(names) and not timed and not any(row.cells.get("audio") for row in rows):
        return [str(number) for number in range(1, len(rows) + 1)], {}
    if not all(names):
        line = rows[names.index("")].line
        raise AsrkitError(f"{path}, line {line}: no utterance id. Give every row one, in a column named id")
    return names, {}


def _one_object(path: Path) -> dict[str, str] | None:
    """The texts of a file that is ``{id: text}``, or Whisper's result for the recording that the file is named for."""
    if path.suffix.lower() != ".json":
        return None
    try:
        pairs = json.loads(read_text(path), object_pairs_hook=tuple)
    except (ValueError, RecursionError):
        return None
    if not isinstance(pairs, tuple) or not pairs:
        return None
    record = dict(pairs)
    if isinstance(record.get("text"), str) and record.keys() & {"segments", "chunks"} and not any(map(_is_key, record)):
        return {re.sub(r"\.(wav|flac|mp3|m4a|ogg)$", "", path.stem): record["text"]}
    is_row = _either(record) or any(_named(record, side) for side in _SIDES)
    if is_row or not all(isinstance(text, str) for text in record.values()):
        return None
    return {
        name: text for name, (_, text) in tables.by_id(path, ((k, *pair) for k, pair in enumerate(pairs, 1))).items()
    }

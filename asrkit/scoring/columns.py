"""Transcripts in tables and JSON: which column is the reference, which the hypothesis, and what names a row."""

import json
import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from asrkit.corpus import rows as tables
from asrkit.corpus.rows import OTHER, Row, plain_heading
from asrkit.errors import AsrkitError, listing, unknown
from asrkit.runtime.files import read_text
from asrkit.scoring.transcripts import Place, Transcripts

_KNOWN = {name: tables.COLUMNS[name] for name in ("id", "audio", "speaker")}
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
_SAMPLE = 1000  # Rows, by which a column is judged.
_NOT_TEXT = re.compile(r"(start|end|offset|duration|channel|gender|sex|age|accents?|locale|lang|language|split|[wc]er)")


def is_heading_row(cells: Sequence[str]) -> bool:
    """Whether the cells name a column of text, and another that is known."""
    headings = [cell.strip(' "') for cell in cells]
    texts = [*_either(headings), *_named(headings, "reference"), *_named(headings, "hypothesis")]
    return bool(texts) and len(texts) + sum(map(_is_key, headings)) > 1


def read_columns(path: Path, column: str | None, reference: Transcripts | None) -> Transcripts:
    """A table's reference, or its hypothesis for ``reference``. ``column`` is the heading of the text, if given."""
    if (whole := _one_object(path)) is not None:
        return Transcripts(str(path), whole)
    rows = tables.read_table(path, (), _landmarks(path, column), also=lambda heading: not _is_key(heading))
    rows = [row for row in rows if not row.cells.get("id", "").startswith("```")]  # Markdown's fence is no utterance.
    if not rows:
        return Transcripts(str(path), {})
    layouts = dict.fromkeys([tuple(row.cells) for row in rows])
    headings = list({key[1:]: None for keys in layouts for key in keys if key.startswith(OTHER)})
    side = "hypothesis" if reference else "reference"
    chosen = _text_column(path, headings, side, column)
    names, places = _row_names(path, rows, headings, reference)
    entries = ((row.line, name, row) for name, row in zip(names, rows, strict=True))
    texts = {name: _text(path, row, chosen) for name, row in tables.by_id(path, entries).items()}
    if reference and not column and not _named([chosen], side):
        _refuse_rivals(path, rows, headings, chosen, texts, reference)
    speakers = {name: row.cells["speaker"] for name, row in zip(names, rows, strict=True) if row.cells.get("speaker")}
    unnamed = not any(row.cells.get("id") or row.cells.get("audio") for row in rows)
    return Transcripts(str(path), texts, speakers, places=places, by_position=unnamed)


def _named(headings: Iterable[str], side: str) -> list[str]:
    return [heading for heading in headings if _SIDES[side].fullmatch(plain_heading(heading))]


def _either(headings: Iterable[str]) -> list[str]:
    spellings = {plain_heading(heading): heading for heading in headings}
    return [spellings[name] for name in map(plain_heading, _EITHER) if name in spellings]


def _is_key(heading: str) -> bool:
    return any(plain_heading(heading) == plain_heading(name) for names in _KNOWN.values() for name in names)


def _landmarks(path: Path, column: str | None) -> tables.Columns:
    """The columns by which the row of headings is told from titles above it."""
    if not tables.is_delimited(path):
        return _KNOWN
    top = tables.table_text(path).split("\n", tables.MOST_TITLE_LINES + 1)[: tables.MOST_TITLE_LINES + 1]
    cells = [cell.strip(' "') for line in top for cell in re.split("[,;\t|]", line[:100_000])]
    sides = {side: _named(cells, side)[:1] or [side] for side in _SIDES}
    return {"text": (column or "text", *_EITHER), **_KNOWN, **sides}


def _text_column(path: Path, headings: list[str], side: str, column: str | None) -> str:
    if column:
        if not (found := [heading for heading in headings if plain_heading(heading) == plain_heading(column)]):
            raise AsrkitError(f"{path}: {unknown('column', column, headings)}")
        return column if column in found else found[0]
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


def _refuse_rivals(
    path: Path, rows: list[Row], headings: list[str], chosen: str, texts: dict[str, str], said: Transcripts
) -> None:
    """A column such as ``text`` may be a copy of the reference, with the hypothesis under an unknown heading.

    Another column is a rival if it shares the reference's words, or if it has words and ``chosen`` has no errors.
    """
    others = [one for one in headings if one != chosen and not _NOT_TEXT.fullmatch(plain_heading(one))]
    others = [heading for heading in others if not _named([heading], "reference")]
    if not others:
        return
    is_copy = all(_words(text) == _words(said.texts.get(name, "")) for name, text in texts.items())
    vocabulary = set(_words(" ".join(islice(said.texts.values(), _SAMPLE))))
    rivals = []
    for heading in others:
        words = _words(" ".join([row.cells.get(OTHER + heading, "") for row in rows[:_SAMPLE]]))
        lettered = any(map(str.isalpha, words))
        shared = sum(word in vocabulary for word in words)
        if (is_copy and (lettered or shared)) or (lettered and 4 * shared > len(words)):
            rivals.append(heading or "(a column with no heading)")
    if rivals:
        raise AsrkitError(
            f"{path}: the hypothesis may be any of {listing([chosen, *rivals])}. "
            "Choose one with --hyp-column, or name it hypothesis"
        )


def _words(text: str) -> list[str]:
    """Roughly: without case or punctuation, and with a word for each Chinese character or kana."""
    return re.findall(r"[\u3040-\u9fff]|[^\W_]+", text.lower())


def _text(path: Path, row: Row, heading: str) -> str:
    """A cell's words. pandas saves a list of them as ``['one', 'two']``."""
    cell = row.cells.get(OTHER + heading)
    if cell is None:
        raise AsrkitError(f"{path}, line {row.line}: no '{heading}', which other rows have. Give it in every row")
    if not cell.startswith(("[", "{")):
        return cell
    item = r"""'([^'\\]*)'|"([^"\\]*)\""""
    if re.fullmatch(rf"\[(?:(?:{item})(?:, ?| |(?=\])))*\]", cell):
        return " ".join(single or double for single, double in re.findall(item, cell))
    if re.match(r"""\[*\{["'].*["']:|\[\[["'\d]|\[-?\d[\d.]*,""", cell):
        raise AsrkitError(f"{path}, line {row.line}: '{heading}' holds nested data. Give text, or a list of words")
    return cell


def _row_names(
    path: Path, rows: list[Row], headings: list[str], said: Transcripts | None
) -> tuple[list[str], dict[str, Place]]:
    """Each row's id, with its place in its audio if it has no id of its own."""
    if {"seek", "start"} <= set(headings):
        raise AsrkitError(f"{path}: Whisper's segments are numbered, not named. Give its whole result, with its text")
    names = ["_".join(row.cells.get("id", "").split()) for row in rows]
    if all(names):
        return names, {}
    if all(row.cells.get("audio") for row in rows):
        from asrkit.scoring.places import names_from_audio

        return names_from_audio(path, rows, names, said)
    # Two recognisers cut a recording in different places, so their timed rows cannot be paired in order.
    is_timed = (
        "start" in map(plain_heading, headings) and not _named(headings, "hypothesis") and len(_either(headings)) == 1
    )
    if not any(names) and not is_timed and not any(row.cells.get("audio") for row in rows):
        return [str(number) for number in range(1, len(rows) + 1)], {}
    line = rows[names.index("")].line
    raise AsrkitError(f"{path}, line {line}: no utterance id. Give every row one, in a column named id")


def _one_object(path: Path) -> dict[str, str] | None:
    """The texts of a file that is ``{id: text}``, or Whisper's result for the recording that the file is named for."""
    text = read_text(path) if path.suffix.lower() == ".json" else ""
    if not text.lstrip().startswith("{"):
        return None
    try:
        pairs = json.loads(text, object_pairs_hook=tuple)
    except ValueError, RecursionError:
        return None
    if not isinstance(pairs, tuple) or not pairs:
        return None
    record = dict(pairs)
    if isinstance(record.get("text"), str) and record.keys() & {"segments", "chunks"} and not any(map(_is_key, record)):
        return {re.sub(r"\.(wav|flac|mp3|m4a|ogg)$", "", path.stem): record["text"]}
    is_row = _either(record) or any(_named(record, side) for side in _SIDES)
    if is_row or not all(isinstance(text, str) for text in record.values()):
        return None
    return tables.by_id(path, ((number, name, text) for number, (name, text) in enumerate(pairs, 1)))

"""References and hypotheses in any form, as text by id, with what is known of their speakers."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from asrkit.corpus import tables, timed, transcripts
from asrkit.errors import AsrkitError, listing, unknown
from asrkit.files import PathLike, read_text
from asrkit.scoring.alignment import as_text

FORMATS = ("kaldi", "trn", "stm", "ctm", "mlf", "table")
_PREFIX = r"^[^-_]+(?=[-_])"
# A table may hold both sides, in columns of these names.
_SIDES = {"reference": ("reference", "ref"), "hypothesis": ("hypothesis", "hyp", "prediction", "pred_text")}


@dataclass(frozen=True)
class Transcripts:
    """``name`` is for messages. With ``markup``, braces and brackets in the texts are NIST's notation."""

    name: str
    texts: dict[str, str]
    speakers: Mapping[str, str] = field(default_factory=dict)
    markup: bool = False
    segments: Sequence[timed.TimedSegment] = ()


def load_transcripts(source: Any, form: str | None = None, reference: Transcripts | None = None) -> Transcripts:
    """Read a reference, or a hypothesis for ``reference``. A file's ``form`` follows from its name and first lines."""
    side = "hypothesis" if reference else "reference"
    if form is not None and form not in FORMATS:
        raise unknown("transcript format", form, FORMATS)
    if isinstance(source, Transcripts):
        return source
    if isinstance(source, Mapping):
        return Transcripts(f"the {side}", _mapping_texts(source, side))
    if not isinstance(source, str | os.PathLike):
        return _from_corpus(source, side)
    path = Path(source)
    if path.is_dir() and (path / "text").is_file():
        return _from_file(path / "text", "kaldi", reference)
    if form is None and not reference and _is_corpus(path):
        return _from_corpus(path, side)
    return _from_file(path, form or _format_of(path), reference)


def find_speakers(speakers: Mapping[str, str] | PathLike, names: Sequence[str]) -> Mapping[str, str]:
    """Speakers by id, from a mapping, an ``utt2spk`` file, ``"prefix"``, or a regular expression to find in each id."""
    if isinstance(speakers, Mapping):
        found = {str(name): str(speaker) for name, speaker in speakers.items()}
    elif os.path.isfile(speakers):  # noqa: PTH113  (A pattern need not be a valid path.)
        found = transcripts.read_kaldi_text(speakers)
    else:
        found = _speakers_in_ids(_PREFIX if speakers == "prefix" else str(speakers), names)
    if unmatched := [name for name in names if not found.get(name)]:
        source = "the mapping" if isinstance(speakers, Mapping) else f"'{speakers}'"
        raise AsrkitError(
            f"{source} gives no speaker for {listing(unmatched, 5)}. Give an utt2spk file that lists every utterance, "
            "or a regular expression that finds the speaker in each id"
        )
    return found


def _speakers_in_ids(pattern: str, names: Sequence[str]) -> dict[str, str]:
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise AsrkitError(f"speakers '{pattern}' is neither a file nor a regular expression ({error})") from None
    found = {name: match[min(expression.groups, 1)] for name in names if (match := expression.search(name))}
    spellings: dict[str, str] = {}  # As in the ids themselves, letter case does not count.
    return {name: spellings.setdefault(speaker.lower(), speaker) for name, speaker in found.items() if speaker}


def _mapping_texts(source: Mapping[Any, Any], side: str) -> dict[str, str]:
    texts = {}
    for name, words in source.items():
        try:
            texts[str(name)] = as_text(words)
        except TypeError:
            raise AsrkitError(f"the {side} of '{name}' is {words!r:.60}. Give text, or a list of words") from None
    return texts


def _from_corpus(source: Any, side: str) -> Transcripts:
    if source is None or (isinstance(source, list | tuple) and all(isinstance(item, str) for item in source)):
        raise AsrkitError(f"the {side} has no ids. Give a file, a corpus, or a mapping such as dict(enumerate(texts))")
    from asrkit.corpus import load_corpus

    corpus = load_corpus(source)
    speakers = {utterance.id: utterance.speaker for utterance in corpus if utterance.speaker != utterance.id}
    return Transcripts(corpus.name, _mapping_texts(corpus.transcripts(), side), speakers)


def _is_corpus(path: Path) -> bool:
    """Whether the transcripts depend on more than this one file: a folder, a name pattern, or a corpus's index."""
    if path.suffix.lower() == ".transcription":
        return path.with_suffix(".fileids").exists() and (path.resolve().parent.parent / "wav").is_dir()
    pattern = "{" in str(path) or "*" in str(path)
    return (
        path.is_dir() or path.suffix.lower() in (".fileids", ".scp", ".ark", ".npz") or (pattern and not path.exists())
    )


def _format_of(path: Path) -> str:
    suffix = path.suffix.lower()[1:]
    if tables.is_table(path) or suffix == "json":
        return "table"
    if suffix in FORMATS:
        return suffix
    if path.name == "text" or not path.is_file():  # A pipe can be read only once.
        return "kaldi"
    text = read_text(path)
    if text.lstrip().startswith(transcripts.MLF_HEADER):
        return "mlf"
    if tables.starts_with_headings(text):
        return "table"
    return "trn" if transcripts.looks_like_trn(text) else "kaldi"


def _from_file(path: Path, form: str, reference: Transcripts | None) -> Transcripts:
    if form == "table":
        return _from_table(path, "hypothesis" if reference else "reference")
    if form == "mlf":
        return Transcripts(str(path), transcripts.read_mlf(path))
    if form == "stm":
        segments = timed.read_stm(path)
        scored = [segment for segment in segments if segment.scored]
        texts, speakers = {one.id: one.text for one in scored}, {one.id: one.speaker for one in scored}
        return Transcripts(str(path), texts, speakers, markup=True, segments=segments)
    if form == "ctm":
        tracks = timed.read_ctm(path)
        if reference and reference.segments:
            return Transcripts(str(path), timed.segment_texts(tracks, reference.segments), markup=True)
        return Transcripts(str(path), timed.track_texts(tracks), markup=True)
    if form == "trn":
        texts = transcripts.read_trn(path)
        # NIST's ids start with the speaker. Sphinx's follow no rule.
        nist = not reference and path.suffix.lower() != ".transcription"
        speakers = _speakers_in_ids(_PREFIX, list(texts)) if nist else {}
        return Transcripts(str(path), texts, speakers if len(speakers) == len(texts) else {}, markup=True)
    listed = path.with_name("utt2spk")
    speakers = transcripts.read_kaldi_text(listed) if not reference and listed.is_file() else {}
    return Transcripts(str(path), transcripts.read_kaldi_text(path), speakers)


def _from_table(path: Path, side: str) -> Transcripts:
    if ".json" in path.name.lower() and "supervisions" in next(tables.read_json_lines(path), (0, {}))[1]:
        return _from_corpus(path, side)  # Lhotse's cuts.
    columns = {name: tables.COLUMNS[name] for name in ("id", "audio", "speaker")}
    rows = tables.read_table(path, ["text"], columns | {"text": (*_SIDES[side], *tables.COLUMNS["text"])})
    names = [row.cells.get("id", "") for row in rows]
    if not all(names) and all(row.cells.get("audio") for row in rows):
        from asrkit.corpus.manifest import file_ids

        stems = file_ids([str(path.absolute().parent / row.cells["audio"].replace("\\", "/")) for row in rows])
        if len(set(stems)) < len(stems):  # Rows that share a file are numbered as the corpus numbers them.
            return _from_corpus(path, side)
        names = [name or stem for name, stem in zip(names, stems, strict=True)]
    if not all(names):
        line = rows[names.index("")].line
        raise AsrkitError(f"{path}, line {line}: no utterance id. Give every row one, in a column named id")
    entries = ((row.line, "_".join(name.split()), row.cells) for name, row in zip(names, rows, strict=True))
    cells = {name: row for name, (_, row) in tables.by_id(path, entries).items()}
    speakers = {name: row["speaker"] for name, row in cells.items() if row.get("speaker")}
    return Transcripts(str(path), {name: row["text"] for name, row in cells.items()}, speakers)

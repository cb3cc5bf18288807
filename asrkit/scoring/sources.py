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
    if Path(source).is_dir():
        text = Path(source, "text")
        return _from_file(text, "kaldi", reference) if text.is_file() else _from_corpus(source, side)
    if Path(source).suffix.lower() == ".fileids":
        return _from_corpus(source, side)
    return _from_file(Path(source), form or _format_of(Path(source)), reference)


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
    return {name: match[min(expression.groups, 1)] for name in names if (match := expression.search(name))}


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


def _format_of(path: Path) -> str:
    suffix = path.suffix.lower()[1:]
    if tables.is_table(path):
        return "table"
    if suffix in FORMATS:
        return suffix
    if path.name == "text":
        return "kaldi"
    if path.exists() and not path.is_file():
        raise AsrkitError(f"{path} can be read only once, so its format must be named: {', '.join(FORMATS)}")
    text = read_text(path)
    if text.lstrip().startswith(transcripts.MLF_HEADER):
        return "mlf"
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
    columns = {name: tables.COLUMNS[name] for name in ("id", "audio", "speaker")}
    rows = tables.read_table(path, ["text"], columns | {"text": (*_SIDES[side], *tables.COLUMNS["text"])})
    if unnamed := [row.line for row in rows if not row.cells.get("id")]:
        raise AsrkitError(f"{path}, line {unnamed[0]}: no utterance id. Give every row one, in a column named id")
    cells = tables.by_id(path, ((row.line, row.cells["id"], row.cells) for row in rows))
    speakers = {name: row["speaker"] for name, (_, row) in cells.items() if row.get("speaker")}
    return Transcripts(str(path), {name: row["text"] for name, (_, row) in cells.items()}, speakers)

"""References and hypotheses in any form, as text by id, with what is known of their speakers."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from asrkit.corpus import rows as tables
from asrkit.corpus import timed, transcripts
from asrkit.errors import AsrkitError, listing, unknown
from asrkit.runtime.files import PathLike, read_text
from asrkit.scoring.alignment import as_text
from asrkit.scoring.columns import is_heading_row, read_columns
from asrkit.scoring.lines import format_of_text, read_lines
from asrkit.scoring.transcripts import Transcripts, place_in
from asrkit.text.characters import visible

FORMATS = ("kaldi", "plain", "trn", "stm", "ctm", "mlf", "hypseg", "table")
_PREFIX = r"^[^-_]+(?=[-_])"


def load_transcripts(
    source: Any, form: str | None = None, reference: Transcripts | None = None, column: str | None = None
) -> Transcripts:
    """Read a reference, or a hypothesis for ``reference``. A file's ``form`` follows from its name and first lines."""
    side = "hypothesis" if reference else "reference"
    if form is not None and form not in FORMATS:
        raise unknown("transcript format", form, FORMATS)
    if isinstance(source, Transcripts):
        return source
    if column and (form not in (None, "table") or not isinstance(source, str | os.PathLike)):
        raise AsrkitError(f"the {side} is not a table, so it has no column '{column}'")
    if isinstance(source, Mapping):
        return Transcripts(f"the {side}", _mapping_texts(source, side))
    if not isinstance(source, str | os.PathLike):
        return _from_corpus(source, side)
    path = Path(source)
    if column:
        return read_columns(path, column, reference)
    if path.is_dir() and (path / "text").is_file():
        return _from_file(path / "text", "kaldi", reference)
    if form is None and not reference and _is_corpus(path):
        return _from_corpus(path, side)
    return _from_file(path, form or _format_of_name(path), reference)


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
    from asrkit.corpus.audio.recording import Segment
    from asrkit.corpus.manifests.common import file_ids

    corpus = load_corpus(source)
    speakers = {utterance.id: utterance.speaker for utterance in corpus if utterance.speaker != utterance.id}
    parts = {utterance.id: utterance.source for utterance in corpus if isinstance(utterance.source, Segment)}
    places = {}
    if any(part.start for part in parts.values()):
        files = file_ids([part.recording.path for part in parts.values()])
        for file, (name, part) in zip(files, parts.items(), strict=True):
            places[name] = place_in(file, part.start, part.recording.channel)
    sphinx = any(Path(manifest).suffix.lower() == ".transcription" for manifest in corpus.manifests)
    return Transcripts(corpus.name, _mapping_texts(corpus.transcripts(), side), speakers, sphinx=sphinx, places=places)


def _is_corpus(path: Path) -> bool:
    """Whether the transcripts depend on more than this one file: a folder, a name pattern, or a corpus's index."""
    if path.suffix.lower() == ".transcription":
        return path.with_suffix(".fileids").exists() and (path.resolve().parent.parent / "wav").is_dir()
    pattern = "{" in str(path) or "*" in str(path)
    return (
        path.is_dir() or path.suffix.lower() in (".fileids", ".scp", ".ark", ".npz") or (pattern and not path.exists())
    )


def _format_of_name(path: Path) -> str | None:
    suffix = path.suffix.lower()[1:]
    if tables.is_table(path) or suffix == "json":
        return "table"
    return "kaldi" if path.name == "text" else suffix if suffix in FORMATS else None


def _from_file(path: Path, form: str | None, reference: Transcripts | None) -> Transcripts:
    if form in (None, "kaldi", "plain"):
        text = read_text(path)
        if "\x1b" in text or "\x1a" in text:  # A terminal's colours, or the mark that ends a DOS file.
            text = visible(text)
        shown = None if form else format_of_text(path, text)
        if shown is None:
            lines = read_lines(path, text, form, reference)
            return lines if lines.by_position else _with_kaldi_tables(lines, path, with_speakers=not reference)
        if not path.is_file():
            raise AsrkitError(f"{path} is a pipe, which can be read only once. Name its format: it looks like {shown}")
        form = shown
    if form == "table":
        if _is_lhotse_cuts(path) or (not reference and _is_ljspeech(path)):
            return _from_corpus(path, "hypothesis" if reference else "reference")
        return read_columns(path, None, reference)
    if form == "mlf":
        return Transcripts(str(path), transcripts.read_mlf(path))
    if form == "hypseg":
        return Transcripts(str(path), transcripts.read_hypseg(path), sphinx=True)
    if form == "stm":
        segments = timed.read_stm(path)
        scored = [segment for segment in segments if segment.scored]
        texts, speakers = {one.id: one.text for one in scored}, {one.id: one.speaker for one in scored}
        return Transcripts(str(path), texts, speakers, markup=True, segments=segments)
    if form == "ctm":
        tracks = timed.read_ctm(path)
        return Transcripts(str(path), {} if reference else timed.track_texts(tracks), markup=True, tracks=tracks)
    texts, sphinx = transcripts.read_styled_trn(path)
    # NIST's ids start with the speaker. Sphinx's follow no rule.
    nist = not reference and path.suffix.lower() != ".transcription"
    speakers = _speakers_in_ids(_PREFIX, list(texts)) if nist else {}
    return Transcripts(str(path), texts, speakers if len(speakers) == len(texts) else {}, markup=True, sphinx=sphinx)


def _with_kaldi_tables(lines: Transcripts, path: Path, with_speakers: bool) -> Transcripts:
    """With the speakers and the original names that a data directory lists beside the file."""

    def table(name: str) -> dict[str, str]:
        return transcripts.read_kaldi_text(listed) if (listed := path.with_name(name)).is_file() else {}

    people, speakers = (table("spk2original"), table("utt2spk")) if with_speakers else ({}, {})
    speakers = {name: people.get(speaker, speaker) for name, speaker in speakers.items()}
    return replace(lines, speakers=speakers, originals=table("utt2original"))


def _is_ljspeech(path: Path) -> bool:
    if path.name != "metadata.csv":
        return False
    first = tables.table_text(path).lstrip().partition("\n")[0]
    return "|" in first and not is_heading_row(first.split("|"))


def _is_lhotse_cuts(path: Path) -> bool:
    try:
        return ".json" in path.name.lower() and "supervisions" in next(tables.read_json_lines(path), (0, {}))[1]
    except AsrkitError:  # One object over several lines, or a fault that the reader of tables names.
        return False

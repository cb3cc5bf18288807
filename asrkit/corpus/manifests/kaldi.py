"""Reading a Kaldi data directory: ``wav.scp``, with optional ``segments``, ``text`` and ``utt2spk``, in any order."""

from collections.abc import Collection, Iterator
from pathlib import Path

from asrkit.corpus.audio.recording import Recording, Segment
from asrkit.corpus.corpus import Corpus
from asrkit.corpus.manifests.commands import read_command
from asrkit.corpus.manifests.common import Problems, Recordings, channel_index, seconds, without_spaces
from asrkit.corpus.manifests.kaldi_names import ORIGINALS, with_original_names
from asrkit.corpus.rows import duplicate_id, keyed_lines
from asrkit.corpus.utterance import Step, Utterance
from asrkit.errors import AsrkitError, listing
from asrkit.runtime.files import read_text

FILES = ("wav.scp", "segments", "text", "utt2spk", "spk2utt", "reco2file_and_channel", *ORIGINALS)

_Lines = dict[str, tuple[int, str]]


def read_kaldi_directory(folder: Path, problems: Problems) -> Corpus:
    """The utterances, sorted by id so that the order of the lines never changes a result."""
    tables: dict[str, _Lines] = {}
    for name in FILES[: -len(ORIGINALS)]:
        if (folder / name).exists() and not (name == "spk2utt" and (folder / "utt2spk").exists()):
            with problems.at():
                tables[name] = _read_lines(folder / name, problems)
    index = "segments" if (folder / "segments").exists() else "wav.scp"
    if index not in tables or "wav.scp" not in tables:
        return Corpus([])
    words = {name: tuple(text.split()) for name, (_, text) in tables.get("text", {}).items()}
    speakers = {name: speaker for speaker, (_, names) in tables.get("spk2utt", {}).items() for name in names.split()}
    speakers |= {name: without_spaces(speaker) for name, (_, speaker) in tables.get("utt2spk", {}).items() if speaker}
    _require_listed(words, folder / "text", tables[index], index, problems)
    for name in tables.keys() & {"utt2spk", "spk2utt"}:
        _require_listed(tables[index], folder / index, speakers, name, problems)
    utterances = [
        Utterance(name, source, words.get(name), speakers.get(name, ""), steps)
        for name, source, steps in _sources(folder, tables, problems)
    ]
    utterances = sorted(with_original_names(utterances, folder), key=lambda each: each.id)
    return Corpus(utterances, [folder / name for name in FILES], str(folder))


def _read_lines(path: Path, problems: Problems) -> _Lines:
    """``{id: (line number, rest)}``. Every repeated id is a problem, and its first line counts."""
    lines: _Lines = {}
    for number, name, rest in keyed_lines(read_text(path)):
        first, _ = lines.setdefault(name, (number, rest))
        if first != number:
            problems.append(f"{path}, line {number}: {duplicate_id(name, first)}")
    return lines


def _require_listed(ids: Collection[str], path: Path, others: Collection[str], other: str, problems: Problems) -> None:
    if missing := [name for name in ids if name not in others]:
        problems.append(f"{path}: {len(missing)} id(s) are not in {other}: {listing(missing, 5)}. Add or remove them")


def _sources(
    folder: Path, tables: dict[str, _Lines], problems: Problems
) -> Iterator[tuple[str, Segment, tuple[Step, ...]]]:
    audio, segments = tables["wav.scp"], tables.get("segments")
    known_as = {name: entry.split()[:2] for name, (_, entry) in tables.get("reco2file_and_channel", {}).items()}
    recordings, path = Recordings(folder), folder / "wav.scp"
    found: dict[str, tuple[Recording, tuple[Step, ...]]] = {}
    for name, (line, entry) in audio.items():
        with problems.at(path, line):
            is_command = entry.endswith("|") or entry.startswith("|")
            found[name] = read_command(entry, recordings) if is_command else (_file(entry, recordings), ())
    with problems.at(path):
        recordings.refuse_lone_namesake()
    if segments is None:
        for name, (recording, steps) in found.items():
            yield name, Segment(_on_channel(recording, 0, recordings), 0.0, None, *known_as.get(name, ())), steps
        return
    path = folder / "segments"
    for name, (line, entry) in segments.items():
        with problems.at(path, line):
            fields = entry.split()
            if len(fields) not in (3, 4):
                raise AsrkitError("write each line as: utterance recording start end")
            if fields[0] not in audio:
                raise AsrkitError(f"the recording '{fields[0]}' is not in wav.scp. Add it, or remove this line")
            if fields[0] in found:
                recording, steps = found[fields[0]]
                recording = _on_channel(recording, channel_index(fields[3]) if fields[3:] else 0, recordings)
                end = seconds(fields[2])
                names = known_as.get(fields[0]) or fields[:1]
                yield name, Segment(recording, seconds(fields[1]), None if end == -1 else end, *names), steps


def _file(entry: str, recordings: Recordings) -> Recording:
    if ".ark:" in entry and entry.rpartition(":")[2].isdecimal():
        raise AsrkitError("audio inside an archive is not read. Save it as files with wav-copy")
    return recordings.get(entry.strip('"'))


def _on_channel(recording: Recording, channel: int | None, recordings: Recordings) -> Recording:
    """Of audio with several channels, Kaldi reads the first unless it is told otherwise."""
    return recordings.get(recording.path, channel) if recording.channel is None else recording

"""Reading a corpus from a CSV, TSV or JSONL table with one row for each utterance."""

from collections import Counter
from pathlib import Path

from asrkit.corpus.corpus import Corpus
from asrkit.corpus.manifest import Problems, Recordings, channel_index, file_ids, seconds, without_spaces
from asrkit.corpus.recording import Recording, Segment
from asrkit.corpus.tables import duplicate_id, read_table
from asrkit.corpus.utterance import Utterance


def read_tabular_corpus(path: Path, problems: Problems) -> Corpus:
    """The rows in order. With no id column, ids come from the files' names, numbered if rows share a file."""
    recordings = Recordings(path.parent, [path.parent / "clips", path.parent / "wavs"])
    rows = []
    for line, cells in read_table(path, required=["audio"]):
        with problems.at(path, line):
            recording = recordings.get(cells["audio"], channel_index(cells.get("channel", "")))
            rows.append((line, cells, _segment(recording, cells)))
    names = file_ids([source.recording.path for _, _, source in rows])
    uses = Counter(names)
    seen: Counter[str] = Counter()
    first_lines: dict[str, int] = {}
    utterances = []
    for name, (line, cells, source) in zip(names, rows, strict=True):
        with problems.at(path, line):
            seen[name] += 1
            is_part = uses[name] > 1 and (source.start or source.end or source.recording.channel is not None)
            name = without_spaces(cells.get("id", "")) or (f"{name}-{seen[name]:04d}" if is_part else name)
            if first_lines.setdefault(name, line) != line:
                raise duplicate_id(name, first_lines[name])
            words = tuple(cells["text"].split()) if "text" in cells else None
            utterances.append(Utterance(name, source, words, without_spaces(cells.get("speaker", ""))))
    return Corpus(utterances, [path], str(path))


def _segment(recording: Recording, cells: dict[str, str]) -> Segment:
    """A duration with no start describes the whole file, and is often rounded, so it cuts nothing."""
    start = seconds(cells.get("start") or "0")
    if cells.get("end"):
        return Segment(recording, start, seconds(cells["end"]))
    if cells.get("start") and cells.get("duration"):
        return Segment(recording, start, start + seconds(cells["duration"]))
    return Segment(recording, start)

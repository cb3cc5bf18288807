"""The text file beside a recording: plain words, or the timed labels of HTK, TIMIT or Audacity."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from asrkit.corpus.audio.recording import Recording
from asrkit.corpus.manifests.common import seconds
from asrkit.corpus.rows import numbered_lines
from asrkit.corpus.transcripts import mlf_label
from asrkit.errors import AsrkitError
from asrkit.runtime.files import read_text

PAUSES = frozenset(
    ("sil", "sp", "pau", "<sil>", "[sil]", "!sil", "<eps>", "<p:>", "<p>", "h#", "#", "<s>", "</s>", "!enter", "!exit")
) | {"sent-start", "sent-end", "silb", "sile"}
LONGEST_PAUSE = 1.0
"""Seconds between timed words. More than this with no label may hold speech that nobody transcribed."""

_TIME = r"\d*[.,]?\d+(?:[eE][-+]?\d+)?"
_DIGIT = re.compile(r"\d")
_TIMED = re.compile(rf"({_TIME})(\s+)({_TIME})(?:\s+(.*))?")
_SCORE = re.compile(r"-?\d*\.\d+(?:e[-+]?\d+)?|-\d+")
# A clock, a range, one long number, or numbers in the cells of a table.
_STAMPED = re.compile(
    r"[\[(<]\d+[:.]\d|\d+:\d\d[:.,]\d|\d+\.\d+\s*(?:-+>?|[,;])\s*\d+\.\d|-?\d+\.\d{3,}\s"
    rf'|"{_TIME}"\W"{_TIME}"|{_TIME}([\t;|]){_TIME}\1.*[^\W\d]|\d+,\d{{4,}},'
)


class Label(NamedTuple):
    """What is said from ``start`` to ``end`` seconds; an ``end`` of ``None`` is the file's."""

    start: float
    end: float | None
    words: tuple[str, ...]
    speaker: str = ""


def read_labels(path: Path, recording: Recording) -> list[Label]:
    """The utterances of ``recording``. There is at least one."""
    text = read_text(path)
    words = text.split()
    if not _DIGIT.search(text):
        is_column = 1 < len(words) == text.strip().count("\n") + 1 and path.suffix.lower() == ".lab"
        return whole(spoken(words) if is_column else words)
    is_htk = path.suffix.lower() == ".lab"
    lines = [(number, line) for number, line in numbered_lines(text) if not line.startswith("\\\t")]
    if is_htk and "///" in words:  # HTK's alternatives come after the best.
        lines = lines[: next((index for index, (_, line) in enumerate(lines) if line == "///"), None)]
    rows = [found for _, line in lines if (found := _TIMED.fullmatch(line))]
    if rows and len(rows) == len(lines) and (labels := _timed(path, rows, recording, is_htk)):
        return labels
    _refuse_other_times(path, lines)
    is_id = len(words) > 1 and words[0] == path.stem and re.search(r"\d\D|\D\d", words[0])
    return whole(words[1:] if is_id else words)


def whole(words: Sequence[str], speaker: str = "") -> list[Label]:
    """The whole recording as one utterance."""
    return [Label(0.0, None, tuple(words), speaker)]


def spoken(labels: Sequence[str]) -> tuple[str, ...]:
    """The labels that are not marks of silence."""
    return tuple(label for label in labels if label.lower() not in PAUSES)


def utterances(labels: list[Label], recording: Recording) -> list[Label]:
    """Labels of several words are utterances. Labels of single words are joined, up to a long stretch with none."""
    if any(len(label.words) > 1 for label in labels):
        return [label for label in labels if label.words]
    runs = joined(labels)
    header = recording.header
    length = header.length / header.rate
    if len(runs) == 1 and runs[0].start <= LONGEST_PAUSE and abs(length - (runs[0].end or 0)) <= LONGEST_PAUSE:
        return whole(runs[0].words, runs[0].speaker)
    return runs or whole(())


def joined(labels: list[Label]) -> list[Label]:
    """One label for each run of labels that no long pause divides, if it has words."""
    runs: list[list[Label]] = []
    for label in sorted(labels, key=lambda each: each.start):
        if not runs or label.start - (runs[-1][-1].end or 0) > LONGEST_PAUSE:
            runs.append([])
        runs[-1].append(label)
    merged = (run[0]._replace(end=run[-1].end, words=tuple(w for each in run for w in each.words)) for run in runs)
    return [label for label in merged if label.words]


def _timed(path: Path, rows: list[re.Match[str]], recording: Recording, is_htk: bool) -> list[Label]:
    """The labels of ``start end label`` lines, or none if the numbers are spoken, as in a string of digits."""
    times = [(float(row[1].replace(",", ".")), float(row[3].replace(",", "."))) for row in rows]
    texts = [row[4] or "" for row in rows]
    if not any(texts) and rows[0][2] != "\t":
        return []
    in_order = all(start <= end for start, end in times)
    integers = all(row[1].isdecimal() and row[3].isdecimal() for row in rows)
    first, last = times[0][0], max(end for _, end in times)
    lettered = any(character.isalpha() for text in texts for character in text)
    is_table = (len(rows) > 1 and (lettered or not integers)) or (rows[0][2] == "\t" and "\t" not in texts[0])
    if integers and last >= 1000:
        if in_order and (first == 0 or is_table or last >= 100_000 or path.suffix.lower() == ".wrd"):
            return whole(spoken(_counted_labels(path, texts, is_htk)))
    elif is_table or (not integers and in_order and (first == 0 or len(rows[0][3]) > 4)):
        if not in_order or any("\t" in text for text in texts):
            raise AsrkitError(f"{path}: its lines are not start, end and label. Give those, or the words alone")
        found = zip(rows, texts, strict=True)
        return utterances([Label(seconds(r[1]), seconds(r[3]), spoken(text.split())) for r, text in found], recording)
    if in_order and lettered and (last >= 100 or not integers):
        raise AsrkitError(
            f"{path}: '{rows[0][1]}' and '{rows[0][3]}' may be times or words. For times, give seconds with tabs "
            "between the fields. For words, start a new line after the first"
        )
    return []


def _counted_labels(path: Path, texts: list[str], is_htk: bool) -> list[str]:
    """The labels after times in samples or in HTK's 100 ns. Of HTK's ``phone score word`` lines, the words."""
    rows = [text.split() for text in texts if text]
    if is_htk:
        rows = [row[:1] + [field for field in row[1:] if not _SCORE.fullmatch(field)] for row in rows]
        if any(len(row) > 1 for row in rows) and any(_SCORE.fullmatch(f) for text in texts for f in text.split()[1:2]):
            depth = max(map(len, rows))
            rows = [row[-1:] for row in rows if len(row) == depth]
    if len(texts) > 1 and any(len(row) > 1 for row in rows):
        raise AsrkitError(
            f"{path}: its lines have several labels after times that are not seconds. Give one word on each line, or "
            "each utterance's start and end in seconds"
        )
    return [mlf_label(field, str(path)) if is_htk else field for row in rows for field in row]


def _refuse_other_times(path: Path, lines: list[tuple[int, str]]) -> None:
    """Subtitles, Festival's labels, labels under a heading, and labels with only a start."""
    stamped = [(number, line) for number, line in lines if _STAMPED.match(line)]
    counted = [(n, line) for n, line in lines if re.match(rf"{_TIME}\s.*[^\W\d]", line)]
    starts = [float(line.split()[0].replace(",", ".")) for _, line in counted]
    rising = len(starts) > 1 and 2 * len(starts) >= len(lines) and all(a < b for a, b in pairwise(starts))
    headed = [(n, line) for n, line in lines[1:] if re.match(r"(?:\d+\s+\d{4,}|\d+\.\d+\s+\d+\.\d+)\s", line)]
    if found := stamped or headed or (counted if rising else []):
        raise AsrkitError(
            f"{path}, line {found[0][0]}: '{found[0][1][:40]}' seems to start with a time, in a layout that is not "
            "understood. Give the words alone, or on every line: start end label"
        )

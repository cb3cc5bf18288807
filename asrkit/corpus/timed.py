"""NIST's time-marked transcripts: STM segments, and CTM words that are dealt among them as sclite deals them."""

import math
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from asrkit.corpus.tables import by_id, numbered_lines
from asrkit.errors import AsrkitError
from asrkit.files import PathLike, read_text

Track = tuple[str, str]  # A recording and one of its channels.

_ALTERNATION = {"<ALT_BEGIN>": "{", "<ALT>": "/", "<ALT_END>": "}"}


class TimedSegment(NamedTuple):
    """One line of an STM file. Times are seconds."""

    id: str
    track: Track
    speaker: str
    start: float
    end: float
    text: str

    @property
    def scored(self) -> bool:
        return "ignore_time_segment_in_scoring" not in self.text.lower()


class TimedWord(NamedTuple):
    """One word of a CTM file, or a whole set of alternatives in trn's notation."""

    start: float
    end: float
    text: str


def read_stm(path: PathLike) -> list[TimedSegment]:
    """``recording channel speaker start end [<labels>] words`` lines. An id is ``recording-channel-start-end``."""
    return [segment for _, segment in by_id(path, _stm_entries(path)).values()]


def read_ctm(path: PathLike) -> dict[Track, list[TimedWord]]:
    """``recording channel start duration word [confidence]`` lines, as each track's words in order of time."""
    tracks: dict[Track, list[TimedWord]] = defaultdict(list)
    opened, pending = 0, []
    for number, fields in _records(path, "recording channel start duration word"):
        mark = _ALTERNATION.get(fields[4].upper())
        if mark and (mark == "{") == bool(opened):
            raise AsrkitError(f"{path}, line {number}: {fields[4]} is out of place. Close each <ALT_BEGIN> in turn")
        if mark or fields[4] == "@":
            word = TimedWord(math.inf, -math.inf, mark or "@")
        else:
            start = _seconds(fields[2], path, number)
            word = TimedWord(start, start + _seconds(fields[3], path, number), _untagged(fields[4]))
        if mark == "{" or opened:
            opened = 0 if mark == "}" else opened or number
            pending.append(word)
            if opened:
                continue
            starts, ends, texts = zip(*pending, strict=True)
            word, pending = TimedWord(min(starts), max(ends), " ".join(texts)), []
        if word.start <= word.end:
            tracks[fields[0], fields[1]].append(word)
    if opened:
        raise AsrkitError(f"{path}, line {opened}: <ALT_BEGIN> is never closed. Add a line with <ALT_END>")
    return {track: sorted(words, key=lambda word: word.start) for track, words in tracks.items()}


def track_texts(tracks: dict[Track, list[TimedWord]]) -> dict[str, str]:
    """Each track's words, under the recording's name, or ``recording-channel`` if it has several channels."""
    channels = Counter(recording for recording, _ in tracks)
    return {
        track[0] if channels[track[0]] == 1 else "-".join(track): " ".join(word.text for word in words)
        for track, words in tracks.items()
    }


def segment_texts(tracks: dict[Track, list[TimedWord]], segments: Sequence[TimedSegment]) -> dict[str, str]:
    """Give each word to the first segment of its track that ends after the word's middle, or else to the last.

    Segments of a track with no words are left out, and a track with no segments comes under its own name.
    """
    listed = defaultdict(list)
    heard: dict[str, list[TimedWord]] = defaultdict(list)
    for segment in sorted(segments, key=lambda segment: (segment.start, segment.end)):
        listed[" ".join(segment.track).lower()].append(segment)
    for track, words in tracks.items():
        heard[" ".join(track).lower()] += words
    texts = {}
    for name, words in heard.items():
        if name not in listed:
            texts[name] = " ".join(word.text for word in words)
            continue
        ends = list(accumulate((segment.end for segment in listed[name][:-1]), max))
        shares: list[list[str]] = [[] for _ in listed[name]]
        for word in words:
            shares[bisect_right(ends, (word.start + word.end) / 2)].append(word.text)
        texts |= {one.id: " ".join(share) for one, share in zip(listed[name], shares, strict=True) if one.scored}
    return texts


def _stm_entries(path: PathLike) -> Iterator[tuple[int, str, TimedSegment]]:
    for number, fields in _records(path, "recording channel speaker start end words"):
        start, end = _seconds(fields[3], path, number), _seconds(fields[4], path, number)
        if end < start:
            raise AsrkitError(f"{path}, line {number}: the segment ends before it starts. Give its start, then its end")
        labelled = len(fields) > 5 and fields[5].startswith("<") and fields[5].endswith(">")
        text = " ".join(map(_untagged, fields[5 + labelled :]))
        name = "-".join(fields[:2] + fields[3:5])
        yield number, name, TimedSegment(name, (fields[0], fields[1]), fields[2], start, end, text)


def _records(path: PathLike, layout: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in numbered_lines(read_text(path)):
        if not line.startswith(";;"):
            fields = line.split()
            if len(fields) < 5:
                raise AsrkitError(f"{path}, line {number}: too few fields. Write: {layout}")
            yield number, fields


def _seconds(text: str, path: PathLike, line: int) -> float:
    try:
        if 0 <= (seconds := float(text)) < math.inf:
            return seconds
    except ValueError:
        pass
    raise AsrkitError(f"{path}, line {line}: '{text}' is not a time. Write seconds, such as 1.25")


def _untagged(word: str) -> str:
    """A word without the tags that follow a semicolon; ``\\;`` is a semicolon within the word."""
    return re.split(r"(?<!\\);", word)[0].replace("\\;", ";") if ";" in word else word

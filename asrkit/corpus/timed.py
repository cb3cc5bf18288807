"""NIST's time-marked transcripts: STM segments, and CTM words that are dealt among them as sclite deals them."""

import math
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from operator import itemgetter
from typing import NamedTuple

from asrkit.corpus.rows import by_id, numbered_lines
from asrkit.corpus.transcripts import untagged
from asrkit.errors import AsrkitError
from asrkit.runtime.files import PathLike, read_text

Track = tuple[str, str]  # A recording and one of its channels.

_IGNORED = "ignore_time_segment_in_scoring"
_CONFIDENCE = re.compile(r"[-+.\de]+|<?na>?|-?nan|-?inf", re.IGNORECASE)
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
        text = self.text.lower()
        return _IGNORED not in text and _IGNORED.replace("_", "") not in text


class TimedWord(NamedTuple):
    """One word of a CTM file, or a whole set of alternatives in trn's notation."""

    start: float
    end: float
    text: str
    branches: tuple[tuple[TimedWord, ...], ...] = ()
    confidence: float | None = None


def read_stm(path: PathLike) -> list[TimedSegment]:
    """``recording channel speaker start end [<labels>] words`` lines.

    An id is ``recording-channel-start-end``, and then ``-speaker`` where several speak at just the same times.
    """
    entries = list(_stm_entries(path))
    uses = Counter(segment.id for _, segment in entries)
    named = ((line, one._replace(id=f"{one.id}-{one.speaker}") if uses[one.id] > 1 else one) for line, one in entries)
    return list(by_id(path, ((line, one.id, one) for line, one in named)).values())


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
            if len(fields) > 5 and fields[5][:2] not in ("0.", "1.") and not _CONFIDENCE.fullmatch(fields[5]):
                raise AsrkitError(f"{path}, line {number}: '{fields[5]}' is not a confidence. Give each word one line")
            # Rounding leaves some recognisers' times and durations a little below zero.
            start = _seconds(fields[2], path, number, -1.0)
            end = start + _seconds(fields[3], path, number, -1e9)
            text = untagged(fields[4]) if ";" in fields[4] else fields[4]
            word = TimedWord(min(start, end), max(start, end), text, (), _confidence(fields))
        if mark == "{" or opened:
            opened = 0 if mark == "}" else opened or number
            pending.append(word)
            if opened:
                continue
            word, pending = _alternatives(pending), []
        if word.start <= word.end:
            tracks[fields[0], fields[1]].append(word)
    if opened:
        raise AsrkitError(f"{path}, line {opened}: <ALT_BEGIN> is never closed. Add a line with <ALT_END>")
    if tracks and _has_ends_for_durations(tracks):
        raise AsrkitError(f"{path}: the fourth field holds each word's end. A CTM file has its duration there")
    return {track: sorted(words, key=itemgetter(0)) for track, words in tracks.items()}


def ctm_lines(words: Iterable[tuple[Track, TimedWord]]) -> str:
    """A CTM file's text, sorted as sclite needs."""
    return "".join(
        f"{recording} {channel} {word.start:.3f} {word.end - word.start:.3f} {word.text}"
        + ("\n" if word.confidence is None else f" {word.confidence:.4f}\n")
        for (recording, channel), word in sorted(words, key=lambda row: (row[0], row[1][:2]))
    )


def _confidence(fields: list[str]) -> float | None:
    try:
        return float(fields[5]) if len(fields) > 5 else None
    except ValueError:  # Such as NA.
        return None


def _alternatives(lines: list[TimedWord]) -> TimedWord:
    """One word for the lines from ``<ALT_BEGIN>`` to ``<ALT_END>``. Those and ``<ALT>`` have no times."""
    branches: list[list[TimedWord]] = []
    for word in lines[:-1]:
        if word.start <= word.end:
            branches[-1].append(word)
        elif word.text != "@":
            branches.append([])
    start, end = min(word.start for word in lines), max(word.end for word in lines)
    return TimedWord(start, end, spoken(lines), tuple(map(tuple, branches)))


def _has_ends_for_durations(tracks: Mapping[Track, list[TimedWord]]) -> bool:
    """Whether each of several words lasts longer than the time at which it starts, and as long as up to the next."""
    pairs = (pair for words in tracks.values() for pair in pairwise(words))
    fits = all(one.start < one.end - one.start <= after.start + 1e-6 for one, after in pairs)
    return fits and any(len(words) > 3 for words in tracks.values())


def named_tracks(tracks: Mapping[Track, list[TimedWord]], ids: Container[str] = ()) -> dict[str, list[TimedWord]]:
    """Each track's words, by recording, or by ``recording-channel`` if it has several or that is among ``ids``."""
    channels = Counter(recording for recording, _ in tracks)
    return {
        "-".join(track) if channels[track[0]] > 1 or "-".join(track) in ids else track[0]: words
        for track, words in tracks.items()
    }


def track_texts(tracks: Mapping[Track, list[TimedWord]], ids: Container[str] = ()) -> dict[str, str]:
    """The text of each of the :func:`named_tracks`."""
    return {name: spoken(words) for name, words in named_tracks(tracks, ids).items()}


def segment_texts(tracks: Mapping[Track, list[TimedWord]], segments: Sequence[TimedSegment]) -> dict[str, str]:
    """Give each word to the first segment of its track that ends after the word's middle, or else to the last.

    Segments of a track with no words are left out, and a track with no segments comes under its own name.
    """
    listed = _by_track(segments)
    texts = {}
    for track, words in _folded_tracks(tracks).items():
        if track not in listed:
            texts[" ".join(track)] = spoken(words)
            continue
        ends = list(accumulate((segment.end for segment in listed[track][:-1]), max))
        shares: list[list[TimedWord]] = [[] for _ in listed[track]]
        for word in words:
            shares[bisect_right(ends, (word.start + word.end) / 2)].append(word)
        texts |= {one.id: spoken(share) for one, share in zip(listed[track], shares, strict=True) if one.scored}
    return texts


def segments_within(segments: Sequence[TimedSegment], tracks: Mapping[Track, list[TimedWord]]) -> list[TimedSegment]:
    """The segments, unscored where they end before their track's first word or start after its last."""
    heard = _folded_tracks(tracks)

    def outside(segment: TimedSegment) -> bool:
        words = heard.get(_folded(segment.track))
        return words is not None and (segment.end <= words[0].start or segment.start >= words[-1].end)

    return [segment._replace(text=_IGNORED.upper()) if outside(segment) else segment for segment in segments]


def words_within(
    tracks: Mapping[Track, list[TimedWord]], segments: Sequence[TimedSegment]
) -> dict[Track, list[TimedWord]]:
    """Without the words that come before their track's first scored segment, or after its last."""
    kept = _folded_tracks(tracks)
    for track, listed in _by_track([segment for segment in segments if segment.scored]).items():
        if track in kept:
            start, end = listed[0].start, max(segment.end for segment in listed)
            kept[track] = [word for word in kept[track] if word.end >= start and word.start <= end]
    return kept


def spoken(words: Sequence[TimedWord]) -> str:
    """The words as one text."""
    return " ".join([word.text for word in words])


def _folded(track: Track) -> Track:
    return track[0].lower(), track[1].lower()


def _folded_tracks(tracks: Mapping[Track, list[TimedWord]]) -> dict[Track, list[TimedWord]]:
    folded: dict[Track, list[TimedWord]] = {}
    for track, words in tracks.items():
        earlier = folded.get(_folded(track))
        folded[_folded(track)] = sorted(earlier + words, key=lambda word: word.start) if earlier else words
    return folded


def _by_track(segments: Sequence[TimedSegment]) -> dict[Track, list[TimedSegment]]:
    """Segments that start together keep the file's order, as in sclite."""
    listed = defaultdict(list)
    for segment in sorted(segments, key=lambda segment: segment.start):
        listed[_folded(segment.track)].append(segment)
    return listed


def _stm_entries(path: PathLike) -> Iterator[tuple[int, TimedSegment]]:
    for number, fields in _records(path, "recording channel speaker start end words"):
        start, end = _seconds(fields[3], path, number), _seconds(fields[4], path, number)
        if end < start:
            raise AsrkitError(f"{path}, line {number}: the segment ends before it starts. Give its start, then its end")
        labelled = len(fields) > 5 and fields[5].startswith("<") and fields[5].endswith(">")
        text = untagged(" ".join(fields[5 + labelled :]))
        name = "-".join(fields[:2] + fields[3:5])
        yield number, TimedSegment(name, (fields[0], fields[1]), fields[2], start, end, text)


def _records(path: PathLike, layout: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in numbered_lines(read_text(path)):
        if not line.startswith(";;"):
            fields = line.split()
            if len(fields) < 5:
                raise AsrkitError(f"{path}, line {number}: too few fields. Write: {layout}")
            yield number, fields


def _seconds(text: str, path: PathLike, line: int, least: float = 0) -> float:
    try:
        if least <= (seconds := float(text)) < math.inf:
            return seconds
    except ValueError:
        pass
    raise AsrkitError(f"{path}, line {line}: '{text}' is not a time. Write seconds, such as 1.25")

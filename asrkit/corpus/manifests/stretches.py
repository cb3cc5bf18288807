"""Which stretch of which channel a table's row means. A column that may say so and is not understood is refused."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from asrkit.corpus.audio.recording import Recording, Segment
from asrkit.corpus.manifests.common import Recordings, channel_index, seconds
from asrkit.corpus.rows import OTHER
from asrkit.errors import AsrkitError

_ROLES = {
    "start": "start|begin|beginning|beg|onset|xmin|tmin",
    "end": "end|stop|finish|xmax|tmax",
    "offset": "offset",
    "duration": "duration|dur",
}
_MILLISECONDS = "ms|msecs?|millis|milliseconds?"
_TIME = re.compile(
    "(?:segment|seg|utterance|utt|audio|time|t)?"
    f"(?:{'|'.join(f'(?P<{role}>{names})' for role, names in _ROLES.items())})"
    f"(?:time)?(?:(?:in)?(?:s|secs?|seconds?|(?P<ms>{_MILLISECONDS})))?"
)
_CHANNEL = re.compile("channel(?:index|selector)?")

# What a heading that is not understood may be about, judged by its words. The first match counts.
_HINTS = {
    "start": rf"\b(?:{_ROLES['start']}|from|st|[st]time|t [01]|anfang|beginn|d[eé]but|in[ií][cz]io)\b|^start|^begin"
    "|^first (?:sample|frame)|开始|開始",
    "end": rf"\b(?:{_ROLES['end']}|offset|to|until|et|etime|t 2|ende|fin)\b"
    "|^(?:end|stop)(?:time|sample|frame|pos|point)|^last (?:sample|frame)|结束|終了",
    "length": r"\b(?:duration|dur)\b|^(?:n |num |audio |segment )?(?:length|len|samples|frames|seconds)\b",
    "range": r"^(?:time ?(?:stamp|code)?|segment|interval|span|range)s?\b(?! (?:id|name|no|number|index)\b)",
    "channel": r"\b(?:channel|chan|chn|ch|side|track|mic|microphone)\b",
}
_NUMBER = r"-?(?:\d[\d.,:]*|\.\d+)(?:e-?\d+)?(?: ?[a-z]{1,7})?"
TIME_LIKE = re.compile(_NUMBER)
_SHAPES = {
    "range": re.compile(rf"[\[(]*{_NUMBER}(?:[\s,;–>-]+| to ){_NUMBER}[\])]*|\[?\{{.*\"(?:start|begin).*", re.DOTALL),
    "channel": re.compile(r"(?:ch[a-z]* ?)?\d\d?|[ablr]|left|right", re.IGNORECASE),
}
_DATE = re.compile(r"\d{1,4}([-./])\d\d?\1\d{1,4}\b.*|\d{4}-\d\d|1\d{9}(?:\d{3})?(?:\.\d+)?")
_SPEECHBRAIN = ("wav", "start", "stop")  # Its start and stop count samples, and its duration seconds.
_WHOLE_FILE = 0.1
"""Seconds by which programs may disagree on the length of one file."""

_Column = tuple[str, int]  # A cell's key, and its units in a second.


@functools.lru_cache(1024)
def _meaning(heading: str) -> tuple[str, int]:
    """A heading's role and its units in a second. The units are 0 if the role is only hinted at."""
    plain = re.sub(r"[\W_]", "", heading[:100]).lower()
    if found := _TIME.fullmatch(plain):
        return next(role for role in _ROLES if found[role]), 1000 if found["ms"] else 1
    if _CHANNEL.fullmatch(plain):
        return "channel", 1
    words = " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub("(?<=[a-z])(?=[A-Z])", " ", heading[:100]))).lower()
    return next((role for role, hint in _HINTS.items() if re.search(hint, words)), ""), 0


def may_place(heading: str) -> bool:
    """Whether a column may hold a time or a channel, or tell their units."""
    return heading in _SPEECHBRAIN or bool(_meaning(heading)[0])


class Placement:
    """The time and channel columns among the keys of a row's cells."""

    def __init__(self, keys: tuple[str, ...]) -> None:
        known: dict[str, list[_Column]] = defaultdict(list)
        hinted = []
        for key in keys:
            if key.startswith(OTHER):
                role, units = _meaning(key[1:])
                if units:
                    known[role].append((key, units))
                elif role:
                    hinted.append((key, role))
        # An offset is the start in NeMo's manifests, and the end where phoneticians pair it with an onset.
        if offsets := known.pop("offset", None):
            if not known["start"]:
                known["start"] = offsets
            elif not known["end"] and "onset" in known["start"][0][0].lower():
                known["end"] = offsets
            else:
                hinted += [(key, "shift") for key, _ in offsets]
        self._start, self._end, self._duration = known["start"], known["end"], known["duration"]
        self._channel = [key for key, _ in known["channel"]]
        ends = bool(self._end or (self._start and self._duration))
        settled = {"start": self._start, "end": ends, "length": ends or not self._start, "range": self._start}
        settled["channel"] = bool(self._channel)
        self._doubts = [(key, role) for key, role in hinted if not settled.get(role)]
        self._speechbrain = {OTHER + heading for heading in _SPEECHBRAIN} <= set(keys)
        self.is_empty = not (self._start or self._end or self._duration or self._channel or self._doubts)

    def segment(self, cells: dict[str, str], recordings: Recordings, is_shared: bool) -> Segment:
        """A row's stretch. ``is_shared`` says that other rows name the same file."""
        channel = self._channel_name(cells)
        recording = recordings.get(cells["audio"], channel_index(channel))
        for key, role in self._doubts:
            _refuse_if_it_matters(key[1:], role, cells[key], recording)
        start, end = _time(cells, self._start), _time(cells, self._end)
        if start is None and end is None:
            return _from_the_beginning(recording, cells, self._duration, is_shared)
        start = start or 0.0
        if end is None:
            duration = _time(cells, self._duration)
            end = None if duration is None else start + duration
        elif self._duration and (stated := _stated(cells, self._duration)) and end - start > sum(stated):
            if not (self._speechbrain and start.is_integer() and end.is_integer()):
                names = _named(key for key, _ in self._start + self._end)
                raise AsrkitError(f"{names} span more than the duration. Give all three in seconds")
            start, end = start / recording.header.rate, end / recording.header.rate
        return Segment(recording, start, end, recordings.name(recording), channel)

    def origin(self, cells: dict[str, str]) -> tuple[float, int | None] | None:
        """A row's start and channel, if it has a column for either. No audio is needed."""
        if not (self._start or self._channel):
            return None
        return _time(cells, self._start) or 0.0, channel_index(self._channel_name(cells))

    def _channel_name(self, cells: dict[str, str]) -> str:
        if len(self._channel) > 1 and len({channel_index(cells[key]) for key in self._channel}) > 1:
            raise AsrkitError(f"the columns {_named(self._channel)} disagree. Remove one")
        return cells[self._channel[0]] if self._channel else ""

    def blanks(self, cells: dict[str, str]) -> tuple[bool, bool]:
        """Whether a row lacks the start, and the end, for which it has columns."""
        has_start, has_end = (any(cells[key] for key, _ in columns) for columns in (self._start, self._end))
        has_end = has_end or _stated(cells, self._duration) is not None
        return bool(self._start) and not has_start, bool(self._end or self._duration) and not has_end


def _named(keys: Iterable[str]) -> str:
    return " and ".join(f"'{key[1:]}'" for key in keys)


def _time(cells: dict[str, str], columns: list[_Column]) -> float | None:
    """The seconds on which the columns of one role agree, unless all are blank."""
    found = None
    for key, units in columns:
        if text := cells[key]:
            if units > 1 and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
                raise AsrkitError(f"'{text}' under '{key[1:]}' may or may not be thousands. Give seconds, such as 1.25")
            try:
                value = seconds(text) / units
            except AsrkitError as error:
                raise AsrkitError(f"under '{key[1:]}', {error}") from None
            if found is None:
                found = value
            elif abs(value - found) > 0.01:
                raise AsrkitError(f"the columns {_named(key for key, _ in columns)} disagree. Remove one")
    return found


def _stated(cells: dict[str, str], columns: list[_Column]) -> tuple[float, float] | None:
    """A duration that may only describe the audio, and by how much its rounding may have shortened it."""
    for key, units in columns:
        text = cells[key].replace(",", ".")
        try:
            if 0 < (value := float(text) / units) < 1e9:
                return value, (0.999 if units == 1 and "." not in text else _WHOLE_FILE + 1e-6)
        except ValueError:
            continue
    return None


def _from_the_beginning(recording: Recording, cells: dict[str, str], columns: list[_Column], shared: bool) -> Segment:
    if not (duration := _stated(cells, columns)):
        return Segment(recording)
    segment = _Opening(recording)
    object.__delattr__(segment, "end")
    object.__setattr__(segment, "stated", (duration[0], _WHOLE_FILE) if shared else duration)
    return segment


class _Opening(Segment):
    """A file's first seconds, or all of it if they are its rounded length.

    That takes the file's header, so ``end`` is left unset until it is first asked for.
    """

    __slots__ = ("stated",)
    stated: tuple[float, float]

    def __getattr__(self, name: str) -> Any:
        if name != "end":
            raise AttributeError(name)
        duration, slack = self.stated
        try:
            header = self.recording.header
        except AsrkitError:  # Whatever reads the audio reports this.
            return None
        object.__setattr__(self, "end", duration if header.length / header.rate > duration + slack else None)
        return self.end


def _refuse_if_it_matters(heading: str, role: str, cell: str, recording: Recording) -> None:
    if not _SHAPES.get(role, TIME_LIKE).fullmatch(cell[:200]) or _DATE.fullmatch(cell):
        return
    if role == "channel":
        if recording.header.channels > 1:
            raise AsrkitError(
                f"the column '{heading}' may choose a channel. If it does, name it channel and give A, B or a number "
                "counted from 0. If not, remove it"
            )
    elif role != "shift" or cell.strip("0.,"):
        raise unread_times([heading])


def unread_times(headings: Iterable[str]) -> AsrkitError:
    """The error for columns that look like times."""
    return AsrkitError(
        f"{' and '.join(map(repr, headings))} may say where in the file the utterance is, in a way that is not "
        "understood. If so, give seconds in columns named start and end. If not, remove such columns"
    )

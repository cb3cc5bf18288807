"""The format-conversion commands that manifests hold, read as the files that they name. Nothing is run.

Each program has a table of the arguments that are understood. Any other could change the sound, and is refused by name.
"""

import functools
import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from asrkit.corpus.audio.channels import MIX
from asrkit.corpus.audio.recording import Recording
from asrkit.corpus.audio.signal import Audio, valid_rate
from asrkit.corpus.manifests.common import Recordings
from asrkit.corpus.utterance import Step
from asrkit.errors import AsrkitError

MOST_CHARACTERS = 4096

_QUIETENED = re.compile(r"\s2> ?/dev/null(?=[\s|]|$)")
_SHELL = re.compile(r"[;&<>`$()]")
_QUOTED = re.compile(r"'[^']*'|\"[^\"`$]*\"|\\.")
_PART = re.compile(r"""(?:[^|'"\\]+|'[^']*'|"[^"]*"|\\.|[^|])+""")
_STANDARD = ("-", "pipe:", "pipe:0", "pipe:1", "/dev/stdin", "/dev/stdout")

# An argument with its value, as a pattern. Its groups say what it does:
# "channel" counts from 1 and "index" from 0, "count" is the channels wanted, and "said_..." describes the input.
_RATE = r"\d{1,6}(?:\.\d{1,3})?k?"
_HEADED = "wav|wavpcm|sph|nist|flac|aiff?|aifc|au|caf|w64"
_SOX_ANYWHERE = (
    r"-[qDRG]|-V\d?|--(?:no-dither|no-glob|no-show-progress|guard|magic)"
    r"|(?:-e|--encoding)[ =]?(?:signed|float)[\w-]*|-[s2L]"
)
_SOX_INPUT = (
    _SOX_ANYWHERE,
    rf"(?:-t|--type)[ =]?(?:{_HEADED}|mp3|ogg|vorbis|opus|gsm|amr-[nw]b)|--ignore-length",
    r"(?:-b|--bits)[ =]?(?:16|24|32)|(?:-v|--vol|--volume)[ =]?1(?:\.0*)?",
    rf"(?:-r|--rate)[ =]?(?P<said_rate>{_RATE})|(?:-c|--channels)[ =]?(?P<said_count>\d\d?)",
)
_SOX_OUTPUT = (
    _SOX_ANYWHERE,
    rf"(?:-t|--type)[ =]?(?:{_HEADED})|(?:-b|--bits)[ =]?(?:16|24|32)|--endian[ =]little",
    rf"(?:-r|--rate)[ =]?(?P<rate>{_RATE})|(?:-c|--channels)[ =]?(?P<count>[12])",
)
_SOX_EFFECTS = (
    r"remix (?:(?P<channel>[1-9]\d?)|(?P<mix>-|1[,-]2))|channels (?P<count>1)|dither|(?:speed|vol) 1(?:\.0*)?",
    rf"rate(?: -[hv])?(?: (?P<rate>{_RATE}))?",
)
_FFMPEG_ANYWHERE = r"-(?:y|nostdin|hide_banner|nostats|vn|sn|dn|bitexact)|-(?:v|loglevel|threads) [\w+-]+"
_FFMPEG_INPUT = (_FFMPEG_ANYWHERE, "-f (?:wav|flac|mp3|ogg|nistsphere)")
_FFMPEG_OUTPUT = (
    _FFMPEG_ANYWHERE,
    r"-f (?:wav|flac)|-(?:acodec|c:a|codec:a|c) pcm_(?:s16|s24|s32|f32)le|-sample_fmt s16|-(?:ab|b:a) \w+",
    r"-map 0:a(?::0)?|-map_metadata -1|-f?flags(?::a)? \+?bitexact",
    rf"-ar (?P<rate>{_RATE})|-ac (?P<count>[12])|-map_channel 0\.0\.(?P<index>\d\d?)",
    r"-(?:af|filter:a) (?:pan=(?:mono|1c)\|(?:c0|FC)=c(?P<index>\d\d?)|aresample=(?P<rate>\d{1,6}))",
)
_SPH2PIPE = (r"-f ?(?:wav|rif|sph|aif|au)|-p|-c ?(?P<channel>[12])",)
_FLAC = (r"-[cdsf]+|--(?:decode|stdout|silent|totally-silent|force)",)


@dataclass(frozen=True)
class _Resampling:
    """The step that stands for a command's change of sample rate."""

    rate: int

    def apply(self, audio: Audio, position: int) -> Audio:
        return audio.resampled(self.rate)

    def shape(self, rate: int, seconds: float) -> tuple[int, float]:
        return self.rate, seconds

    def files(self) -> list[Path]:
        return []

    def fingerprint(self) -> str:
        return repr(self)


class _NotUnderstood(Exception):
    """Its text is the reason."""


_Settings = Iterator[tuple[str, str]]


def read_command(command: str, recordings: Recordings) -> tuple[Recording, tuple[Step, ...]]:
    """The recording that a pipeline of sph2pipe, flac, sox, ffmpeg or cat converts, and any resampling in it."""
    try:
        return _conversion(_settings(command), recordings)
    except _NotUnderstood as reason:
        raise AsrkitError(
            f"commands are never run, and '{command[:200].strip()}' is not a plain conversion of one file: {reason}. "
            "Run it yourself, save the audio, and give that file's path instead"
        ) from None


def _conversion(settings: _Settings, recordings: Recordings) -> tuple[Recording, tuple[Step, ...]]:
    path, channel, rates = "", None, list[int]()
    stated = []
    for kind, value in settings:
        if kind == "file":
            path = value
        elif kind == "rate":
            rates.append(_hertz(value))
        elif kind.startswith("said"):
            now = (rates[-1] if rates else None) if kind == "said_rate" else (None if channel is None else 1)
            stated.append((kind, _hertz(value) if kind == "said_rate" else int(value), now))
        elif kind in ("channel", "index"):
            index = int(value) - (kind == "channel")
            if channel is not None and index:
                raise _NotUnderstood(f"it asks for channel {value} of a single channel")
            channel = index if channel is None else channel
        elif channel is None and (kind == "mix" or value == "1"):
            channel = MIX
    recording = recordings.get(path, channel)
    for kind, said, now in stated:
        actual = now or (recording.header.rate if kind == "said_rate" else recording.header.channels)
        if said != actual:
            option = "-r" if kind == "said_rate" else "-c"
            raise _NotUnderstood(f"'{option} {said}' before the input would override its {actual}")
    return recording, tuple(
        _Resampling(rate) for rate, before in zip(rates, [0, *rates], strict=False) if rate != before
    )


def _hertz(text: str) -> int:
    return valid_rate(float(text.rstrip("k")) * (1000 if text.endswith("k") else 1), "the command")


def _settings(command: str) -> _Settings:
    """What each program of a pipeline does, in order. Only the first reads a file."""
    if len(command) > MOST_CHARACTERS:
        raise _NotUnderstood(f"it has over {MOST_CHARACTERS} characters")
    command = _QUIETENED.sub("", command).rstrip("| \t")
    if shell := _SHELL.search(_QUOTED.sub("", command)):
        raise _NotUnderstood(f"'{shell[0]}' needs a shell")
    if not command or command.lstrip().startswith("|"):
        raise _NotUnderstood("it does not start with a program")
    for position, part in enumerate(_PART.findall(command)):
        try:
            program, *arguments = shlex.split(part) if re.search(r"['\"\\]", part) else part.split()
        except ValueError:
            raise _NotUnderstood("a quotation mark or a program is missing") from None
        name = program.rpartition("/")[2].removesuffix(".exe")
        if name not in _PROGRAMS:
            raise _NotUnderstood(f"the program '{name}' is not one of {', '.join(_PROGRAMS)}")
        source, settings = _PROGRAMS[name](arguments)
        if (source in _STANDARD) != (position > 0):
            raise _NotUnderstood(f"{name} reads {f'a second file, {source}' if position else 'no file'}")
        yield from settings if position else [("file", source), *settings]


_Parsed = tuple[str, list[tuple[str, str]]]


def _take(words: list[str], patterns: tuple[str, ...]) -> list[tuple[str, str]]:
    """Remove the leading arguments that are understood, and return their settings."""
    settings: list[tuple[str, str]] = []
    while words:
        for count in 3, 2, 1:
            if (found := _meaning(" ".join(words[:count]), patterns)) is not None:
                break
        else:
            break
        settings += found
        del words[:count]
    return settings


@functools.lru_cache(maxsize=1024)
def _meaning(argument: str, patterns: tuple[str, ...]) -> list[tuple[str, str]] | None:
    for pattern in patterns:
        if found := re.fullmatch(pattern, argument):
            return [(kind, value) for kind, value in found.groupdict().items() if value]
    return None


def _file(words: list[str]) -> str:
    if words and words[0].startswith("-") and words[0] != "-":
        _finish(words)
    return words.pop(0) if words else "-"


def _standard_output(words: list[str]) -> None:
    if not words:
        raise _NotUnderstood("it names no output")
    if words[0] not in _STANDARD:
        _finish(words)
    del words[0]


def _finish(words: list[str]) -> None:
    if words:
        raise _NotUnderstood(f"'{' '.join(words[:2])}' is not understood, and could change the sound")


def _sox(words: list[str]) -> _Parsed:
    before, source = _take(words, _SOX_INPUT), _file(words)
    output = _take(words, _SOX_OUTPUT)
    _standard_output(words)
    effects = _take(words, _SOX_EFFECTS)
    _finish(words)
    return source, before + effects + output


def _ffmpeg(words: list[str]) -> _Parsed:
    _take(words, _FFMPEG_INPUT)
    if words[:1] != ["-i"]:
        _finish(words)
    del words[:1]
    source, settings = _file(words), _take(words, _FFMPEG_OUTPUT)
    _standard_output(words)
    _take(words, (_FFMPEG_ANYWHERE,))
    _finish(words)
    return source, sorted(settings, key=lambda setting: setting[0] == "count")


def _filter(patterns: tuple[str, ...]) -> Callable[[list[str]], _Parsed]:
    """A program that takes one file, with options on either side."""

    def parse(words: list[str]) -> _Parsed:
        before, source, after = _take(words, patterns), _file(words), _take(words, patterns)
        _finish(words)
        return source, before + after

    return parse


_PROGRAMS = {"sph2pipe": _filter(_SPH2PIPE), "flac": _filter(_FLAC), "sox": _sox, "ffmpeg": _ffmpeg, "cat": _filter(())}

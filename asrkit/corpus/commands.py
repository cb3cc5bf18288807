"""The format-conversion commands that manifests hold, read as the files that they name. Nothing is run."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from asrkit.corpus.audio import Audio, valid_rate
from asrkit.corpus.manifest import Recordings
from asrkit.corpus.recording import Recording
from asrkit.corpus.utterance import Step
from asrkit.errors import AsrkitError

MOST_CHARACTERS = 4096

_SHELL = re.compile(r"[;&<>`$()]")
_QUOTED = re.compile(r"'[^']*'|\"[^\"`$]*\"")
_SOX_FORMAT = r"(?:-t ?\w+|-e ?(?:signed|floating)[\w-]*|-b ?(?:16|24|32)|-[sL2qDRG]|-V\d?)"
_SOX_OUTPUT = rf"{_SOX_FORMAT}|-r ?(?P<rate>\d{{1,6}}k?)|-c ?1"
_SOX_EFFECT = r"remix (?P<channel>[1-9]\d?)|channels 1|rate (?:-[hv] )?(?P<effect_rate>\d{1,6}k?)"
# Each program's arguments, with FILE for the file that it reads. Any other argument would change the sound.
_USAGE = {
    "cat": re.compile("FILE"),
    "flac": re.compile(r"(?:-[cdsf]+ |--(?:decode|stdout|silent|totally-silent) )+FILE"),
    "sph2pipe": re.compile(r"(?:-f ?(?:wav|rif) |-p |-c ?(?P<channel>[12]) )*FILE"),
    "sox": re.compile(rf"(?:{_SOX_FORMAT} )*(?:FILE|-) (?:(?:{_SOX_OUTPUT}) )*-(?: (?:{_SOX_EFFECT}))*"),
}
_LONG_OPTIONS = {"--type": "-t", "--rate": "-r", "--bits": "-b", "--channels": "-c", "--encoding": "-e"}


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


def read_command(command: str, recordings: Recordings) -> tuple[Recording, tuple[Step, ...]]:
    """The recording that a pipeline of sph2pipe, flac, sox or cat converts, and the resampling that it asks for."""
    refusal = AsrkitError(
        f"commands are never run, and '{command[:200].strip()}' is not a plain conversion of one file by sph2pipe, "
        "flac or sox. Run it yourself, save the audio, and give that file's path instead"
    )
    if len(command) > MOST_CHARACTERS or _SHELL.search(_QUOTED.sub("", command)):
        raise refusal
    files: list[str] = []
    channel = rate = None
    for part in command.rstrip("| ").split("|"):
        try:
            program, *arguments = shlex.split(part) if re.search(r"['\"\\]", part) else part.split()
        except ValueError:
            raise refusal from None
        named = [argument for argument in arguments if argument[:1] != "-" and re.search("[./]", argument)]
        shown = " ".join("FILE" if each in named else _LONG_OPTIONS.get(each, each) for each in arguments)
        usage = _USAGE.get(program.rpartition("/")[2])
        found = usage.fullmatch(shown) if usage else None
        if not found or len(named) != (0 if files else 1):
            raise refusal
        files += named
        options = found.groupdict()
        channel = channel or options.get("channel")
        rate = options.get("rate") or options.get("effect_rate") or rate
    steps = (_Resampling(valid_rate(int(rate.replace("k", "000")), "sox")),) if rate else ()
    return recordings.get(files[0], int(channel) - 1 if channel else None), steps

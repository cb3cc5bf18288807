"""One side of a score: texts by id, with what their file shows of how to match and read them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from asrkit.corpus.timed import TimedSegment, TimedWord, Track

Place = tuple[str, float, str]  # An audio file's id, a start in seconds, and a channel or "".


@dataclass(frozen=True)
class Transcripts:
    name: str
    """For messages."""
    texts: dict[str, str]
    speakers: Mapping[str, str] = field(default_factory=dict)
    markup: bool = False
    """Whether braces and brackets are NIST's notation."""
    sphinx: bool = False
    """Whether Sphinx's marks were dropped."""
    segments: Sequence[TimedSegment] = ()
    """Of an STM file."""
    tracks: Mapping[Track, list[TimedWord]] | None = None
    """Of a CTM file."""
    places: Mapping[str, Place] = field(default_factory=dict)
    """Where each utterance lies in its audio, if that is known."""
    originals: Mapping[str, str] = field(default_factory=dict)
    """For the ids that were changed to suit Kaldi, the corpus's own."""
    by_position: bool = False
    """Whether the file has no ids, so that its lines or rows are numbered from 1."""
    doubtful: Sequence[str] = ()
    """The ids that might be the first words of their lines."""


def place_in(file: str, start: float, channel: int | None) -> Place:
    """The same for a corpus's utterance and for a table's row."""
    return file, round(start, 3), str(channel or "")

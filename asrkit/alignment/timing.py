"""Word and phone times, and the CTM and TextGrid files that hold them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple
from urllib.parse import quote

from asrkit.errors import AsrkitError
from asrkit.runtime.files import PathLike, new_folder


class Span(NamedTuple):
    """A word or phone, in seconds from the start of its utterance."""

    label: str
    start: float
    end: float


@dataclass(frozen=True)
class Timing:
    """One utterance's words and phones. The gaps between them are silence, or ``untranscribed`` speech.

    ``fit``, from 0 to 1, is how well the transcript accounts for the speech. The utterance starts ``offset`` seconds
    into that ``channel`` of the ``recording``, which is empty if the utterance is all of it.
    """

    words: list[Span]
    phones: list[Span]
    seconds: float
    fit: float = 1.0
    untranscribed: list[Span] = field(default_factory=list)
    recording: str = ""
    channel: str = "1"
    offset: float = 0.0


def ctm_text(timings: Mapping[str, Timing], tier: Literal["words", "phones"] = "words") -> str:
    """Lines of ``recording channel start duration label``, in the recording's time, sorted as sclite needs."""
    rows = sorted(
        (timing.recording or name, timing.channel, timing.offset + start, end - start, label)
        for name, timing in timings.items()
        for label, start, end in getattr(timing, tier)
    )
    return "".join(
        f"{name} {channel} {start:.3f} {length:.3f} {label}\n" for name, channel, start, length, label in rows
    )


def write_textgrids(timings: Mapping[str, Timing], folder: PathLike) -> None:
    """Write ``<id>.TextGrid`` files with the tiers "words" and "phones" to a new or empty folder.

    Characters that a file name cannot hold are written as in a URL.
    """
    from praatio import textgrid

    with new_folder(folder) as draft:
        for name, timing in timings.items():
            grid = textgrid.Textgrid(0, timing.seconds)
            for tier in "words", "phones":
                intervals = [(start, end, label) for label, start, end in getattr(timing, tier)]
                grid.addTier(textgrid.IntervalTier(tier, intervals, 0, timing.seconds))
            path = draft / ("".join(quote(c, safe="") if c in '/\\:*?"<>|%' else c for c in name) + ".TextGrid")
            if path.exists():
                raise AsrkitError(f"the id {name} differs from another only in letter case, as file names here cannot")
            grid.save(str(path), "long_textgrid", includeBlankSpaces=True)

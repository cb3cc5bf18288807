"""Word and phone times, and the CTM and TextGrid files that hold them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple
from urllib.parse import quote

from asrkit.errors import AsrkitError, optional_module
from asrkit.files import PathLike, new_folder


class Span(NamedTuple):
    """A word or phone, in seconds from the start of its utterance."""

    label: str
    start: float
    end: float


@dataclass(frozen=True)
class Timing:
    """One utterance's words and phones. The gaps between them are silence."""

    words: list[Span]
    phones: list[Span]
    seconds: float


def ctm_text(timings: Mapping[str, Timing], tier: Literal["words", "phones"] = "words") -> str:
    """Lines of ``id 1 start duration label``."""
    return "".join(
        f"{name} 1 {start:.3f} {end - start:.3f} {label}\n"
        for name, timing in timings.items()
        for label, start, end in getattr(timing, tier)
    )


def write_textgrids(timings: Mapping[str, Timing], folder: PathLike) -> None:
    """Write ``<id>.TextGrid`` files with the tiers "words" and "phones" to a new or empty folder.

    Characters that a file name cannot hold are written as in a URL.
    """
    textgrid = optional_module("praatio.textgrid", "formats")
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

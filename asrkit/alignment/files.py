"""The CTM and TextGrid files that hold word and phone times."""

from collections.abc import Mapping
from itertools import zip_longest
from typing import Literal
from urllib.parse import quote

from asrkit.alignment.timing import Timing
from asrkit.errors import AsrkitError
from asrkit.runtime.files import PathLike, new_folder


def ctm_text(timings: Mapping[str, Timing], tier: Literal["words", "phones"] = "words") -> str:
    """Lines of ``recording channel start duration label [confidence]``, in the recording's time, sorted for sclite."""
    rows = sorted(
        (timing.recording or name, timing.channel, timing.offset + start, end - start, label + sure)
        for name, timing in timings.items()
        for (label, start, end), sure in zip_longest(
            getattr(timing, tier), [f" {each:.4f}" for each in timing.confidences if tier == "words"], fillvalue=""
        )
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

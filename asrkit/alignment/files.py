"""The CTM and TextGrid files that hold word and phone times."""

from collections.abc import Mapping
from itertools import zip_longest
from typing import Literal

from asrkit.alignment.timing import Timing
from asrkit.corpus.timed import TimedWord, ctm_lines
from asrkit.runtime.files import PathLike, file_for, new_folder


def ctm_text(timings: Mapping[str, Timing], tier: Literal["words", "phones"] = "words") -> str:
    """Lines of ``recording channel start duration label [confidence]``, in the recording's time, sorted for sclite."""
    return ctm_lines(
        (
            (timing.recording or name, timing.channel),
            TimedWord(timing.offset + start, timing.offset + end, label, (), sure),
        )
        for name, timing in timings.items()
        for (label, start, end), sure in zip_longest(getattr(timing, tier), timing.confidences * (tier == "words"))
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
            grid.save(str(file_for(draft, name, ".TextGrid")), "long_textgrid", includeBlankSpaces=True)

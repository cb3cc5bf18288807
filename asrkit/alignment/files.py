"""The CTM, TextGrid and SRT files that hold the times of sentences, words and phones."""

import textwrap
from collections.abc import Iterable, Mapping
from itertools import zip_longest
from typing import Literal

from asrkit.alignment.timing import Timing
from asrkit.corpus.timed import TimedWord, ctm_lines
from asrkit.errors import AsrkitError, listing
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


def srt_text(timings: Mapping[str, Timing]) -> str:
    """The sentences of one recording as SubRip subtitles, in the recording's time."""
    require_one_recording(timing.recording or name for name, timing in timings.items())
    cues = sorted(
        (timing.offset + start, timing.offset + end, text)
        for timing in timings.values()
        for text, start, end in timing.sentences()
    )
    return "".join(
        f"{number}\n{_clock(start)} --> {_clock(end)}\n{_lines(text)}\n\n"
        for number, (start, end, text) in enumerate(cues, 1)
    )


def require_one_recording(names: Iterable[str]) -> None:
    """Refuse subtitles for several recordings."""
    if len(distinct := list(dict.fromkeys(names))) > 1:
        raise AsrkitError(f"an SRT file is for one recording, and there are {listing(distinct, 3)}. Give one at a time")


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02d}:{minutes % 60:02d}:{milliseconds // 1000:02d},{milliseconds % 1000:03d}"


def _lines(text: str) -> str:
    """A player takes <...> and {...} for markup, and SubRip has no way to escape them."""
    plain = text.translate(str.maketrans("<>{}", "()()"))
    return textwrap.fill(plain, max(42, len(plain) // 2 + 8), break_long_words=False, break_on_hyphens=False)


def write_textgrids(timings: Mapping[str, Timing], folder: PathLike) -> None:
    """Write ``<id>.TextGrid`` files with the tiers "words" and "phones" to a new or empty folder.

    Recognised words have no phones, and get the tier "sentences" in their place. Characters that a file name cannot
    hold are written as in a URL.
    """
    from praatio import textgrid

    recognised = any(timing.confidences for timing in timings.values())
    with new_folder(folder) as draft:
        for name, timing in timings.items():
            grid = textgrid.Textgrid(0, timing.seconds)
            second = ("sentences", timing.sentences()) if recognised else ("phones", timing.phones)
            for tier, spans in ("words", timing.words), second:
                intervals = [(start, end, label) for label, start, end in spans if start < end]
                grid.addTier(textgrid.IntervalTier(tier, intervals, 0, timing.seconds))
            grid.save(str(file_for(draft, name, ".TextGrid")), "long_textgrid", includeBlankSpaces=True)

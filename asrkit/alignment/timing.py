"""Word and phone times."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from asrkit.alignment.pauses import phrases
from asrkit.corpus import Utterance
from asrkit.corpus.audio.recording import Segment
from asrkit.corpus.excerpts import recording_name
from asrkit.corpus.features.source import FeatureSource
from asrkit.errors import AsrkitError, listing
from asrkit.hmm.fillers import ForcedPath

_log = logging.getLogger(__name__)

UNTRANSCRIBED_SECONDS = 0.3  # Less speech than this is not listed.
_SENTENCE_PAUSE, _SENTENCE_SECONDS = 0.5, 7.0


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
    confidences: list[float] = field(default_factory=list)  # of the words, if they were recognised

    def sentences(self) -> list[Span]:
        """The words in runs that pauses divide, each short enough for a subtitle."""
        starts, ends = np.array([span[1:] for span in self.words]).reshape(-1, 2).T
        runs = (self.words[run.start : run.stop] for run in phrases(starts, ends, _SENTENCE_PAUSE, _SENTENCE_SECONDS))
        return [Span(" ".join(span.label for span in run), run[0].start, run[-1].end) for run in runs]


def timing_of(path: ForcedPath, utterance: Utterance, phones: list[str], shift: float) -> Timing:
    """The times of ``path``, whose frames are ``shift`` seconds apart."""
    words, seconds = utterance.words or (), utterance.shape()[1]
    if isinstance(utterance.source, FeatureSource):
        seconds = round(len(path.words) * shift, 6)

    def span(label: str, start: int, stop: int) -> Span:
        return Span(label, round(start * shift, 6), min(round(stop * shift, 6), seconds))

    speech = (
        start + np.flatnonzero(path.untranscribed[start:stop]) for start, stop in _runs(path.nodes, path.phones < 0)
    )
    return Timing(
        [span(words[path.words[run[0]]], *run) for run in _runs(path.words, path.words >= 0)],
        [span(phones[path.phones[run[0]] - 1], *run) for run in _runs(path.nodes, path.phones > 0)],
        seconds,
        round(path.fit, 4),
        [span("", int(each[0]), int(each[-1]) + 1) for each in speech if len(each) * shift >= UNTRANSCRIBED_SECONDS],
        **place_of(utterance),
    )


def fitting(timings: Mapping[str, Timing | None], min_fit: float) -> dict[str, Timing]:
    """Those that have ``min_fit``. The others are reported, and so is speech that a transcript lacks."""
    kept = {name: timing for name, timing in timings.items() if timing and timing.fit >= min_fit}
    if misfits := [name for name in timings if name not in kept]:
        reasons = (f"{name} ({f'fit {each.fit:.2f}' if (each := timings[name]) else 'too short'})" for name in misfits)
        message = (
            f"{len(misfits)} of {len(timings)} utterances are left out. These transcripts do not fit their audio: "
            f"{listing(reasons)}. Correct them, or use a model that suits the audio"
        )
        if not kept:
            raise AsrkitError(message)
        _log.warning(message)
    gaps = [f"{name} ({start:.1f} to {end:.1f} s)" for name in kept for _, start, end in kept[name].untranscribed]
    if gaps:
        _log.warning(f"{len(gaps)} stretches of speech are not in their transcripts: {listing(gaps)}")
    return kept


def _runs(keys: np.ndarray, wanted: np.ndarray) -> Iterator[tuple[int, int]]:
    cuts = [0, *(np.flatnonzero(np.diff(keys)) + 1).tolist(), len(keys)]
    return (run for run in pairwise(cuts) if wanted[run[0]])


def place_of(utterance: Utterance) -> dict[str, Any]:
    """Where the utterance is in its recording. One that a condition has padded or sped up is no longer in any."""
    source = utterance.source
    if not isinstance(source, Segment) or abs(utterance.shape()[1] - source.seconds) > 0.001:
        return {}
    return {"recording": recording_name(source), "channel": source.channel_name or "1", "offset": source.start}

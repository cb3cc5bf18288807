"""Stretches of an utterance, and a long one as windows that end in pauses, so that it is never in memory whole."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrkit.corpus.audio.origin import GsmOrigin
from asrkit.corpus.audio.recording import Segment
from asrkit.corpus.audio.signal import Audio
from asrkit.corpus.features.source import FeatureSource
from asrkit.corpus.utterance import Utterance

LONG_SECONDS = 40.0
"""A longer utterance is cut into windows."""

_TICKS = 100  # in a second. Cuts are on this grid, as are the frames of a FeatureSource.
_SHORTEST, _LONGEST, _PAUSE, _SILENCE = 1500, 3000, 30, 300  # Ticks.
_READ_SECONDS = 120
_POOLED_SECONDS = 300.0  # Windows this near count as one speaker's, as a recording may change speakers.


class Window(NamedTuple):
    """A stretch that begins ``start`` seconds into its long utterance, and has the words of all of that."""

    utterance: Utterance
    start: float


def ready_to_cut(utterance: Utterance) -> Utterance:
    """``utterance`` as :func:`excerpt` takes it. Conditions and stored features are loaded, once for all excerpts."""
    if isinstance(utterance.source, FeatureSource):
        return replace(utterance, source=FeatureSource(utterance.source.values(utterance.id)))
    return replace(utterance, source=utterance.load(), steps=()) if utterance.steps else utterance


def excerpt(utterance: Utterance, start: float, end: float) -> Utterance:
    """The seconds ``start`` to ``end`` of an utterance that is :func:`ready_to_cut`, named by its id and the start."""
    source, name = utterance.source, f"{utterance.id}-{round(start * _TICKS):07d}"
    if isinstance(source, FeatureSource):
        assert isinstance(source.origin, np.ndarray)
        source = FeatureSource(source.origin[round(start * _TICKS) : round(end * _TICKS)])
    elif isinstance(source, Segment):
        first, last = (round(source.start + each, 6) for each in (start, min(end, source.seconds)))
        source = Segment(source.recording, first, last, recording_name(source) or utterance.id, source.channel_name)
    else:
        source = _cut(source, start, end)
    return replace(utterance, id=name, source=source)


def frame_seconds(utterance: Utterance, shift: float) -> float:
    """How much of an utterance's duration a frame of ``shift`` takes. Stored features claim a shift of their own."""
    return 1 / _TICKS if isinstance(utterance.source, FeatureSource) else shift


def recording_name(source: Segment) -> str:
    """What a CTM calls the recording. It is empty for a whole file that the corpus does not name."""
    is_part = source.seconds < replace(source, start=0, end=None).seconds
    return source.recording_id or ("_".join(Path(source.recording.path).stem.split()) if is_part else "")


def windows(utterance: Utterance) -> list[Window]:
    """A short utterance itself, or a long one that is :func:`ready_to_cut` in stretches of up to 30 seconds.

    They leave out long silences, which would spoil a speaker's mean.
    """
    seconds = utterance.shape()[1]
    if seconds <= LONG_SECONDS:
        return [Window(utterance, 0.0)]
    starts = range(0, math.ceil(seconds - 1 / _TICKS), _READ_SECONDS)
    activity = np.concatenate([_activity(excerpt(utterance, start, start + _READ_SECONDS)) for start in starts])
    activity = np.convolve(activity, np.hanning(2 * _PAUSE), "same")
    spans = np.array([span for sound in _sounds(activity) for span in _divided(activity, *sound)]) / _TICKS
    spans[spans == len(activity) / _TICKS] = seconds
    heard = np.cumsum(lengths := spans[:, 1] - spans[:, 0])
    pools = ((heard - lengths / 2) / heard[-1] * max(1, round(heard[-1] / _POOLED_SECONDS))).astype(int)
    return [
        Window(replace(excerpt(utterance, start, end), speaker=f"{utterance.id} {pool}"), start)
        for (start, end), pool in zip(spans.tolist(), pools, strict=True)
    ]


def _sounds(activity: np.ndarray) -> list[list[int]]:
    """The ticks between long silences. A silence is near the recording's quietest, and far under its loudest."""
    floor, loud = np.percentile(activity, [2, 99])
    quiet = activity < min(4 * floor + 1e-7 * loud, 0.01 * loud)
    silences = np.flatnonzero(np.diff(quiet, prepend=False, append=False)).reshape(-1, 2)
    silences = silences[silences[:, 1] - silences[:, 0] >= _SILENCE] + np.array([_PAUSE, -_PAUSE])
    sounds = np.r_[0, silences.ravel(), len(activity)].reshape(-1, 2)
    return sounds[sounds[:, 1] - sounds[:, 0] > _PAUSE].tolist()


def _divided(activity: np.ndarray, start: int, stop: int) -> Iterator[tuple[int, int]]:
    while stop - start > _LONGEST:
        cut = (
            start + _SHORTEST + int(activity[start + _SHORTEST : min(start + _LONGEST, stop - _SHORTEST + 1)].argmin())
        )
        yield start, cut
        start = cut
    yield start, stop


def _activity(utterance: Utterance) -> np.ndarray:
    """For each tick, the power of the change from one sample or frame to the next, which is least in a pause."""
    if isinstance(utterance.source, FeatureSource):
        frames = utterance.source.values(utterance.id)
        return np.square(np.diff(frames, axis=0, prepend=frames[:1])).sum(axis=1)
    audio = utterance.load()
    change = np.square(np.diff(audio.samples, prepend=audio.samples[:1]))
    return np.add.reduceat(change, np.arange(len(change) * _TICKS // audio.rate) * audio.rate // _TICKS)


def _cut(audio: Audio, start: float, end: float) -> Audio:
    part = slice(*(min(round(each * audio.rate), len(audio.samples)) for each in (start, end)))
    return replace(
        audio.with_samples(audio.samples),
        samples=audio.samples[part],
        clean=audio.clean and _cut(audio.clean, start, end),
        noise=None if audio.noise is None else audio.noise[part],
        origin=audio.origin and GsmOrigin(audio.gsm and audio.gsm.segment(part.start, part.stop)),
        span=None,
    )

"""The pictures and players of a trace, each a row on the same time axis."""

import base64
import io
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import scipy.ndimage
import soundfile

from asrkit.corpus import Audio
from asrkit.corpus.features.source import stored_features
from asrkit.dsp import pictures
from asrkit.frontends import Features, Layout
from asrkit.study.inspection.trace import Step, Trace
from asrkit.study.inspection.words import Window

CHANGE = 30.0
"""The decibels of gain or loss that have the darkest colour."""


class Row(NamedTuple):
    """``width`` is the share of the axis that the picture covers, and ``sound`` is a ``data:`` address."""

    name: str
    note: str
    picture: pictures.Picture
    width: float
    sound: str | None = None


@dataclass
class Painter:
    """Makes the rows of one condition. Pictures of levels share a scale, which the first of each kind sets.

    ``compact`` is for a report: its sound is MP3 and not FLAC.
    """

    window: Window
    compact: bool
    tops: dict[object, float] = field(default_factory=dict)

    def inputs(self, trace: Trace) -> list[Row]:
        """The clean audio if it is known, and then the audio that the system is given."""
        audio = trace.audio
        if stored_features(audio) is not None:
            return []
        given = self._audio("degraded" if audio.clean else "input", audio, trace.rate)
        return [self._audio("clean", audio.clean, trace.rate), given] if audio.clean else [given]

    def steps(self, steps: list[Step], trace: Trace) -> list[Row]:
        """The output of each stage. An enhancer's is followed by what it changed."""
        rows = []
        for stage, before, after in steps:
            whole_band = after.layout.domain == "audio" and after.layout.band is None
            if whole_band and np.array_equal(before.values, after.values) and len(trace.streams) > 1:
                continue
            row = self._audio(str(stage), after.audio, trace.rate) if whole_band else self._row(str(stage), after)
            notes = (
                f"{name} {value:.3g}" for name, value in after.notes.items() if _is_new_number(name, before, after)
            )
            rows.append(row._replace(note=", ".join([row.note, *notes])))
            if whole_band or before.layout.domain == after.layout.domain == "spectrum":
                rows += self._change(before, after, trace.rate)
        return rows

    def extended(self, trace: Trace) -> list[Row]:
        """What a bandwidth extender's features sound like."""
        return [self._audio("extended", trace.extended, trace.extended.rate)] if trace.extended else []

    def _audio(self, name: str, audio: Audio, rate: int) -> Row:
        """Drawn in the band of the model's ``rate``, and played at its own."""
        row = self._row(name, _as_features(audio, rate))
        own = self._cropped(_as_features(audio, audio.rate))
        return row._replace(note=own.describe(), sound=_sound(own.audio.with_samples(own.values), self.compact))

    def _row(self, name: str, features: Features) -> Row:
        features, layout, top = self._cropped(features), features.layout, None
        if not layout.altered_by and (levels := features.levels()) is not None and levels.size:
            kind = layout.domain, layout.rate, layout.band, layout.bank if layout.domain == "logmel" else None
            top = self.tops.setdefault(kind, float(levels.max()))
        return Row(name, features.describe(), features.picture(top), self._width(features))

    def _change(self, before: Features, after: Features, rate: int) -> list[Row]:
        pair = (_as_features(each.audio, rate) if each.layout.domain == "audio" else each for each in (before, after))
        before, after = map(self._cropped, pair)
        old, new = before.levels(), after.levels()
        if old is None or new is None or old.shape != new.shape:
            return []
        old, new = (pictures.decibels(scipy.ndimage.uniform_filter(10 ** (each / 10), 3)) for each in (old, new))
        picture = pictures.signed_picture(new - old, "0 kHz", f"{after.layout.rate / 2000:g} kHz", CHANGE)
        return [Row("", "what that changed: blue is removed", picture, self._width(after))]

    def _cropped(self, features: Features) -> Features:
        step = 1 / features.audio.rate if features.layout.domain == "audio" else features.layout.shift
        return replace(
            features, values=features.values[round(self.window.start / step) : round(self.window.stop / step)]
        )

    def _width(self, features: Features) -> float:
        return self.window.share(self.window.start + features.seconds)


def _as_features(audio: Audio, rate: int) -> Features:
    audio = Audio(audio.samples, audio.rate).resampled(rate)
    return Features(audio.samples, Layout("audio", rate), audio)


def _is_new_number(name: str, before: Features, after: Features) -> bool:
    return name not in before.notes and isinstance(after.notes[name], int | float | np.number)


def _sound(audio: Audio, compact: bool) -> str | None:
    """Its level is kept, so that players can be compared, unless it would clip."""
    if not len(audio.samples):
        return None
    audio = audio.resampled(16000 if compact else min(max(audio.rate, 8000), 48000))
    samples, buffer = audio.samples / max(1, np.abs(audio.samples).max(initial=0) / 0.999), io.BytesIO()
    if compact:
        soundfile.write(buffer, samples, audio.rate, format="MP3", bitrate_mode="CONSTANT", compression_level=0.8)
    else:
        soundfile.write(buffer, samples, audio.rate, "PCM_16", format="FLAC")
    return f"data:audio/{'mpeg' if compact else 'flac'};base64," + base64.b64encode(buffer.getvalue()).decode()

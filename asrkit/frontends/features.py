"""Feature vectors, and what is known of how they were made."""

import html
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from asrkit.corpus import Audio
from asrkit.dsp import pictures
from asrkit.dsp.filterbank import CosineTransform, FilterBank
from asrkit.dsp.stft import Framing
from asrkit.runtime.archive import expect, storable

Domain = Literal["audio", "spectrum", "logmel", "cepstral", "other"]


@storable("layout", "domain rate shift bank dct orders altered_by band width framing")
@dataclass(frozen=True)
class Layout:
    """What a chain gives at some point, known before any audio is read.

    The columns are ``orders`` equal blocks: statics, then their deltas. A block starts with the filters of ``bank``
    (domain "logmel") or the cepstra of ``dct``; columns such as pitch follow. In the "audio" domain, ``bank`` and
    ``dct`` are those of the trained model, if the chain is a test front end.
    """

    domain: Domain
    rate: int
    shift: float = 0.01  # Seconds between frames. Frame t stands for t · shift to (t + 1) · shift.
    bank: FilterBank | None = None
    dct: CosineTransform | None = None
    orders: int = 1
    altered_by: tuple[str, ...] = ()  # The stages since which noise no longer adds to speech as powers do.
    band: tuple[float, float] | None = None  # The hertz that the audio came from, if it is a sub-band.
    width: int | None = None  # The number of columns. Unknown for audio, and until a user's stage has been measured.
    framing: Framing | None = None  # In the "spectrum" domain, the analysis whose bins' powers are the columns.

    def __post_init__(self) -> None:
        expect(1000 <= self.rate <= 768_000 and self.shift > 0 and self.orders >= 1, "feature layout")

    def widened(self, columns: int) -> Layout:
        """This layout with so many more columns."""
        return replace(self, width=self.width and self.width + columns)

    def loudness(self, values: np.ndarray) -> np.ndarray | None:
        """Something that rises with each frame's log power, if the features have it."""
        if self.domain == "logmel" and self.bank:
            return values[:, : self.bank.filters].mean(axis=1)
        return values[:, 0] if self.domain == "cepstral" else None


@dataclass(frozen=True, eq=False)
class Features:
    """One utterance's float32 ``values``: (frames, columns), or the samples while the domain is still "audio"."""

    values: np.ndarray
    layout: Layout
    audio: Audio
    notes: dict[str, Any] = field(default_factory=dict)  # What stages found on the way, such as a noise estimate.
    streams: tuple[Features, ...] = ()  # If there are several, ``values`` holds theirs side by side.

    @property
    def times(self) -> np.ndarray:
        """Each frame's centre, in seconds."""
        return (np.arange(len(self.values)) + 0.5) * self.layout.shift

    @property
    def seconds(self) -> float:
        """The duration that the values cover."""
        return len(self.values) * (1 / self.audio.rate if self.layout.domain == "audio" else self.layout.shift)

    def levels(self) -> np.ndarray | None:
        """(frames, frequencies) in dB, if the features are audio, a spectrum or nothing but log energies."""
        layout = self.layout
        if layout.domain == "audio":
            return pictures.spectrogram(self.values, self.audio.rate)
        if layout.domain == "spectrum":
            return pictures.decibels(self.values)
        only_filters = layout.domain == "logmel" and layout.bank and layout.bank.filters == self.values.shape[1]
        return self.values * (10 / np.log(10)) if only_filters else None

    def picture(self, top: float | None = None) -> pictures.Picture:
        """An image of the :meth:`levels`, whose darkest is ``top`` dB if that is given, or else of the values."""
        layout, levels = self.layout, self.levels()
        if levels is None:
            return pictures.signed_picture(self.values, "0", str(self.values.shape[1] - 1))
        low, high = 0.0, (self.audio.rate if layout.domain == "audio" else layout.rate) / 2
        if layout.domain == "logmel" and layout.bank:
            low, high = layout.bank.low, layout.bank.high
        if top is None and layout.domain != "logmel" and levels.size:
            top = float(levels.max())
        lower, upper = (f"{round(((layout.band or (0,))[0] + each) / 1000, 2):g} kHz" for each in (low, high))
        return pictures.level_picture(levels, lower, upper, None if top is None else (top - pictures.RANGE, top))

    def describe(self) -> str:
        """Their kind and size, in a few words."""
        if self.layout.domain == "audio":
            return f"audio at {self.audio.rate / 1000:g} kHz"
        kind = {"spectrum": "powers", "logmel": "log energies", "cepstral": "cepstra"}.get(self.layout.domain)
        plain = kind and self.layout.orders == 1
        return f"{self.values.shape[1]} {kind if plain else 'columns'} every {1000 * self.layout.shift:g} ms"

    def _repr_html_(self) -> str:
        """For a notebook, whose page has no styles for it."""
        picture, title = self.picture(), ": ".join(filter(None, [self.audio.id, self.describe()]))
        apart = "display:flex;justify-content:space-between"
        return (
            '<div style="display:grid;grid-template-columns:auto 1fr;gap:2px 6px;max-width:900px;font-size:12px">'
            f'<div></div><div>{html.escape(title)}</div><div style="{apart};flex-direction:column;text-align:right">'
            f'<span>{picture.high}</span><span>{picture.low}</span></div><img src="{picture.address}" alt="features" '
            'style="width:100%;height:180px;margin:0;image-rendering:pixelated;outline:1px solid #999">'
            f'<div></div><div style="{apart}"><span>0</span><span>{self.seconds:.2f} s</span></div></div>'
        )

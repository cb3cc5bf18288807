"""Feature vectors, and what is known of how they were made."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from asrkit.corpus import Audio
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

    def widened(self, columns: int) -> "Layout":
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
    streams: tuple["Features", ...] = ()  # If there are several, ``values`` holds theirs side by side.

    @property
    def times(self) -> np.ndarray:
        """Each frame's centre, in seconds."""
        return (np.arange(len(self.values)) + 0.5) * self.layout.shift

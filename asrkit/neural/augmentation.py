"""Distortions of an utterance's features, drawn afresh each time that it is heard."""

from dataclasses import dataclass

import numpy as np

from asrkit.frontends import Layout
from asrkit.neural.inputs import Inputs

_TEMPO = 0.12  # The log of the most by which an utterance is hastened or slowed.
_WARP = 0.03  # The most by which the middle of the filter bank moves, as a share of its filters.
_LEVEL, _TILT = 0.5, 0.3  # Deviations in log energy: of all the filters, and of each of three cosines across them.
_MIXING = 0.25  # The deviation that a random linear map adds to each speaker-adapted column.
_BAND = 0.15  # The widest of two masked bands, as a share of the filters.
_MASKS, _MASK_SECONDS = 1.0, 0.12  # Masked stretches in a second, and the longest.


@dataclass(frozen=True, eq=False)
class Augmentation:
    """For frames whose first ``own`` columns have ``layout``, and whose others are speaker-adapted."""

    layout: Layout
    own: int
    inputs: Inputs
    mixed: bool = False
    """Whether each of a speaker's utterances has its own draw of a condition. In use they tend to share one, and the
    speaker's mean then suits each of them better. So a random part of the utterance's own mean is removed."""

    def __call__(
        self, frames: np.ndarray, labels: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The standardised frames after distortion, and their labels."""
        tempo = np.exp(rng.uniform(-_TEMPO, _TEMPO))
        times = np.arange(rng.uniform(0, min(2, len(frames) - 1)), len(frames) - 0.5, tempo)
        kept = np.round(times).astype(int)
        filters = self.layout.bank.filters if self.layout.domain == "logmel" and self.layout.bank else 0
        frames = frames[kept]
        if filters:
            self._another_voice(frames, filters, rng)
        frames = self.inputs.standardised(frames)
        if self.mixed:
            frames[:, : self.own] -= np.float32(rng.random()) * frames[:, : self.own].mean(axis=0)
        if adapted := frames.shape[1] - self.own:
            mixing = rng.standard_normal((adapted, adapted), np.float32) * np.float32(_MIXING / np.sqrt(adapted))
            frames[:, self.own :] += frames[:, self.own :] @ mixing
        # Columns that are not in order of frequency are masked in bands too, which drops some at random.
        band = filters or self.own // self.layout.orders
        for width in rng.integers(0, int(_BAND * band) + 1, 2):
            low = rng.integers(0, band - width + 1)
            for first in range(low, self.own, self.own // self.layout.orders):
                frames[:, first : first + width] = 0
        count, longest = rng.poisson(_MASKS * len(frames) * self.layout.shift), _MASK_SECONDS / self.layout.shift
        for start, length in zip(rng.integers(0, len(frames), count), rng.uniform(0, longest, count), strict=True):
            frames[start : start + round(length)] = 0
        return frames, labels[kept]

    def _another_voice(self, frames: np.ndarray, filters: int, rng: np.random.Generator) -> None:
        """Warp the frequencies, as another vocal tract would, and add another channel's level and tilt."""
        index = np.arange(filters)
        angle = np.pi * index / max(filters - 1, 1)
        sources = index + rng.uniform(-_WARP, _WARP) * filters * np.sin(angle)
        warp = np.maximum(1 - np.abs(index[:, None] - sources), 0).astype(np.float32)
        for first in range(0, self.own, self.own // self.layout.orders):
            frames[:, first : first + filters] = frames[:, first : first + filters] @ warp
        gains = rng.normal(0, [_LEVEL, _TILT, _TILT, _TILT]) @ np.cos(np.arange(4)[:, None] * angle)
        frames[:, :filters] += gains.astype(np.float32)

"""What to train, and the sizes that follow from the amount of data when they are not given."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Units = Literal["word", "monophone", "triphone"]

# Sizes were chosen on held-out speakers at half an hour and four hours. Past that they follow common practice.
_FRAMES = 1e3, 1e4, 2e5, 1.45e6, 1.45e7, 1.45e8
_LEAVES = 30, 60, 310, 1750, 5000, 10_000
_GAUSSIANS = 20, 160, 2400, 22_000, 80_000, 200_000


@dataclass(frozen=True)
class TrainingOptions:
    """``None`` leaves a size to the data. The same options of :class:`asrkit.Settings` say what each means."""

    units: Units = "word"
    states: int | None = None
    mixtures: int | None = None
    leaves: int | None = None
    iterations: int | None = None
    silence: bool = True
    algorithm: Literal["baum-welch", "viterbi"] = "baum-welch"
    lda: bool = False
    speaker_adaptive: bool = False
    mmi: int = 0
    pauses: bool = False
    frames: int = 0  # If given, these two take the place of what the features would say. See sizes.py.
    word_states: tuple[int, ...] = ()

    @property
    def smoothing(self) -> float:
        """By how many frames' worth a variance is drawn toward the average. Few speakers give too narrow ones.

        That matters less when fMLLR maps each speaker to the model.
        """
        return 100.0 if self.units == "word" else 20.0 if self.speaker_adaptive else 50.0

    def tied_states(self, frames: int) -> int:
        """The most triphone states for so much data."""
        return self.leaves or _sized(self.frames or frames, _LEAVES)

    def gaussians(self, frames: int, states: int) -> int:
        """The number of Gaussians in a stream. A word's states each hear just one context, and so need fewer."""
        if self.mixtures:
            return states * self.mixtures
        frames = self.frames or frames
        return min(round(_sized(frames, _GAUSSIANS) * (0.75 if self.units == "word" else 1)), 32 * states)


def _sized(frames: int, sizes: tuple[int, ...]) -> int:
    return round(np.exp(np.interp(np.log(max(frames, 1)), np.log(_FRAMES), np.log(sizes))))

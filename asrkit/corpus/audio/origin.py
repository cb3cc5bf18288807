"""What an utterance came as, where that is not samples: a codec's frames, or features."""

from dataclasses import dataclass

import numpy as np

from asrkit.gsm import GsmFrames


class Origin:
    """The base of each such form. Only the stages and writers that know a form look inside it."""

    @property
    def length(self) -> int:
        """The number of samples, without decoding them."""
        return 0

    def decode(self) -> np.ndarray:
        """The samples that it stands for."""
        return np.empty(0, np.float32)

    def changed(self) -> Origin:
        """What still holds once the samples have been changed."""
        return self


@dataclass(frozen=True, eq=False)
class GsmOrigin(Origin):
    """Audio that was decoded from GSM. Without ``frames`` it has been changed since, or they cannot be read."""

    frames: GsmFrames | None = None
    uncoded: np.ndarray | None = None

    @property
    def length(self) -> int:
        return self.frames.length if self.frames else 0

    def decode(self) -> np.ndarray:
        return self.frames.samples() if self.frames else super().decode()

    def changed(self) -> Origin:
        return GsmOrigin()


@dataclass(frozen=True, eq=False)
class FeatureOrigin(Origin):
    """The (frames, columns) of an utterance that has features and no audio."""

    values: np.ndarray

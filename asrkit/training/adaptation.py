"""Unsupervised adaptation while decoding: what its methods share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from asrkit.chain import Stage
from asrkit.frontends import Layout
from asrkit.hmm import AcousticModel

if TYPE_CHECKING:
    from asrkit.training.ladder import Acoustics


@dataclass(frozen=True, eq=False)
class View:
    """How one utterance is to be scored."""

    frames: np.ndarray
    model: Callable[[], AcousticModel]  # Made when needed, as each utterance may have its own.
    weights: np.ndarray | None = None  # of the streams


FirstPass = Callable[[list[View]], list[np.ndarray]]
"""Decodes quickly, and gives each frame's state on the best path: -1 throughout an utterance that has none."""


@dataclass(frozen=True)
class Adaptation(Stage):
    """A stage of the ``adapt`` chain."""

    family: ClassVar[str] = "adaptation"
    speaker_adaptive: ClassVar[bool] = False
    """Whether training should give each speaker a feature transform."""
    allows_lda: ClassVar[bool] = True

    def check_features(self, layouts: list[Layout], before: tuple["Adaptation", ...]) -> None:
        """Override to refuse features, or earlier stages, that the method cannot work with."""

    def adapt(self, views: list[View], acoustics: "Acoustics", layout: Layout, first_pass: FirstPass) -> list[View]:
        """Better views of one speaker's utterances."""
        raise NotImplementedError

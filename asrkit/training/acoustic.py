"""The kinds of acoustic model that the setting ``acoustic`` names."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from asrkit.chain import Stage
from asrkit.training.acoustic_model import AcousticModel
from asrkit.training.data import TrainingSet

DEFAULT_FRONTEND = "mfcc | cms | deltas"


@dataclass(frozen=True)
class Acoustic(Stage):
    """A way to train an :class:`AcousticModel`."""

    family: ClassVar[str] = "acoustic model"

    def defaults(self) -> dict[str, Any]:
        """Override to set ``frontend``, ``recombine`` or fields of :class:`TrainingOptions`, where the user has not."""
        return {}

    def check_settings(self, adapt: Sequence[Stage], recombination: str | None) -> None:
        """Override to refuse an adaptation, or a way to merge streams, that the model cannot work with."""

    def train(self, data: TrainingSet) -> Sequence[AcousticModel]:
        """The model of the first part; then, if there is a held-out part, that model refined on both."""
        raise NotImplementedError


@dataclass(frozen=True)
class Gmm(Acoustic):
    """A mixture of Gaussians in each state."""

    def train(self, data: TrainingSet) -> Sequence[AcousticModel]:
        return data.gaussians()

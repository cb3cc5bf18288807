"""Networks as values of the setting ``acoustic``."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from asrkit.neural.building import hybrid_models
from asrkit.neural.design import Design, sized
from asrkit.training import AcousticModel, TrainingSet

if TYPE_CHECKING:
    import torch

_WIDTHS = 128, 192, 256, 448, 768
_LAYERS = 6, 8, 12, 14, 16


@dataclass(frozen=True)
class Network(Design, abstract=True):
    """A network that learns the states to which the Gaussians align the clean audio. A subclass gives its module.

    ``epochs`` follows the amount of data. ``augment`` distorts the features afresh in each epoch, and draws the
    conditions of ``train_on`` again. ``sequence`` is the share of the training that uses lattice-free MMI. ``joint`` is
    the weight of the adapted Gaussians' scores, under ``adapt = "fmllr"``.
    """

    def train(self, data: TrainingSet) -> Sequence[AcousticModel]:
        return hybrid_models(self, data)


@dataclass(frozen=True)
class Tdnn(Network):
    """A time-delay neural network of ``layers`` residual blocks of ``width`` units, which follow the amount of data.

    ``epochs`` does too. ``augment`` distorts the features afresh in each epoch, and draws the conditions of
    ``train_on`` again. ``sequence`` is the share of the training that uses lattice-free MMI. ``joint`` is the weight of
    the adapted Gaussians' scores, under ``adapt = "fmllr"``.
    """

    layers: int | None = None
    width: int | None = None

    def check(self) -> None:
        super().check()
        self.require(self.layers is None or 1 <= self.layers <= 40, "layers must be 1 to 40")
        self.require(self.width is None or 8 <= self.width <= 2048, "width must be 8 to 2048")

    def sized_for(self, hours: float) -> Self:
        width = self.width or 32 * round(sized(hours, _WIDTHS) / 32)
        return replace(self, layers=self.layers or round(sized(hours, _LAYERS)), width=width)

    def module(self, inputs: int, states: int) -> torch.nn.Module:
        from asrkit.neural.tdnn import TimeDelayNetwork

        assert self.layers and self.width
        return TimeDelayNetwork(inputs, states, self.layers, self.width)

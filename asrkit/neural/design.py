"""What is chosen about a network: its module, and the options of its training."""

import importlib.util
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from asrkit.chain import Stage
from asrkit.errors import AsrkitError
from asrkit.training.acoustic import Acoustic

if TYPE_CHECKING:
    import torch

# Sizes were chosen on held-out speakers at half an hour and four hours. Past that they follow common practice.
_HOURS = 0.05, 0.6, 4, 40, 400
_HEARD_HOURS = 3, 12, 52, 280, 1600  # in all the epochs together
_SEQUENCE_SHARES = 0.3, 0.3, 0.75, 0.75, 0.75
_MOST_EPOCHS = 100


@dataclass(frozen=True)
class Design(Acoustic, abstract=True):
    """All of :class:`asrkit.neural.Network` but its training, which needs this."""

    epochs: int | None = field(default=None, kw_only=True)
    augment: bool = field(default=True, kw_only=True)
    sequence: float | None = field(default=None, kw_only=True)
    joint: float = field(default=0.3, kw_only=True)
    learning_rate: float = field(default=0.007, kw_only=True)

    def module(self, inputs: int, states: int) -> torch.nn.Module:
        """A new module from (batch, steps, inputs) to logits of (batch, steps, states)."""
        raise AsrkitError(f"{self.name}: define the method module(self, inputs, states)")

    def sized_for(self, hours: float) -> Self:
        """Override to fill in the options that follow the amount of speech. The model file keeps the result."""
        return self

    def check(self) -> None:
        self.require(self.epochs is None or 1 <= self.epochs <= 1000, "epochs must be 1 to 1000")
        self.require(0 <= (self.sequence or 0) <= 1, "sequence is a share of the training: 0 to 1")
        self.require(0 <= self.joint < 1, "joint must be at least 0 and under 1")
        self.require(self.learning_rate > 0, "learning_rate must be above 0")
        self.require(
            importlib.util.find_spec("torch") is not None,
            "it needs PyTorch, from asrkit's 'neural' extra. Run: pip install torch. docs/neural.md says how to get it "
            "without its GPU libraries",
        )

    def defaults(self) -> dict[str, Any]:
        return {"frontend": "logmel(40) | cms", "mmi": 0, "recombine": "features"}

    def check_settings(self, adapt: Sequence[Stage], recombination: str | None) -> None:
        for stage in adapt:
            self.require(
                stage.built_in() and stage.name == "fmllr",
                f"the adaptation {stage.name} changes Gaussians, which a network lacks. Use fmllr, or a front end",
            )
        self.require(recombination in (None, "features"), 'a network hears all streams. Use recombine = "features"')

    def epochs_for(self, hours: float, copies: int) -> int:
        """The passes over so many ``copies`` of ``hours`` of speech. More copies take no longer to train on."""
        return self.epochs or int(np.clip(round(sized(hours, _HEARD_HOURS) / (hours * copies)), 2, _MOST_EPOCHS))

    def sequence_for(self, hours: float) -> float:
        """The share of the training that uses MMI, which gains little on few ``hours`` of speech."""
        return sized(hours, _SEQUENCE_SHARES) if self.sequence is None else self.sequence


def sized(hours: float, sizes: tuple[float, ...]) -> float:
    """Between the ``sizes`` for 3 minutes, and for 0.6, 4, 40 and 400 hours."""
    return float(np.exp(np.interp(np.log(hours), np.log(_HOURS), np.log(sizes))))

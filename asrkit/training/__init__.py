"""Training acoustic models."""

from asrkit.training.ladder import Acoustics, Ladder
from asrkit.training.options import TrainingOptions

__all__ = ["Acoustics", "Ladder", "TrainingOptions"]

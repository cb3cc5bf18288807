"""Training acoustic models, and adapting them."""

from asrkit.training.adaptation import Adaptation, View
from asrkit.training.fmllr import Fmllr
from asrkit.training.ladder import Acoustics, Ladder
from asrkit.training.options import TrainingOptions
from asrkit.training.vts import ModelVts

__all__ = ["Acoustics", "Adaptation", "Fmllr", "Ladder", "ModelVts", "TrainingOptions", "View"]

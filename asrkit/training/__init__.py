"""Training Gaussian acoustic models."""

from asrkit.training.acoustic_model import AcousticModel, GaussianModel
from asrkit.training.data import TrainingSet
from asrkit.training.ladder import Ladder
from asrkit.training.options import TrainingOptions

__all__ = ["AcousticModel", "GaussianModel", "Ladder", "TrainingOptions", "TrainingSet"]

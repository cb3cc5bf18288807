"""Moving a model or its features toward a speaker or a noise."""

from asrkit.adaptation.fmllr import Fmllr
from asrkit.adaptation.stage import Adaptation
from asrkit.adaptation.vts import ModelVts

__all__ = ["Adaptation", "Fmllr", "ModelVts"]

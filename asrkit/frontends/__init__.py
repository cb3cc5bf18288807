"""Front ends: chains of stages that turn audio into features. Each method has its own module."""

from asrkit.frontends.deltas import Deltas
from asrkit.frontends.energy import Energy
from asrkit.frontends.features import Features, Layout
from asrkit.frontends.fitting import TrainingData, fit_frontend
from asrkit.frontends.frontend import Frontend
from asrkit.frontends.mfcc import Dct, Logmel, Mfcc
from asrkit.frontends.normalisation import Cms, Cmvn
from asrkit.frontends.stage import FeatureStage

__all__ = [
    "Cms",
    "Cmvn",
    "Dct",
    "Deltas",
    "Energy",
    "FeatureStage",
    "Features",
    "Frontend",
    "Layout",
    "Logmel",
    "Mfcc",
    "TrainingData",
    "fit_frontend",
]

for _module in __import__("pkgutil").iter_modules(__path__):
    _loaded = __import__("importlib").import_module(f"{__name__}.{_module.name}")
    globals().update({name: getattr(_loaded, name) for name in getattr(_loaded, "__all__", ())})

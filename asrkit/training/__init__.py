"""Training acoustic models, and adapting them."""

from asrkit.training.adaptation import Adaptation, View
from asrkit.training.fmllr import Fmllr
from asrkit.training.ladder import Acoustics, Ladder
from asrkit.training.options import TrainingOptions

__all__ = ["Acoustics", "Adaptation", "Fmllr", "Ladder", "TrainingOptions", "View"]

for _module in __import__("pkgutil").iter_modules(__path__):
    _loaded = __import__("importlib").import_module(f"{__name__}.{_module.name}")
    globals().update({name: getattr(_loaded, name) for name in getattr(_loaded, "__all__", ())})

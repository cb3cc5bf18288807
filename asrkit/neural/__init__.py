"""Neural acoustic models and their training. PyTorch, from the extra ``neural``, is imported only when one is used."""

from asrkit.neural.hybrid import HybridModel
from asrkit.neural.stages import Network, Tdnn

__all__ = ["HybridModel", "Network", "Tdnn"]

"""Stages, the chains that they form with ``|``, and the text notation ``a | b(x=1)``."""

from asrkit.chain import storing  # noqa: F401 (it tells the stored format about stages)
from asrkit.chain.notation import ChainLike, parse, sweep
from asrkit.chain.plugins import load_plugin
from asrkit.chain.stage import Chain, Stage, stage_class, stage_classes

__all__ = ["Chain", "ChainLike", "Stage", "load_plugin", "parse", "stage_class", "stage_classes", "sweep"]

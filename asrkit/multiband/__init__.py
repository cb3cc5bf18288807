"""Recognition from several streams that are modelled apart."""

from asrkit.multiband.recombination import RECOMBINATIONS, Recombination, each_stream

__all__ = ["RECOMBINATIONS", "Recombination", "each_stream"]

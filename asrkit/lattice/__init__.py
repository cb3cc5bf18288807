"""What a search finds: the best words, and the alternatives to them."""

from asrkit.lattice.hypotheses import Hypotheses, Hypothesis, Search
from asrkit.lattice.lattice import Lattice

__all__ = ["Hypotheses", "Hypothesis", "Lattice", "Search"]

"""What a search finds: a lattice of the best words and their rivals, and the functions of it."""

from asrkit.lattice.confusion import Choice, ConfusionNetwork, confusion_network, minimum_risk
from asrkit.lattice.files import write_lattices
from asrkit.lattice.hypotheses import Hypotheses, Search
from asrkit.lattice.lattice import Hypothesis, Lattice
from asrkit.lattice.oracle import oracle_errors

__all__ = [
    "Choice",
    "ConfusionNetwork",
    "Hypotheses",
    "Hypothesis",
    "Lattice",
    "Search",
    "confusion_network",
    "minimum_risk",
    "oracle_errors",
    "write_lattices",
]

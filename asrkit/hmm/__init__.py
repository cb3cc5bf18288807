"""HMMs: which states a phone has, what scores them, the graph of a transcript, and paths through it."""

from asrkit.hmm.alignment import Alignment, align, best_states
from asrkit.hmm.emissions import Emissions, MatrixEmissions
from asrkit.hmm.gaussians import GaussianEmissions, GmmHmm
from asrkit.hmm.graph import Graphs, Pronunciations, build_graphs
from asrkit.hmm.model import Hmm
from asrkit.hmm.tying import SILENCE, Tying

__all__ = [
    "SILENCE",
    "Alignment",
    "Emissions",
    "GaussianEmissions",
    "GmmHmm",
    "Graphs",
    "Hmm",
    "MatrixEmissions",
    "Pronunciations",
    "Tying",
    "align",
    "best_states",
    "build_graphs",
]

"""HMMs: which states a phone has, the graph of a transcript, and paths through it."""

from asrkit.hmm.alignment import Alignment, align
from asrkit.hmm.graph import Graphs, Pronunciations, build_graphs
from asrkit.hmm.model import AcousticModel
from asrkit.hmm.tying import SILENCE, Tying

__all__ = ["SILENCE", "AcousticModel", "Alignment", "Graphs", "Pronunciations", "Tying", "align", "build_graphs"]

"""Beam search over a lexical prefix tree, and the alternatives that it leaves behind."""

from asrkit.search.decoder import Decoder, SearchOptions
from asrkit.search.lattice import Hypothesis, Lattice
from asrkit.search.network import Network, build_network

__all__ = ["Decoder", "Hypothesis", "Lattice", "Network", "SearchOptions", "build_network"]

"""Beam search over a lexical prefix tree."""

from asrkit.search.decoder import BeamSearch, Decoder, SearchOptions
from asrkit.search.network import Network, build_network

__all__ = ["BeamSearch", "Decoder", "Network", "SearchOptions", "build_network"]

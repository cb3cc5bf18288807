"""Preparing public corpora, noises and lexicons, and running recipes. docs/recipes.md shows how to add a corpus."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

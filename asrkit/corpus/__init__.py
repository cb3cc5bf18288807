"""Utterances, their audio, and the forms in which corpora are kept. Names load on first use."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

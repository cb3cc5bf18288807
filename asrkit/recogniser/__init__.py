"""A front end, an acoustic model and a language together. Names load on first use, as most need the compiler."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

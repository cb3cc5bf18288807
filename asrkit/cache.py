"""The ``cache`` that ``train`` and ``run_study`` take."""

from asrkit.runtime.cache import Cache

__all__ = ["Cache"]

"""What a user's stage is known by in the cache, besides its options: its source, packages, files and probe."""

import sys
from typing import Any

from asrkit.chain.dependencies import named_files, package_digests, stamp
from asrkit.chain.sources import module_sources, module_text

_LARGE_FILE = 50_000_000  # Bytes. Weights so large are known by their size and time, and not read by every command.


def plugin_identity(stage: Any) -> list[Any] | None:
    """The parts to hash; ``None`` if the stage has no source, or if its probe shows it to be random."""
    # On a worker, __main__ is not the script that defined the stage.
    scripted = [cls for cls in type(stage).__mro__ if cls.__module__ in ("__main__", "__mp_main__")]
    source = _source(stage)
    if source is None or any(getattr(sys.modules["__main__"], cls.__name__, 0) is not cls for cls in scripted):
        return None
    probe = stage.current_probe()
    # A stage that no probe can run may vouch for itself by listing its files.
    if probe and not probe.digest and (probe.spread or not stage.files()):
        return None
    parts = [source, probe and [probe.digest, probe.oracle, probe.layout]]
    for module in dict.fromkeys(cls.__module__ for cls in _own(stage)):
        if sources := module_sources(module):
            files = named_files(sources, sys.modules[module].__file__ or "", stage.options().values())
            parts += [stamp(file) if file.stat().st_size > _LARGE_FILE else file for file in files]
            parts += package_digests(sources)
    return parts


def _source(stage: Any) -> str | None:
    """The text of the code behind a user's stage and its bases; ``None`` where there is none, as at a prompt.

    If the files have changed since the class was defined, either version may be running, so both count.
    """
    texts = dict.fromkeys(text for cls in _own(stage) for text in (cls.defined_by, module_text(cls.__module__)))
    return None if None in texts else "\n".join(filter(None, texts))


def _own(stage: Any) -> list[Any]:
    bases: tuple[Any, ...] = type(stage).__mro__
    return [cls for cls in bases if "defined_by" in vars(cls) and not cls.built_in()]

"""Stages in users' own files."""

import hashlib
import inspect
import sys
import traceback
import types
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from asrkit.chain.stage import Stage
from asrkit.errors import AsrkitError
from asrkit.files import PathLike, read_text

_loaded: dict[str, str] = {}


def load_plugin(path: PathLike, source: str | None = None) -> None:
    """Run a Python file, or ``source`` as that file, so that the stages it defines can be named in chains."""
    source = read_text(path) if source is None else source
    module = types.ModuleType("asrkit_plugin_" + hashlib.sha256(source.encode()).hexdigest()[:16])
    module.__file__ = str(Path(path).resolve())
    vars(module)["__source__"] = source
    sys.modules[module.__name__] = module
    try:
        exec(compile(source, module.__file__, "exec"), vars(module))
    except Exception as error:
        raise AsrkitError(f"the plugin {path} failed to load: {_described(error, module.__file__)}") from error
    _loaded[module.__file__] = source


@contextmanager
def blamed(stage: Stage, work: str) -> Iterator[None]:
    """Report a fault in a stage's code, or in what a model file says that it learned, as one message."""
    try:
        yield
    except (ArithmeticError, AttributeError, LookupError, NameError, TypeError, ValueError) as error:
        file = getattr(sys.modules.get(type(stage).__module__), "__file__", None)
        raise AsrkitError(f"the stage {stage.name} failed on {work}: {_described(error, file)}") from error


def _described(error: Exception, file: str | None) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    return f"{type(error).__name__}: {error}" + (f" ({file}, line {lines[-1]})" if lines else "")


def loaded_plugins() -> dict[str, str]:
    """The source of each plugin, by path."""
    return dict(_loaded)


def plugin_source(stage: Stage) -> str | None:
    """The text of each file that defines a user's stage or its bases; ``None`` where there is none, as at a prompt."""
    sources = []
    for cls in type(stage).__mro__:
        if issubclass(cls, Stage) and not cls.built_in():
            try:
                module = sys.modules[cls.__module__]
                sources.append(vars(module).get("__source__") or inspect.getsource(module))
            except (KeyError, OSError, TypeError):
                return None
    return "\n".join(sources)

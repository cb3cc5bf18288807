"""Stages in users' own files."""

import functools
import hashlib
import importlib
import platform
import sys
import traceback
import types
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from asrkit.chain.dependencies import Stamp, named_files, stamp
from asrkit.chain.sources import Sources, with_imports
from asrkit.chain.stage import Stage
from asrkit.errors import AsrkitError
from asrkit.runtime import parallel, progress
from asrkit.runtime.files import PathLike, read_text

_loaded: dict[str, Sources] = {}
_helpers: Sources = {}  # The user's modules that plugins import, as they were last loaded.
_stamps: dict[Path, Stamp] = {}  # Likewise the files that they name, which a module may have read as it was imported.
_folders: list[str] = []  # What was added to the import path, latest first.


def load_plugin(path: PathLike, source: str | None = None) -> None:
    """Run a Python file, or ``source`` as that file, so that the stages it defines can be named in chains.

    Like a script, it can import the modules beside it.
    """
    source, file = read_text(path) if source is None else source, str(Path(path).resolve())
    _search_folder(str(Path(file).parent))
    try:
        code, sources = compile(source, file, "exec"), with_imports(source)
        _forget_if_changed({name: text for name, text in sources.items() if name}, named_files(sources, file))
        module = types.ModuleType("asrkit_plugin_" + hashlib.sha256(repr(sources).encode()).hexdigest()[:16])
        vars(module).update(__file__=file, __sources__=sources)
        sys.modules[module.__name__] = module
        progress.intercept(module.__name__)
        exec(code, vars(module))
    except Exception as error:
        raise AsrkitError(f"the plugin {path} failed to load: {_described(error, file)}") from error
    _loaded[file] = sources


def _search_folder(folder: str) -> None:
    """After the installed packages, and before the folders of earlier plugins."""
    own = [entry for entry in sys.path if entry not in _folders]
    _folders[:] = [entry for entry in dict.fromkeys([folder, *_folders]) if entry not in own]
    sys.path[:] = own + _folders
    importlib.invalidate_caches()


def _forget_if_changed(helpers: Sources, files: list[Path]) -> None:
    stamps = {file: stamp(file) for file in files}
    edited = any(_helpers.get(name, text) != text for name, text in helpers.items())
    if edited or any(_stamps.get(file, now) != now for file, now in stamps.items()):
        for name in helpers:
            sys.modules.pop(name, None)
    _helpers.update(helpers)
    _stamps.update(stamps)


@contextmanager
def blamed(stage: Stage, work: str) -> Iterator[None]:
    """Report a fault in a stage's code, or in what a model file says that it learned, as one message."""
    try:
        yield
    except (ArithmeticError, AttributeError, LookupError, NameError, TypeError, ValueError) as error:
        file = getattr(sys.modules.get(type(stage).__module__), "__file__", None)
        raise AsrkitError(f"the stage {stage.name} failed on {work}: {_described(error, file)}") from error


def _described(error: Exception, file: str | None) -> str:
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == file]
    return f"{type(error).__name__}: {error}" + (f" ({file}, line {lines[-1]})" if lines else "")


def loaded_plugins() -> dict[str, Sources]:
    """By path, the text of each plugin and of the user's modules that it imports."""
    return dict(_loaded)


def _load_on_worker(plugins: dict[str, Sources]) -> None:
    for path, sources in plugins.items():
        if _loaded.get(path) != sources:
            load_plugin(path, sources[""])
        if changed := [name for name in sources if _loaded[path].get(name) != sources[name]]:
            raise AsrkitError(
                f"the worker on {platform.node()} has another version of {changed[0]}, which {path} imports. "
                "Keep it on shared storage, and run again after any edit"
            )


parallel.worker_setups.append(lambda: functools.partial(_load_on_worker, loaded_plugins()))

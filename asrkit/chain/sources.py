"""The text of a user's code, under which its results are cached: a module, and the user's own modules that it imports.

The standard library and installed packages are left out.
"""

import ast
import functools
import importlib.util
import site
import sys
import sysconfig
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

Sources = dict[str, str]
"""Each module's text, by name."""


def module_text(name: str) -> str | None:
    """That of a loaded module and of its :func:`with_imports`; ``None`` if it has none, as at a prompt."""
    sources = module_sources(name)
    return "\n".join(sources.values()) if sources else None


def module_sources(name: str) -> Sources:
    """The parts of :func:`module_text`."""
    try:
        found = vars(sys.modules[name])
        return found.get("__sources__") or with_imports(_read(found["__file__"]), found.get("__package__"))
    except KeyError, OSError, TypeError, SyntaxError, ValueError:
        return {}


def with_imports(text: str, package: str | None = None) -> Sources:
    """``text`` under the name "", then each of the user's modules that it imports, at any depth. None is run."""
    sources, unread = {"": text}, [(text, package, "")]
    while unread:
        for name in imported(*unread.pop()):
            spec = None if name in sources else own_module(name)
            if spec and spec.origin and spec.origin.endswith(".py"):
                sources[name] = _read(spec.origin)
                unread.append((sources[name], spec.parent, spec.origin))
    return sources


def _read(file: str) -> str:
    return importlib.util.decode_source(Path(file).read_bytes())


@functools.lru_cache(maxsize=256)
def imported(text: str, package: str | None, file: str) -> list[str]:
    """Every name that may be a module which ``text`` imports, with its parents."""
    names = []
    for node in ast.walk(ast.parse(text, file)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                names += [f"{base}.{alias.name}" for alias in node.names]
    return sorted({name.rsplit(".", cut)[0] for name in names for cut in range(name.count(".") + 1)})


def own_module(name: str) -> ModuleSpec | None:
    """How to import a module, unless it is asrkit's, installed, or in the standard library."""
    parent, _, last = name.rpartition(".")
    if parent:
        folders = (above := own_module(parent)) and above.submodule_search_locations
        spec = PathFinder.find_spec(last, list(folders)) if folders else None
        if spec:
            spec.name = name
        return spec
    if name in ("asrkit", "__main__") or name in sys.stdlib_module_names:
        return None
    spec = PathFinder.find_spec(name) or (None if name in sys.modules else importlib.util.find_spec(name))
    spec = spec or getattr(sys.modules.get(name), "__spec__", None)  # An editable installation has its own finder.
    place = spec and (spec.origin or next(iter(spec.submodule_search_locations or ()), None))
    return spec if place and not any(map(Path(place).is_relative_to, libraries())) else None


@functools.cache
def libraries() -> list[str]:
    """The folders of installed packages, and last the standard library's."""
    return [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]

"""The error that a user's mistake raises, and the phrases that such messages share."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


class AsrkitError(Exception):
    """Bad input or settings. The message names the file, line or utterance, and the remedy."""


def unknown(what: str, name: str, choices: Iterable[str]) -> AsrkitError:
    """The error for a name that is not among ``choices``, with the nearest one as a suggestion."""
    known = sorted(choices)
    nearest = difflib.get_close_matches(name.lower(), known, n=1)
    hint = f"did you mean '{nearest[0]}'? " if nearest else ""
    return AsrkitError(f"unknown {what} '{name}': {hint}Choose from: {listing(known, 40) or '(none)'}")


def optional_module(name: str, extra: str) -> ModuleType:
    """Import a module that only one of asrkit's extras installs."""
    try:
        return importlib.import_module(name)
    except ImportError:
        package = name.partition(".")[0]
        raise AsrkitError(f"this needs {package}, from asrkit's '{extra}' extra. Run: pip install {package}") from None


def listing(items: Iterable[object], most: int = 10) -> str:
    """The first ``most`` items, and how many more there are.

    >>> listing("abcde", most=2)
    'a, b and 3 more'
    """
    names = [str(item) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")

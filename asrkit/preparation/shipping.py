"""The folders that lie at the top of the repository, and inside the package in a wheel."""

import ast
import re
import runpy
from pathlib import Path
from types import SimpleNamespace
from typing import Literal

_HERE = Path(__file__).resolve().parent


def shipped(folder: Literal["data_prep", "lexicons", "recipes"]) -> Path:
    """Where one of the repository's folders is in this installation."""
    return _HERE / folder if (_HERE / folder).is_dir() else _HERE.parents[1] / folder


def shipped_module(name: str) -> SimpleNamespace:
    """A module that recipes share, such as ``reporting``. It is not copied with a recipe, and is not in a package."""
    return SimpleNamespace(runpy.run_path(str(shipped("recipes") / f"{name}.py")))


def preparations() -> dict[str, Path]:
    """The script of each corpus, set of sounds and lexicon. A lexicon that needs no script has its own file."""
    files = [*shipped("data_prep").glob("*.py"), *shipped("lexicons").glob("*.py"), *shipped("lexicons").glob("*.dict")]
    return {path.stem: path for path in sorted(files)}


def recipes() -> dict[str, Path]:
    """The folder of each recipe."""
    return {path.parent.name: path.parent for path in sorted(shipped("recipes").glob("*/run.py"))}


def summary(path: Path) -> str:
    """The first line of a script's docstring, without the credits in its brackets."""
    if path.suffix != ".py":
        return f"Copy {' and '.join(sorted(each.name for each in path.parent.glob(f'{path.stem}.*')))}."
    return re.sub(r" \([^)]*\)", "", (ast.get_docstring(ast.parse(path.read_bytes())) or "").partition("\n")[0])


def plain_name(name: str) -> str:
    """A name as its file spells it: ``Arabic-Digits`` is ``arabic_digits``."""
    return name.lower().replace("-", "_")

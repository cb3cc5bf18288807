"""``asrkit recipe``"""

import shlex
import subprocess
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit

from asrkit.errors import AsrkitError

CONTEXT = {"allow_extra_args": True, "allow_interspersed_args": False}


def command(
    context: Context,
    name: Annotated[str | None, Argument(help="A recipe. Give none for a list.")] = None,
    folder: Annotated[Path | None, Argument(metavar="DIR", help="A new folder, or one that holds the recipe.")] = None,
) -> None:
    """Copy a recipe for editing. Further arguments, such as a study's name or --source, go to its run.py."""
    from asrkit.preparation.runner import copy_recipe
    from asrkit.preparation.shipping import recipes, summary

    if name is None:
        for known, path in recipes().items():
            print(f"{known:17} {summary(path / 'run.py')}")
        return
    if folder is None or str(folder).startswith("-"):
        raise AsrkitError(f"give a folder for the recipe, as in: asrkit recipe {name} DIR")
    script = copy_recipe(name, folder)
    if context.args:
        raise Exit(subprocess.run([sys.executable, script, *context.args]).returncode)
    print(f"The recipe is in {folder}. To download its corpus and run its first study:")
    print(" ", shlex.join(["asrkit", "recipe", name, str(folder), "baseline"]))

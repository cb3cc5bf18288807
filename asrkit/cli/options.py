"""Options that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Option

Jobs = Annotated[int | None, Option("--jobs", "-j", min=1, metavar="N", help="Threads. [default: one for each core]")]
Plugins = Annotated[list[Path] | None, Option("--plugin", metavar="FILE", help="A Python file of your own stages.")]


@contextmanager
def session(jobs: int | None = None, plugins: list[Path] | None = None) -> Iterator[None]:
    """Run a command's work with the shared options in force."""
    from asrkit import parallel
    from asrkit.chain import load_plugin

    for plugin in plugins or []:
        load_plugin(plugin)
    with parallel.using(jobs):
        yield

"""Options that several commands share."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from asrkit.errors import AsrkitError
from asrkit.runtime.files import Output, first_bytes

Jobs = Annotated[int | None, Option("--jobs", "-j", min=1, metavar="N", help="Threads. [default: one for each core]")]
Plugins = Annotated[list[Path] | None, Option("--plugin", metavar="FILE", help="A Python file of your own stages.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler whose workers share storage with this machine.")
]
Model = Annotated[Path, Argument(help="A file that 'asrkit train' wrote.")]
LanguageModel = Annotated[Path | None, Option("--lm", metavar="FILE", help="An ARPA n-gram model.")]
Rescore = Annotated[Path | None, Option(metavar="FILE", help="A second ARPA model, to rescore the lattices with.")]
Grammar = Annotated[
    str | None, Option(metavar="FILE", help="A JSGF grammar; or 'isolated' or 'loop' over the training words.")
]
Lexicon = Annotated[Path | None, Option(metavar="FILE", help="Pronunciations that add to or replace the model's.")]
Out = Annotated[Path | None, Option(metavar="FILE", help="[default: standard output]")]

_CTM_LINES = re.compile(rb"(;;.*\n)*(\S+ \S+ -?\d+\.\d+ \d+\.\d+ \S+( \S+)?\n)+.*")
CTM = Output("a CTM file", lambda path: _CTM_LINES.fullmatch(first_bytes(path)))
HYPOTHESES = Output("what 'asrkit decode --out' wrote there", receipt=True)


@contextmanager
def session(jobs: int | None = None, plugins: list[Path] | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Run a command's work with the shared options in force."""
    import asrkit
    from asrkit.chain import load_plugin
    from asrkit.runtime import parallel

    for plugin in plugins or []:
        load_plugin(plugin)
    with parallel.using(jobs), nullcontext() if scheduler is None else asrkit.on_cluster(scheduler):
        yield


def assignments(pairs: list[str] | None) -> dict[str, Any]:
    """``KEY=VALUE`` arguments. A value is a number, true or false if it reads as one, and otherwise text."""
    values = {}
    for pair in pairs or []:
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not equals:
            raise AsrkitError(f"--set {pair}: write it as KEY=VALUE")
        try:
            values[key.replace("-", "_")] = json.loads(text.lower() if text.lower() in ("true", "false") else text)
        except ValueError:
            values[key.replace("-", "_")] = text
    return values


def emit(text: str, out: Path | None, kind: Output) -> None:
    """Write a result to ``out``, or to standard output."""
    if out:
        kind.write_text(out, text)
    else:
        sys.stdout.write(text)

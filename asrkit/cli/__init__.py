"""The command line. Each command is a thin call to the Python API, which it imports only when it runs."""

import atexit
import errno
import gc
import importlib
import io
import sys
from typing import Annotated

import typer

from asrkit.cli.terminal import reporting
from asrkit.errors import AsrkitError
from asrkit.runtime.forks import keep_freed_memory

# Each is the function ``command`` in the module of that name, which may have a ``CONTEXT`` of Click's settings.
COMMANDS = [
    "demo",
    "study",
    "inspect",
    "prepare",
    "recipe",
    "train",
    "decode",
    "score",
    "combine",
    "check",
    "corrupt",
    "features",
    "align",
    "segment",
    "adapt",
    "extend",
    "lm",
    "g2p",
    "list",
    "cache",
]


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("asrkit", version("asrkit"))
        raise typer.Exit


def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    """Run one command and exit. A user's mistake gives one message and status 1."""
    if arguments is None:
        # Numba and SciPy make so many lasting objects that collecting among them takes a third of a short run.
        gc.set_threshold(600_000)
        gc.callbacks.append(lambda *_: gc.set_threshold(20_000))  # Only the first collection waits so long.
        atexit.register(gc.freeze)
        keep_freed_memory()
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # Results are read back as UTF-8.
    app = typer.Typer(
        help="Train HMM speech recognisers, and compare front ends under noise, channels and codecs.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    app.callback()(_options)
    first = (sys.argv[1:] if arguments is None else arguments)[:1]
    for name in first if first and first[0] in COMMANDS else COMMANDS:  # Each takes time to set up.
        module = importlib.import_module(f"asrkit.cli.{name}")
        app.command(name, context_settings=getattr(module, "CONTEXT", None))(module.command)
    try:
        with reporting():
            app(arguments, prog_name="asrkit")
    except AsrkitError as error:
        print(f"asrkit: error: {error}", file=sys.stderr)
        sys.exit(1)
    except OSError as error:  # Libraries write too, such as the compiler to its cache.
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        print(f"asrkit: error: {error.strerror}. Free space, and run again", file=sys.stderr)
        sys.exit(1)

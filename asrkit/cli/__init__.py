"""The command line. Each command is a thin call to the Python API, which it imports only when it runs."""

import importlib.util
import sys

import typer

from asrkit.cli.terminal import reporting
from asrkit.errors import AsrkitError

# Each is the function ``command`` in the module of that name.
COMMANDS = [
    "demo",
    "study",
    "train",
    "decode",
    "score",
    "check",
    "corrupt",
    "features",
    "align",
    "adapt",
    "extend",
    "lm",
    "list",
    "cache",
]


def main(arguments: list[str] | None = None) -> None:
    """Run one command and exit. A user's mistake gives one message and status 1."""
    app = typer.Typer(
        help="Train HMM speech recognisers, and compare front ends under noise, channels and codecs.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    app.callback()(lambda: None)
    for name in COMMANDS:
        if importlib.util.find_spec(f"asrkit.cli.{name}"):
            app.command(name)(importlib.import_module(f"asrkit.cli.{name}").command)
    try:
        with reporting():
            app(arguments, prog_name="asrkit")
    except AsrkitError as error:
        print(f"asrkit: error: {error}", file=sys.stderr)
        sys.exit(1)

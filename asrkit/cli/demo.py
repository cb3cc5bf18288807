"""``asrkit demo``"""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from asrkit.cli.options import Jobs, session
from asrkit.cli.study import show


def command(
    out: Annotated[Path, Option(metavar="DIR", help="The folder for results and an editable copy.")] = Path(
        "asrkit-demo"
    ),
    jobs: Jobs = None,
) -> None:
    """Run a small complete study on the bundled synthetic digits."""
    from asrkit.study import run_demo

    with session(jobs):
        results, copy = run_demo(out)
        show(results, out)
    print(f"The speech is synthetic. To try your own ideas, edit {copy} and run:")
    print(" ", shlex.join(["asrkit", "study", str(copy), "--out", str(out)]))

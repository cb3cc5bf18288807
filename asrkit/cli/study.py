"""``asrkit study``"""

import logging
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from asrkit.cli.options import Jobs, Plugins, Scheduler, session

if TYPE_CHECKING:
    from asrkit.study import Results


def command(
    study: Annotated[Path, Argument(metavar="STUDY.toml", help="The systems, the conditions and their data.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for results, tables, figures and the report.")],
    split: Annotated[str, Option(metavar="test|dev", help="What to decode. Choose on dev, then run test.")] = "test",
    no_cache: Annotated[bool, Option("--no-cache", help="Neither use nor keep finished work.")] = False,
    plugins: Plugins = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Run each system under each condition, and test the differences."""
    from asrkit.runtime.cache import Cache
    from asrkit.study import run_study

    with session(jobs, plugins, scheduler):
        show(run_study(study, out, split, cache=Cache(None) if no_cache else None), out)


def show(results: Results, out: Path) -> None:
    """Print the tables, and where the rest is."""
    from rich.filesize import decimal

    from asrkit.runtime import housekeeping
    from asrkit.study import format_results

    if folder := results.cache.folder:
        size = decimal(sum(entry.size for entry in housekeeping.entries(folder)))
        logging.getLogger(__name__).info("Finished work is kept in %s (%s). See 'asrkit cache'", folder, size)
    print(format_results(results, shutil.get_terminal_size((160, 24)).columns))
    print(f"\nCounts, intervals, curves and alignments: {out / 'report.html'}")

"""``asrkit cache``"""

from itertools import groupby
from typing import Annotated

from typer import Option


def command(clear: Annotated[bool, Option("--clear", help="Remove what asrkit wrote there.")] = False) -> None:
    """Show where finished work is kept, and how much. ASRKIT_CACHE sets the folder, and ASRKIT_CACHE_GB its limit."""
    from rich.filesize import decimal

    from asrkit.runtime import housekeeping
    from asrkit.runtime.cache import default_folder

    folder, limit = default_folder().expanduser(), housekeeping.limit()
    housekeeping.remove_leftovers(folder)
    entries = housekeeping.clear(folder) if clear else housekeeping.entries(folder)
    print(folder)
    for kind, group in groupby(entries, lambda entry: entry.kind):
        sizes = [entry.size for entry in group]
        print(f"  {kind:<16}{len(sizes):>7}{decimal(sum(sizes)):>12}")
    amount = f"{len(entries)} entries, {decimal(sum(entry.size for entry in entries))}"
    print(f"Removed {amount}" if clear else f"{amount}, of at most {limit / 1e9:g} GB")

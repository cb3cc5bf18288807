"""``asrkit cache``"""

from typing import Annotated

from typer import Option


def command(clear: Annotated[bool, Option("--clear", help="Remove what asrkit wrote there.")] = False) -> None:
    """Show where finished work is kept, and how much. Set ASRKIT_CACHE to keep it elsewhere."""
    from rich.filesize import decimal

    from asrkit.cache import default_folder
    from asrkit.study.housekeeping import cache_sizes, clear_cache

    folder = default_folder()
    sizes = clear_cache(folder) if clear else cache_sizes(folder)
    print(folder)
    for kind, entries in sizes.items():
        print(f"  {kind:<16}{len(entries):>7}{decimal(sum(entries)):>12}")
    count, size = sum(map(len, sizes.values())), sum(map(sum, sizes.values()))
    print(f"{'Removed ' if clear else ''}{count} entries, {decimal(size)}")

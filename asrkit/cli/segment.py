"""``asrkit segment``"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from asrkit.cli.options import Jobs, Model, Plugins, Scheduler, session
from asrkit.runtime.files import check_new_folder


def command(
    model: Model,
    corpus: Annotated[Path, Argument(help="Recordings of any length with their text, in any corpus form.")],
    out: Annotated[Path, Argument(help="A new or empty folder, for a Kaldi data directory.")],
    plugins: Plugins = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Cut long recordings into utterances, and leave out what their text does not match."""
    import asrkit
    from asrkit.alignment.segmentation import LEFT_OUT

    with session(jobs, plugins, scheduler):
        check_new_folder(out)
        found = asrkit.load(model).segment(corpus)
        found.save(out)
    print(f"{found}. {out / LEFT_OUT} lists the rest.")

"""``asrkit adapt``"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asrkit.cli.options import Jobs, Model, Plugins, session


def command(
    model: Model,
    corpus: Annotated[Path, Argument(help="Transcribed audio of the new speaker or setting.")],
    out: Annotated[Path, Argument(help="The adapted model's file.")],
    method: Annotated[str, Option(metavar="M", help="mllr, map, or both in turn.")] = "mllr | map",
    plugins: Plugins = None,
    jobs: Jobs = None,
) -> None:
    """Adapt a model to transcribed speech."""
    import asrkit
    from asrkit.corpus.beside import load_transcribed
    from asrkit.runtime import archive

    with session(jobs, plugins):
        utterances = load_transcribed(corpus)
        archive.output("model").check(out, [model, *utterances.files(), *(plugins or [])])
        asrkit.load(model).adapted(utterances, method).save(out)

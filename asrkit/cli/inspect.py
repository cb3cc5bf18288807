"""``asrkit inspect``"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asrkit.cli.options import Jobs, Plugins, session


def command(
    study: Annotated[Path, Argument(metavar="STUDY.toml", help="The systems, the conditions and their data.")],
    utterance: Annotated[str, Option(metavar="ID", help="An utterance that the study decodes.")],
    out: Annotated[Path, Option(metavar="FILE", help="The HTML page to write.")],
    system: Annotated[
        list[str] | None, Option(metavar="NAME", help="A system or a sweep of them. Repeat it. [default: the first 4]")
    ] = None,
    condition: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A condition or a sweep of them. Repeat it. [default: the first, middle and last]"),
    ] = None,
    split: Annotated[str, Option(metavar="test|dev", help="Where the utterance is. Develop on dev.")] = "test",
    test: Annotated[str | None, Option(metavar="NAME", help="The test set, if several have this id.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="One of the study's seeds. [default: the first]")] = None,
    start: Annotated[float, Option(metavar="SECONDS", help="Where to start in a long utterance.")] = 0.0,
    plugins: Plugins = None,
    jobs: Jobs = None,
) -> None:
    """See and hear one utterance, stage by stage, on one page."""
    from asrkit.study import inspect_study

    with session(jobs, plugins):
        inspect_study(
            study, utterance, out, systems=system, conditions=condition, split=split, test=test, seed=seed, start=start
        )
    print(out)

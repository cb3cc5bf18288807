"""``asrkit list``"""

import dataclasses
import inspect
import textwrap
import typing
from typing import Annotated, Any, Literal

from typer import Argument

from asrkit.cli.options import Plugins, session
from asrkit.errors import unknown


def command(
    name: Annotated[
        str | None, Argument(metavar="[STAGE]", help="Describe this stage, measure or baseline in full.")
    ] = None,
    plugins: Plugins = None,
) -> None:
    """Show the stages that chains can use, and a study's measures and baselines."""
    from asrkit.chain import Stage, stage_classes
    from asrkit.recogniser import Settings
    from asrkit.study.measures import Measure
    from asrkit.study.run.baselines import BASELINES

    bases: list[type[Stage]] = [*Settings.chain_families().values(), Measure]
    with session(plugins=plugins):
        families = {base.family: stage_classes(base.family) for base in bases}
    if name and name not in (names := {*BASELINES, *(known for classes in families.values() for known in classes)}):
        raise unknown("stage", name, names)
    for family, classes in families.items():
        if chosen := [cls for known, cls in sorted(classes.items()) if name in (None, known)]:
            print(f"{family} stages", *(_describe(cls, in_full=bool(name)) for cls in chosen), "", sep="\n")
    if baselines := {known: each for known, each in BASELINES.items() if name in (None, known)}:
        print('baselines (* is in "standard")')
        for known, each in baselines.items():
            print(f"  {known + '*' * each.standard:20}{each.frontend}" + f", adapt = {each.adapt}" * bool(each.adapt))


def _describe(cls: Any, in_full: bool) -> str:
    types = cls.option_types()
    defaults = {field.name: field.default for field in dataclasses.fields(cls)}
    options = [name if defaults[name] is dataclasses.MISSING else f"{name}={defaults[name]!r}" for name in types]
    text = inspect.cleandoc(cls.__doc__ or "").replace("``", "")
    if in_full:
        text += "".join(
            f"\n{name}: " + " or ".join(map(repr, typing.get_args(kind)))
            for name, kind in types.items()
            if typing.get_origin(kind) is Literal
        )
    call = textwrap.fill(f"  {cls.name}" + f"({', '.join(options)})" * bool(options), 120, subsequent_indent=" " * 4)
    return call + "\n" + textwrap.indent(text if in_full else text.partition("\n")[0], " " * 6)

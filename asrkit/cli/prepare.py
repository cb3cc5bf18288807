"""``asrkit prepare``"""

from typing import Annotated

from typer import Argument, Context

# The script has the options, and the help for them.
CONTEXT = {"allow_extra_args": True, "allow_interspersed_args": False}


def command(
    context: Context,
    name: Annotated[
        str | None,
        Argument(metavar="NAME OUT", help="A name or your own script, and a new folder. Give none for a list."),
    ] = None,
) -> None:
    """Download and prepare a corpus, noises, rooms or a lexicon. 'asrkit prepare NAME --help' shows its options."""
    from asrkit.preparation.shipping import preparations, summary

    if name is None:
        for known, path in preparations().items():
            print(f"{known:17} {summary(path)}")
        return
    from asrkit.preparation.running import prepare_from_arguments

    prepare_from_arguments(name, context.args)

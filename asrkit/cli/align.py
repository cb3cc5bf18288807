"""``asrkit align``"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asrkit.cli.options import CTM, Jobs, Model, Out, Plugins, Scheduler, emit, session


def command(
    model: Model,
    corpus: Annotated[Path, Argument(help="Transcribed audio, in any corpus form.")],
    out: Out = None,
    phones: Annotated[bool, Option("--phones", help="List phones in the CTM, and not words.")] = False,
    textgrids: Annotated[Path | None, Option(metavar="DIR", help="Write a TextGrid for each utterance here.")] = None,
    plugins: Plugins = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Find word and phone times, as CTM or TextGrid."""
    import asrkit
    from asrkit.corpus import load_corpus
    from asrkit.files import check_new_folder
    from asrkit.recogniser import ctm_text, write_textgrids

    with session(jobs, plugins, scheduler):
        utterances = load_corpus(corpus)
        if out:
            CTM.check(out, [model, *utterances.files(), *(plugins or [])])
        if textgrids:
            check_new_folder(textgrids)
        timings = asrkit.load(model).align(utterances)
    if textgrids:
        write_textgrids(timings, textgrids)
    if out or not textgrids:
        emit(ctm_text(timings, "phones" if phones else "words"), out, CTM)

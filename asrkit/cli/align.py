"""``asrkit align``"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asrkit.cli.options import CTM, Jobs, Lexicon, Model, Out, Plugins, Scheduler, emit, session
from asrkit.runtime.files import Output, check_new_folder

_FITS = Output("what 'asrkit align --fits' wrote there", receipt=True)


def command(
    model: Model,
    corpus: Annotated[Path, Argument(help="Transcribed audio, in any corpus form.")],
    out: Out = None,
    phones: Annotated[bool, Option("--phones", help="List phones in the CTM, and not words.")] = False,
    textgrids: Annotated[Path | None, Option(metavar="DIR", help="Write a TextGrid for each utterance here.")] = None,
    min_fit: Annotated[
        float | None, Option(min=0, max=1, metavar="X", help="Leave out transcripts that fit worse. [default: 0.6]")
    ] = None,
    fits: Annotated[Path | None, Option(metavar="FILE", help="Write each aligned utterance's id and fit.")] = None,
    lexicon: Lexicon = None,
    normalise: Annotated[
        str | None, Option(metavar="STEPS", help="Text steps that say how each token is read. See 'asrkit list'.")
    ] = None,
    plugins: Plugins = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Find word and phone times, as CTM or TextGrid."""
    import asrkit
    from asrkit.alignment import ctm_text, write_textgrids
    from asrkit.corpus.beside import load_transcribed
    from asrkit.hmm.fillers import MIN_FIT
    from asrkit.text import parse_steps

    with session(jobs, plugins, scheduler):
        utterances = load_transcribed(corpus)
        rules = [file for step in parse_steps(normalise) for file in step.files()]
        for kind, path in (CTM, out), (_FITS, fits):
            if path:
                kind.check(path, [model, lexicon, *rules, *utterances.files(), *(plugins or [])])
        if textgrids:
            check_new_folder(textgrids)
        recogniser = asrkit.load(model).with_lexicon(lexicon)
        timings = recogniser.align(utterances, min_fit=MIN_FIT if min_fit is None else min_fit, normalise=normalise)
    if fits:
        _FITS.write_text(fits, "".join(f"{name} {timing.fit:.3f}\n" for name, timing in timings.items()))
    if textgrids:
        write_textgrids(timings, textgrids)
    if out or not textgrids:
        emit(ctm_text(timings, "phones" if phones else "words"), out, CTM)

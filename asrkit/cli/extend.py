from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asrkit.cli.options import Jobs, Plugins, session
from asrkit.errors import AsrkitError


def command(
    audio: Annotated[
        Path | None, Argument(metavar="AUDIO | CORPUS", help="Telephone audio: a file, or a corpus in any form.")
    ] = None,
    out: Annotated[
        Path | None, Argument(metavar="OUT", help="A .wav or .flac file, or a new folder for a Kaldi data directory.")
    ] = None,
    fit_on: Annotated[
        Path | None, Option(metavar="CORPUS", help="Wideband speech to learn from. It needs no transcripts.")
    ] = None,
    method: Annotated[
        str | None, Option(metavar="CHAIN", help="What to fit: bwe, or fe_bwe to remove noise too. [default: fe_bwe]")
    ] = None,
    save: Annotated[Path | None, Option(metavar="FILE", help="Store the fitted extender.")] = None,
    extender: Annotated[Path | None, Option(metavar="FILE", help="Use an extender that --save stored.")] = None,
    plugins: Plugins = None,
    jobs: Jobs = None,
) -> None:
    """Turn 8 kHz telephone audio into 16 kHz audio, with its low and high bands estimated."""
    if bool(fit_on) == bool(extender) or (extender and (method or save)):
        raise AsrkitError(
            "give either --fit-on CORPUS, to learn from wideband speech (with any --method and --save), "
            "or --extender FILE, to use what --save stored"
        )
    if not out and (audio or not save):
        raise AsrkitError("give the audio and where to write it, as in: asrkit extend call.wav wide.wav")
    if out and save and save.resolve().is_relative_to(out.resolve()):
        raise AsrkitError(f"the extender and the audio cannot both go to {out}. Give --save another path")

    from asrkit.corpus import load_corpus
    from asrkit.frontends.extension.extender import Extender, check_output
    from asrkit.runtime import archive
    from asrkit.runtime.files import protect_inputs

    with session(jobs, plugins):
        narrow, wide = (load_corpus(path) if path else None for path in (audio, fit_on))
        inputs = [extender, *(plugins or []), *(path for corpus in (narrow, wide) if corpus for path in corpus.files())]
        if narrow and out:
            protect_inputs(out, inputs)
            check_output(narrow, out)
        if save:
            archive.output("extender").check(save, inputs)
        fitted = Extender.fit(wide, method or "fe_bwe") if wide else Extender.load(extender or "")
        if save:
            fitted.save(save)
        if narrow and out:
            fitted.write(narrow, out)

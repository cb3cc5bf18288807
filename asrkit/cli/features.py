from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asrkit.cli.options import Jobs, Plugins, Scheduler, session
from asrkit.errors import AsrkitError, unknown

_FORMAT_HELP = "kaldi writes ark and scp, and wav what the audio stages put out. [default: npy, or wav for an enhancer]"


def command(
    corpus: Annotated[Path, Argument(help="A corpus in any form, or an audio file.")],
    out: Annotated[Path, Argument(help="A new or empty folder. It becomes a corpus of features or audio.")],
    frontend: Annotated[str | None, Option(metavar="CHAIN", help="[default: mfcc | cms | deltas]")] = None,
    model: Annotated[Path | None, Option(metavar="FILE", help="Use this model's front end instead.")] = None,
    train: Annotated[
        Path | None, Option(metavar="CORPUS", help="To fit the stages that learn. [default: CORPUS itself]")
    ] = None,
    form: Annotated[str | None, Option("--format", metavar="npy|kaldi|htk|wav", help=_FORMAT_HELP)] = None,
    plugins: Plugins = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Write a corpus's features as NumPy, Kaldi or HTK files, or its enhanced audio."""
    import asrkit
    from asrkit.chain import parse
    from asrkit.corpus import load_corpus, write_features, write_kaldi_directory
    from asrkit.corpus.features.writing import FORMATS
    from asrkit.frontends import FeatureStage, Logmel
    from asrkit.frontends.enhancement.output import audio_stages, ends_in_audio, output_corpus
    from asrkit.recogniser.extraction import ready_frontend, stream_features
    from asrkit.runtime.files import check_new_folder

    if model and frontend:
        raise AsrkitError("give either --frontend or --model, not both")
    if form and form not in (*FORMATS, "wav"):
        raise unknown("feature format", form, [*FORMATS, "wav"])
    check_new_folder(out)
    with session(jobs, plugins, scheduler):
        utterances = load_corpus(corpus)
        chain = None if frontend is None else parse(frontend, FeatureStage)
        if chain and form in (None, "wav") and ends_in_audio(chain):
            chain, form = chain | Logmel(), "wav"  # Only a chain that makes features can be fitted.
        fitted = ready_frontend(asrkit.load(model) if model else chain, train, utterances)
        if form != "wav":
            shift = fitted.layout.shift
            write_features(stream_features(utterances, fitted), out, form or "npy", shift=shift, corpus=utterances)
            return print(f"{out}: features of {len(utterances):,} utterances, a frame every {1000 * shift:g} ms")
        if not audio_stages(fitted).streams[0]:
            raise AsrkitError("this front end has no stage that puts out audio. Give one, as in --frontend wiener")
        with output_corpus(fitted, utterances) as enhanced:
            write_kaldi_directory(enhanced, out)
    print(f"{out}: audio of {len(utterances):,} utterances")

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asrkit.cli.options import Jobs, Plugins, Scheduler, session
from asrkit.errors import AsrkitError, unknown


def command(
    corpus: Annotated[Path, Argument(help="A corpus in any form, or an audio file.")],
    out: Annotated[Path, Argument(help="A new or empty folder. It becomes a corpus of features.")],
    frontend: Annotated[str | None, Option(metavar="CHAIN", help="[default: mfcc | cms | deltas]")] = None,
    model: Annotated[Path | None, Option(metavar="FILE", help="Use this model's front end instead.")] = None,
    train: Annotated[
        Path | None, Option(metavar="CORPUS", help="To fit the stages that learn. [default: CORPUS itself]")
    ] = None,
    form: Annotated[str, Option("--format", metavar="npy|kaldi|htk", help="kaldi writes ark and scp.")] = "npy",
    plugins: Plugins = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Write a corpus's features as NumPy, Kaldi or HTK files."""
    import asrkit
    from asrkit.corpus import load_corpus, write_features
    from asrkit.corpus.features.writing import FORMATS
    from asrkit.recogniser.extraction import ready_frontend, stream_features
    from asrkit.runtime.files import check_new_folder

    if model and frontend:
        raise AsrkitError("give either --frontend or --model, not both")
    if form not in FORMATS:
        raise unknown("feature format", form, FORMATS)
    check_new_folder(out)
    with session(jobs, plugins, scheduler):
        utterances = load_corpus(corpus)
        fitted = ready_frontend(asrkit.load(model) if model else frontend, train, utterances)
        write_features(stream_features(utterances, fitted), out, form, shift=fitted.layout.shift, corpus=utterances)
    print(f"{out}: features of {len(utterances):,} utterances, a frame every {1000 * fitted.layout.shift:g} ms")

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asrkit.cli.options import Grammar, Jobs, LanguageModel, Plugins, Rescore, Scheduler, assignments, session


def command(
    corpus: Annotated[Path, Argument(help="Transcribed audio, in any corpus form.")],
    model: Annotated[Path, Argument(help="The file to write. It holds all that decoding needs.")],
    frontend: Annotated[str | None, Option(metavar="CHAIN", help="[default: mfcc | cms | deltas]")] = None,
    test_frontend: Annotated[
        str | None, Option(metavar="CHAIN", help="The front end to decode with, if another.")
    ] = None,
    units: Annotated[
        str | None,
        Option(metavar="U", help="word, monophone or triphone. [default: monophone with a lexicon, or word]"),
    ] = None,
    acoustic: Annotated[
        str | None, Option(metavar="MODEL", help="gmm, tdnn, or a plugin's network. [default: gmm]")
    ] = None,
    lexicon: Annotated[Path | None, Option(metavar="FILE", help="Pronunciations, or 'graphemes', for phones.")] = None,
    lm: LanguageModel = None,
    grammar: Grammar = None,
    rescore: Rescore = None,
    dev: Annotated[Path | None, Option(metavar="CORPUS", help="To tune on. [default: held-out speakers]")] = None,
    adapt: Annotated[str | None, Option(metavar="CHAIN", help="fmllr, vts, or 'vts | fmllr'.")] = None,
    train_on: Annotated[
        list[str] | None, Option(metavar="CHAIN", help="A condition to train on. Repeat it to pool; '' is clean.")
    ] = None,
    states: Annotated[int | None, Option(metavar="N", help="States in each word or phone.")] = None,
    mixtures: Annotated[int | None, Option(metavar="N", help="Gaussians in each state.")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any other recogniser setting, such as lda=false.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="For the conditions of --train-on, and for a network.")] = 0,
    plugins: Plugins = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Train a recogniser."""
    import asrkit
    from asrkit.corpus import load_corpus
    from asrkit.runtime import archive

    with session(jobs, plugins, scheduler):
        chains = {"frontend": frontend, "test_frontend": test_frontend, "adapt": adapt, "train_on": train_on}
        files = {"lexicon": lexicon, "lm": lm, "grammar": grammar, "rescore": rescore}
        sizes = {"acoustic": acoustic, "units": units, "states": states, "mixtures": mixtures}
        chosen = asrkit.Settings.from_options(chains | files | sizes | assignments(settings))
        training, held = load_corpus(corpus), None if dev is None else load_corpus(dev)
        inputs = [*training.files(), *(held.files() if held else []), *chosen.files(), *(plugins or [])]
        archive.output("model").check(model, inputs)
        recogniser = asrkit.train(training, dev=held, settings=chosen, seed=seed)
        recogniser.save(model)
    print(f"{model}: " + ", ".join(f"{name} {value:g}" for name, value in recogniser.summary().items()))

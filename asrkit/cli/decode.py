import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asrkit.cli.options import Grammar, Jobs, LanguageModel, Model, Out, Plugins, Scheduler, assignments, emit, session


def command(
    model: Model,
    audio: Annotated[list[Path], Argument(metavar="CORPUS | AUDIO...", help="A corpus in any form, or audio files.")],
    lm: LanguageModel = None,
    grammar: Grammar = None,
    out: Out = None,
    nbest: Annotated[
        int | None, Option(metavar="N", min=1, help="Write JSON lines with word confidences and the N best sequences.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="lm_weight, word_penalty, beam, max_active or weights."),
    ] = None,
    plugins: Plugins = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Recognise speech, and write lines of: id words."""
    import asrkit
    from asrkit.corpus import load_corpus
    from asrkit.files import protect_inputs

    with session(jobs, plugins, scheduler):
        corpus = load_corpus(audio)
        if out:
            protect_inputs(out, [model, lm, grammar, *corpus.files(), *(plugins or [])])
        recogniser = asrkit.load(model).with_language(lm=lm, grammar=grammar).with_search(**assignments(settings))
        if nbest is None:
            lines = [f"{name} {words}".rstrip() for name, words in recogniser.decode(corpus).items()]
        else:
            results = recogniser.recognise(corpus, nbest=nbest)
            lines = [
                json.dumps({"id": name, **result.to_dict()}, ensure_ascii=False) for name, result in results.items()
            ]
    emit("".join(line + "\n" for line in lines), out)

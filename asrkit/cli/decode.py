import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asrkit.cli.options import (
    HYPOTHESES,
    Grammar,
    Jobs,
    LanguageModel,
    Lexicon,
    Model,
    Out,
    Plugins,
    Scheduler,
    assignments,
    emit,
    session,
)
from asrkit.errors import AsrkitError


def command(
    model: Model,
    audio: Annotated[list[Path], Argument(metavar="CORPUS | AUDIO...", help="A corpus in any form, or audio files.")],
    lm: LanguageModel = None,
    grammar: Grammar = None,
    lexicon: Lexicon = None,
    out: Out = None,
    nbest: Annotated[
        int | None, Option(metavar="N", min=1, help="Write JSON lines with word confidences and the N best sequences.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="lm_weight, word_penalty, beam, max_active or weights."),
    ] = None,
    test_frontend: Annotated[
        str | None, Option(metavar="CHAIN", help="Feed the model another way, such as: fe_bwe | cms | deltas")
    ] = None,
    fit_on: Annotated[
        Path | None, Option(metavar="CORPUS", help="Audio like the model's, for the test front end to learn from.")
    ] = None,
    plugins: Plugins = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Recognise speech, and write lines of: id words."""
    import asrkit
    from asrkit.corpus import load_corpus

    with session(jobs, plugins, scheduler):
        if fit_on and not test_frontend:
            raise AsrkitError("--fit-on is for the stages of a --test-frontend. Give one, such as: fe_bwe | deltas")
        corpus, fitting = load_corpus(audio), load_corpus(fit_on) if fit_on else None
        if out:
            inputs = [
                model,
                lexicon,
                lm,
                grammar,
                *corpus.files(),
                *(fitting.files() if fitting else []),
                *(plugins or []),
            ]
            HYPOTHESES.check(out, inputs)
        recogniser = asrkit.load(model).with_lexicon(lexicon)
        recogniser = recogniser.with_language(lm=lm, grammar=grammar).with_search(**assignments(settings))
        if test_frontend:
            recogniser = recogniser.with_test_frontend(test_frontend, fitting)
        if nbest is None:
            lines = [f"{name} {words}".rstrip() for name, words in recogniser.decode(corpus).items()]
        else:
            results = recogniser.recognise(corpus, nbest=nbest)
            lines = [
                json.dumps({"id": name, **result.to_dict()}, ensure_ascii=False) for name, result in results.items()
            ]
    emit("".join(line + "\n" for line in lines), out, HYPOTHESES)

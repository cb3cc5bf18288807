import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asrkit.cli.options import (
    CTM,
    HYPOTHESES,
    Grammar,
    Jobs,
    LanguageModel,
    Lexicon,
    Model,
    Out,
    Plugins,
    Rescore,
    Scheduler,
    assignments,
    emit,
    session,
)
from asrkit.errors import AsrkitError
from asrkit.runtime.files import Output, check_new_folder

_SRT = Output("what 'asrkit decode --srt' wrote there", receipt=True)


def command(
    model: Model,
    audio: Annotated[list[Path], Argument(metavar="CORPUS | AUDIO...", help="A corpus in any form, or audio files.")],
    lm: LanguageModel = None,
    grammar: Grammar = None,
    lexicon: Lexicon = None,
    rescore: Rescore = None,
    out: Out = None,
    ctm: Annotated[Path | None, Option(metavar="FILE", help="Also write each word's time and confidence.")] = None,
    srt: Annotated[Path | None, Option(metavar="FILE", help="Also write one recording's subtitles.")] = None,
    textgrids: Annotated[Path | None, Option(metavar="DIR", help="Also write timed words and sentences.")] = None,
    lattices: Annotated[Path | None, Option(metavar="DIR", help="Also write lattices for HTK and Kaldi.")] = None,
    nbest: Annotated[
        int | None, Option(metavar="N", min=1, help="Write JSON lines with word confidences and the N best sequences.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="lm_weight, word_penalty, beam, max_active, mbr or weights."),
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
    from asrkit.alignment import ctm_text, srt_text, write_textgrids
    from asrkit.alignment.files import require_one_recording
    from asrkit.alignment.timing import place_of
    from asrkit.corpus import load_corpus
    from asrkit.lattice import write_lattices

    with session(jobs, plugins, scheduler):
        if fit_on and not test_frontend:
            raise AsrkitError("--fit-on is for the stages of a --test-frontend. Give one, such as: fe_bwe | deltas")
        corpus, fitting = load_corpus(audio), load_corpus(fit_on) if fit_on else None
        _check_apart(out, ctm, srt, textgrids, lattices)
        inputs = [model, lexicon, lm, grammar, rescore, *(plugins or [])]
        for kind, path in (HYPOTHESES, out), (CTM, ctm), (_SRT, srt):
            if path:
                kind.check(path, [*inputs, *corpus.files(), *(fitting.files() if fitting else [])])
        for folder in filter(None, (textgrids, lattices)):
            check_new_folder(folder)
        if srt:
            require_one_recording(place_of(each).get("recording") or each.id for each in corpus)
        recogniser = asrkit.load(model).with_lexicon(lexicon)
        recogniser = recogniser.with_language(lm=lm, grammar=grammar, rescore=rescore)
        recogniser = recogniser.with_search(**assignments(settings))
        if test_frontend:
            recogniser = recogniser.with_test_frontend(test_frontend, fitting)
        if nbest or ctm or srt or textgrids or lattices:
            results = recogniser.recognise(corpus, nbest=nbest or 0, lattices=bool(lattices))
            texts = {name: " ".join(result.words) for name, result in results.items()}
            timings = {name: result.timing for name, result in results.items()}
        else:
            texts = recogniser.decode(corpus)
    if lattices:
        write_lattices({name: result.lattice for name, result in results.items() if result.lattice}, lattices)
    if ctm:
        CTM.write_text(ctm, ctm_text(timings))
    if srt:
        _SRT.write_text(srt, srt_text(timings))
    if textgrids:
        write_textgrids(timings, textgrids)
    if nbest:
        lines = [json.dumps({"id": name, **result.to_dict()}, ensure_ascii=False) for name, result in results.items()]
    else:
        lines = [f"{name} {words}".rstrip() for name, words in texts.items()]
    emit("".join(line + "\n" for line in lines), out, HYPOTHESES)


def _check_apart(*outputs: Path | None) -> None:
    paths = [path.resolve() for path in outputs if path]
    if len(set(paths)) < len(paths):
        raise AsrkitError("--out, --ctm, --srt, --textgrids and --lattices each need a path of their own")

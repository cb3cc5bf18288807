"""``asrkit lm``"""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asrkit.errors import AsrkitError, listing


def command(
    texts: Annotated[list[Path], Argument(metavar="TEXT...", help="Files with a sentence on each line, or corpora.")],
    out: Annotated[Path | None, Option(metavar="FILE", help="Estimate a model and write it here (.gz too).")] = None,
    perplexity: Annotated[Path | None, Option(metavar="FILE", help="Measure this ARPA model on the text.")] = None,
    order: Annotated[int, Option(metavar="N", help="The longest n-gram to estimate.")] = 3,
    unit: Annotated[str, Option(metavar="word|char", help="Model words, or characters as for Mandarin.")] = "word",
    lexicon: Annotated[Path | None, Option(metavar="FILE", help="Estimate over this lexicon's words.")] = None,
    normalise: Annotated[
        str | None, Option(metavar="STEPS", help="Text steps to apply first, such as: spoken. See 'asrkit list'.")
    ] = None,
    ids: Annotated[bool | None, Option("--ids/--no-ids", help="Whether lines hold utterance ids.")] = None,
) -> None:
    """Estimate a Kneser-Ney n-gram as an ARPA file, or measure one's perplexity."""
    from asrkit import language
    from asrkit.corpus.consistency import word_spellings
    from asrkit.language.arpa import ARPA
    from asrkit.language.reading import in_words_of
    from asrkit.text import parse_steps

    if (out is None) == (perplexity is None):
        raise AsrkitError("give either --out FILE, to estimate a model, or --perplexity FILE, to measure one")
    if perplexity and lexicon:
        raise AsrkitError("--lexicon applies only to estimation. Leave it out, or use --out")
    steps = parse_steps(normalise)
    if out:
        rules = [file for step in steps for file in step.files()]
        ARPA.check(out, [lexicon, *rules, *(file for text in texts for file in language.text_files(text))])
    sentences = [sentence for text in texts for sentence in language.read_sentences(text, unit, ids, steps)]
    if perplexity:
        print(language.perplexity(language.read_arpa(perplexity), sentences))
    elif out:
        known = language.read_lexicon(lexicon) if lexicon else None
        vocabulary = known.words if known else None
        if known and unit == "word":
            sentences = in_words_of(known, sentences)
        if vocabulary and unit == "char":
            vocabulary = [word for word in vocabulary if len(word) == 1]
        if not known and unit == "word" and (alike := word_spellings(set().union(*sentences))):
            message = f"words that differ only in punctuation count as different words: {listing(alike, 3)}"
            logging.getLogger(__name__).warning("%s. To join them, use --normalise spoken", message)
        model = language.estimate_ngrams(sentences, order, vocabulary)
        language.write_arpa(out, model)
        sizes = ", ".join(f"{len(table.words):,} {n}-grams" for n, table in enumerate(model.tables, 1))
        logging.getLogger(__name__).info("Wrote %s: %s", out, sizes)

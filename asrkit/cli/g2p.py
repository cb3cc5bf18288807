"""``asrkit g2p``"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asrkit.cli.options import Jobs, Out, session
from asrkit.errors import AsrkitError, listing


def command(
    lexicon: Annotated[str, Argument(help="The lexicon to learn from; or 'graphemes', to spell words out.")],
    texts: Annotated[list[Path], Argument(metavar="WORDS...", help="Word lists, texts or corpora.")],
    variants: Annotated[int, Option(metavar="N", min=1, max=100, help="Guess up to N pronunciations a word.")] = 1,
    missing: Annotated[bool, Option("--missing", help="Print only the words that the lexicon lacks.")] = False,
    out: Out = None,
    ids: Annotated[bool | None, Option("--ids/--no-ids", help="Whether lines hold utterance ids.")] = None,
    jobs: Jobs = None,
) -> None:
    """Print a lexicon for some words: their own entries, and guesses for those that have none."""
    from asrkit import language
    from asrkit.language.lexicon_file import lexicon_text
    from asrkit.language.lookup import headword
    from asrkit.language.reading import lexicon_for
    from asrkit.language.spelling import distinct_words
    from asrkit.runtime.files import protect_inputs

    if out:
        protect_inputs(out, [lexicon, *(file for text in texts for file in language.text_files(text))])
    tokens = [token for text in texts for sentence in language.read_sentences(text, ids=ids) for token in sentence]
    with session(jobs):
        known = lexicon_for(lexicon, tokens)
        words = distinct_words(token if token.isalpha() or token in known else headword(token) for token in set(tokens))
        wanted = [word for word in words if word and not (missing and word in known)]
        reading = language.read_aloud(known, wanted, variants=variants)
    found = language.Lexicon.from_entries((word, each) for word in wanted for each in reading.pronunciations(word))
    if reading.unknown and not found.words:
        raise AsrkitError(f"{listing(reading.unknown)} cannot be guessed, as {reading.why_unknown()}")
    reading.report_unknown()
    if out:
        language.write_lexicon(out, found)
    else:
        sys.stdout.write(lexicon_text(found))

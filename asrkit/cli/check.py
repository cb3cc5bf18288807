"""``asrkit check``"""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asrkit.cli.options import Jobs, session
from asrkit.errors import AsrkitError


def command(
    corpus: Annotated[Path, Argument(help="A corpus in any form.")],
    lexicon: Annotated[Path | None, Option(metavar="FILE", help="List the words that this lexicon lacks.")] = None,
    against: Annotated[Path | None, Option(metavar="CORPUS", help="Find audio that is also in this corpus.")] = None,
    quick: Annotated[bool, Option("--quick", help="Read only the audio files' headers.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    jobs: Jobs = None,
) -> None:
    """Show a corpus's hours, speakers, rates and unknown words, and every problem at once."""
    from asrkit import language
    from asrkit.corpus import check_corpus

    with session(jobs):
        report = check_corpus(corpus, language.read_lexicon(lexicon) if lexicon else None, against, quick)
    print(json.dumps(report.to_dict(), ensure_ascii=False) if as_json else report, flush=True)
    if count := len(report.problems):
        raise AsrkitError(f"{corpus} has {count:,} problem{'s' * (count > 1)}. The first: {report.problems[0]}")

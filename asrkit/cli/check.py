"""``asrkit check``"""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asrkit.cli.options import Jobs, session
from asrkit.errors import AsrkitError, listing


def command(
    corpus: Annotated[Path, Argument(help="A corpus in any form, or a study's .toml file.")],
    lexicon: Annotated[Path | None, Option(metavar="FILE", help="List the words that this lexicon lacks.")] = None,
    against: Annotated[Path | None, Option(metavar="CORPUS", help="Find audio that is also in this corpus.")] = None,
    quick: Annotated[bool, Option("--quick", help="Read only the audio files' headers.")] = False,
    split: Annotated[str, Option(metavar="test|dev", help="What a study is to decode.")] = "test",
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    jobs: Jobs = None,
) -> None:
    """Show a corpus's hours, speakers, rates and unknown words, and every problem at once. Or check a study."""
    if corpus.suffix.lower() == ".toml":
        if lexicon or against or quick:
            raise AsrkitError("--lexicon, --against and --quick are for a corpus, and this is a study. Leave them out")
        with session(jobs):
            return _check_study(corpus, split, as_json)
    from asrkit import language
    from asrkit.corpus import check_corpus

    with session(jobs):
        report = check_corpus(corpus, language.read_lexicon(lexicon) if lexicon else None, against, quick)
    print(json.dumps(report.to_dict(), ensure_ascii=False) if as_json else report, flush=True)
    if count := len(report.problems):
        raise AsrkitError(f"{corpus} has {count:,} problem{'s' * (count > 1)}. The first: {report.problems[0]}")


def _check_study(path: Path, split: str, as_json: bool) -> None:
    from asrkit.study import check_study

    found = check_study(path, split)
    lines = [f"{name}: {len(found[name])} ({listing(found[name], 8)})" for name in ("systems", "conditions")]
    lines += [f"{name}: {found[name]}" for name in ("seeds", "folds") if found[name] > 1]
    for role, size in found["corpora"].items():
        lines.append(f"{role}: " + ", ".join(f"{count:,} {what}" for what, count in size.items()))
    print(json.dumps(found, ensure_ascii=False) if as_json else "\n".join([*lines, f"No problems. {found['time']}."]))

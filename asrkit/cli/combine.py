"""``asrkit combine``"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asrkit.cli.options import CTM, HYPOTHESES, Out, emit


def command(
    hypotheses: Annotated[list[Path], Argument(metavar="HYP...", help="CTM or text files, the best system first.")],
    out: Out = None,
    alpha: Annotated[
        float | None,
        Option(metavar="X", help="The weight of votes against confidences. [default: 0.5; 1 without confidences]"),
    ] = None,
    null_confidence: Annotated[
        float | None, Option(metavar="X", help="The confidence of saying nothing. [default: 0.7]")
    ] = None,
    form: Annotated[str | None, Option("--format", metavar="NAME", help="As score's --hyp-format.")] = None,
) -> None:
    """Let several systems vote on each word (ROVER)."""
    from asrkit.corpus.timed import ctm_lines
    from asrkit.runtime.files import protect_inputs
    from asrkit.scoring.combining import combine
    from asrkit.scoring.rover import NULL_CONFIDENCE

    if out:
        protect_inputs(out, hypotheses)
    null = NULL_CONFIDENCE if null_confidence is None else null_confidence
    result = combine(hypotheses, alpha=alpha, null_confidence=null, form=form)
    if result.tracks is not None:
        emit(ctm_lines((track, word) for track, words in result.tracks.items() for word in words), out, CTM)
    else:
        lines = (text if result.by_position else f"{name} {text}".rstrip() for name, text in result.texts.items())
        emit("".join(line + "\n" for line in lines), out, HYPOTHESES)

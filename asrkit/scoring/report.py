"""Scores as plain text for a terminal: totals, tables, aligned lines and confusions."""

from collections.abc import Mapping, Sequence

from rich.cells import cell_len

from asrkit.errors import listing
from asrkit.scoring.bootstrap import ENOUGH_SPEAKERS
from asrkit.scoring.comparison import Comparison
from asrkit.scoring.contrast import won_and_lost
from asrkit.scoring.normalisation import UNITS
from asrkit.scoring.scores import Score


def summary(score: Score) -> str:
    """The error rate and the sentence error rate, with their counts."""
    missing = f"; with no hypothesis {len(score.missing):,}" if score.missing else ""
    sentences = f"with errors {score.sentence_errors:,} / sentences {len(score.utterances):,}"
    return f"{score}\nSER {score.sentence_error_rate:.2%}: {sentences}{missing}"


def method(score: Score) -> str:
    """How the text was normalised, and what the intervals resample."""
    blocks = score.resampled
    if blocks == "utterances":
        blocks += f", as fewer than {ENOUGH_SPEAKERS} speakers are known"
    return f"Text: {score.normalisation}. Intervals resample {blocks}."


def score_table(heading: str, scores: Mapping[str, Score]) -> str:
    """A row for each speaker or system."""
    first = next(iter(scores.values()))
    rows = [[heading, "sentences", UNITS[first.normalisation.unit][1], "sub", "del", "ins", "errors"]]
    rows[0] += [f"{first.measure} %", "95% interval", "SER %"]
    for name, score in scores.items():
        counts = (score.reference_length, score.substitutions, score.deletions, score.insertions, score.errors)
        rates = [f"{100 * score.error_rate:.2f}", _range(score.interval, ""), f"{100 * score.sentence_error_rate:.2f}"]
        rows.append([name, *(f"{count:,}" for count in (len(score.utterances), *counts)), *rates])
    return _table(rows)


def group_table(heading: str, scores: Mapping[str, Score]) -> str:
    """A row for each group, and which of their intervals rest on too few speakers."""
    few = [name for name, score in scores.items() if score.resampled != "speakers"]
    note = f"\nWith under {ENOUGH_SPEAKERS} speakers, these intervals resample utterances: {listing(few, 5)}."
    return score_table(heading, scores) + note * bool(few)


def comparison_table(baseline: str, comparisons: Mapping[str, Comparison]) -> str:
    """A row for each system that was compared with the baseline."""
    rows = [[f"against {baseline}", "points", "95% interval", "bootstrap p", "MAPSSWE p", "verdict"]]
    for name, result in comparisons.items():
        verdict = "not significant" if not result.significant else "better" if result.difference < 0 else "worse"
        p_values = (_p_value(result.adjusted_p_value), _p_value(result.adjusted_mapsswe_p_value))
        rows.append([name, f"{100 * result.difference:+.2f}", _range(result.interval, "+"), *p_values, verdict])
    holm = f" Both p-values are Holm-adjusted for {len(comparisons)} comparisons." if len(comparisons) > 1 else ""
    return f"{_table(rows)}\nThe verdict is the bootstrap's, at 5%.{holm}"


def confusion_table(score: Score, most: int) -> str:
    """The commonest substitutions, deletions and insertions."""
    rows = [
        [said or "(inserted)", heard or "(deleted)", f"{count:,}"]
        for (said, heard), count in score.confusions().most_common(most)
    ]
    return _table([["reference", "hypothesis", "count"], *rows], text_columns=2)


def contrast_table(system: Score, baseline: Score, most: int) -> str:
    """The tokens on which a system gains most over the baseline, and those on which it loses most."""
    won, lost = won_and_lost(system, baseline)
    rows = [
        [each.token, *(f"{count:,}" for count in each[1:]), f"{each.change:+,}"]
        for each in [*won[:most], *lost[:most][::-1]]
    ]
    return _table([["won and lost", "said", "errors", "baseline's", "change"], *rows])


def aligned_lines(score: Score, width: int) -> str:
    """Every utterance's reference above its hypothesis."""
    return "\n\n".join(
        "\n".join([f"{one.id}: errors {one.errors} / {one.reference_length}", *one.lines(width)])
        for one in score.utterances
    )


def _range(interval: tuple[float, float], sign: str) -> str:
    return " to ".join(f"{100 * end:{sign}.2f}" for end in interval)


def _p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def _table(rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    """Text to the left and figures to the right. No cell is ever cut short to fit the terminal."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        lines.append("  ".join(cell + gaps[k] if k < text_columns else gaps[k] + cell for k, cell in enumerate(row)))
    return "\n".join(lines)

"""Scores as HTML that carries its own styles, for notebooks and pages."""

from collections.abc import Sequence
from html import escape
from itertools import islice

from asrkit.scoring.alignment import Alignment

COLOURS = {"S": "#ffe2b8", "D": "#fbd0d0", "I": "#cfe5fb"}

_UTTERANCES, _STEPS = 5, 200


def alignment_html(alignment: Alignment) -> str:
    """The reference above the hypothesis, token against token, with the errors in colour."""
    cells = [
        '<span style="display:inline-block;margin:1px;padding:0 3px;border-radius:3px;text-align:center;'
        + (f"color:#1b1b1b;background:{COLOURS[edit]}" if edit in COLOURS else "")
        + f'">{escape(said or "—")}<br>{escape(heard or "—")}</span>'
        for edit, said, heard in islice(alignment.steps(), _STEPS)
    ]
    more = f" and {len(alignment.edits) - _STEPS:,} more" * (len(alignment.edits) > _STEPS)
    return f'<div style="line-height:1.25;text-align:left;overflow-wrap:anywhere">{"".join(cells)}{more}</div>'


def score_html(summary: str, worst: Sequence[Alignment]) -> str:
    """A score's ``summary``, over the first few of its ``worst`` utterances."""
    rows = [f"<tr><td>{escape(each.id)}</td><td>{alignment_html(each)}</td></tr>" for each in worst[:_UTTERANCES]]
    head = '<tr><th>most errors</th><th style="text-align:left">reference over hypothesis</th></tr>'
    return f"<p>{escape(summary)}</p>" + (f"<table>{head}{''.join(rows)}</table>" if rows else "")

"""A table for a paper, in LaTeX. Users' names stay text."""

import re

from asrkit.study.report.plain_text import caption
from asrkit.study.report.tables import Entry, Table

_COLUMN = 60  # Characters. A table with more is too wide for one column of two, even a little shrunk.
_GREEK = "αβγδεζηθικλμνξοπρςστυφχψωΓΔΘΛΞΠΣΦΨΩ\N{MICRO SIGN}"
_GREEK_NAMES = (
    r"\alpha \beta \gamma \delta \epsilon \zeta \eta \theta \iota \kappa \lambda \mu \nu \xi o \pi \rho \varsigma "
    r"\sigma \tau \upsilon \phi \chi \psi \omega \Gamma \Delta \Theta \Lambda \Xi \Pi \Sigma \Phi \Psi \Omega \mu"
)
_ESCAPES = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{letter: f"${name}$" for letter, name in zip(_GREEK, _GREEK_NAMES.split(), strict=True)},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, these would be read as arguments of the line break or rule before it.
    "[": "{[}",
    "*": "{*}",
}


def as_latex(table: Table, intervals: bool) -> str:
    """A float for the booktabs package. A wide one spans both columns of a page, and shrinks if it must."""

    def cell(entry: Entry) -> str:
        value = rf"\textbf{{{entry.value}}}" if entry.best else _escaped(entry.value)
        value = re.sub(r"^-(?=\d)", "$-$", value)
        mark = "$^*$" if entry.verdict else r"\phantom{$^*$}"
        return value + mark + rf" & {{\scriptsize {entry.interval.replace('-', '$-$')}}}" * intervals

    def heading(parts: list[str]) -> str:
        stacked = r"\shortstack{" + r" \\ ".join(map(_escaped, parts)) + "}" if parts[1:] else _escaped(parts[0])
        return rf"\multicolumn{{2}}{{c}}{{{stacked}}}" if intervals else stacked

    headings = [re.split(r" (?=[\w.]+=|\S+ dB$)", name) for name in table.columns[1:]]  # A line for each option.
    width = max(len(row.label) for row in table.rows)
    width += sum(max(14 if intervals else 5, *map(len, parts)) + 2 for parts in headings)
    kind = "table*" if width > _COLUMN else "table"
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}",
        rf"\begin{{{kind}}}",
        r"\centering",
        rf"\caption{{{_escaped(caption(table, intervals))}}}",
        rf"\label{{tab:{re.sub('[^A-Za-z0-9]+', '-', table.name)}{'-intervals' * intervals}}}",
        r"\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{('r@{}l' if intervals else 'r') * len(headings)}}}",
        r"\toprule",
        " & ".join([_escaped(table.columns[0]), *map(heading, headings)]) + r" \\",
        r"\midrule",
    ]
    for row in table.rows:
        label = rf"\emph{{{_escaped(row.label)}}}" if row.mean else _escaped(row.label)
        lines.append(" & ".join([label, *map(cell, row.entries)]) + r" \\")
        lines += [r"\addlinespace"] * (row.mean and row is not table.rows[-1])
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}}", rf"\end{{{kind}}}", ""])


def _escaped(text: str) -> str:
    return "".join(_ESCAPES.get(character, character) for character in text)

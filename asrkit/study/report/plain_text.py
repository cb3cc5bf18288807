"""A table as plain text or Markdown. Users' names stay text."""

import re
import textwrap

from rich.cells import cell_len

from asrkit.study.report.opening import Passage
from asrkit.study.report.tables import Entry, Table

_INTERVALS = "Brackets hold 95% intervals."
_BOLD = "The best are in bold."
_GAP = 2


def as_text(table: Table, width: int) -> str:
    """With intervals if they fit in ``width`` characters. If the rates alone do not, the columns come in blocks."""
    columns = _text_columns(table, table.has_intervals)
    intervals = table.has_intervals and sum(cell_len(column[0]) + _GAP for column in columns) <= width + _GAP
    labels, *columns = columns if intervals else _text_columns(table, False)
    blocks: list[list[list[str]]] = []
    for column in columns:
        if not blocks or sum(cell_len(each[0]) + _GAP for each in blocks[-1]) + cell_len(column[0]) > width:
            blocks.append([labels])
        blocks[-1].append(column)
    parts = [table.title]
    for block in blocks:
        header, *lines = ((" " * _GAP).join(cells) for cells in zip(*block, strict=True))
        parts += ["", header.rstrip(), "-" * cell_len(header)]
        for row, line in zip(table.rows, lines, strict=True):
            parts += [line.rstrip(), ""] if row.mean and row is not table.rows[-1] else [line.rstrip()]
    note = textwrap.wrap(f"{table.note} {_INTERVALS * intervals}", min(width, 100))
    return "\n".join([*parts, "", *note]).rstrip()


def passage_text(passage: Passage, width: int) -> str:
    """The heading, with the paragraphs indented below it."""
    indent = "  " * bool(passage.heading)
    wrapper = textwrap.TextWrapper(min(width, 120), indent, indent * 2, break_long_words=False, break_on_hyphens=False)
    return "\n".join(filter(None, [passage.heading, *map(wrapper.fill, passage.paragraphs)]))


def as_markdown(table: Table, intervals: bool) -> str:
    """A pipe table, with its caption above."""

    def cell(entry: Entry) -> str:
        value = f"**{entry.value}**" if entry.best else _markdown(entry.value)
        return value + r"\*" * bool(entry.verdict) + f" {entry.interval}".rstrip() * intervals

    lines = [[_markdown(name) for name in table.columns], [":--"] + ["--:"] * (len(table.columns) - 1)]
    lines += [[_markdown(row.label), *map(cell, row.entries)] for row in table.rows]
    return _markdown(caption(table, intervals)) + "\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def caption(table: Table, intervals: bool) -> str:
    """The title and the notes, for formats that have bold type."""
    bold = any(entry.best for row in table.rows for entry in row.entries)
    return " ".join(filter(None, [f"{table.title}.", table.note, _INTERVALS * intervals, _BOLD * bold]))


def _text_columns(table: Table, intervals: bool) -> list[list[str]]:
    columns = [_padded([table.columns[0], *(row.label for row in table.rows)], left=True)]
    for index, name in enumerate(table.columns[1:]):
        entries = [row.entries[index] for row in table.rows]
        cells = [entry.value + ("*" if entry.verdict else " ") for entry in entries]
        if intervals:
            ranges = _padded([entry.interval for entry in entries], left=True)
            cells = [f"{cell} {ends}" for cell, ends in zip(_padded(cells), ranges, strict=True)]
        columns.append(_padded([name, *cells], left=True) if intervals else _padded([name + " ", *cells]))
    return columns


def _padded(cells: list[str], left: bool = False) -> list[str]:
    width = max(map(cell_len, cells))
    spaces = [" " * (width - cell_len(cell)) for cell in cells]
    return [cell + space if left else space + cell for cell, space in zip(cells, spaces, strict=True)]


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)

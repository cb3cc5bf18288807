"""Transcript files with one entry for each utterance, read as ``{id: text}``."""

import re
from collections.abc import Iterator

from asrkit.corpus.tables import by_id, numbered_lines, read_keyed_lines
from asrkit.errors import AsrkitError
from asrkit.files import PathLike, read_text

# Sphinx's decoders write their score after the id.
_TRN_ID = re.compile(r"\(\s*([^\s()]+)(?:\s+-?\d+)?\s*\)")


def read_kaldi_text(path: PathLike) -> dict[str, str]:
    """``id words`` lines."""
    return {name: text for name, (_, text) in read_keyed_lines(path).items()}


def read_trn(path: PathLike) -> dict[str, str]:
    """NIST's and Sphinx's ``words (id)`` lines, without ``<s>`` and ``</s>``. Braces and brackets stay in the text."""
    return {name: text for name, (_, text) in by_id(path, _trn_entries(path)).items()}


def _trn_entries(path: PathLike) -> Iterator[tuple[int, str, str]]:
    for number, line in numbered_lines(read_text(path)):
        if line.startswith(";;"):
            continue
        bracket = max(line.rfind("("), 0)
        name = _TRN_ID.fullmatch(line, bracket)
        if not name:
            raise AsrkitError(f"{path}, line {number}: no utterance id. End each line with one, as in: yes please (a1)")
        yield number, name[1], line[:bracket].strip().removeprefix("<s>").removesuffix("</s>").strip()

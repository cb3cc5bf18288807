"""Transcript files with one entry for each utterance, read as ``{id: text}``."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import PureWindowsPath

from asrkit.corpus.tables import by_id, numbered_lines, read_keyed_lines
from asrkit.errors import AsrkitError
from asrkit.files import PathLike, read_text

# Sphinx's decoders write their score after the id.
_TRN_ID = re.compile(r"\(\s*([^\s()]+)(?:\s+-?\d+)?\s*\)")
MLF_HEADER = "#!MLF!#"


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
        name = _trn_id(line)
        if not name:
            raise AsrkitError(f"{path}, line {number}: no utterance id. End each line with one, as in: yes please (a1)")
        yield number, name[1], line[: name.start()].strip().removeprefix("<s>").removesuffix("</s>").strip()


def read_mlf(path: PathLike) -> dict[str, str]:
    """An HTK master label file's labels, by file name without folder or extension. Of an N-best list, the first."""
    return {name: text for name, (_, text) in by_id(path, _mlf_entries(path)).items()}


def _mlf_entries(path: PathLike) -> Iterator[tuple[int, str, str]]:
    lines = numbered_lines(read_text(path))
    for first, pattern in lines:
        if pattern == MLF_HEADER:
            continue
        if not re.fullmatch('"[^"]+"', pattern):
            raise AsrkitError(f'{path}, line {first}: expected a file name such as "*/a1.lab", with its labels below')
        labels, best = [], True
        for number, line in lines:
            if line == "." or line.endswith(('.lab"', '.rec"')):
                break
            best = best and line != "///"
            if best:
                labels.append(_mlf_label(line, f"{path}, line {number}"))
        else:
            line = ""
        if line != ".":
            raise AsrkitError(f"{path}, line {first}: the labels of {pattern} do not end. Add a line with only a '.'")
        yield first, PureWindowsPath(pattern.strip('"')).stem, " ".join(labels)


def _mlf_label(line: str, place: str) -> str:
    """The name in ``[start [end]] name [score] ...``, which HTK may quote, and escapes byte by byte."""
    label = re.sub(r"^(?:\d+\s+){0,2}", "", line)
    quoted = re.match(r"""(["'])(.+?)\1(?!\S)""", label)
    name = quoted[2] if quoted else label.split()[0]
    try:
        return re.sub(rb"\\(?:([0-3][0-7]{2})|(.))", lambda m: m[2] or bytes([int(m[1], 8)]), name.encode()).decode()
    except UnicodeDecodeError:
        raise AsrkitError(f"{place}: the escapes in this label are not UTF-8. Write the labels in UTF-8") from None


def looks_like_trn(text: str) -> bool:
    """Whether the first lines all end with an id in brackets, or half do and their first words make worse ids."""
    lines = [line for _, line in islice(numbered_lines(text), 100) if not line.startswith(";;")]
    names = [name[1] for name in map(_trn_id, lines) if name]
    kaldi = len(set(names)) < len({line.split(None, 1)[0] for line in lines}) == len(lines)
    return len(names) == len(lines) or (2 * len(names) >= len(lines) and not kaldi)


def _trn_id(line: str) -> re.Match[str] | None:
    return _TRN_ID.fullmatch(line, max(line.rfind("("), 0))

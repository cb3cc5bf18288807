"""Transcript files with one entry for each utterance, read as ``{id: text}``."""

import re
from collections.abc import Container, Iterator
from itertools import islice
from pathlib import Path, PureWindowsPath

from asrkit.corpus.rows import by_id, keyed_lines, numbered_lines
from asrkit.errors import AsrkitError
from asrkit.runtime.files import PathLike, read_text

# Sphinx's decoders write their scores after the id.
_TRN_ID = re.compile(r"\(\s*([^\s()]+)((?:\s+[-+]?\d[\d.e+-]*)*)\s*\)")
_FILLER = r"</?s>|<sil>|\+\+\S+\+\+"
_SPHINX_MARK = re.compile(rf"(?<!\S)(?:{_FILLER})(?!\S)|\w\(\d+\)(?!\S)", re.IGNORECASE)
_NOT_SPOKEN = re.compile(rf"(?<!\S)(?:{_FILLER}|\[\S+\]|\(null\))(?!\S)|(?<=\S)\(\d+\)(?!\S)|</?s>", re.IGNORECASE)
_NUMBERED_WORD = re.compile(r"\w\(\d\)$")
SPHINX_SUFFIXES = (".transcription", ".match")
MLF_HEADER = "#!MLF!#"


def read_kaldi_text(path: PathLike) -> dict[str, str]:
    """``id words`` lines."""
    return by_id(path, keyed_lines(read_text(path)))


def without_sphinx_marks(text: str, fillers: Container[str] = ()) -> str:
    """The words alone: no silences, noises or other lower-case ``fillers``, and no numbers that pick a pronunciation.

    >>> without_sphinx_marks("<s> <sil> ZERO(2) ++NOISE++ [COUGH] UM ONE </s>", {"um"})
    'ZERO ONE'
    """
    return " ".join([word for word in _NOT_SPOKEN.sub("", text).split() if word.lower() not in fillers])


def read_trn(path: PathLike) -> dict[str, str]:
    """NIST's and Sphinx's ``words (id)`` lines, without Sphinx's marks. NIST's braces and brackets stay in the text."""
    return read_styled_trn(path)[0]


def read_styled_trn(path: PathLike) -> tuple[dict[str, str], bool]:
    """The texts, and whether the file is Sphinx's, as its suffix, a score after an id or one of its marks shows."""
    entries, scored = [], False
    for number, line in numbered_lines(read_text(path)):
        if line.startswith(";;"):
            continue
        if not (found := _trn_id(line)):
            raise AsrkitError(f"{path}, line {number}: no utterance id. End each line with one, as in: yes please (a1)")
        scored = scored or bool(found[2])
        entries.append((number, found[1], line[: found.start()].strip()))
    texts = by_id(path, entries)
    whole = "\n".join(texts.values())
    marked = any(sign in whole for sign in "<+(") and ("<s>" in whole or _SPHINX_MARK.search(whole))
    if not (marked or Path(path).suffix.lower() in SPHINX_SUFFIXES or scored):
        return {name: untagged(text) for name, text in texts.items()} if ";" in whole else texts, False
    fillers = _listed_fillers(Path(path))
    return {name: without_sphinx_marks(text, fillers) for name, text in texts.items()}, True


def untagged(text: str) -> str:
    """Without the tags that NIST's formats allow after a word, as in ``yes;tag``. ``\\;`` is a semicolon in a word."""
    return re.sub(r"(?<=[^\s\\]);[^\s{}/]+", "", text).replace("\\;", ";") if ";" in text else text


def read_hypseg(path: PathLike) -> dict[str, str]:
    """Sphinx's ``id S scale T total A acoustic L language``, then ``frame acoustic language word`` for each word."""
    entries = []
    for line, name, rest in keyed_lines(read_text(path)):
        fields = rest.split()
        numbers = [field for k, field in enumerate(fields[8:]) if k % 4 < 3]
        if fields[:8:2] != list("STAL") or len(fields) % 4 != 1 or not all(re.match(r"-?\d+$", k) for k in numbers):
            raise AsrkitError(f"{path}, line {line}: not a line of Sphinx's -hypseg. Score the file of -hyp instead")
        entries.append((line, name, without_sphinx_marks(" ".join(fields[11::4]))))
    return by_id(path, entries)


def _listed_fillers(path: Path) -> set[str]:
    """The words of SphinxTrain's ``NAME.filler``, which stands beside ``NAME_train.transcription``."""
    listings = [each for each in path.parent.glob("*.filler") if path.name.startswith(each.stem)]
    return {word.lower() for each in listings for _, word, _ in keyed_lines(read_text(each))}


def read_mlf(path: PathLike) -> dict[str, str]:
    """An HTK master label file's labels, by file name without folder or extension. Of an N-best list, the first."""
    return by_id(path, _mlf_entries(path))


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
                labels.append(mlf_label(line, f"{path}, line {number}"))
        else:
            line = ""
        if line != ".":
            raise AsrkitError(f"{path}, line {first}: the labels of {pattern} do not end. Add a line with only a '.'")
        yield first, PureWindowsPath(pattern.strip('"')).stem, " ".join(labels)


def mlf_label(line: str, place: str) -> str:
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
    names = [name[1] for name in map(_trn_id, lines) if name and not _NUMBERED_WORD.search(name.string)]
    kaldi = len(set(names)) < len({line.split(None, 1)[0] for line in lines}) == len(lines)
    return len(names) == len(lines) or (2 * len(names) >= len(lines) and not kaldi)


def _trn_id(line: str) -> re.Match[str] | None:
    return _TRN_ID.fullmatch(line, max(line.rfind("("), 0))

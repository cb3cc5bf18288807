"""Text files whose names do not give their format: what the lines are, and whether they start with ids."""

import re
import string
from itertools import islice
from pathlib import Path

from asrkit.corpus import rows as tables
from asrkit.corpus import transcripts
from asrkit.errors import AsrkitError
from asrkit.scoring.columns import is_heading_row
from asrkit.scoring.transcripts import Transcripts

_TIME = r"-?\d*\.\d+"
_LAYOUTS = {
    "ctm": rf"\S+\s+\S+\s+{_TIME}\s+{_TIME}\s+\S+(\s+[\d.]+)?",
    "stm": rf"\S+\s+\S+\s+\S+\s+{_TIME}\s+{_TIME}(\s.*)?",
    "hypseg": r"\S+\s+S\s+-?\d+\s+T\s+-?\d+\s+A\s+-?\d+\s+L\s.*",
}
_SECONDS_SPAN = r"(\S+\s+)?\[?\d[\d:]*[.,]\d+(\s+|\s*-->\s*)\d[\d:]*[.,]\d+\]?\s.*"
_WHOLE_SPAN = r"(\S+\s+){0,3}(0|\d{3,})\s+[1-9]\d{2,}\s+[^\d\s].*"  # In milliseconds, frames or samples.
# Layouts that would be scored as words, each with what to do about it.
_FOREIGN = {
    r'[\[{]\s*".*|\[\s*\{.*': "this is JSON. Give the file the suffix .json",
    rf"{_SECONDS_SPAN}|{_WHOLE_SPAN}": (
        "the times would count as words. Write a table with columns id and text, or an STM or CTM file"
    ),
    r"[^\s,;|]*[\d_][^\s,;|]*(\||[,;][^\s\d]).*|[^\t]+\t[^\t]*\t[^\t]* [^\t]*(\t.*)?|[^\t]+\t[^\t]* [^\t]*\t[-\d.e]+": (
        "these are columns with no headings. Add a first row that names them, such as id and text"
    ),
}
_HEADING = re.compile(
    r"(?:utt\w*|id)\s+(?:text|transcript(?:ion)?|sentence|words|ref(?:erence)?|hyp(?:othesis)?)", re.I
)
_ID = re.compile(r"[0-9_/\\]|\w[-.]\w|^[A-Za-z]$|^utt")
_SENTENCE_OPENERS = frozenset({"the", "this", "that", "there", "it", "he", "she", "we", "they", "you", "and", "what"})


def format_of_text(path: Path, text: str) -> str | None:
    """The format that the first lines show, or ``None`` for lines of words, with or without ids."""
    first = [line for _, line in islice(tables.numbered_lines(text[:100_000]), 100) if not line.startswith(";;")]
    if not first:
        return None
    if first[0].startswith(transcripts.MLF_HEADER):
        return "mlf"
    if any(is_heading_row(re.split("[,;\t|]", line[:1000])) for line in first[: tables.MOST_TITLE_LINES]):
        return "table"
    if transcripts.looks_like_trn(text):
        return "trn"
    for form, layout in _LAYOUTS.items():
        if all(re.fullmatch(layout, line) for line in first):
            return form
    if first[0].startswith("WEBVTT") or any(re.match(r"[\d:.,]+ --> [\d:.,]+$", line) for line in first):
        raise AsrkitError(f"{path}: subtitles are not read. Write their words as lines of: id words")
    for layout, remedy in _FOREIGN.items():
        if 2 * sum(bool(re.fullmatch(layout, line[:1000])) for line in first) > len(first):
            raise AsrkitError(f"{path}: {remedy}. If the lines are 'id words', name the format kaldi")
    return None


def read_lines(path: Path, text: str, form: str | None, reference: Transcripts | None) -> Transcripts:
    """``id words`` lines, or lines of words alone. With no ``form``, a hypothesis is laid out like its reference."""
    if form == "plain":
        return _plain(path, text)
    parts = list(tables.keyed_lines(text))
    if parts and form is None and _HEADING.fullmatch(f"{parts[0][1]} {parts[0][2]}"):
        del parts[0]
    doubtful: list[str] = []
    if form is None and (not reference or reference.by_position or reference.doubtful):
        firsts = [part[1] for part in parts]
        doubtful = _wordlike(path, text, firsts)
        mostly = 2 * len(doubtful) >= len(firsts) > 0
        if reference and reference.by_position:
            if mostly or not parts:
                return _plain(path, text)
        elif mostly and not reference and _are_words(doubtful, any(part[2] for part in parts)):
            return _plain(path, text)
        elif reference and len(set(firsts)) < len(firsts):
            raise in_doubt(reference)
    return Transcripts(str(path), tables.by_id(path, parts), doubtful=doubtful)


def in_doubt(reference: Transcripts) -> AsrkitError:
    """The error for lines that may or may not start with ids."""
    return AsrkitError(
        f"{reference.name}: '{reference.doubtful[0]}' may be an utterance id or a word. Add --ref-format kaldi if "
        "each line starts with its id, or --ref-format plain if lines have no ids. Remove any title or comment"
    )


def _wordlike(path: Path, text: str, firsts: list[str]) -> list[str]:
    """The first fields that might be words."""
    if all(map(_ID.search, firsts)):
        lowered = set(map(str.lower, firsts))
        is_english = lowered <= {"a", "i"} and ("i" in lowered or len(firsts) > 1)
        return firsts if is_english or _are_like_the_rest(text, firsts) else []
    if (path.with_name("utt2spk").exists() and path.stem == "text") or _ids_end_in_tabs(text):
        return []
    return [first for first in firsts if len(first) == 1 or not _ID.search(first)]


def _ids_end_in_tabs(text: str) -> bool:
    return all(re.fullmatch(r"\S+(\t[^\t]*)?", line) for _, line in tables.numbered_lines(text)) and "\t" in text


def _are_like_the_rest(text: str, firsts: list[str]) -> bool:
    """Whether the lines start with numbers or letters, as other words in them do, and these do not count the lines."""
    digits = all(map(str.isdigit, firsts))
    if not digits and not all(len(first) == 1 and first.isalpha() for first in firsts):
        return False
    others = [word for _, line in tables.numbered_lines(text) for word in line.split()[1:]]
    if not digits:
        counted = "".join(firsts).lower() == string.ascii_lowercase[: len(firsts)]
        return not counted and any(len(word) == 1 and word.isalpha() and word not in "aAI" for word in others)
    counted = firsts in ([str(start + k) for k in range(len(firsts))] for start in (0, 1))
    numbers = [word for word in others if word.isdigit()]
    if counted and (len(firsts) > 2 or len(numbers) < len(others)):
        return False
    if len(numbers) < len(others) and firsts == sorted(firsts, key=lambda first: (len(first), first)):
        return False
    return not others or max(map(len, firsts)) <= max(map(len, numbers), default=0)


def _are_words(firsts: list[str], followed: bool) -> bool:
    """Ids do not repeat, have words after them, and are not words such as 'the'."""
    return len(set(firsts)) < len(firsts) or not followed or not _SENTENCE_OPENERS.isdisjoint(map(str.lower, firsts))


def _plain(path: Path, text: str) -> Transcripts:
    lines = text.removesuffix("\n").split("\n") if text else []
    return Transcripts(str(path), {str(number): line for number, line in enumerate(lines, 1)}, by_position=True)

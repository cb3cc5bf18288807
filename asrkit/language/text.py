"""The sentences of a text file or of a corpus's transcripts."""

import os
import re
from pathlib import Path

from asrkit.chain import ChainLike
from asrkit.corpus import CorpusLike, load_corpus
from asrkit.corpus.rows import is_table, read_table, starts_with_headings
from asrkit.corpus.transcripts import MLF_HEADER, read_kaldi_text, read_mlf, read_trn
from asrkit.errors import AsrkitError, unknown
from asrkit.language.spelling import BEGIN, END, MARKERS
from asrkit.runtime.files import PathLike, read_text
from asrkit.text.chains import parse_steps
from asrkit.text.step import through

_CHARACTER = re.compile(r"<[^<>\s]{1,30}>|\S")
_MARKER = re.compile(f"({'|'.join(MARKERS)})", re.IGNORECASE)
_ID = re.compile(r"[^0-9_]*[0-9_].*")
_BRACKETED = re.compile(r"\(\S+\)")
_OTHER_FORMATS = {
    r"(iARPA\s+)?\\data\\": "an ARPA language model",
    r"#JSGF": "a JSGF grammar",
    r'File type = "ooTextFile': "a Praat file",
    r"WEBVTT|\d+\n\d\d:\d\d:\d\d,\d+ -->": "a subtitle file",
    r'[\[{]\s*[{"][^\n]*":|[\[{]\s*\n\s*[{"]': "JSON",
    r"<\?xml|<!DOCTYPE|<html": "XML or HTML",
    r"(;;.*\n)*\S+[ \t]+\S+([ \t]+\S+)?[ \t]+\d+\.\d+[ \t]+\d+\.\d+[ \t]": "a CTM or STM file, with times",
    r"(\d+(\.\d+)?[ \t]+\d+(\.\d+)?[ \t]+\S.*(\n|\Z)){2}": "a label file, with times",
}


def read_sentences(
    source: CorpusLike, unit: str = "word", ids: bool | None = None, normalise: ChainLike | None = None
) -> list[list[str]]:
    """The words of each line of a text file, or of each transcript of a corpus, without <s> and </s>.

    ``unit="char"`` gives characters instead. ``ids`` says whether a file's lines are ``id words`` or ``words (id)``;
    it is needed only if they seem to be. ``normalise`` is a chain of text steps for each sentence.
    """
    if unit not in ("word", "char"):
        raise unknown("unit", unit, ["word", "char"])
    if isinstance(source, str | os.PathLike) and is_table(source):
        lines = [row.cells["text"] for row in read_table(source, required=["text"])]
    elif isinstance(source, str | os.PathLike) and not Path(source).is_dir():
        lines = _lines(source, ids)
    else:
        lines = [" ".join(words) for words in load_corpus(source).transcripts().values()]
    split = _CHARACTER.findall if unit == "char" else str.split
    shared: dict[str, str] = {}  # One object for each spelling saves most of the memory.
    sentences = []
    steps = parse_steps(normalise)
    for line in lines:
        if steps:  # They would take the markers apart.
            line = "".join(f" {part} " if n % 2 else through(steps, part) for n, part in enumerate(_MARKER.split(line)))
        words = split(line)
        if "<" in line:
            words = [word for word in words if word.lower() not in (BEGIN, END)]
        if words:
            sentences.append(list(map(shared.setdefault, words, words, strict=True)))
    if not sentences:
        name = source if isinstance(source, str | os.PathLike) else "the corpus"
        raise AsrkitError(f"{name} has no sentences. Write one on each line")
    return sentences


def text_files(source: PathLike) -> list[Path]:
    """The files behind a text or a corpus, which no output may replace."""
    return load_corpus(source).files() if Path(source).is_dir() else [Path(source)]


def _lines(path: PathLike, ids: bool | None) -> list[str]:
    text = read_text(path).replace("\ufeff", "")
    start = text[:10_000].lstrip()
    if start.startswith(MLF_HEADER):
        return list(read_mlf(path).values())
    if starts_with_headings(start):
        return [row.cells["text"] for row in read_table(path, required=["text"])]
    for opening, what in _OTHER_FORMATS.items() if ids is not False else ():
        if re.match(opening, start):
            advice = "Give one sentence on each line, or a corpus. If these are all words, pass --no-ids (ids=False)"
            raise AsrkitError(f"{path} seems to be {what}. {advice}")
    lines = text.split("\n")
    sample = [words for line in lines[:1000] if (words := line.split())]
    most = len(sample) - max(len(sample) // 10, len(sample) > 2)  # A title or a comment does not hide the ids.
    ends = [words[-1] for words in sample if _BRACKETED.fullmatch(words[-1])]
    ends_in_ids = len(ends) >= most
    if ids:
        return list((read_trn if ends_in_ids else read_kaldi_text)(path).values())
    starts = list(dict.fromkeys(words[0] for words in sample if _ID.fullmatch(words[0])))
    starts_with_ids = len(starts) >= most
    if ids is None and len(sample) > 1 and max(map(len, sample)) > 1 and (starts_with_ids or ends_in_ids):
        raise AsrkitError(
            f"{path}: each line seems to hold an utterance id, such as '{(ends if ends_in_ids else starts)[0][:60]}'. "
            "Pass --ids (ids=True) to leave them out, or --no-ids (ids=False) if they are words"
        )
    return lines

"""Reading a folder of audio, whose transcripts are in the files' names or in text files beside them."""

import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path

from asrkit.corpus.corpus import Corpus
from asrkit.corpus.manifest import Problems, file_ids, without_spaces
from asrkit.corpus.recording import Recording, Segment
from asrkit.corpus.transcripts import read_kaldi_text
from asrkit.corpus.utterance import Utterance
from asrkit.errors import AsrkitError, listing
from asrkit.files import read_text

AUDIO_SUFFIXES = (".wav", ".flac", ".sph", ".gsm", ".ogg", ".opus", ".mp3", ".aiff", ".aif", ".au", ".caf", ".w64")
UNSUPPORTED_SUFFIXES = (".amr", ".awb", ".m4a", ".aac", ".wma", ".webm")
TRANSCRIPT_SUFFIXES = (".txt", ".lab")
MOST_WILDCARDS = 4

_FIELD = re.compile(r"(\{\w+\}|\*)")
_FIELD_NAMES = {"word": "text", "words": "text", "label": "text", "spk": "speaker"}

logger = logging.getLogger(__name__)


def is_pattern(path: Path) -> bool:
    """Whether a path holds a ``{field}`` or a ``*``."""
    return bool(_FIELD.search(str(path)))


def audio_files(folder: Path) -> list[str]:
    """The audio files in and below a folder, sorted."""
    return [path for path in _files(folder) if path.lower().endswith(AUDIO_SUFFIXES + UNSUPPORTED_SUFFIXES)]


def read_folder(folder: Path, problems: Problems) -> Corpus:
    """Every audio file in and below a folder."""
    paths = audio_files(folder)
    if not paths:
        raise AsrkitError(f"{folder} holds neither wav.scp nor audio files. Give a corpus's folder, table or pattern")
    return _corpus({path: {} for path in paths}, folder, str(folder), problems)


def read_pattern(pattern: Path, problems: Problems) -> Corpus:
    """The files that match a path such as ``recordings/{text}_{speaker}_{take}.wav``."""
    fixed = next(index for index, part in enumerate(pattern.parts) if _FIELD.search(part))
    folder = Path(*pattern.parts[:fixed]).absolute()
    expression = _expression("/".join(pattern.parts[fixed:]))
    candidates = [path for path in _files(folder) if path.lower().endswith(pattern.suffix.lower())]
    if is_pattern(Path(pattern.suffix)) or not pattern.suffix:
        candidates = audio_files(folder)
    names = {path: path[len(str(folder)) :].replace(os.sep, "/").lstrip("/") for path in candidates}
    fields = {path: found.groupdict() for path, name in names.items() if (found := expression.fullmatch(name))}
    others = listing((name for path, name in names.items() if path not in fields), 3)
    if not fields:
        found_instead = f"Change it to fit names such as {others}" if others else f"{folder} has no such audio files"
        raise AsrkitError(f"no file matches the pattern {pattern}. {found_instead}")
    if others:
        logger.warning("%d files do not match %s, and are left out: %s", len(names) - len(fields), pattern, others)
    return _corpus(fields, folder, str(pattern), problems)


def _expression(pattern: str) -> re.Pattern[str]:
    """A field never holds a character that stands next to a field, so that a name can be split in only one way."""
    parts = _FIELD.split(pattern)
    if pattern.count("*") > MOST_WILDCARDS or not all(parts[2:-1:2]):
        raise AsrkitError(f"the pattern {pattern} needs text between its fields, and at most {MOST_WILDCARDS} of *")
    separators = re.escape("".join(sorted({part[0] for part in parts[2:-1:2] if not part[0].isalnum()})))
    expression, used = re.escape(parts[0]), set()
    for field, literal in zip(parts[1::2], parts[2::2], strict=True):
        name = _FIELD_NAMES.get(field[1:-1].lower(), field[1:-1].lower())
        stop = separators + re.escape(literal[:1] if literal[:1].isalnum() else "")
        if field == "*":
            expression += "[^/]*"
        elif name in used:
            expression += f"(?P={name})"
        elif name in ("id", "text", "speaker"):
            expression += f"(?P<{name}>[^/{stop}]+)"
            used.add(name)
        else:
            expression += f"[^/{stop}]+"
        expression += re.escape(literal)
    return re.compile(expression, re.IGNORECASE)


def _files(folder: Path) -> list[str]:
    return sorted(_walk(str(folder.absolute()), set()))


def _walk(folder: str, visited: set[str]) -> Iterator[str]:
    """Files that are not hidden. Links to folders are followed, each once."""
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        yield from (f"{parent}{os.sep}{name}" for name in names if not name.startswith("."))


def _corpus(fields: dict[str, dict[str, str]], folder: Path, name: str, problems: Problems) -> Corpus:
    """Transcripts that the names lack come from ``NAME.txt`` or ``NAME.lab``, or from LibriSpeech's ``*.trans.txt``."""
    texts = {path.lower(): path for path in _files(folder) if path.lower().endswith(TRANSCRIPT_SUFFIXES)}
    manifests = [Path(path) for key, path in texts.items() if key.endswith(".trans.txt")]
    listed = {name: text for path in manifests for name, text in read_kaldi_text(path).items()}
    utterances = []
    for default_id, (path, known) in zip(file_ids(list(fields)), fields.items(), strict=True):
        with problems.at():
            stem = path.rpartition(".")[0]
            text = known.get("text") or listed.get(stem.rpartition(os.sep)[2])
            beside = [texts[key] for suffix in TRANSCRIPT_SUFFIXES if (key := stem.lower() + suffix) in texts]
            if text is None and beside:
                manifests.append(Path(beside[0]))
                text = read_text(beside[0])
            words = None if text is None else tuple(text.split())
            speaker = without_spaces(known.get("speaker", ""))
            identifier = without_spaces(known.get("id", default_id))
            utterances.append(Utterance(identifier, Segment(Recording(path)), words, speaker))
    return Corpus(utterances, manifests, name)

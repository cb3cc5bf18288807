"""Reading a folder of audio, whose transcripts are in the files' names or in text files beside them."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import soundfile

from asrkit.corpus.audio.headers import AUDIO_SUFFIXES
from asrkit.corpus.audio.recording import Recording, Segment
from asrkit.corpus.corpus import Corpus
from asrkit.corpus.manifests.common import Problems, file_ids, file_stem, without_spaces
from asrkit.corpus.manifests.labels import read_labels
from asrkit.corpus.manifests.textgrids import read_textgrid
from asrkit.corpus.transcripts import read_kaldi_text
from asrkit.corpus.utterance import Utterance
from asrkit.errors import AsrkitError, listing

TRANSCRIPT_SUFFIXES = (".wrd", ".txt", ".lab", ".textgrid")
"""Of several files beside one recording, the first of these is read."""

HEADERLESS_SUFFIXES = (".raw", ".pcm", ".ul", ".ulaw", ".al", ".alaw", ".sln", ".sw", ".s16", ".vox", ".g722", ".g729")
MOST_WILDCARDS = 4

_NOT_AUDIO = (".csv", ".tsv", ".json", ".jsonl", ".md", ".phn", ".htk", ".mfc", ".mat", ".npy")
_VIDEO = (".avi", ".flv", ".m4v", ".mpeg", ".mpg", ".ogv", ".wmv")
_DOCUMENTS = (".pdf", ".doc", ".docx", ".rtf", ".html", ".xml", ".xls", ".xlsx", ".py", ".sh", ".zip", ".gz")
_FIELD = re.compile(r"(\{(?:(?i:speaker|spk):)?\w+\}|\*)")
_FIELD_NAMES = {"word": "text", "words": "text", "label": "text", "spk": "speaker"}

logger = logging.getLogger(__name__)


def is_pattern(path: Path) -> bool:
    """Whether a path holds a ``{field}`` or a ``*``."""
    return bool(_FIELD.search(str(path)))


def audio_files(folder: Path) -> list[str]:
    """The audio files in and below a folder, sorted."""
    return _audio_among(_files(folder))


def _audio_among(files: list[str]) -> list[str]:
    """Files with a suffix of audio, or with another under which the first file is audio. Raw samples are refused."""
    audio, others = [], defaultdict(list)
    for path in files:
        if (lower := path.lower()).endswith(AUDIO_SUFFIXES):
            audio.append(path)
        elif not lower.endswith(TRANSCRIPT_SUFFIXES):
            others[Path(lower).suffix].append(path)
    stems = {file_stem(path) for path in audio} if others else set()
    for suffix, paths in others.items():
        if paths := [path for path in paths if file_stem(path) not in stems and path not in stems]:
            if suffix in HEADERLESS_SUFFIXES:
                raise AsrkitError(f"{listing(paths, 3)}: audio with no header is not read. Convert it to WAV")
            if suffix in _VIDEO or (suffix not in _NOT_AUDIO + _DOCUMENTS and _is_audio(paths[0])):
                audio += paths
    return sorted(audio)


def _is_audio(path: str) -> bool:
    try:
        return Path(path).is_file() and soundfile.info(os.fsencode(path)).frames > 0
    except soundfile.SoundFileError:
        return False


def read_folder(folder: Path, problems: Problems) -> Corpus:
    """Every audio file in and below a folder."""
    files = _files(folder)
    paths = _audio_among(files)
    if not paths:
        raise AsrkitError(f"{folder} holds neither wav.scp nor audio files. Give a corpus's folder, table or pattern")
    _refuse_unread_audio(files, paths, problems)
    return _corpus({path: {} for path in paths}, files, str(folder), problems)


def _refuse_unread_audio(files: list[str], audio: list[str], problems: Problems) -> None:
    """A transcript that is beside no audio, but beside some other file, shows that file to be a recording."""
    texts = [path for path in files if path.lower().endswith(TRANSCRIPT_SUFFIXES)]
    if texts and len(texts) + len(audio) < len(files):
        alone = {file_stem(path).lower() for path in texts} - {file_stem(path).lower() for path in audio}
        others = (path for path in files if not path.lower().endswith(TRANSCRIPT_SUFFIXES + _NOT_AUDIO + _DOCUMENTS))
        if unread := [path for path in others if file_stem(path).lower() in alone and Path(path).suffix]:
            problems.append(
                f"{len(unread)} file(s) have a transcript, but are not audio that can be read: {listing(unread, 3)}. "
                "Convert them to WAV, or move them"
            )


def read_pattern(pattern: Path, problems: Problems) -> Corpus:
    """The files that match a path such as ``recordings/{text}_{speaker}_{take}.wav``."""
    fields, files, others = pattern_fields(pattern)
    if others:
        logger.warning("%d files do not match %s, and are left out: %s", len(others), pattern, listing(others, 3))
    return _corpus(fields, files, str(pattern), problems)


def pattern_fields(pattern: Path) -> tuple[dict[str, dict[str, str]], list[str], list[str]]:
    """The fields of each file that matches; then all the files, and the names of the audio that does not match."""
    fixed = next(index for index, part in enumerate(pattern.parts) if _FIELD.search(part))
    folder = Path(*pattern.parts[:fixed]).absolute()
    expression, groups = _expression("/".join(pattern.parts[fixed:]))
    files = _files(folder)
    if is_pattern(Path(pattern.suffix)) or not pattern.suffix:
        candidates = _audio_among(files)
    else:
        suffixes = (pattern.suffix.lower(), *AUDIO_SUFFIXES)
        candidates = [path for path in files if path.lower().endswith(suffixes)]
    names = {path: path[len(str(folder)) :].replace(os.sep, "/").lstrip("/") for path in candidates}
    matches = {path: found for path, name in names.items() if (found := expression.fullmatch(name))}
    others = [name for path, name in names.items() if path not in matches]
    if not matches:
        such = listing(others, 3)
        found_instead = f"Change it to fit names such as {such}" if others else f"{folder} has no such audio files"
        raise AsrkitError(f"no file matches the pattern {pattern}. {found_instead}")
    fields = {
        path: {name: "_".join([found[number] for number in numbers]) for name, numbers in groups.items()}
        for path, found in matches.items()
    }
    return fields, files, others


def _expression(pattern: str) -> tuple[re.Pattern[str], dict[str, list[int]]]:
    """The expression, and the numbers of each field's groups. A field ``{speaker:x}`` is x, and a part of the speaker.

    A field never holds a character that stands next to a field, so that a name can be split in only one way.
    """
    parts = _FIELD.split(pattern)
    if pattern.count("*") > MOST_WILDCARDS or not all(parts[2:-1:2]):
        raise AsrkitError(f"the pattern {pattern} needs text between its fields, and at most {MOST_WILDCARDS} of *")
    separators = re.escape("".join(sorted({part[0] for part in parts[2:-1:2] if not part[0].isalnum()})))
    expression, count = re.escape(parts[0]), 0
    groups: dict[str, list[int]] = {}
    speaker = []
    for field, literal in zip(parts[1::2], parts[2::2], strict=True):
        whole, _, name = field[1:-1].lower().rpartition(":")
        name, stop = _FIELD_NAMES.get(name, name), separators + re.escape(literal[:1] if literal[:1].isalnum() else "")
        if field == "*":
            expression += "[^/]*"
        elif name in groups and (whole or name in ("id", "text", "speaker")):
            expression += f"(?P=g{groups[name][0]})"
        else:
            count += 1
            expression += f"(?P<g{count}>[^/{stop}]+)"
            groups.setdefault(name, [count])
            speaker += [count] * bool(whole or name == "speaker")
        expression += re.escape(literal)
    return re.compile(expression, re.IGNORECASE), groups | ({"speaker": speaker} if speaker else {})


def _files(folder: Path) -> list[str]:
    return sorted(_walk(str(folder.absolute()), set()))


def _walk(folder: str, visited: set[str]) -> Iterator[str]:
    """Files that are not hidden. Links to folders are followed, each once."""
    for parent, folders, names in os.walk(folder, onerror=_refuse_closed, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        yield from (f"{parent}{os.sep}{name}" for name in names if not name.startswith("."))


def _refuse_closed(error: OSError) -> None:
    if isinstance(error, PermissionError) and not str(error.filename).endswith("lost+found"):
        raise AsrkitError(f"cannot list the folder {error.filename}: {error.strerror}")


def _corpus(fields: dict[str, dict[str, str]], files: list[str], name: str, problems: Problems) -> Corpus:
    """Transcripts that the names lack come from a file beside the audio, or from LibriSpeech's ``*.trans.txt``."""
    texts = [path for path in files if path.lower().endswith(TRANSCRIPT_SUFFIXES)]
    beside: dict[str, str] = {}
    for path in sorted(texts, key=lambda path: TRANSCRIPT_SUFFIXES.index(path[path.rindex(".") :].lower())):
        beside.setdefault(path[: path.rindex(".")], path)
    stems = {path: file_stem(path) for path in fields} if texts else {}
    claimed = set(stems.values())
    recased = {stem.lower(): path for stem, path in beside.items() if stem not in claimed}
    manifests = [Path(path) for path in texts if path.lower().endswith(".trans.txt")]
    listed: dict[str, str] = {}
    for manifest in manifests:
        for key, words in read_kaldi_text(manifest).items():
            listed[key] = listed[f"{manifest.parent}{os.sep}{key}"] = words
    utterances: list[Utterance] = []
    for default_id, (path, known) in zip(file_ids(list(fields)), fields.items(), strict=True):
        with problems.at():
            stem, recording = stems.get(path, ""), Recording(path)
            text = known.get("text") or (listed.get(stem, listed.get(stem.rpartition(os.sep)[2])) if listed else None)
            identifier = without_spaces(known["id"]) if "id" in known else default_id
            speaker = without_spaces(known["speaker"]) if "speaker" in known else ""
            if text is None and (found := beside.get(stem) or recased.get(stem.lower())):
                manifests.append(Path(found))
                utterances += labelled_utterances(identifier, recording, manifests[-1], speaker)
            else:
                said = None if text is None else tuple(text.split())
                utterances.append(Utterance(identifier, Segment(recording), said, speaker))
    return Corpus(utterances, manifests, name)


def labelled_utterances(name: str, recording: Recording, path: Path, speaker: str) -> Iterator[Utterance]:
    """Several utterances of one recording are numbered. A pattern's speaker counts unless the labels name several."""
    labels = (read_textgrid if path.suffix.lower() == ".textgrid" else read_labels)(path, recording)
    several = len(labels) > 1 and len({label.speaker for label in labels}) > 1
    for number, label in enumerate(labels, 1):
        if label.end is not None and not 0 <= label.start < label.end:
            raise AsrkitError(f"{recording.path}: its label at {label.start:g} s has no length. Give it an end")
        source = Segment(recording) if label.end is None else Segment(recording, label.start, label.end, name)
        owner = label.speaker if several else speaker or label.speaker
        yield Utterance(f"{name}-{number:04d}" if len(labels) > 1 else name, source, label.words, owner)

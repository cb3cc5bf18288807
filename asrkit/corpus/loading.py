"""Any form of corpus, as a :class:`Corpus`."""

import numbers
import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np

from asrkit.corpus.audio.channels import MIX
from asrkit.corpus.audio.headers import AUDIO_SUFFIXES
from asrkit.corpus.audio.recording import Recording, Segment
from asrkit.corpus.audio.signal import Audio, require_finite
from asrkit.corpus.corpus import Corpus
from asrkit.corpus.features.reading import FEATURE_SUFFIXES, INDEX, MATRIX_SUFFIXES, feature_corpus
from asrkit.corpus.manifests import folder, kaldi, lhotse, sphinx
from asrkit.corpus.manifests.common import Problems, collector_paused, file_ids
from asrkit.corpus.manifests.table import read_tabular_corpus
from asrkit.corpus.rows import is_table
from asrkit.corpus.utterance import Utterance
from asrkit.errors import AsrkitError, listing
from asrkit.runtime.files import PathLike

_METADATA = ("metadata.csv", "metadata.jsonl", "metadata.tsv", "metadata.parquet")
_MANIFEST = re.compile(r"metadata\.|\.jsonl", re.IGNORECASE)
_Item = PathLike | Audio | Utterance | tuple[Any, int]
CorpusLike = Corpus | _Item | Iterable[_Item]


def load_corpus(source: CorpusLike) -> Corpus:
    """A corpus from a path in any corpus form, or from audio files, ``(samples, rate)`` pairs, audio or utterances.

    Only manifests are read; audio is read when it is needed.
    """
    if isinstance(source, Corpus):
        return source
    problems = Problems()
    corpus = read_corpus(source, problems)
    problems.refuse()
    return corpus


@collector_paused()
def read_corpus(source: CorpusLike, problems: Problems) -> Corpus:
    """As much of a corpus as can be read. What is wrong with the rest is added to ``problems``."""
    if isinstance(source, Corpus):
        corpus = source
    elif isinstance(source, str | os.PathLike):
        corpus = _read_path(Path(source), problems)
    elif isinstance(source, Iterable) and not isinstance(source, np.ndarray | dict) and not _is_pair(source):
        corpus = _read_items(list(source), problems)
    else:
        corpus = _read_items([source], problems)
    if repeated := [name for name, count in Counter(utterance.id for utterance in corpus).items() if count > 1]:
        problems.append(f"{corpus.name}: duplicate ids: {listing(repeated)}. Remove or rename the repeats")
    if not corpus and not problems:
        problems.append(f"{corpus.name} has no utterances")
    return corpus


def _read_path(path: Path, problems: Problems) -> Corpus:
    if not os.path.exists(path):  # noqa: PTH110 - unlike Path.exists, it also takes a name that is too long
        if chosen := re.fullmatch(r"(.+)#(\d\d?|mix)", str(path)):
            return _on_channel(_read_path(Path(chosen[1]), problems), MIX if chosen[2] == "mix" else int(chosen[2]))
        if folder.is_pattern(path):
            return folder.read_pattern(path, problems)
        raise AsrkitError(
            f"{path} does not exist. Give a corpus (a folder, a table or a name pattern) or an audio file"
        )
    if path.is_dir():
        return _read_folder(path, problems)
    if path.name in kaldi.FILES:
        return _read_folder(path.parent, problems)
    if path.suffix.lower() in FEATURE_SUFFIXES:
        return feature_corpus(path)
    if path.suffix.lower() in sphinx.SUFFIXES:
        return sphinx.read_sphinx_corpus(path, problems)
    if path.suffix.lower() in (".lab", ".wrd", ".textgrid"):
        raise AsrkitError(f"{path} holds labels. Give the folder that holds it and its audio")
    if is_table(path) or path.suffix.lower() in (".json", ".txt"):
        is_lhotse = ".json" in path.name.lower() and lhotse.is_lhotse(path)
        return lhotse.read_lhotse_corpus(path, problems) if is_lhotse else read_tabular_corpus(path, problems)
    return Corpus([Utterance.from_file(file_ids([str(path)])[0], path)], name=str(path))


def _on_channel(corpus: Corpus, channel: int) -> Corpus:
    recordings = {each.path: Recording(each.path, channel) for each in corpus.recordings()}
    return corpus.with_utterances(
        replace(each, source=replace(each.source, recording=recordings[each.source.recording.path]))
        if isinstance(each.source, Segment)
        else each
        for each in corpus
    )


def _read_folder(path: Path, problems: Problems) -> Corpus:
    if (path / "wav.scp").exists():
        return kaldi.read_kaldi_directory(path, problems)
    if (path / INDEX).exists():
        return feature_corpus(path)
    if (path / "text").is_file():
        if any(each.suffix.lower() in MATRIX_SUFFIXES for each in path.rglob("*")):
            return feature_corpus(path)
        raise AsrkitError(f"{path} has a file named text but no wav.scp. Add one, with lines of: id path")
    return _read_listed(path, problems)


def _read_listed(path: Path, problems: Problems) -> Corpus:
    """The corpus of the one manifest in a folder, or else of its audio files."""
    try:
        with os.scandir(path) as found:
            entries = list(found)
    except OSError as error:
        raise AsrkitError(f"cannot list the folder {path}: {error.strerror}") from None
    names = [entry.name for entry in entries if _MANIFEST.search(entry.name)]
    for pattern in (*_METADATA, "*cuts*.jsonl*", "*supervisions*.jsonl*"):
        if len(manifests := sorted(path / name for name in names if fnmatchcase(name.lower(), pattern))) == 1:
            return _read_path(manifests[0], problems)
        if manifests:
            raise AsrkitError(f"{path} holds several corpora. Give one of: {listing(manifests)}")
    inner = [Path(entry.path) for entry in entries if entry.is_dir()]
    indexed = [each for each in inner if any(os.access(each / name, os.F_OK) for name in ("wav.scp", *_METADATA))]
    if parts := sorted([*indexed, *path.glob("etc/*.fileids")]):
        raise AsrkitError(f"{path} is a folder of corpora. Give one of: {listing(parts)}")
    return folder.read_folder(path, problems)


def _is_pair(item: Any) -> bool:
    return isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[1], numbers.Real)


def _read_items(items: list[Any], problems: Problems) -> Corpus:
    """Audio that has no id is called ``audio1``, ``audio2`` and so on."""
    paths = [Path(item).absolute() for item in items if isinstance(item, str | os.PathLike)]
    if len(items) == len(paths) == 1:
        return _read_path(Path(items[0]), problems)
    names = dict(zip(paths, file_ids(list(map(str, paths))), strict=True))
    utterances: list[Utterance] = []
    manifests: list[Path] = []
    for number, item in enumerate(items, 1):
        if isinstance(item, Utterance):
            utterances.append(item)
        elif isinstance(item, Audio):
            require_finite(item.samples, item.id or f"audio{number}")
            utterances.append(Utterance(item.id or f"audio{number}", item))
        elif _is_pair(item):
            utterances.append(Utterance.from_array(f"audio{number}", *item))
        elif not isinstance(item, str | os.PathLike):
            raise AsrkitError(f"a {type(item).__name__} is not a corpus. Give a path, or an array as (samples, rate)")
        elif Path(item).suffix.lower() in AUDIO_SUFFIXES and Path(item).is_file():
            utterances.append(Utterance.from_file(names[Path(item).absolute()], item))
        else:
            part = _read_path(Path(item), problems)
            utterances += part
            manifests += part.manifests
    return Corpus(utterances, manifests)

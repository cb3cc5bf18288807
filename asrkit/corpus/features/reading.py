"""Sets of features by utterance id, and the corpus that they make with transcripts but no audio."""

import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from asrkit.corpus.corpus import Corpus
from asrkit.corpus.features.matrices import read_packing
from asrkit.corpus.features.source import FeatureFile, FeatureSource, as_matrix
from asrkit.corpus.manifests.common import Recordings, file_ids, without_spaces
from asrkit.corpus.manifests.kaldi_names import original_names, with_original_names
from asrkit.corpus.rows import by_id, numbered_lines
from asrkit.corpus.transcripts import read_kaldi_text
from asrkit.corpus.utterance import Utterance
from asrkit.errors import AsrkitError, listing
from asrkit.runtime.files import PathLike, read_text

INDEX = "feats.scp"
MATRIX_SUFFIXES = (".npy", ".htk", ".mfc", ".mfcc", ".plp", ".fbk", ".fea", ".feat")
FEATURE_SUFFIXES = (".scp", ".ark", ".npz", *MATRIX_SUFFIXES)
MOST_UNPACKED_BYTES = 2**32

_LONGEST_ID = 512
_RANGE = r"(?:(\d{1,9}):(\d{1,9})|:?)"
_ENTRY = re.compile(rf"(.+?)(?::(\d{{1,18}}))?(?:\[{_RANGE}(?:,{_RANGE})?\])?")

FeaturesLike = PathLike | Mapping[str, Any]


def read_features(path: PathLike) -> dict[str, np.ndarray]:
    """Each utterance's (frames, columns) by id, from an scp, ark or npz file, a NumPy or HTK file, or a folder."""
    ids = original_names((Path(path) if Path(path).is_dir() else Path(path).parent) / "utt2original")
    return {ids.get(name, name): source.values(name) for name, source in feature_sources(path).items()}


def feature_corpus(
    features: FeaturesLike,
    words: PathLike | Mapping[str, str | Sequence[str]] | None = None,
    speakers: PathLike | Mapping[str, str] | None = None,
) -> Corpus:
    """A corpus with features for audio, which the front end ``precomputed`` takes.

    Each argument is a path, or a mapping by id. The files ``text`` and ``utt2spk`` in or beside a path of features
    are the default ``words`` and ``speakers``.
    """
    sources, manifests, title = feature_sources(features), [], "the features"
    if not isinstance(features, Mapping):
        path, title = Path(features), str(features)
        folder = path if path.is_dir() else path.parent
        manifests = [folder / INDEX if path.is_dir() else path, *feature_files(sources)]
        words = folder / "text" if words is None and (folder / "text").is_file() else words
        speakers = folder / "utt2spk" if speakers is None and (folder / "utt2spk").is_file() else speakers
    manifests += [Path(given) for given in (words, speakers) if isinstance(given, str | os.PathLike)]
    said, owners = _by_name(words), _by_name(speakers)
    whole = isinstance(features, Mapping) or manifests[0].name == INDEX  # An archive may be one of several.
    if whole and (missing := [name for name in said if name not in sources]):
        raise AsrkitError(
            f"{title}: {len(missing)} transcripts have no features: {listing(missing, 5)}. Add or remove them"
        )
    if owners and (missing := [name for name in sources if name not in owners]):
        raise AsrkitError(f"{title}: {len(missing)} utterances have no speaker: {listing(missing, 5)}. Add them")
    utterances = [
        Utterance(name, sources[name], _words(said.get(name)), without_spaces(str(owners.get(name, ""))))
        for name in sorted(sources)
    ]
    if not isinstance(features, Mapping):
        utterances = sorted(with_original_names(utterances, folder), key=lambda each: each.id)
    return Corpus(utterances, manifests, title)


def feature_sources(features: FeaturesLike) -> dict[str, FeatureSource]:
    """Where each utterance's features are. Only arrays and npz files are held in memory."""
    if isinstance(features, Mapping):
        return {str(name): FeatureSource(as_matrix(values, name)) for name, values in features.items()}
    path = Path(features)
    if (path / INDEX).is_file():
        path /= INDEX
    if path.is_dir():
        found = _in_files(sorted(str(each) for each in path.rglob("[!.]*") if each.suffix.lower() in MATRIX_SUFFIXES))
    elif path.suffix.lower() == ".scp":
        found = by_id(path, _script_entries(path))
    elif path.suffix.lower() == ".ark":
        found = _in_archive(FeatureFile(str(path.absolute())))
    elif path.suffix.lower() == ".npz":
        found = feature_sources(_unzipped(FeatureFile(str(path))))
    else:
        found = _in_files([str(path)])
    if not found:
        raise AsrkitError(f"{path} holds no features. Give a file or folder of: {listing(FEATURE_SUFFIXES, 20)}")
    return found


def feature_files(sources: Mapping[str, FeatureSource]) -> list[Path]:
    """The files that ``sources`` are read from."""
    origins = (source.origin for source in sources.values())
    return list(map(Path, dict.fromkeys(each.path for each in origins if isinstance(each, FeatureFile))))


def _by_name(table: PathLike | Mapping[Any, Any] | None) -> dict[str, Any]:
    if isinstance(table, Mapping):
        return {str(name): value for name, value in table.items()}
    return {} if table is None else read_kaldi_text(table)


def _words(words: Any) -> tuple[str, ...] | None:
    text = " ".join(map(str, words)) if isinstance(words, list | tuple | np.ndarray) else words
    return None if text is None else tuple(str(text).split())


def _in_files(paths: list[str]) -> dict[str, FeatureSource]:
    found: dict[str, FeatureSource] = {}
    for name, path in zip(file_ids(paths), paths, strict=True):
        if name in found:
            raise AsrkitError(f"{path}: another file in its folder also has the id '{name}'. Move one of them")
        found[name] = FeatureSource(FeatureFile(str(Path(path).absolute())))
    return found


def _script_entries(path: Path) -> Iterator[tuple[int, str, FeatureSource]]:
    """Kaldi's lines of ``id file[:offset][[rows[,columns]]]``, and HTK's of just a file."""
    finder = Recordings(path.parent)
    locate = cache(lambda name: FeatureFile(finder.find(name)))
    for number, line in numbered_lines(read_text(path)):
        *named, entry = line.split(None, 1)
        try:
            if entry.startswith("|") or entry.endswith("|"):
                raise AsrkitError(
                    "commands are never run. Save their output: copy-feats scp:IN ark,scp:OUT.ark,OUT.scp"
                )
            if not (match := len(entry) < 5000 and _ENTRY.fullmatch(entry)):
                raise AsrkitError("write each line as: id file, or as: id archive:offset")
            name, offset, *ends = match.groups()
            rows, columns = (slice(int(a), int(b) + 1) if a else slice(None) for a, b in (ends[:2], ends[2:]))
            source = FeatureSource(locate(name.strip('"')), int(offset or 0), (rows, columns))
        except AsrkitError as error:
            raise AsrkitError(f"{path}, line {number}: {error}") from None
        yield number, named[0] if named else PureWindowsPath(name).stem, source


def _in_archive(archive: FeatureFile) -> dict[str, FeatureSource]:
    found, position = {}, 0
    with archive.opened() as file:
        while (ahead := file.read(_LONGEST_ID)).strip():
            if not (key := re.match(rb"\s*(\S+)[ \t]", ahead)):
                raise ValueError(f"there is no utterance id at byte {position}")
            name = key[1].decode("utf-8-sig")
            if name in found:
                raise AsrkitError(f"{archive.path}: duplicate id '{name}'. Remove or rename one")
            found[name] = FeatureSource(archive, file.seek(position + key.end()))
            try:
                position = file.seek(read_packing(file, archive.size).size, os.SEEK_CUR)
            except ValueError as error:
                raise ValueError(f"at {name!r:.60}, {error}") from None
    return found


def _unzipped(npz: FeatureFile) -> dict[str, np.ndarray]:
    arrays = {}
    with npz.opened() as file:
        try:
            with zipfile.ZipFile(file) as members:
                if sum(member.file_size for member in members.infolist()) > max(MOST_UNPACKED_BYTES, npz.size):
                    raise AsrkitError(f"{npz.path} unpacks to more than 4 GiB. Unzip it, and give the folder")
                for member in members.infolist():
                    with members.open(member) as stored:
                        packing = read_packing(stored, member.file_size)  # type: ignore[arg-type]
                        arrays[member.filename.removesuffix(".npy")] = packing.decode(stored.read(packing.size))
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise ValueError(f"it is not a sound npz file ({error})") from None
    return arrays

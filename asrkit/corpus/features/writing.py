"""Writing features as a folder of NumPy, Kaldi or HTK files, which is also a corpus."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from asrkit.corpus.corpus import Corpus
from asrkit.corpus.features.matrices import htk_bytes, kaldi_bytes
from asrkit.corpus.features.reading import INDEX
from asrkit.corpus.features.source import FeatureSource, as_matrix
from asrkit.corpus.manifests.common import without_spaces
from asrkit.corpus.manifests.kaldi_names import Names, kaldi_names, write_labels
from asrkit.corpus.rows import write_keyed_lines
from asrkit.errors import AsrkitError, unknown
from asrkit.runtime.files import PathLike, new_folder

FORMATS = ("npy", "kaldi", "htk")

_Named = Iterable[tuple[str, np.ndarray]]


def write_features(
    features: Mapping[str, Any] | Iterable[tuple[str, Any]],
    folder: PathLike,
    format: str = "npy",
    *,
    shift: float = 0.01,
    corpus: Corpus | None = None,
) -> None:
    """Write (frames, columns) arrays by id to a new or empty folder, with ``feats.scp`` to list them.

    ``"kaldi"`` gives one ``feats.ark``, and the others a file each. HTK's record ``shift``, the seconds between
    frames. A ``corpus`` adds ``text``, ``utt2spk`` and ``spk2utt``, for ``"kaldi"`` under names that Kaldi accepts.
    """
    if format not in FORMATS:
        raise unknown("feature format", format, FORMATS)
    with new_folder(folder) as draft:
        matrices = _checked(features.items() if isinstance(features, Mapping) else features)
        names = kaldi_names(corpus or ()) if format == "kaldi" else {}
        places = dict(_archive(matrices, draft, names) if format == "kaldi" else _files(matrices, draft, format, shift))
        known = [each for each in corpus or () if each.id in places]
        if format != "kaldi":
            names = {each.id: (each.id, without_spaces(each.speaker)) for each in known}
        write_labels(draft, known, names)
        final = Path(folder).resolve()
        index = ((names.get(name, (name,))[0], f"{final / place}") for name, place in places.items())
        write_keyed_lines(draft / INDEX, sorted(index))


def _checked(features: Iterable[tuple[Any, Any]]) -> _Named:
    seen = set()
    for key, values in features:
        name = str(key)
        if name in seen or name.split() != [name]:
            raise AsrkitError(f"the utterance id {name!r} is repeated or not valid. An id is text with no spaces")
        seen.add(name)
        yield name, FeatureSource(as_matrix(values, name)).values(name)


def _archive(matrices: _Named, folder: Path, names: Names) -> Iterator[tuple[str, str]]:
    with (folder / "feats.ark").open("wb") as file:
        for name, values in matrices:
            file.write(f"{names.get(name, (name,))[0]} ".encode())
            yield name, f"feats.ark:{file.tell()}"
            file.write(kaldi_bytes(values))


def _files(matrices: _Named, folder: Path, suffix: str, shift: float) -> Iterator[tuple[str, str]]:
    """A file is named after its id, with whatever is unsafe in a name escaped, and a number if it is then taken."""
    taken: set[str] = set()
    for name, values in matrices:
        stem = "".join(letter if letter.isalnum() else quote(letter, safe="+") for letter in name)[:80]
        stem += f"@{len(taken)}" * (stem.lower() in taken)
        taken.add(stem.lower())
        path = folder / f"{stem}.{suffix}"
        if suffix == "npy":
            np.save(path, values)
        else:
            path.write_bytes(htk_bytes(values, shift))
        yield name, path.name

"""Features computed elsewhere, found by utterance id and by the audio that they were computed from.

Clean and degraded audio share their ids, so an id alone could report clean features as a noisy result. Features that
lie in a Kaldi data directory therefore serve only audio that equals that directory's, and those that lie anywhere
else serve only audio that no condition has touched.
"""

import glob
import logging
import zlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from asrkit.corpus import Audio, Corpus, Utterance, load_corpus
from asrkit.corpus.features.reading import INDEX, feature_files, feature_sources
from asrkit.corpus.features.source import FeatureSource, stored_features
from asrkit.errors import AsrkitError, listing
from asrkit.frontends.data import TrainingData
from asrkit.frontends.features import Features, Layout
from asrkit.frontends.stage import FeatureStage
from asrkit.runtime import cache

_log = logging.getLogger(__name__)

_ROUNDING = 1.01 / 32768  # What saving as 16-bit samples can change.
_CODEC_PADDING = 320  # Samples that saving as GSM can add.


@dataclass(frozen=True)
class Precomputed(FeatureStage):
    """Features computed elsewhere: the corpus's own, or those in ``path``, with ``shift`` seconds between frames.

    ``path`` is a file or folder of features, a pattern such as ``data/*/neural.ark``, or a tuple of those. ``c0`` says
    that the first column is c0 or log energy, from which training takes its first guess at silence.
    """

    takes = ("audio",)
    any_rate = True
    replaces_audio = True

    path: str | tuple[str, ...] = ()
    shift: float = 0.01
    c0: bool = False

    def check(self) -> None:
        self.require(0.001 <= self.shift <= 1, "shift is in seconds, from 0.001 to 1")

    def located(self, folder: Path) -> Self:
        paths = (self.path,) if isinstance(self.path, str) else self.path
        absolute = tuple(str(folder.absolute() / Path(path).expanduser()) for path in paths)
        return replace(self, path=absolute[0] if len(absolute) == 1 else absolute)

    def files(self) -> list[Path]:
        return self._index.files

    def fingerprint(self) -> str | None:
        """A hash of the features themselves, wherever they are kept."""
        return cache.fingerprint(self.name, self.shift, self.c0, self.learned, self._index.digest)

    def output(self, layout: Layout) -> Layout:
        width = self.learned["columns"] if self.learned else None
        return Layout("cepstral" if self.c0 else "other", layout.rate, self.shift, altered_by=(self.name,), width=width)

    def fit(self, data: TrainingData) -> dict[str, Any]:
        """Note the width, so that features of another are refused by name."""
        loaded = (utterance.load() for utterance in data.copies[0])
        found = next(((audio, values) for audio in loaded if len(values := self._find(audio))), None)
        if found is None:
            raise AsrkitError(f"{self.name}: the features of {data.corpus.name} have no frames")
        audio, values = found
        had_audio = stored_features(audio) is None
        if had_audio and abs(len(values) * self.shift - audio.seconds) > 0.05 + 0.25 * audio.seconds:
            _log.warning(
                f"{self.name}: {audio.id} has {len(values)} frames of {self.shift:g} s for {audio.seconds:.2f} s of "
                "audio. Check that each row is a frame, and set shift"
            )
        return {"columns": values.shape[1], "example": audio.id, "had_audio": had_audio}

    def apply(self, features: Features) -> np.ndarray:
        values = self._find(features.audio)
        if not self.learned:
            return values
        columns = self.learned["columns"]
        self.require(
            values.shape[1] == columns or not len(values),
            f"{features.audio.id} has {values.shape[1]} columns, but the model's features have {columns}, as "
            f"{self.learned['example']} does. Give features of one kind, with a row for each frame",
        )
        return values.reshape(len(values), columns)

    def lacking(self, corpus: Corpus) -> list[str]:
        """The first utterance that has no features, if any. Only those whose place is in doubt are read."""
        home: Mapping[str, FeatureSource] = {}
        for utterance in corpus:
            if utterance.id not in home and not isinstance(utterance.source, FeatureSource):
                audio, index = utterance.load(), self._index
                try:
                    found = index.find(audio)
                except AsrkitError:
                    return [utterance.id]
                home = next(entries for entries in index.sets.values() if entries.get(utterance.id) is found)
        return []

    def _find(self, audio: Audio) -> np.ndarray:
        # A model that found features for its audio can also be handed them directly.
        stored = stored_features(audio)
        if stored is not None and (not self.path or (self.learned and self.learned["had_audio"])):
            return stored.copy()
        self.require(
            bool(self.path),
            f"{audio.id} is audio, and no features are named. Give the features as the corpus, such as "
            f"data/test/{INDEX}, or name them, as in precomputed('data/*/{INDEX}')",
        )
        return self._index.find(audio).values(audio.id)

    @cached_property
    def _index(self) -> _FeatureIndex:
        return _FeatureIndex((self.path,) if isinstance(self.path, str) else self.path)


class _FeatureIndex:
    """All the features that some paths hold, by the corpus that they lie in, which is ``None`` for loose ones."""

    def __init__(self, patterns: tuple[str, ...]) -> None:
        self.title = listing(patterns, 3)
        self.files: list[Path] = []
        self._served: dict[str, int] = {}
        self.sets: dict[Path | None, dict[str, FeatureSource]] = defaultdict(dict)
        for path in dict.fromkeys(path for pattern in patterns for path in _matches(pattern)):
            sources, entries = feature_sources(path), self.sets[_home(path)]
            if twice := sorted(entries.keys() & sources.keys()):
                raise AsrkitError(
                    f"precomputed: {path} repeats ids of other features in {self.title}: {listing(twice, 3)}. Name one "
                    "set, or keep each in the Kaldi data directory of its own audio"
                )
            entries |= sources
            self.files += [path] * path.is_file() + feature_files(sources)

    @cached_property
    def digest(self) -> str | None:
        return cache.fingerprint([(home is None, entries) for home, entries in self.sets.items()])

    @cached_property
    def _originals(self) -> dict[Path, dict[str, Utterance]]:
        return {home: {each.id: each for each in load_corpus(home)} for home in self.sets if home}

    def find(self, audio: Audio) -> FeatureSource:
        """The features of exactly this audio."""
        holders = [home for home, entries in self.sets.items() if audio.id in entries]
        if not holders:
            some = listing((name for entries in self.sets.values() for name in entries), 3)
            raise AsrkitError(f"precomputed: {self.title} has no features for {audio.id}, only for {some}. Add them")
        for home in filter(None, holders):
            if (original := self._originals[home].get(audio.id)) and _same(audio, original.load()):
                return self.sets[home][audio.id]
        loose = [home for home in holders if not (home and (home / "wav.scp").is_file())]
        if len(loose) == 1 and not audio.conditions and stored_features(audio) is None:
            # They cannot belong to two different signals, as when one test set is a noisy copy of another.
            checksum = zlib.crc32(audio.samples.data)
            if self._served.setdefault(audio.id, checksum) == checksum:
                return self.sets[loose[0]][audio.id]
        chain = " | ".join(audio.conditions)
        remedy = (
            f'as heard through {chain}. Write that audio with: asrkit corrupt CORPUS FOLDER --condition "{chain}" '
            "(with this run's --seed, --role and --prepare), save its features in FOLDER, and add them to the path"
            if chain
            else "that are sure to be of this corpus, and not of another with that id. Save each corpus's features in "
            "its own Kaldi data directory, and add them to the path"
        )
        raise AsrkitError(f"precomputed: {self.title} has no features for {audio.id} {remedy}")


def _matches(pattern: str) -> list[Path]:
    """Only ``*`` and ``**`` are wild, since a folder's own name may hold brackets."""
    escaped = "*".join(map(glob.escape, pattern.split("*")))
    if paths := sorted(glob.glob(escaped, recursive=True)):  # noqa: PTH207
        return list(map(Path, paths))
    raise AsrkitError(f"precomputed: there are no features at {pattern}. Give a file, a folder or a pattern with *")


def _home(path: Path) -> Path | None:
    """The Kaldi data directory that ``path`` is or lies in: one with audio, or else one with features for audio."""
    folders = [path, path.parent]
    with_audio = next((folder for folder in folders if (folder / "wav.scp").is_file()), None)
    others = (folder for folder in folders[::-1] if (folder / INDEX).is_file() and (folder / "text").is_file())
    return with_audio or next(others, None)


def _same(loaded: Audio, saved: Audio) -> bool:
    """Whether ``saved`` is ``loaded``, or what writing ``loaded`` to a file gives."""
    if stored_features(loaded) is not None or stored_features(saved) is not None:
        return np.array_equal(stored_features(loaded), stored_features(saved))  # type: ignore[arg-type]
    ours, theirs = loaded.samples, saved.samples[: len(loaded.samples)]
    if loaded.rate != saved.rate or not 0 <= len(saved.samples) - len(ours) <= _CODEC_PADDING * (saved.gsm is not None):
        return False
    if np.array_equal(ours, theirs):
        return True
    return bool(np.abs(ours / max(np.abs(ours).max(), 1) - theirs).max() <= _ROUNDING)

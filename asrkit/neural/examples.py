"""What a network learns from: each copy's features, and the states to which the Gaussians align its clean audio."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from asrkit.corpus import Audio, Corpus
from asrkit.errors import AsrkitError
from asrkit.frontends import Frontend
from asrkit.frontends.data import speaker_groups
from asrkit.hmm import GaussianEmissions, GmmHmm, Pronunciations, best_states, build_graphs
from asrkit.language import Lexicon
from asrkit.neural.hybrid import Teacher
from asrkit.neural.inputs import fitted
from asrkit.runtime import parallel
from asrkit.training import GaussianModel, TrainingSet
from asrkit.training.blocks import FrameStore
from asrkit.training.fmllr import estimate_transforms, transform_frames

Labels = list[np.ndarray]
"""Each frame's state, or -1, for each of a speaker's utterances."""


@dataclass(frozen=True, eq=False)
class Shard:
    """One speaker's utterances in one copy, end to end. ``starts`` are their first frames, and then the total."""

    stored: np.ndarray | Path
    labels: np.ndarray
    starts: np.ndarray
    ids: list[str]
    own: int  # How many of the columns are the front end's. Any others are the Gaussians'.
    transforms: list[np.ndarray]  # The speaker's, for those.

    def frames(self, start: int, stop: int, adapted: bool = True) -> np.ndarray:
        whole = np.load(self.stored, mmap_mode="r") if isinstance(self.stored, Path) else self.stored
        frames = np.array(whole[start:stop])
        if adapted and self.transforms:
            frames[:, self.own :] = transform_frames(self.transforms, frames[:, self.own :])
        return frames

    def release(self) -> None:
        """Delete the frames' file, if there is one."""
        if isinstance(self.stored, Path):
            self.stored.unlink(missing_ok=True)


class Examples:
    """``shards`` holds all parts and copies. ``clean`` is what the Gaussians were trained on."""

    def __init__(self, data: TrainingSet, clean: TrainingSet, teacher: Teacher, store: FrameStore) -> None:
        self._data, self._teacher, self._store, self._drawn = data, teacher, store, 0
        self._groups = [speaker_groups(corpus) for [corpus] in clean.parts]
        self._speakers = [
            [corpus.subset(group) for group in groups]
            for [corpus], groups in zip(clean.parts, self._groups, strict=True)
        ]
        self._aligner = aligner = _Aligner(teacher.gaussians, clean.frontend.for_training(), data.lexicon)

        def label() -> list[list[Labels]]:
            return [list(parallel.each(aligner.speaker, part, "labelling frames")) for part in self._speakers]

        self.labels = data.cache.fetch("labels", clean.key(), label)
        self._copies = [self._copy(data, index) for index in range(len(data.conditions))]

    @property
    def shards(self) -> list[Shard]:
        return [shard for copy in self._copies for shard in copy]

    def draw(self, number: int) -> None:
        """Put that draw of each condition in the place of the last."""
        if any(self._data.conditions) and number != self._drawn:
            data, self._drawn = self._data.drawn(number), number
            for index in (index for index, condition in enumerate(data.conditions) if condition):
                while self._copies[index]:
                    self._copies[index].pop().release()
                self._copies[index] = self._copy(data, index)

    def _copy(self, data: TrainingSet, index: int) -> list[Shard]:
        items = []
        for sources, *rows in zip(data.sources(), self._groups, self._speakers, self.labels, strict=True):
            frontend, corpus = sources[index]
            for group, clean, labels in zip(*rows, strict=True):
                speaker = corpus.subset(group)
                in_time = np.allclose(speaker.durations(), clean.durations(), rtol=0, atol=1e-3)
                items.append((speaker, labels if in_time else None))
        make = partial(_shard, frontend, self._teacher, self._aligner, self._store)
        shards = list(parallel.each(make, items, "features"))
        if len({shard.own for shard in shards}) > 1:
            raise AsrkitError("the front end gives different numbers of columns for different utterances")
        return shards


@dataclass(frozen=True, eq=False)
class _Aligner:
    model: GaussianModel
    frontend: Frontend
    lexicon: Lexicon

    def speaker(self, corpus: Corpus, audio: Sequence[Audio] | None = None) -> Labels:
        features = self.frontend.apply_speaker(audio or [utterance.load() for utterance in corpus])
        transcripts = list(corpus.transcripts().values())
        emissions = list(map(self.model.unadapted, features))
        labels = list(map(self._states, emissions, transcripts, strict=True))
        if gmm := self.model.speaker_adaptive:
            transforms = _transforms(gmm, np.concatenate([each.frames for each in emissions]), np.concatenate(labels))
            adapted = [GaussianEmissions(gmm, transform_frames(transforms, each.frames)) for each in emissions]
            labels = list(map(self._states, adapted, transcripts, strict=True))
        return labels

    def _states(self, emissions: GaussianEmissions, words: Sequence[str]) -> np.ndarray:
        return best_states(emissions, build_graphs([words], Pronunciations(self.lexicon, emissions.hmm)))


def _shard(
    frontend: Frontend, teacher: Teacher, aligner: _Aligner, store: FrameStore, item: tuple[Corpus, Labels | None]
) -> Shard:
    """With no labels given, the condition has changed the timing, and its clean original is aligned in that timing."""
    corpus, labels = item
    audio = [utterance.load() for utterance in corpus]
    labels = labels or aligner.speaker(corpus, [each.clean or each for each in audio])
    features = frontend.apply_speaker(audio)
    values = [each.values for each in features]
    if len({each.shape[1] for each in values}) > 1:
        raise AsrkitError("the front end gives different numbers of columns for different utterances")
    for each, own in zip(features, labels, strict=True):
        if abs(len(each.values) - len(own)) > 5 + 0.002 * len(own):
            raise AsrkitError(
                f"{each.audio.id}: the front end gave {len(each.values)} frames for audio that lasts {len(own)}. "
                "A network learns the states of the clean audio, so its front end must keep every frame"
            )
    states = np.concatenate([fitted(*pair) for pair in zip(labels, map(len, values), strict=True)])
    frames, transforms = np.concatenate(values), []
    if gmm := teacher.gaussians.speaker_adaptive:
        theirs = zip(map(teacher.gaussians.unadapted, teacher.features(features)), values, strict=True)
        plain = np.concatenate([fitted(each.frames, len(own)) for each, own in theirs])
        frames, transforms = np.hstack([frames, plain]), _transforms(gmm, plain, states)
    starts, ids = np.cumsum([0, *map(len, values)]), [utterance.id for utterance in corpus]
    return Shard(store.put(frames), states, starts, ids, values[0].shape[1], transforms)


def _transforms(model: GmmHmm, frames: np.ndarray, states: np.ndarray) -> list[np.ndarray]:
    """One speaker's fMLLR transform."""
    first = estimate_transforms(model, frames, frames, states)
    return estimate_transforms(model, frames, transform_frames(first, frames), states)

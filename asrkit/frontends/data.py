"""The audio that stages are given: a speaker's utterances at a time, and samples of the training data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from asrkit.corpus import Audio, Corpus
from asrkit.frontends.features import Features, Layout
from asrkit.runtime import parallel

POOLED_SECONDS = 900.0
"""A speaker with more audio is treated as several. Statistics have long settled by then, and memory stays bounded."""

_SPEAKERS = 200


class Extractor(Protocol):
    """Stages that are ready to run, such as a ``Frontend``."""

    @property
    def layout(self) -> Layout: ...

    def apply_speaker(self, utterances: Sequence[Audio]) -> list[Features]: ...


@dataclass(frozen=True)
class TrainingData:
    """What a stage may be fitted on."""

    corpus: Corpus
    """The training audio before ``train_on``."""
    copies: Sequence[Corpus]
    """The audio that the acoustic model is trained on: one copy for each entry of ``train_on``."""
    before: Extractor
    """The stages before this one, as clean training audio meets them: without the test-only ones."""
    enhancing: Extractor
    """All the stages before this one, as degraded audio meets them in training and test alike."""

    @property
    def layout(self) -> Layout:
        """Of the stage's input."""
        return self.before.layout

    def speakers(self, minutes: float = 30, clean: bool = False) -> list[list[np.ndarray]]:
        """The stage's input values by speaker and utterance, for about ``minutes`` of audio from across the corpus.

        ``clean`` asks for the audio before ``train_on``.
        """
        corpora = [self.corpus] if clean else self.copies
        groups = [
            (self.enhancing if self.is_degraded(corpus) else self.before, group)
            for corpus in corpora
            for group in sample_speakers(corpus, minutes / len(corpora))
        ]
        return list(parallel.each(_values, groups))

    def frames(self, minutes: float = 30, clean: bool = False) -> np.ndarray:
        """The same values as one (frames, columns) array."""
        return np.concatenate([values for speaker in self.speakers(minutes, clean) for values in speaker])

    def is_degraded(self, copy: Corpus) -> bool:
        """Whether a copy of the corpus has a condition."""
        return len(copy[0].steps) > len(self.corpus[0].steps)


def sample_speakers(corpus: Corpus, minutes: float) -> list[Corpus]:
    """About ``minutes`` of ``corpus``, evenly drawn from its speakers and their utterances."""
    groups, durations = speaker_groups(corpus), corpus.durations()
    if durations.sum() > 60 * minutes:
        groups = evenly(groups, max(_SPEAKERS, 60 * minutes * len(groups) / durations.sum()))
    share = 60 * minutes / max(sum(durations[group].sum() for group in groups), 1e-9)
    return [corpus.subset(evenly(group, share * len(group))) for group in groups]


def speaker_groups(corpus: Corpus) -> list[list[int]]:
    """The indices of the utterances that are pooled: one speaker's, in order of id, up to ``POOLED_SECONDS``."""
    durations, groups = corpus.durations(), []
    for indices in sorted(corpus.by_speaker(), key=lambda indices: corpus[indices[0]].speaker):
        indices = sorted(indices, key=lambda index: corpus[index].id)
        parts = min(len(indices), int(durations[indices].sum() // POOLED_SECONDS) + 1)
        groups += [indices[part::parts] for part in range(parts)]
    return groups


def _values(source: tuple[Extractor, Corpus]) -> list[np.ndarray]:
    frontend, group = source
    return [features.values for features in frontend.apply_speaker([utterance.load() for utterance in group])]


def evenly(items: list, count: float) -> list:
    """About ``count`` of the ``items``, evenly spaced."""
    count = min(max(round(count), 1), len(items))
    return [items[int((index + 0.5) * len(items) / count)] for index in range(count)]

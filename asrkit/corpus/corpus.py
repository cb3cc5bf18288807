"""An ordered set of utterances."""

import functools
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import overload

import numpy as np

from asrkit.corpus.audio.recording import Recording, Segment, read_digests
from asrkit.corpus.consistency import person
from asrkit.corpus.utterance import Step, Utterance
from asrkit.errors import AsrkitError, listing
from asrkit.runtime import cache

HOW_TO_TRANSCRIBE = (
    "Give a table with audio and text columns, a name pattern such as 'audio/{speaker}/{text}_*.wav', or a folder with "
    "NAME.txt, NAME.lab or NAME.TextGrid beside each NAME.wav"
)


class Corpus(Sequence[Utterance]):
    """An immutable sequence of utterances. ``manifests`` are the files that listed them; ``name`` is for messages."""

    def __init__(
        self, utterances: Iterable[Utterance], manifests: Iterable[Path] = (), name: str = "the corpus"
    ) -> None:
        self._utterances = tuple(utterances)
        self.manifests = tuple(manifests)
        self.name = name

    def __len__(self) -> int:
        return len(self._utterances)

    def __iter__(self) -> Iterator[Utterance]:
        return iter(self._utterances)

    @overload
    def __getitem__(self, index: int) -> Utterance: ...
    @overload
    def __getitem__(self, index: slice) -> Corpus: ...
    def __getitem__(self, index: int | slice) -> Utterance | Corpus:
        return self.with_utterances(self._utterances[index]) if isinstance(index, slice) else self._utterances[index]

    def __repr__(self) -> str:
        return f"<Corpus of {len(self)} utterances: {self.name}>"

    def with_utterances(self, utterances: Iterable[Utterance]) -> Corpus:
        """A corpus of other utterances that came from the same manifests."""
        return Corpus(utterances, self.manifests, self.name)

    def subset(self, indices: Iterable[int]) -> Corpus:
        """The utterances at ``indices``, in that order."""
        indices = list(indices)
        part = self.with_utterances(self._utterances[index] for index in indices)
        if "_shapes" in vars(self):
            part._shapes = self._shapes[indices]
        return part

    def by_speaker(self) -> list[list[int]]:
        """The indices of each speaker's utterances, with speakers in order of first appearance."""
        groups = defaultdict(list)
        for index, utterance in enumerate(self):
            groups[utterance.speaker].append(index)
        return list(groups.values())

    def transcripts(self) -> dict[str, tuple[str, ...]]:
        """Each utterance's words, by id. Every utterance must have a transcript."""
        if missing := [utterance.id for utterance in self if utterance.words is None]:
            raise AsrkitError(
                f"{self.name}: {len(missing)} of {len(self)} utterances have no transcript: {listing(missing, 5)}. "
                + (HOW_TO_TRANSCRIBE if len(missing) == len(self) else "Add their words, or leave them out")
            )
        return {utterance.id: utterance.words or () for utterance in self}

    def durations(self) -> np.ndarray:
        """Each utterance's seconds, after its conditions."""
        return self._shapes[:, 1].copy()

    def rates(self) -> np.ndarray:
        """Each utterance's sample rate, after its conditions."""
        return self._shapes[:, 0].astype(np.int64)

    def files(self) -> list[Path]:
        """Every file that the corpus reads: manifests, audio, and the files of its conditions."""
        audio = dict.fromkeys(recording.path for recording in self.recordings())
        return [*self.manifests, *map(Path, audio), *(path for step in self._steps() for path in step.files())]

    def recordings(self) -> Iterator[Recording]:
        """The audio file of each utterance that has one."""
        return (each.source.recording for each in self if isinstance(each.source, Segment))

    def hold_out(self) -> tuple[Corpus, Corpus]:
        """(the rest, about a tenth): whole speakers if there are five or more, or else every tenth utterance.

        Names such as ``Theo`` and ``theo`` stay on one side. Nothing is held out of a corpus of one utterance.
        """
        people = {name: person(name) for name in sorted({utterance.speaker for utterance in self})}
        speakers = list(dict.fromkeys(people.values()))
        if len(speakers) >= 5:
            count = max(1, round(len(speakers) / 10))
            chosen = {speakers[int((k + 0.5) * len(speakers) / count)] for k in range(count)}
            held = np.array([people[utterance.speaker] in chosen for utterance in self])
        else:
            held = np.arange(len(self)) % 10 == np.clip(len(self) - 1, 1, 9)
        return self.subset(np.flatnonzero(~held)), self.subset(np.flatnonzero(held))

    def fingerprint(self) -> str | None:
        """A hash of the transcripts and all in :meth:`audio_fingerprint`."""
        return self._fingerprint

    def audio_fingerprint(self) -> str | None:
        """A hash of the audio, segments, ids, speakers and conditions, but not of any path.

        It is ``None`` if a user's condition has no source file.
        """
        return self._audio_fingerprint

    @functools.cached_property
    def _shapes(self) -> np.ndarray:
        return np.array([utterance.shape() for utterance in self], float).reshape(-1, 2)

    @functools.cached_property
    def _fingerprint(self) -> str | None:
        return self._audio_fingerprint and _hash([self._audio_fingerprint, *(each.words for each in self)])

    @functools.cached_property
    def _audio_fingerprint(self) -> str | None:
        steps = {id(step): step.fingerprint() for step in self._steps()}
        if None in steps.values():
            return None
        read_digests(self.recordings())
        return _hash(
            (each.id, each.speaker, _content(each), *(steps[id(step)] for step in each.steps)) for each in self
        )

    def _steps(self) -> Iterable[Step]:
        return {id(step): step for utterance in self for step in utterance.steps}.values()


def _content(utterance: Utterance) -> object:
    source = utterance.source
    if isinstance(source, Segment):
        return source.recording.digest(), source.start, source.end
    return cache.fingerprint(source)


def _hash(items: Iterable[object]) -> str:
    return hashlib.sha256("\n".join(map(repr, items)).encode()).hexdigest()[:32]

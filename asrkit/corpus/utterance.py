"""One utterance: where its audio is, what was said, and who said it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from asrkit.corpus.audio.recording import Recording, Segment
from asrkit.corpus.audio.signal import Audio, as_samples, require_finite, valid_rate
from asrkit.corpus.features.source import FeatureSource
from asrkit.errors import AsrkitError
from asrkit.runtime.files import PathLike


class Step(Protocol):
    """Work that is done on an utterance's audio each time it is loaded. :func:`asrkit.conditions.degrade` adds them."""

    def apply(self, audio: Audio, position: int) -> Audio:
        """The changed audio. ``position`` counts the steps before this one."""

    def shape(self, rate: int, seconds: float) -> tuple[int, float]:
        """The result's sample rate and duration."""

    def files(self) -> list[Path]:
        """The files that it reads."""

    def fingerprint(self) -> str | None:
        """A hash of all that decides the result, apart from the audio and its id."""


@dataclass(frozen=True, slots=True)
class Utterance:
    """``words`` is ``None`` if there is no transcript. With no ``speaker``, the id serves as one."""

    id: str
    source: Segment | Audio | FeatureSource
    words: tuple[str, ...] | None = None
    speaker: str = ""
    steps: tuple[Step, ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.id, str) or self.id.split() != [self.id]:
            raise AsrkitError(f"the utterance id {self.id!r} is not valid. An id is text with no spaces")
        if self.steps and isinstance(self.source, FeatureSource):
            raise AsrkitError(f"{self.id} has features but no audio, so no condition can be applied. Give its audio")
        if not self.speaker:
            object.__setattr__(self, "speaker", self.id)

    @classmethod
    def from_array(
        cls,
        id: str,
        samples: Any,
        rate: int,
        words: str | Sequence[str] | None = None,
        speaker: str = "",
        channel: int | None = None,
    ) -> Utterance:
        """An utterance from an array of integers or floats, or from one ``channel`` of it. The array is copied."""
        audio = Audio(as_samples(samples, valid_rate(rate, id), id, channel), rate, id)
        require_finite(audio.samples, id)
        return cls(id, audio.with_samples(audio.samples.copy()), _words(words), str(speaker))

    @classmethod
    def from_file(
        cls,
        id: str,
        path: PathLike,
        words: str | Sequence[str] | None = None,
        speaker: str = "",
        start: float = 0.0,
        end: float | None = None,
        channel: int | None = None,
    ) -> Utterance:
        """An utterance from an audio file, or from its seconds ``start`` to ``end`` and its ``channel``."""
        return cls(id, Segment(Recording(str(Path(path).absolute()), channel), start, end), _words(words), str(speaker))

    def load(self) -> Audio:
        """Read the audio, and apply the conditions."""
        if isinstance(self.source, FeatureSource):
            return self.source.load(self.id)
        if isinstance(self.source, Segment):
            audio = self.source.recording.read(*self.source.bounds(), self.id)
        else:
            audio = self.source.with_fields(id=self.id, samples=self.source.samples.copy())
        for position, step in enumerate(self.steps):
            audio = step.apply(audio, position)
        return audio

    def shape(self) -> tuple[int, float]:
        """The sample rate and duration that :meth:`load` gives, without applying the conditions."""
        shape = self.source.rate, self.source.seconds
        for step in self.steps:
            shape = step.shape(*shape)
        return shape


def _words(words: str | Sequence[str] | None) -> tuple[str, ...] | None:
    return None if words is None else tuple((words if isinstance(words, str) else " ".join(words)).split())

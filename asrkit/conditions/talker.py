"""Competing speech: ``y = x + g Σ sₖ``, where each ``sₖ`` is another speaker's speech at unit power."""

import dataclasses
import functools
import math
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from asrkit.conditions.condition import Draw, Role
from asrkit.conditions.noise import Additive, Level
from asrkit.corpus import Audio, Corpus, Utterance, load_corpus
from asrkit.corpus.audio.recording import Segment
from asrkit.corpus.consistency import person
from asrkit.corpus.features.source import FeatureSource
from asrkit.corpus.overlap import check_disjoint
from asrkit.dsp.level import centred, power
from asrkit.errors import AsrkitError, listing
from asrkit.runtime import cache

_EXCERPT = 10.0  # Seconds that are read of a long recording, beyond those that are needed.
_ATTEMPTS = 20


class Voices:
    """The speakers of ``source``, who may talk over the utterances of ``corpus``. All is worked out on demand."""

    def __init__(self, source: Corpus, corpus: Corpus, half: Role | None, needed: int = 1) -> None:
        self.source, self.corpus, self.half, self.needed = source, corpus, half, needed

    @functools.cached_property
    def by_person(self) -> dict[str, list[Utterance]]:
        """Each speaker's utterances, in an order that is not the manifest's. A ``half`` is every second speaker."""
        groups = defaultdict(list)
        for utterance in sorted(self.source, key=lambda each: each.id):
            groups[person(utterance.speaker)].append(utterance)
        people = sorted(groups)
        return {name: groups[name] for name in (people[self.half == "test" :: 2] if self.half else people)}

    @functools.cached_property
    def speaker_of(self) -> dict[str, str]:
        """Who said each utterance that is talked over."""
        return {each.id: person(each.speaker) for each in self.corpus}

    @functools.cached_property
    def heard(self) -> Corpus:
        """All that the speakers say."""
        return self.source.with_utterances(each for group in self.by_person.values() for each in group)

    @functools.cached_property
    def problem(self) -> str:
        """Why there are not the ``needed`` other speakers for every utterance, if so."""
        name, remedy = self.source.name, "name a corpus of other speakers, as in talker(corpus='folder')"
        if any(isinstance(each.source, FeatureSource) for each in self.source):
            return f"{name} has features but no audio. Give a corpus of audio"
        if not self.half and all(each.speaker == each.id for each in self.source):
            return f"{name} names no speakers, so others cannot be chosen. Add them, or {remedy}"
        others = len(self.by_person) - (not self.by_person.keys().isdisjoint(self.speaker_of.values()))
        if others >= self.needed:
            return ""
        share = f" in its half for the role '{self.half}'" if self.half else ""
        remedy = f"Lower count, or {remedy}" if others else remedy.capitalize()
        return f"count={self.needed} needs as many other speakers, and {name} has {others}{share}. {remedy}"

    def fingerprint(self) -> str | None:
        """A hash of all the speech that may be drawn."""
        return self.heard.audio_fingerprint()


@dataclass(frozen=True)
class Talker(Additive):
    """Add ``count`` other speakers, equally loud and together at ``snr`` dB. Several make babble.

    They come from the utterance's own corpus, or from a named ``corpus``, of whose speakers training hears one half and
    testing the other. The speech ``level`` is as for ``noise``.
    """

    count: int = 1
    snr: float = 10.0
    corpus: str | None = None
    level: Level = "whole"
    voices: Voices | None = field(default=None, compare=False, repr=False)

    @classmethod
    def ranged_options(cls) -> list[str]:
        return ["count", "snr"]

    def check(self) -> None:
        self.require(1 <= self.count <= 100, "count must be 1 to 100")
        self.require(-100 <= self.snr <= 200, "snr must be -100 to 200 dB")

    def located(self, folder: Path) -> Self:
        if not self.corpus:
            return self
        path = str((folder / Path(self.corpus).expanduser()).absolute())
        return self if path == self.corpus else dataclasses.replace(self, corpus=path)

    def files(self) -> list[Path]:
        return self._named.files() if self.corpus else []

    def fingerprint(self) -> str | None:
        """A hash of the options and of the speech that they lead to, but not of its path."""
        if self.voices:
            self.check_speakers()
        speech = self.voices or (self._named.audio_fingerprint() if self.corpus else None)
        return cache.fingerprint(self.name, self.options() | {"corpus": bool(self.corpus)}, speech)

    def within(self, corpus: Corpus, among: Corpus, role: Role) -> Self:
        source, half = (self._named, role) if self.corpus else (among, None)
        return dataclasses.replace(self, voices=Voices(source, corpus, half, int(np.max(self.count))))

    def check_speakers(self) -> Voices:
        """The voices of :meth:`within`, if they are enough."""
        if self.voices is None:
            raise AsrkitError("talker needs a corpus. Apply it with degrade")
        self.require(not self.voices.problem, self.voices.problem)
        return self.voices

    def check_unheard(self, train: Corpus, test: Corpus) -> None:
        """Refuse a named corpus through which training on ``train`` would hear the speakers or audio of ``test``."""
        if not self.corpus:
            return
        voices = Voices(self._named, train, "train")
        unseen = {person(each.speaker) for each in test} - set(voices.speaker_of.values())
        shared = sorted(unseen & voices.by_person.keys())
        self.require(
            not shared,
            f"training would hear the test speakers {listing(shared, 5)} in {self.corpus}. Leave corpus out, or give "
            "one whose speakers have other names",
        )
        check_disjoint(voices.heard, test)

    def apply(self, audio: Audio, draw: Draw) -> Audio:
        voices = self.check_speakers()
        return self.added(audio, lambda: self._babble(voices, audio, draw.random), self.snr, self.level)

    def _babble(self, voices: Voices, audio: Audio, random: np.random.Generator) -> np.ndarray:
        own = voices.speaker_of[audio.id]
        others = [utterances for name, utterances in voices.by_person.items() if name != own]
        babble, found = np.zeros_like(audio.samples), 0
        for index in random.permutation(len(others)):
            speech = _speech(others[index], len(babble), audio.rate, random)
            if level := power(speech[audio.unpadded]):
                babble += speech * np.float32(level**-0.5)
                if (found := found + 1) == self.count:
                    return babble
        raise AsrkitError(f"talker: too many speakers of {voices.source.name} are silent. Leave them out")

    @functools.cached_property
    def _named(self) -> Corpus:
        return self.voices.source if self.voices else load_corpus(self.corpus or "")


def _speech(utterances: list[Utterance], length: int, rate: int, random: np.random.Generator) -> np.ndarray:
    """``length`` samples of random utterances end to end, from a random point in the first. Zeros if all are silent."""
    parts: list[np.ndarray] = []
    silent = 0
    while (missing := length - sum(map(len, parts))) > 0 and silent < _ATTEMPTS:
        audio = _excerpt(utterances[random.integers(len(utterances))], missing / rate + _EXCERPT, random).load()
        audio = audio.clean or audio
        audio = audio.resampled(rate)
        samples = centred(audio.samples[audio.unpadded])
        part = samples[0 if parts else math.floor(random.random() * len(samples)) :][:missing]
        silent = 0 if power(part) else silent + 1
        if not silent:
            parts.append(part * np.float32(power(samples) ** -0.5))
    return np.concatenate([*parts, np.zeros(max(missing, 0), np.float32)])


def _excerpt(utterance: Utterance, seconds: float, random: np.random.Generator) -> Utterance:
    """A random part of an utterance in a file, if it lasts over ``seconds``."""
    source, place = utterance.source, random.random()
    if not isinstance(source, Segment) or source.seconds <= seconds:
        return utterance
    start = source.start + place * (source.seconds - seconds)
    return dataclasses.replace(utterance, source=dataclasses.replace(source, start=start, end=start + seconds))

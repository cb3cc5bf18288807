"""Applying a chain of conditions to a corpus."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from asrkit.chain import ChainLike, parse
from asrkit.conditions.condition import SPEECH_RATE, Condition, Draw, Role
from asrkit.corpus import Audio, Corpus, CorpusLike, Utterance, load_corpus
from asrkit.corpus.audio.signal import require_finite, valid_rate
from asrkit.errors import unknown
from asrkit.runtime import cache
from asrkit.runtime.files import PathLike


@dataclass(frozen=True)
class _Step:
    """A condition as part of loading an utterance. If it is not ``degrading``, its result counts as clean.

    ``model_rate`` is ``None`` if the condition has no use for it.
    """

    condition: Condition
    seed: int
    role: Role
    degrading: bool
    model_rate: int | None

    def apply(self, audio: Audio, position: int, key: str | None = None) -> Audio:
        """The random numbers are those of ``key``, or else of the audio's id."""
        audio = audio.resampled(self._rate(audio.rate))
        if self.degrading and audio.clean is None:
            audio = audio.with_fields(clean=audio)
        draw = self.draw(key or audio.id, position)
        condition = self.condition.drawn(draw) if self._ranged else self.condition
        result = condition.apply(audio, draw)
        if not condition.built_in():
            result = self._vetted(condition, audio, result)
        result = result.with_fields(conditions=(*audio.conditions, self._text))
        return result if self.degrading else result.with_fields(clean=None, noise=None)

    def draw(self, id: str, position: int) -> Draw:
        return Draw(self.seed, id, position, self.role, self.model_rate or SPEECH_RATE)

    def of(self, utterance: Utterance, position: int) -> _Step | _Keyed:
        """The step for one utterance. It is shared, unless it needs the speaker or a range may decide the duration."""
        if self.condition.by_speaker:
            return _Keyed(self, utterance.speaker, position)
        if self._ranged and type(self.condition).shape is not Condition.shape:
            return _Keyed(self, utterance.id, position)
        return self

    def _rate(self, rate: int) -> int:
        return min(rate, self.model_rate) if self.model_rate and self.condition.sets_snr() else rate

    @cached_property
    def _ranged(self) -> bool:
        return bool(self.condition.ranges())

    @cached_property
    def _text(self) -> str:
        return str(self.condition)

    def _vetted(self, condition: Condition, audio: Audio, result: Audio) -> Audio:
        """A user's result, with only what still holds of it."""
        require, rate = condition.require, condition.shape(audio.rate, audio.seconds)[0]
        require(isinstance(result, Audio), "apply must return an Audio, such as audio.with_samples(samples)")
        require(result.rate == rate, "it changes the rate, so must override shape")
        require_finite(result.samples, f"{audio.id}, after {self.condition.name}")
        clean = result.clean or audio.clean
        aligned = clean is not None and abs(clean.seconds - result.seconds) < 0.001
        coded = result.gsm is not audio.gsm or result.samples is audio.samples
        return dataclasses.replace(
            result if coded else result.with_samples(result.samples),
            id=audio.id,
            clean=clean if aligned else None,
            noise=result.noise if np.shape(result.noise) == result.samples.shape else None,  # type: ignore[arg-type]
        )

    def shape(self, rate: int, seconds: float) -> tuple[int, float]:
        return self.condition.shape(self._rate(rate), seconds)

    def files(self) -> list[Path]:
        return self.condition.files()

    def fingerprint(self) -> str | None:
        return self._hashed() if self.condition.built_in() else self._digest

    @cached_property
    def _digest(self) -> str | None:
        """A user's condition is probed once, and not for each block of a corpus."""
        return self._hashed()

    def _hashed(self) -> str | None:
        return cache.fingerprint(self.condition, self.seed, self.role, self.degrading, self.model_rate)


@dataclass(frozen=True)
class _Keyed:
    """A step that knows whose random numbers it draws, an utterance's or a speaker's, and so its result's duration."""

    step: _Step
    key: str
    position: int

    def apply(self, audio: Audio, position: int) -> Audio:
        return self.step.apply(audio, self.position, self.key)

    def shape(self, rate: int, seconds: float) -> tuple[int, float]:
        return self.step.condition.drawn(self.step.draw(self.key, self.position)).shape(self.step._rate(rate), seconds)

    def files(self) -> list[Path]:
        return self.step.files()

    def fingerprint(self) -> str | None:
        return self.step._digest and f"{self.step._digest} {self.key} {self.position}"


def degrade(
    corpus: CorpusLike,
    chain: ChainLike | None,
    seed: int = 0,
    role: Role = "test",
    folder: PathLike | None = None,
    rate: int = SPEECH_RATE,
    among: CorpusLike | None = None,
) -> Corpus:
    """The corpus as heard through a chain of conditions, which are applied when an utterance is loaded.

    Each ``role`` has its own random numbers and its own half of a noise file. Files are relative to ``folder``.
    ``rate`` is that of the model that will hear the result. Audio above it is resampled to it before noise is added, so
    that the SNR holds in the model's band. Talkers come from ``among``, if the corpus is a part of that.
    """
    return _with_steps(corpus, chain, seed, role, folder, rate, among, degrading=True)


def prepare(
    corpus: CorpusLike,
    chain: ChainLike | None,
    seed: int = 0,
    role: Role = "test",
    folder: PathLike | None = None,
    rate: int = SPEECH_RATE,
) -> Corpus:
    """As :func:`degrade`, but the result is the clean original for any later conditions."""
    return _with_steps(corpus, chain, seed, role, folder, rate, None, degrading=False)


def _with_steps(
    source: CorpusLike,
    chain: ChainLike | None,
    seed: int,
    role: Role,
    folder: PathLike | None,
    rate: int,
    among: CorpusLike | None,
    degrading: bool,
) -> Corpus:
    if role not in ("train", "test"):
        raise unknown("role", role, ["train", "test"])
    rate = valid_rate(rate, "rate")
    conditions = parse(chain, Condition, None if folder is None else Path(folder))
    for condition in conditions:
        condition.check_files(role)
    corpus = load_corpus(source)
    among = corpus if among is None else load_corpus(among)
    steps = [
        _Step(each.within(corpus, among, role), seed, role, degrading, rate if each.uses_band() else None)
        for each in conditions
    ]
    if not steps:
        return corpus

    def extended(utterance: Utterance) -> Utterance:
        added = (step.of(utterance, position) for position, step in enumerate(steps, len(utterance.steps)))
        return dataclasses.replace(utterance, steps=(*utterance.steps, *added))

    return corpus.with_utterances(map(extended, corpus))

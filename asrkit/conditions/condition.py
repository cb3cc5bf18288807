"""The base of every condition, and applying a chain of them to a corpus."""

import copy
import dataclasses
import hashlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from asrkit.chain import ChainLike, Stage, parse
from asrkit.chain.probe import Probe, probe_signal, take_probe
from asrkit.corpus import Audio, Corpus, CorpusLike, load_corpus
from asrkit.corpus.audio.signal import require_finite, valid_rate
from asrkit.errors import unknown
from asrkit.runtime import cache, progress
from asrkit.runtime.files import PathLike

Role = Literal["train", "test"]

SPEECH_RATE = 16000
"""The highest sample rate that a model has unless it is given another."""


@dataclass(frozen=True)
class Draw:
    """What one application of a condition may depend on, besides its audio."""

    seed: int
    id: str
    position: int
    role: Role

    @cached_property
    def random(self) -> np.random.Generator:
        """Random numbers that depend on the fields alone, so on neither the order of the work nor its threads."""
        key = hashlib.sha256(f"{self.seed} {self.id} {self.position} {self.role}".encode(errors="replace"))
        return np.random.Generator(np.random.SFC64(int.from_bytes(key.digest()[:16])))


@dataclass(frozen=True)
class Condition(Stage):
    """Something that happens to audio before the recogniser hears it."""

    family = "condition"

    def apply(self, audio: Audio, draw: Draw) -> Audio:
        """The changed audio: usually ``audio.with_samples(...)``, or ``audio.filtered(...)`` for a linear filter."""
        raise NotImplementedError

    def shape(self, rate: int, seconds: float) -> tuple[int, float]:
        """Override if the condition changes the sample rate or the duration."""
        return rate, seconds

    def check_files(self, role: Role) -> None:
        """Override to refuse unusable files before any work is done."""

    def sets_snr(self) -> bool:
        """Whether the audio must first be brought down to the rate of the model that will hear it."""
        return "snr" in self.option_types()

    def current_probe(self) -> Probe:
        """What it does to synthetic utterances, at those of the usual rates that it takes."""
        trial = copy.copy(self)

        def respond() -> list[np.ndarray]:
            results = []
            for draw, rate in (Draw(0, "probe", 0, "test"), 16000), (Draw(0, "probe", 0, "train"), 8000):
                for seed in range(2):
                    audio = Audio(np.add(*probe_signal(rate, 0.5)), rate, draw.id)
                    with suppress(Exception):
                        heard = trial.apply(audio.with_fields(clean=audio), dataclasses.replace(draw, seed=seed))
                        results.append(heard.samples)
            return results

        with progress.held_warnings(), np.errstate(all="ignore"):
            probe = take_probe(respond)
        return probe if probe.response is None or probe.response.size else Probe()


@dataclass(frozen=True)
class _Step:
    """A condition as part of loading an utterance. If it is not ``degrading``, its result counts as clean.

    Audio above ``highest_rate`` is first resampled to it.
    """

    condition: Condition
    seed: int
    role: Role
    degrading: bool
    highest_rate: int | None

    def apply(self, audio: Audio, position: int) -> Audio:
        audio = audio.resampled(self._rate(audio.rate))
        if self.degrading and audio.clean is None:
            audio = audio.with_fields(clean=audio)
        result = self.condition.apply(audio, Draw(self.seed, audio.id, position, self.role))
        if not self.condition.built_in():
            result = self._vetted(audio, result)
        result = result.with_fields(conditions=(*audio.conditions, self._text))
        return result if self.degrading else result.with_fields(clean=None, noise=None)

    def _rate(self, rate: int) -> int:
        return min(rate, self.highest_rate or rate)

    @cached_property
    def _text(self) -> str:
        return str(self.condition)

    def _vetted(self, audio: Audio, result: Audio) -> Audio:
        """A user's result, with only what still holds of it."""
        require = self.condition.require
        require(isinstance(result, Audio), "apply must return an Audio, such as audio.with_samples(samples)")
        require(result.rate == self.shape(audio.rate, audio.seconds)[0], "it changes the rate, so must override shape")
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
        return cache.fingerprint(self.condition, self.seed, self.role, self.degrading, self.highest_rate)


def degrade(
    corpus: CorpusLike,
    chain: ChainLike | None,
    seed: int = 0,
    role: Role = "test",
    folder: PathLike | None = None,
    rate: int = SPEECH_RATE,
) -> Corpus:
    """The corpus as heard through a chain of conditions, which are applied when an utterance is loaded.

    Each ``role`` has its own random numbers and its own half of a noise file. Files are relative to ``folder``.
    ``rate`` is that of the model that will hear the result. Audio above it is resampled to it before noise is added, so
    that the SNR holds in the model's band.
    """
    return _with_steps(corpus, chain, seed, role, folder, rate, degrading=True)


def prepare(
    corpus: CorpusLike,
    chain: ChainLike | None,
    seed: int = 0,
    role: Role = "test",
    folder: PathLike | None = None,
    rate: int = SPEECH_RATE,
) -> Corpus:
    """As :func:`degrade`, but the result is the clean original for any later conditions."""
    return _with_steps(corpus, chain, seed, role, folder, rate, degrading=False)


def _with_steps(
    source: CorpusLike,
    chain: ChainLike | None,
    seed: int,
    role: Role,
    folder: PathLike | None,
    rate: int,
    degrading: bool,
) -> Corpus:
    if role not in ("train", "test"):
        raise unknown("role", role, ["train", "test"])
    rate = valid_rate(rate, "rate")
    conditions = parse(chain, Condition, None if folder is None else Path(folder))
    for condition in conditions:
        condition.check_files(role)
    corpus = load_corpus(source)
    steps = tuple(_Step(each, seed, role, degrading, rate if each.sets_snr() else None) for each in conditions)
    if not steps:
        return corpus
    return corpus.with_utterances(dataclasses.replace(each, steps=each.steps + steps) for each in corpus)

"""The base of every condition."""

import copy
import dataclasses
import hashlib
import itertools
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar, Literal, Self

import numpy as np

from asrkit.chain import Stage
from asrkit.chain.probe import Probe, probe_signal, take_probe
from asrkit.corpus import Audio, Corpus
from asrkit.runtime import progress

Role = Literal["train", "test"]

SPEECH_RATE = 16000
"""The highest sample rate that a model has unless it is given another."""


@dataclass(frozen=True)
class Draw:
    """What one application of a condition may depend on, besides its audio."""

    seed: int
    id: str
    """The utterance's, or its speaker's name for a condition that is :attr:`~Condition.by_speaker`."""
    position: int
    role: Role
    rate: int = SPEECH_RATE
    """The model's sample rate, for a condition that :meth:`~Condition.uses_band`."""

    @cached_property
    def random(self) -> np.random.Generator:
        """Random numbers that depend on the fields alone, so on neither the order of the work nor its threads."""
        key = hashlib.sha256(f"{self.seed} {self.id} {self.position} {self.role}".encode(errors="replace"))
        return np.random.Generator(np.random.SFC64(int.from_bytes(key.digest()[:16])))


@dataclass(frozen=True)
class Condition(Stage):
    """Something that happens to audio before the recogniser hears it.

    A ``float`` option also takes a range, ``(low, high)``. :meth:`check`, :meth:`apply` and :meth:`shape` never see
    the range, but a number from it.
    """

    family = "condition"
    by_speaker: ClassVar[bool] = False
    """Whether all the utterances of a speaker get the same draw."""

    def __post_init__(self) -> None:
        if not (ranges := self.ranges()):
            return super().__post_init__()
        for option, ends in ranges.items():
            numbers = len(ends) == 2 and all(isinstance(end, Real) for end in ends)
            self.require(numbers and ends[0] <= ends[1], f"{option}={ends} is not a range. Write (low, high)")
        corners = itertools.product(*ranges.values())
        low, *_, high = (dataclasses.replace(self, **dict(zip(ranges, ends, strict=True))) for ends in corners)
        vars(self).update(low.options(), **{each: (getattr(low, each), getattr(high, each)) for each in ranges})

    @classmethod
    def ranged_options(cls) -> list[str]:
        """The options that take a range."""
        return [option for option, kind in cls.option_types().items() if kind in (float, float | None)]

    def ranges(self) -> dict[str, tuple[Any, ...]]:
        """The options that are given as ranges."""
        given = {option: getattr(self, option) for option in self.ranged_options()}
        return {option: tuple(ends) for option, ends in given.items() if isinstance(ends, tuple | list)}

    def drawn(self, draw: Draw) -> Self:
        """This condition with a uniform draw from each range. It leaves the numbers of ``draw.random`` as they are."""
        if not (ranges := self.ranges()):
            return self
        condition = copy.copy(self)  # It shares the files that have been read.
        values = vars(condition)
        for option, (low, high) in ranges.items():
            random = dataclasses.replace(draw, id=f"{draw.id} {option}").random
            values[option] = int(random.integers(low, high + 1)) if isinstance(low, int) else random.uniform(low, high)
        return condition

    def apply(self, audio: Audio, draw: Draw) -> Audio:
        """The changed audio: usually ``audio.with_samples(...)``, or ``audio.filtered(...)`` for a linear filter."""
        raise NotImplementedError

    def shape(self, rate: int, seconds: float) -> tuple[int, float]:
        """Override if the condition changes the sample rate or the duration."""
        return rate, seconds

    def check_files(self, role: Role) -> None:
        """Override to refuse unusable files before any work is done."""

    def within(self, corpus: Corpus, among: Corpus, role: Role) -> Self:
        """Override if the condition draws on other utterances. It will be applied to ``corpus``, part of ``among``."""
        return self

    def uses_band(self) -> bool:
        """Whether the result depends on the model's sample rate."""
        return self.sets_snr()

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
                        seeded = dataclasses.replace(draw, seed=seed)
                        heard = trial.drawn(seeded).apply(audio.with_fields(clean=audio), seeded)
                        results.append(heard.samples)
            return results

        with progress.held_warnings(), np.errstate(all="ignore"):
            probe = take_probe(respond)
        return probe if probe.response is None or probe.response.size else Probe()

"""The base of every measure against the clean audio, built-in and users' alike."""

import copy
import logging
import math
import numbers
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from asrkit.chain import Stage
from asrkit.chain.plugins import blamed
from asrkit.chain.probe import Probe, probe_signal, take_probe
from asrkit.corpus import Audio, Corpus
from asrkit.errors import AsrkitError
from asrkit.runtime import parallel, progress
from asrkit.runtime.cache import fingerprint

if TYPE_CHECKING:
    from asrkit.frontends import Frontend
    from asrkit.recogniser import Recogniser

MAX_DELAY = 0.1
"""Seconds by which the output may be late or early, or differ in duration from the clean audio."""

Means = dict[str, tuple[float, int]]
"""For each of a measure's numbers, such as a band's, its mean and how many utterances that is over."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Measure(Stage):
    """Define :meth:`apply` and ``higher_is_better``. All else has a default."""

    family: ClassVar[str] = "measure"
    higher_is_better: ClassVar[bool]
    title: ClassVar[str] = ""
    """Of its table. The default is its name."""

    def apply(self, clean: Audio, output: Audio) -> float:
        """One utterance's value. The two have the same rate and length, and are aligned in time."""
        raise AsrkitError(f"the measure {type(self).__name__} must define apply(self, clean, output)")

    def accepts(self, clean: Audio) -> bool:
        """Whether an utterance can be measured. The clean audio alone decides, so all systems leave out the same."""
        return True

    def rate(self, highest: int) -> int:
        """The sample rate to measure at, given the lower of the model's and the clean audio's."""
        return highest

    def means(self, recogniser: Recogniser, corpus: Corpus) -> Means | None:
        """A cell's mean at each sample rate, or ``None`` if the system's output cannot be aligned."""
        from asrkit.frontends.data import speaker_groups

        speakers = [corpus.subset(group) for group in speaker_groups(corpus)]
        measure = partial(self._speaker_values, recogniser.test_frontend or recogniser.frontend)
        by_rate = defaultdict(list)
        for values in parallel.each(measure, speakers, self.name):
            if values is None:
                log.warning(f"{self} has no value, as the system's audio does not have the clean audio's duration")
                return None
            for rate, value in values:
                by_rate[rate].append(value)
        if left_out := len(corpus) - sum(map(len, by_rate.values())):
            log.warning(f"{self} leaves out {left_out} of {len(corpus)} utterances: their clean audio does not suit it")
        return {f"{rate / 1000:g}kHz": (float(np.mean(each)), len(each)) for rate, each in sorted(by_rate.items())}

    @cached_property
    def digest(self) -> str | None:
        """Its key in the cache. A user's measure is probed once for a study, and not for each cell."""
        return fingerprint(self)

    def current_probe(self) -> Probe:
        """Its values for synthetic utterances, at those of the usual rates that it takes."""
        trial = copy.copy(self)

        def respond() -> list[float]:
            values = []
            for rate in 8000, 16000:
                speech, noise = probe_signal(rate, 2.0)
                with suppress(Exception):
                    values.append(
                        float(trial.apply(Audio(speech, rate, "probe"), Audio(speech + noise, rate, "probe")))
                    )
            return values

        with progress.held_warnings(), np.errstate(all="ignore"):
            probe = take_probe(respond)
        return probe if probe.response is None or probe.response.size else Probe()

    def _speaker_values(self, frontend: Frontend, speaker: Corpus) -> list[tuple[int, float]] | None:
        from asrkit.frontends.enhancement.output import output_audio

        inputs, pairs, values = [utterance.load() for utterance in speaker], [], []
        for audio, output in zip(inputs, output_audio(frontend, inputs), strict=True):
            clean = audio.clean or audio
            if abs(clean.seconds - output.seconds) > MAX_DELAY:
                return None
            rate = self.rate(min(clean.rate, frontend.source.rate))
            pairs.append((Audio(clean.resampled(rate).samples.copy(), rate, audio.id), output.resampled(rate).samples))
        for rate in {clean.rate for clean, _ in pairs}:
            alike = [(clean, output) for clean, output in pairs if clean.rate == rate]
            lag = find_delay([(clean.samples, output) for clean, output in alike], round(MAX_DELAY * rate))
            for clean, samples in alike:
                with blamed(self, clean.id):
                    if not (clean.samples.size and np.ptp(clean.samples) and self.accepts(clean)):
                        continue
                    value = self.apply(clean, Audio(_advanced(samples, lag, len(clean.samples)), rate, clean.id))
                self.require(
                    isinstance(value, numbers.Real) and math.isfinite(value),
                    f"it gave {value!r} for {clean.id}. Return a finite number, or leave such audio out in accepts",
                )
                values.append((rate, float(value)))
        return values


def find_delay(pairs: list[tuple[np.ndarray, np.ndarray]], most: int) -> int:
    """How many samples the second of each pair lags the first, by their pooled cross-correlation with whitening.

    This is GCC-PHAT (Knapp and Carter, 1976). Noise can mislead it, so a lag must also raise the plain correlation.
    """
    from scipy import fft

    lags, sums = np.arange(-most, most + 1), np.zeros((2, 2 * most + 1))
    for first, second in pairs:
        size = fft.next_fast_len(max(len(first), len(second), most) + most + 1, real=True)
        cross = fft.rfft(second, size) * fft.rfft(first, size).conj()
        sums += fft.irfft([cross, cross / (np.abs(cross) + 1e-4 * np.abs(cross).mean() + 1e-20)], size)[:, lags]
    plain, whitened = np.abs(sums)
    return int(lags[whitened.argmax()]) if plain[whitened.argmax()] > plain[most] else 0


def _advanced(samples: np.ndarray, lag: int, length: int) -> np.ndarray:
    return np.pad(samples, (max(-lag, 0), length + abs(lag)))[max(lag, 0) :][:length]

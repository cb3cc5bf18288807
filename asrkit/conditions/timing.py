"""Conditions that change the duration or the sample rate."""

import math
from dataclasses import dataclass, replace

import numpy as np
import soxr

from asrkit.conditions.condition import Condition, Draw
from asrkit.conditions.synthetic_noise import gaussian
from asrkit.corpus import Audio
from asrkit.corpus.audio.signal import valid_rate
from asrkit.dsp.level import centred, offset, power

_ROUNDING_NOISE = 2.0**-15 / math.sqrt(12)


@dataclass(frozen=True)
class Pad(Condition):
    """Add ``seconds`` of quiet at each end: white noise, ``floor`` dB under the utterance in the model's band."""

    seconds: float = 0.25
    floor: float = 40.0

    def check(self) -> None:
        self.require(0 <= self.seconds <= 60, "seconds must be 0 to 60")
        self.require(0 < self.floor <= 200, "floor is how many dB the padding lies under the speech: 0 to 200")

    def shape(self, rate: int, seconds: float) -> tuple[int, float]:
        return rate, seconds + 2 * round(self.seconds * rate) / rate

    def uses_band(self) -> bool:
        return True

    def apply(self, audio: Audio, draw: Draw) -> Audio:
        count, span = round(self.seconds * audio.rate), audio.unpadded
        if count == 0:
            return audio
        original = audio.clean or audio
        speech = centred(original.samples[original.unpadded])
        if original.rate > draw.rate:
            speech = soxr.resample(speech, original.rate, draw.rate)
        deviation = max(math.sqrt(power(speech)) / 10 ** (self.floor / 20), _ROUNDING_NOISE)
        deviation *= math.sqrt(max(audio.rate / draw.rate, 1))  # The model hears only its share of white noise.
        ends = gaussian(2 * count, draw.random) * np.float32(deviation)
        ends += np.float32(offset(original.samples[original.unpadded]))  # A step down to zero would be a click.
        result = audio.with_samples(
            np.concatenate([ends[:count], audio.samples, ends[count:]]),
            span=(span.start + count, span.stop + count),
            noise=None if audio.noise is None else np.pad(audio.noise, count),
        )
        return _with_clean(self, audio, result, draw)


@dataclass(frozen=True)
class Speed(Condition):
    """Play ``factor`` times as fast, which moves pitch and formants too, as Kaldi's speed perturbation does."""

    factor: float

    def check(self) -> None:
        self.require(0.25 <= self.factor <= 4, "factor must be 0.25 to 4")

    def shape(self, rate: int, seconds: float) -> tuple[int, float]:
        return rate, seconds / self.factor

    def apply(self, audio: Audio, draw: Draw) -> Audio:
        if self.factor == 1:
            return audio
        span = audio.span and (round(audio.span[0] / self.factor), round(audio.span[1] / self.factor))
        result = audio.filtered(lambda samples: soxr.resample(samples, self.factor, 1), span=span)
        return _with_clean(self, audio, result, draw)


@dataclass(frozen=True)
class Resample(Condition):
    """Change the sample rate to ``rate`` Hz."""

    rate: int

    def check(self) -> None:
        valid_rate(self.rate, self.name)

    def shape(self, rate: int, seconds: float) -> tuple[int, float]:
        return self.rate, seconds

    def apply(self, audio: Audio, draw: Draw) -> Audio:
        return audio.resampled(self.rate)


def _with_clean(condition: Condition, audio: Audio, result: Audio, draw: Draw) -> Audio:
    """The ``result`` of a change of timing, with the clean original changed alike."""
    if audio.clean is None:
        return result
    if audio.clean.samples is audio.samples:
        return result.with_fields(clean=result.with_fields(clean=None))
    return result.with_fields(clean=condition.apply(audio.clean, replace(draw)))  # A new draw starts again.

"""A signal, and what is known of how it was made."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import soxr

from asrkit.corpus.audio.channels import MIX, choose_channel, excerpts, mono
from asrkit.corpus.audio.origin import GsmOrigin, Origin
from asrkit.errors import AsrkitError
from asrkit.gsm import GsmFrames

LOWEST_RATE, HIGHEST_RATE = 1000, 768_000
MOST_CHANNELS = 64

_NUMBER = int, float, np.number


@dataclass(frozen=True, eq=False)
class Audio:
    """Mono float32 ``samples`` with full scale 1. Other arrays are converted: see :func:`as_samples`.

    The other fields are aligned in time with the samples, and are ``None`` when unknown. Arrays may be shared with
    other objects, so make new ones and never write to these.
    """

    samples: np.ndarray
    rate: int
    id: str = ""
    clean: Audio | None = None
    """The signal before the degrading conditions, at its own rate and padded alike."""
    noise: np.ndarray | None = None
    """The added noise, after any later linear filters and resampling."""
    origin: Origin | None = None
    """What the audio came as, if not as samples."""
    span: tuple[int, int] | None = None
    """Where the samples that are not padding start and stop."""
    conditions: tuple[str, ...] = ()
    """The conditions that have been applied since it was read, as text."""

    def __post_init__(self) -> None:
        name = self.id or "audio"
        object.__setattr__(self, "rate", valid_rate(self.rate, name))
        object.__setattr__(self, "samples", as_samples(self.samples, self.rate, name))

    @staticmethod
    def from_origin(origin: Origin, rate: int, **fields: Any) -> Audio:
        """The audio that ``origin`` holds. It is decoded only if something asks for the samples."""
        audio = object.__new__(_Undecoded)
        vars(audio).update(fields, rate=rate, origin=origin)
        return audio

    @property
    def gsm(self) -> GsmFrames | None:
        """The GSM frames that decode to exactly these samples."""
        return self.origin.frames if isinstance(self.origin, GsmOrigin) else None

    @property
    def uncoded(self) -> np.ndarray | None:
        """The samples that were encoded to give :attr:`gsm`."""
        return self.origin.uncoded if isinstance(self.origin, GsmOrigin) else None

    @property
    def seconds(self) -> float:
        """The duration."""
        return len(self.samples) / self.rate

    @property
    def unpadded(self) -> slice:
        """The samples that are not padding."""
        return slice(*self.span) if self.span else slice(0, len(self.samples))

    def with_fields(self, **changes: Any) -> Audio:
        """Like ``dataclasses.replace`` but faster: it neither checks the changes nor decodes the samples."""
        audio = object.__new__(type(self))
        vars(audio).update(vars(self), **changes)
        return audio

    def with_samples(self, samples: np.ndarray, **changes: Any) -> Audio:
        """This audio with other samples at the same times, and what still holds of its origin."""
        return Audio(**{**vars(self), "samples": samples, "origin": self.origin and self.origin.changed(), **changes})

    def filtered(self, linear: Callable[[np.ndarray], np.ndarray], **changes: Any) -> Audio:
        """This audio, and the noise in it, through a linear filter."""
        noise = None if self.noise is None else linear(self.noise)
        return self.with_samples(linear(self.samples), noise=noise, **changes)

    def resampled(self, rate: int) -> Audio:
        """This audio at another sample rate."""
        if rate == self.rate:
            return self
        span = self.span and (round(self.span[0] * rate / self.rate), round(self.span[1] * rate / self.rate))
        return self.filtered(lambda samples: soxr.resample(samples, self.rate, rate), rate=rate, span=span)


class _Undecoded(Audio):
    def __getattr__(self, name: str) -> np.ndarray:
        """The samples are decoded when they are first asked for."""
        if name != "samples" or self.origin is None:
            raise AttributeError(name)
        return vars(self).setdefault(name, self.origin.decode())

    @property
    def seconds(self) -> float:
        return self.origin.length / self.rate if self.origin and "samples" not in vars(self) else super().seconds


def valid_rate(rate: Any, name: str) -> int:
    """A sample rate as a whole number of hertz."""
    if not isinstance(rate, _NUMBER) or not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise AsrkitError(f"{name}: the sample rate must be {LOWEST_RATE} to {HIGHEST_RATE} Hz, not {rate!r}")
    return round(float(rate))


def as_samples(values: Any, rate: int, name: str, channel: int | None = None) -> np.ndarray:
    """Mono float32 samples: see :func:`full_scale`. Channels lie along the shorter axis.

    With no ``channel``, the samples decide: see :mod:`asrkit.corpus.audio.channels`.
    """
    array = np.asarray(values)
    if array.dtype.kind not in "fiu" or array.ndim not in (1, 2):
        raise AsrkitError(f"{name}: audio is a 1-D or 2-D array of numbers, not {array.dtype} of shape {array.shape}")
    if array.dtype.kind != "f":
        array = full_scale(array)
        if array.size and np.abs(array).max() > 1:
            raise AsrkitError(f"{name}: the scale of 64-bit integer samples is unknown. Give floats with full scale 1")
    if array.size and (array.ndim == 2 or channel is not None):
        array = array.reshape(len(array), -1)
        if min(array.shape) > MOST_CHANNELS:
            raise AsrkitError(f"{name}: an array of shape {array.shape} is not audio. Give (samples, channels)")
        array = _one_channel(array if array.shape[1] <= array.shape[0] else array.T, rate, name, channel)
    return np.ascontiguousarray(array if array.size else array.ravel(), np.float32)


def _one_channel(array: np.ndarray, rate: int, name: str, channel: int | None) -> np.ndarray:
    count = array.shape[1]
    if channel is None or channel == MIX:
        require_finite(array, name)
        sample = np.concatenate([array[start:stop] for start, stop in excerpts(len(array), rate)])
        channel = choose_channel(sample, rate, channel == MIX)
    if channel is None:
        raise AsrkitError(f"{name} has different speech on its {count} channels. Give one, such as samples[:, 0]")
    if not MIX <= channel < count:
        raise AsrkitError(f"{name} has no channel {channel}: it has {count}, counted from 0")
    return mono(array, channel)


def full_scale(array: np.ndarray) -> np.ndarray:
    """Float32 with full scale 1. Integers are scaled by their type's range, and those of 64 bits are taken as 16."""
    if array.dtype.kind != "f":
        half = 2.0 ** (15 if array.itemsize == 8 else 8 * array.itemsize - 1)
        array = array / half - (array.dtype.kind == "u")
    return array.astype(np.float32, copy=False)


def require_finite(samples: np.ndarray, name: str) -> None:
    """Refuse NaN and infinity, which would spoil every statistic that they reach."""
    if not np.isfinite(samples).all():
        raise AsrkitError(f"{name}: the samples include NaN or infinity. Repair this audio, or leave it out")

"""Knowing a user's stage by what it does to a fixed input, where its text does not tell: its weights may change."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

_KEPT = 8192  # Values.
_ROUNDING = 1e-3  # Of the response's size. Another processor or BLAS stays well under it.
_DITHER = 5e-3  # Of the response's size. A stage that is more random than this has no digest.
_RANDOM_RUNS = 6

Respond = Callable[[], Iterable[Any]]
"""Runs a stage on the probe, and gives the arrays that came of it."""


@dataclass(frozen=True, eq=False)
class Probe:
    """What a stage was seen to do. A model file holds these fields."""

    digest: str | None = None
    """Of the response; ``None`` if there was none, or if it is random."""
    response: np.ndarray | None = None
    spread: float = 0.0
    """The RMS difference between two responses of a random stage."""
    oracle: bool = False
    """Whether it read the clean audio or the noise."""
    layout: dict[str, Any] | None = None
    """The fields in which the layout of its result is not what it declares, if that was measured."""

    def agrees(self, respond: Respond) -> bool:
        """Whether the stage responds as it did. It has several tries, as a stage may be random only now and then."""
        if self.response is None:
            return True
        allowed = _ROUNDING * _size(self.response) + 3 * self.spread
        return any(_distance(self.response, flattened(respond())) <= allowed for _ in range(_RANDOM_RUNS))

    def without_response(self) -> Probe:
        """For a response to the user's own audio, which a model file neither holds nor can repeat."""
        return replace(self, response=None)


def take_probe(respond: Respond, repeats: int = _RANDOM_RUNS) -> Probe:
    """The record of a stage's response. If that proves random, so many ``repeats`` measure its spread."""
    arrays = list(respond())
    response = flattened(arrays)
    if (digest := _digest(arrays)) == _digest(respond()):
        return Probe(digest, response)
    spread = max((_distance(response, flattened(respond())) for _ in range(repeats)), default=np.inf)
    if not np.isfinite(spread):
        return Probe(spread=1.0)
    if spread > _DITHER * _size(response):
        return Probe(None, response, spread)
    # Dither averages out of a few sums, which are rounded so that it seldom shows.
    size = _size(response)
    signs = np.random.default_rng(0).choice([-1, 1], (4, len(response)))
    sketch = [np.log(size) / 0.01, *(signs @ response / (0.5 * size * np.sqrt(len(response))))]
    return Probe(_digest([np.round(sketch).astype(int)]), response, spread)


def flattened(arrays: Iterable[Any]) -> np.ndarray:
    """A bounded sample of all the values, drawn from every column."""
    values = np.concatenate([np.zeros(0), *(np.ravel(np.asarray(array, float)) for array in arrays)])
    if len(values) > _KEPT:
        values = values[np.random.default_rng(0).integers(len(values), size=_KEPT)]
    return np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)


def probe_signal(rate: int, seconds: float, syllables: float = 3.0) -> tuple[np.ndarray, np.ndarray]:
    """Something like speech, with so many ``syllables`` a second, and the noise to add to it at about 10 dB."""
    times = np.arange(round(rate * seconds)) / rate
    phase = 2 * np.pi * (130 * times + 4 * np.sin(2 * np.pi * times))
    envelope = np.maximum(np.sin(2 * np.pi * syllables * times - 2), 0) ** 2
    hiss, noise = np.random.RandomState(0).standard_normal((2, len(times)))  # NumPy never changes this stream.
    speech = envelope * (0.2 * np.sin(phase + 3 * envelope * np.sin(3 * phase)) + 0.02 * hiss)
    return speech.astype(np.float32), (0.015 * noise).astype(np.float32)


def _digest(arrays: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(repr(np.shape(array)).encode() + np.asarray(array, float).tobytes())
    return digest.hexdigest()[:32]


def _size(values: np.ndarray) -> float:
    return float(np.sqrt(np.square(values, dtype=float).sum() / max(len(values), 1)))


def _distance(one: np.ndarray, other: np.ndarray) -> float:
    return _size(one - other) if one.shape == other.shape else np.inf

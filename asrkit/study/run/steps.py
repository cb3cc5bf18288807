"""A study's cached steps, each with its time and its warnings."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from asrkit.errors import AsrkitError, listing
from asrkit.runtime import progress
from asrkit.runtime.cache import Cache

_AFTER_PLACE = ":\t"  # No name holds a tab.


@contextmanager
def located(where: object) -> Iterator[None]:
    """Start the message of this block's error with ``where``."""
    try:
        yield
    except AsrkitError as error:
        raise AsrkitError(f"{where}: {error}") from error.__cause__


class Step(NamedTuple):
    """A training, a decoding or a measurement, with the seconds that it took and the warnings that it gave."""

    where: str
    result: Any
    seconds: float
    warnings: list[str]


def run_step(cache: Cache, kind: str, where: str, digests: Sequence[str | None], work: Callable[[], Any]) -> Step:
    """Do ``work``, unless the cache has it. A digest of ``None`` means that it cannot be kept."""

    def timed() -> tuple[Any, float]:
        start = time.perf_counter()
        return work(), time.perf_counter() - start

    collecting = progress.noted_warnings(where + _AFTER_PLACE) if kind == "training" else progress.held_warnings()
    with collecting as warnings, located(where):
        result, seconds = cache.fetch(kind, digests, timed) if all(digests) else timed()
    return Step(where, result, seconds, warnings)


def store_step(cache: Cache, kind: str, digests: Sequence[str | None], step: Step) -> Step:
    """Cache a step whose digests were known only once it was done. An earlier entry's time is kept."""

    def done() -> tuple[Any, float]:
        progress.warn(step.warnings)
        return step.result, step.seconds

    with progress.held_warnings():
        return step._replace(seconds=cache.fetch(kind, digests, done)[1])


def is_cached(cache: Cache, kind: str, digests: Sequence[str | None]) -> bool:
    """Whether the cache has an entry for a step."""
    path = cache.path(kind, digests) if all(digests) else None
    return path is not None and os.access(path, os.R_OK)


class WarningLog:
    """A study's warnings. Each is logged just once: a training's as it comes, and a cell's at the end."""

    def __init__(self) -> None:
        self._places: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._logged: set[str] = set()

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Log the warnings of the steps that this block runs."""
        with progress.heard_by(self._log):
            yield
        for message, places in self._places.items():
            self._log(listing(places, 1) + _AFTER_PLACE + message)

    def add(self, step: Step) -> Any:
        """Record a step's warnings, and return its result."""
        for message in step.warnings:
            self._places[message][step.where] = None
        return step.result

    def messages(self) -> list[str]:
        """Each warning, after the first step that gave it."""
        return [f"{listing(places, 1)}: {message}" for message, places in self._places.items()]

    def _log(self, text: str) -> None:
        if (message := text.split(_AFTER_PLACE, 1)[-1]) not in self._logged:
            self._logged.add(message)
            progress.warn([text.replace(_AFTER_PLACE, ": ", 1)])

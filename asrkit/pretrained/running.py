"""Running a network: loaded once, on one thread a call, and over a long recording in windows."""

import functools
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from asrkit.errors import AsrkitError
from asrkit.runtime import threads

LONGEST, CONTEXT = 30.0, 3.0
"""Seconds: the most audio that a network is given, and what a window has on each side of the part that is kept."""

_loading = threading.RLock()


def loaded_once[T](load: Callable[..., T]) -> Callable[..., T]:
    """Keep the last few results of ``load``. Threads that want one wait for the first of them."""
    kept = functools.lru_cache(maxsize=4)(load)

    def locked(*arguments: Any) -> T:
        with _loading:
            return kept(*arguments)

    vars(locked)["cache_clear"] = kept.cache_clear
    return locked


class RecentArrays:
    """The results that were last asked for, up to so many bytes."""

    def __init__(self, capacity: int) -> None:
        self._free, self._lock = capacity, threading.Lock()
        self._kept: OrderedDict[Hashable, np.ndarray] = OrderedDict()

    def fetch(self, key: Hashable, make: Callable[[], np.ndarray]) -> np.ndarray:
        """A copy of the array under ``key``, which is made if it is not here."""
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
                return self._kept[key].copy()
        array = make()
        with self._lock:
            if self._kept.setdefault(key, array) is array:
                self._free -= array.nbytes
            while self._free < 0:
                self._free += self._kept.popitem(last=False)[1].nbytes
        return array.copy()


@contextmanager
def inference() -> Iterator[None]:
    """No gradients, and one thread: asrkit's own threads use the cores, and sums do not depend on their number."""
    import torch

    threads.stop_if_abandoned()
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.inference_mode():
            yield
    finally:
        torch.set_num_threads(before)


class _QuietTransformers:
    """Turns its reports and progress bars off while any thread is inside. What matters in them is checked here."""

    def __init__(self) -> None:
        self._lock, self._holders = threading.Lock(), 0

    def __enter__(self) -> None:
        from transformers.utils import logging

        with self._lock:
            self._holders += 1
            if self._holders == 1:
                self._level, self._bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
                logging.set_verbosity_error()
                logging.disable_progress_bar()

    def __exit__(self, *error: object) -> None:
        from transformers.utils import logging

        with self._lock:
            self._holders -= 1
            if self._holders == 0:
                logging.set_verbosity(self._level)
                if self._bars:
                    logging.enable_progress_bar()


quiet_transformers = _QuietTransformers()


class Window(NamedTuple):
    """The ``samples`` that a network is given, and which of its frames are ``kept``."""

    samples: slice
    kept: slice


def windows(length: int, rate: int, hop: int = 1) -> list[Window]:
    """For ``length`` samples with a frame every ``hop``. The kept frames, end to end, are those of the whole.

    >>> [(each.samples.start, each.samples.stop, each.kept.start, each.kept.stop) for each in windows(50, 1)]
    [(0, 27, 0, 24), (21, 50, 3, 29)]
    """
    frames, most, context = length // hop, int(LONGEST * rate / hop), int(CONTEXT * rate / hop)
    found, done = [], 0
    while done < frames:
        start = max(done - context, 0)
        if length - start * hop <= most * hop:
            stop, end = frames, length
        else:
            stop = done + most - 2 * context
            end = (stop + context) * hop
        found.append(Window(slice(start * hop, end), slice(done - start, stop - start)))
        done = stop
    return found


def by_windows(network: Callable[[np.ndarray], np.ndarray], samples: np.ndarray, rate: int, hop: int) -> np.ndarray:
    """A frame from ``network`` for each whole ``hop`` samples, of which there must be one or more."""
    parts = []
    for window in windows(len(samples), rate, hop):
        frames = network(at_least(samples[window.samples], rate // 10))
        if len(frames) < window.kept.stop - 2:  # Convolutions without padding lose a frame or two at the end.
            raise AsrkitError(f"the model does not give a frame every {hop} samples, as its configuration says")
        parts.append(frames.take(np.arange(window.kept.start, window.kept.stop), axis=0, mode="clip"))
    return np.concatenate(parts)


def at_least(samples: np.ndarray, length: int) -> np.ndarray:
    """A copy with zeros after it, up to ``length``."""
    return np.pad(samples, (0, max(length - len(samples), 0)))

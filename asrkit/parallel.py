"""The one map-and-merge.

Work is cut into chunks that depend on the data alone, and results come back in order, so a result never depends on
the number of threads. Pass module-level functions, bound with ``functools.partial``, so that they can also be sent
to another process.
"""

import functools
import operator
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from asrkit import progress
from asrkit.errors import AsrkitError

T = TypeVar("T")
R = TypeVar("R")

_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)


@contextmanager
def using(jobs: int | None = None) -> Iterator[None]:
    """Run this block's maps on ``jobs`` threads. ``None`` keeps the setting in force: at first, one for each core."""
    if jobs is not None and jobs < 1:
        raise AsrkitError(f"jobs must be 1 or more, not {jobs}")
    token = _jobs.set(jobs or _jobs.get())
    try:
        with _single_threaded_blas:
            yield
    finally:
        _jobs.reset(token)


def each(function: Callable[[T], R], items: Sequence[T], label: str | None = None) -> Iterator[R]:
    """``function`` of each item, in order. A map inside another map runs on its caller's thread."""
    return progress.track(_results(function, items), label, len(items))


def total(function: Callable[[T], R], items: Sequence[T], label: str | None = None) -> R:
    """The results of :func:`each`, added in order with ``+=``."""
    return functools.reduce(operator.iadd, each(function, items, label))


def chunks(sizes: Sequence[float] | np.ndarray, smallest: float, largest: float, count: int = 16) -> list[range]:
    """Cut items into about ``count`` runs, each with a summed size of roughly ``smallest`` to ``largest``."""
    ends = np.cumsum(sizes)
    if len(ends) == 0:
        return []
    runs = max(1, round(ends[-1] / min(max(ends[-1] / count, smallest), largest)))
    cuts = np.unique([0, *np.searchsorted(ends, ends[-1] * np.arange(1, runs) / runs, "right"), len(ends)])
    return list(map(range, cuts[:-1].tolist(), cuts[1:].tolist()))


def _results(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    jobs = _jobs.get() or _cores()
    with _single_threaded_blas:
        if jobs == 1 or len(items) <= 1:
            yield from map(function, items)
            return
        running: deque[Future[R]] = deque()
        try:
            for item in items:
                running.append(_threads(jobs).submit(function, item))
                if len(running) > 3 * jobs:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            for future in running:
                future.cancel()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.cache
def _threads(jobs: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(jobs, "asrkit", initializer=functools.partial(_jobs.set, 1))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_threads.cache_clear)


class _SingleThreadedBlas:
    """Holds BLAS to one thread while any map runs: our own threads use the cores better, and sums stay repeatable."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._restore: dict[bool, Callable[[], None]] = {}

    def __enter__(self) -> None:
        # SciPy brings a second BLAS, which may be loaded after the first was limited.
        with_scipy = "scipy.linalg" in sys.modules
        with self._lock:
            self._holders += 1
            if with_scipy not in self._restore:
                self._restore[with_scipy] = _libraries(with_scipy).limit(limits=1).restore_original_limits

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._holders -= 1
            while self._holders == 0 and self._restore:
                self._restore.popitem()[1]()


@functools.cache
def _libraries(with_scipy: bool) -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


_single_threaded_blas = _SingleThreadedBlas()

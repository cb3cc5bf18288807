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
_in_pool = ContextVar("in_pool", default=False)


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
    """``function`` of each item, in order. Maps may nest: an inner one uses threads that have gone idle."""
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
        waiting, started = deque(items), deque[tuple[Future[R], T]]()
        try:
            while waiting or started:
                while waiting and len(started) <= 3 * jobs:
                    item = waiting.popleft()
                    started.append((_threads(jobs).submit(function, item), item))
                if _in_pool.get():
                    _lend_a_hand(function, started)
                yield started.popleft()[0].result()
        finally:
            for future, _ in started:
                future.cancel()


def _lend_a_hand(function: Callable[[T], R], started: deque[tuple[Future[R], T]]) -> None:
    """A pool thread must not wait for work that has no thread, so it takes back and does what has not begun."""
    for index, (future, item) in enumerate(list(started)):
        if started[0][0].done():
            return
        if future.cancel():
            started[index] = (done := Future[R]()), item
            done.set_result(function(item))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.cache
def _threads(jobs: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(jobs, "asrkit", initializer=lambda: (_jobs.set(jobs), _in_pool.set(True)))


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

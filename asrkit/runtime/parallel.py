"""The one map-and-merge, on threads or on a cluster.

Work is cut into chunks that depend on the data alone, and results are merged in an order that depends on their count
alone, so a result never depends on the number of threads or workers. Pass module-level functions, bound with
``functools.partial``, so that they can be sent to another process; and let them return results, not change arguments.
"""

import functools
import operator
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import Context, ContextVar, copy_context
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from asrkit.errors import AsrkitError
from asrkit.runtime import progress

T = TypeVar("T")
R = TypeVar("R")

# Once glibc has freed so large a block, it keeps arrays' memory for reuse, which saves most page faults.
np.empty(31 << 20, np.uint8)


class Workers(Protocol):
    """Other processes that maps are sent to: see :func:`asrkit.on_cluster`. They all see ``folder``."""

    folder: Path

    def threads(self) -> int:
        """How many items they can work on at once."""

    def each(self, function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        """``function`` of each item, in order."""

    def subtotals(self, function: Callable[[T], R], items: Sequence[T], label: str | None) -> Iterator[R]:
        """:func:`add_up` of each run of the results, for runs whose length is one power of two."""


_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)
_workers: ContextVar[Workers | None] = ContextVar("workers", default=None)
# For each threaded map that this code runs inside, the sign that nobody waits for its results any more.
_abandoned: ContextVar[tuple[threading.Event, ...]] = ContextVar("abandoned", default=())


@contextmanager
def using(jobs: int | None = None, workers: Workers | None = None) -> Iterator[None]:
    """Run this block's maps on ``jobs`` threads. ``None`` keeps the setting in force: at first, one for each core."""
    if jobs is not None and jobs < 1:
        raise AsrkitError(f"jobs must be 1 or more, not {jobs}")
    tokens = _jobs.set(jobs or _jobs.get()), _workers.set(workers or _workers.get())
    try:
        with _single_threaded_blas:
            yield
    finally:
        _jobs.reset(tokens[0])
        _workers.reset(tokens[1])


def jobs() -> int:
    """The number of threads in force."""
    return _jobs.get() or _cores()


def workers() -> Workers | None:
    """The cluster that maps go to, if there is one."""
    return _workers.get()


def each(function: Callable[[T], R], items: Sequence[T], label: str | None = None, nested: bool = False) -> Iterator[R]:
    """``function`` of each item, in order. Maps may nest: an inner one uses threads that have gone idle.

    On a cluster the outermost map is sent, and inner ones stay on their worker. But if ``nested`` says that there are
    inner maps, and the items are too few to occupy the workers, then the inner ones are sent.
    """
    cluster = _workers.get()
    if cluster and len(items) > 1 and not (nested and len(items) < cluster.threads()):
        return progress.track(cluster.each(function, items), label, len(items))
    return progress.track(_results(function, items), label, len(items))


def total(function: Callable[[T], R], items: Sequence[T], label: str | None = None) -> R:
    """:func:`add_up` of the results of :func:`each`."""
    if (cluster := _workers.get()) and len(items) > 1:
        return add_up(cluster.subtotals(function, items, label))
    return add_up(each(function, items, label))


def add_up(values: Iterable[R]) -> R:
    """Join neighbours with ``+=``, then neighbouring pairs, and so on. Any run of 2ᵏ can so be summed elsewhere.

    >>> add_up([letter] for letter in "abcde")
    ['a', 'b', 'c', 'd', 'e']
    """
    sums: list[R] = []
    for count, value in enumerate(values, 1):
        while count % 2 == 0:
            value, count = operator.iadd(sums.pop(), value), count // 2
        sums.append(value)
    return functools.reduce(lambda later, earlier: operator.iadd(earlier, later), reversed(sums))


def chunks(sizes: Sequence[float] | np.ndarray, smallest: float, largest: float, count: int = 16) -> list[range]:
    """Cut items into about ``count`` runs, each with a summed size of roughly ``smallest`` to ``largest``."""
    ends = np.cumsum(sizes)
    if len(ends) == 0:
        return []
    runs = max(1, round(ends[-1] / min(max(ends[-1] / count, smallest), largest)))
    cuts = np.unique([0, *np.searchsorted(ends, ends[-1] * np.arange(1, runs) / runs, "right"), len(ends)])
    return list(map(range, cuts[:-1].tolist(), cuts[1:].tolist()))


def stop_if_abandoned() -> None:
    """Raise if this code runs for a map whose caller has stopped, after an error or Ctrl-C."""
    if any(sign.is_set() for sign in _abandoned.get()):
        raise CancelledError


def _results(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    threads = jobs()
    with _single_threaded_blas:
        if threads == 1 or len(items) <= 1:
            yield from map(functools.partial(_run, function), items)
            return
        outer, abandoned = _abandoned.get(), threading.Event()
        context = copy_context()
        context.run(_abandoned.set, (*outer, abandoned))
        task = functools.partial(_run_in, context, function)
        waiting, started = deque(items), deque[tuple[Future[R], T]]()
        try:
            while waiting or started:
                while waiting and len(started) <= 3 * threads:
                    item = waiting.popleft()
                    started.append((_threads(threads).submit(task, item), item))
                if outer:
                    _lend_a_hand(task, started)
                result = started[0][0].result()
                started.popleft()
                yield result
        except BaseException as error:
            # Running items stop at their next inner item, and must do so before the caller removes their files.
            abandoned.set()
            running = [future for future, _ in started if not future.cancel()]
            if not isinstance(error, GeneratorExit):
                wait(running)
            raise


def _run_in(context: Context, function: Callable[[T], R], item: T) -> R:
    return context.copy().run(_run, function, item)


def _run(function: Callable[[T], R], item: T) -> R:
    stop_if_abandoned()
    return function(item)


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
    return ThreadPoolExecutor(jobs, "asrkit")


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

"""The one map-and-merge, whose back ends are threads, forked processes and a Dask cluster.

Work is cut into chunks that depend on the data alone, and results are merged in an order that depends on their count
alone, so a result never depends on the number of threads or workers. Pass module-level functions, bound with
``functools.partial``, so that they can be sent to another process; and let them return results, not change arguments.
"""

import functools
import operator
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Protocol

import numpy as np

from asrkit.errors import AsrkitError
from asrkit.runtime import forks, progress, threads


class Workers(Protocol):
    """Other processes that maps are sent to: see :func:`asrkit.on_cluster`. They all see ``folder``."""

    folder: Path

    def threads(self) -> int:
        """How many items they can work on at once."""

    def each[T, R](self, function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        """``function`` of each item, in order."""

    def subtotals[T, R](self, function: Callable[[T], R], items: Sequence[T], label: str | None) -> Iterator[R]:
        """:func:`add_up` of each run of the results, for runs whose length is one power of two."""


worker_setups: list[Callable[[], Callable[[], None]]] = []
"""Each is called as a task is sent, and gives what the worker must call first, such as to load the same plugins."""

_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)
_workers: ContextVar[Workers | None] = ContextVar("workers", default=None)


@contextmanager
def using(jobs: int | None = None, workers: Workers | None = None) -> Iterator[None]:
    """Run this block's maps on ``jobs`` threads. ``None`` keeps the setting in force: at first, one for each core."""
    if jobs is not None and jobs < 1:
        raise AsrkitError(f"jobs must be 1 or more, not {jobs}")
    tokens = _jobs.set(jobs or _jobs.get()), _workers.set(workers or _workers.get())
    try:
        with threads.single_threaded_blas:
            yield
    finally:
        _jobs.reset(tokens[0])
        _workers.reset(tokens[1])


def jobs() -> int:
    """The number of threads in force."""
    return _jobs.get() or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def workers() -> Workers | None:
    """The cluster that maps go to, if there is one."""
    return _workers.get()


def each[T, R](
    function: Callable[[T], R], items: Sequence[T], label: str | None = None, nested: bool = False
) -> Iterator[R]:
    """``function`` of each item, in order. Maps may nest. On a cluster, inner ones stay on their worker.

    ``nested`` says that each item is a whole job, with maps of its own. Such items run in forked processes where that
    is safe. If they are too few to occupy a cluster, they stay here and their inner maps are sent.
    """
    cluster, count = _workers.get(), min(jobs(), len(items))
    if cluster and len(items) > 1 and not (nested and len(items) < cluster.threads()):
        results = cluster.each(function, items)
    elif nested and not cluster and count > 1 and forks.are_safe():
        results = forks.each(using(jobs() // count)(function), items, count)
    else:
        results = threads.each(function, items, jobs())
    return progress.track(results, label, len(items))


def total[T, R](function: Callable[[T], R], items: Sequence[T], label: str | None = None) -> R:
    """:func:`add_up` of the results of :func:`each`."""
    if (cluster := _workers.get()) and len(items) > 1:
        return add_up(cluster.subtotals(function, items, label))
    return add_up(each(function, items, label))


def add_up[R](values: Iterable[R]) -> R:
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
    cuts = sorted({0, *np.searchsorted(ends, ends[-1] * np.arange(1, runs) / runs, "right").tolist(), len(ends)})
    return list(map(range, cuts[:-1], cuts[1:], strict=True))

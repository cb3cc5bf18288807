"""The map's back end on a pool of threads. Compiled loops and BLAS release the GIL."""

import functools
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextvars import Context, ContextVar, copy_context

from threadpoolctl import ThreadpoolController

# For each threaded map that this code runs inside, the sign that nobody waits for its results any more.
_abandoned: ContextVar[tuple[threading.Event, ...]] = ContextVar("abandoned", default=())


def stop_if_abandoned() -> None:
    """Raise if this code runs for a map whose caller has stopped, after an error or Ctrl-C."""
    if any(sign.is_set() for sign in _abandoned.get()):
        raise CancelledError


def each[T, R](function: Callable[[T], R], items: Sequence[T], threads: int) -> Iterator[R]:
    """``function`` of each item, in order. An inner map uses threads that have gone idle."""
    with single_threaded_blas:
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
                    started.append((_pool(threads).submit(task, item), item))
                if outer:
                    _run_unstarted(task, started)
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


def _run_in[T, R](context: Context, function: Callable[[T], R], item: T) -> R:
    return context.copy().run(_run, function, item)


def _run[T, R](function: Callable[[T], R], item: T) -> R:
    stop_if_abandoned()
    return function(item)


def _run_unstarted[T, R](function: Callable[[T], R], started: deque[tuple[Future[R], T]]) -> None:
    """A pool thread must not wait for work that has no thread, so it takes back and does what has not begun."""
    for index, (future, item) in enumerate(list(started)):
        if started[0][0].done():
            return
        if future.cancel():
            started[index] = (done := Future[R]()), item
            done.set_result(function(item))


@functools.cache
def _pool(jobs: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(jobs, "asrkit")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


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


single_threaded_blas = _SingleThreadedBlas()

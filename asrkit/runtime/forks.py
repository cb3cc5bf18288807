"""Small trainings and cells, side by side.

Short utterances and small models spend much of their time in the interpreter, where threads only take turns. So on
Linux they run in forked processes, which inherit the models and the users' stages, and start at once.
"""

import gc
import logging
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from typing import Any, TypeVar

from asrkit.errors import AsrkitError
from asrkit.runtime import parallel, progress

T = TypeVar("T")
R = TypeVar("R")

_FORK_UNSAFE = "torch", "tensorflow", "jax", "cupy", "onnxruntime"  # A plugin's GPU or thread pool does not survive.
_inherited: list[Any] = []  # In a forked process: the function, the items, and its share of the threads.


def side_by_side(function: Callable[[T], R], items: Sequence[T], label: str | None) -> Iterator[R]:
    """:func:`asrkit.runtime.parallel.each` for items that have maps of their own."""
    count = min(parallel.jobs(), len(items))
    may_fork = (
        sys.platform == "linux"
        and threading.current_thread() is threading.main_thread()
        and not multiprocessing.current_process().daemon
        and sys.modules.keys().isdisjoint(_FORK_UNSAFE)
    )
    if count < 2 or parallel.workers() or not may_fork:
        return parallel.each(function, items, label, nested=True)
    return progress.track(_forked(function, items, count), label, len(items))


def _forked(function: Callable[[T], R], items: Sequence[T], count: int) -> Iterator[R]:
    lifeline = os.pipe()
    share = function, items, parallel.jobs() // count
    with ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _begin, (*lifeline, *share)) as pool:
        try:
            # Python warns of forking beside other threads. Ours are idle, and the processes draw no progress bars.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                futures = [pool.submit(_run, index) for index in range(len(items))]
            for item in items:
                pickled, said = futures.pop(0).result()
                progress.warn(said)
                yield function(item) if pickled is None else pickle.loads(pickled)
            pool.shutdown()
        except BrokenProcessPool:
            raise AsrkitError(
                "one of the study's processes died, perhaps for want of memory. Run again with fewer --jobs; "
                "finished work is kept"
            ) from None
        finally:
            for end in lifeline:
                os.close(end)


def _begin(watched: int, held: int, *share: Any) -> None:
    """The process ends as soon as its parent lets go of the pipe: after an error, Ctrl-C or its own death."""
    os.close(held)
    threading.Thread(target=lambda: (os.read(watched, 1), os._exit(1)), daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.disable(max(logging.INFO, logging.root.manager.disable))
    sys.stderr = sys.__stderr__
    _inherited[:] = share
    gc.freeze()  # Or a collection would write to, and so copy, every inherited page.


def _run(index: int) -> tuple[bytes | None, list[str]]:
    function, items, jobs = _inherited
    with parallel.using(jobs), progress.shown_by(None), progress.held_warnings() as said:
        result = function(items[index])
    try:
        return pickle.dumps(result, pickle.HIGHEST_PROTOCOL), said
    except (pickle.PicklingError, AttributeError, TypeError):
        return None, []  # It holds a stage defined inside a function, say. The parent gets it from the cache.

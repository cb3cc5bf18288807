"""The map's back end on forked processes.

Short utterances and small models spend much of their time in the interpreter, where threads only take turns. So on
Linux they run in forked processes, which inherit the models and the users' stages, and start at once.
"""

import gc
import logging
import os
import pickle
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from asrkit.errors import AsrkitError
from asrkit.runtime import progress

_FORK_UNSAFE = "torch", "tensorflow", "jax", "cupy", "onnxruntime"  # A plugin's GPU or thread pool does not survive.
_inherited: list[Any] = []  # In a forked process: the function and the items.


def are_safe() -> bool:
    """Whether this thread may fork."""
    import multiprocessing

    return (
        sys.platform == "linux"
        and threading.current_thread() is threading.main_thread()
        and not multiprocessing.current_process().daemon
        and sys.modules.keys().isdisjoint(_FORK_UNSAFE)
    )


def each[T, R](function: Callable[[T], R], items: Sequence[T], count: int) -> Iterator[R]:
    """``function`` of each item, in order, in ``count`` processes."""
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    lifeline = os.pipe()
    with ProcessPoolExecutor(count, get_context("fork"), _begin, (*lifeline, function, items)) as pool:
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
                "one of the processes died, perhaps for want of memory. Run again with fewer --jobs; "
                "finished work is kept"
            ) from None
        finally:
            for end in lifeline:
                os.close(end)


def keep_freed_memory() -> None:
    """Save most page faults in a process of our own: once glibc has freed so large a block, it reuses memory."""
    bytes(31 << 20)


def _begin(watched: int, held: int, *work: Any) -> None:
    """The process ends as soon as its parent lets go of the pipe: after an error, Ctrl-C or its own death."""
    os.close(held)
    threading.Thread(target=lambda: (os.read(watched, 1), os._exit(1)), daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.disable(max(logging.INFO, logging.root.manager.disable))
    sys.stderr = sys.__stderr__
    _inherited[:] = work
    keep_freed_memory()
    gc.freeze()  # Or a collection would write to, and so copy, every inherited page.


def _run(index: int) -> tuple[bytes | None, list[str]]:
    function, items = _inherited
    with progress.shown_by(None), progress.held_warnings() as said:
        result = function(items[index])
    try:
        return pickle.dumps(result, pickle.HIGHEST_PROTOCOL), said
    except pickle.PicklingError, AttributeError, TypeError:
        return None, []  # It holds a stage defined inside a function, say. The parent gets it from the cache.

"""The limits under which parsers are fuzzed."""

import faulthandler
import sys
import tracemalloc
from contextlib import contextmanager


@contextmanager
def capped(megabytes, seconds=240):
    """Fail if the block allocates more. A hang, even inside a kernel, ends the process with its stack."""
    faulthandler.dump_traceback_later(seconds, exit=True, file=sys.__stderr__)
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < megabytes * 1e6
    finally:
        tracemalloc.stop()
        faulthandler.cancel_dump_traceback_later()

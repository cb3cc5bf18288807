import logging
import os
import sys
import time

import pytest

from asrkit import AsrkitError
from asrkit.runtime import parallel
from asrkit.runtime.forks import side_by_side

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def test_items_share_out_the_threads_and_their_warnings_come_back(caplog):
    def work(item):
        logging.getLogger("asrkit.any").warning("item %d", item)
        return os.getpid(), parallel.jobs(), list(side_by_side(abs, [-item, -9], None))

    with parallel.using(4):
        pids, jobs, inner = zip(*side_by_side(work, [1, 2], None), strict=True)
    assert os.getpid() not in pids
    assert (jobs, inner, caplog.messages) == ((2, 2), ([1, 9], [2, 9]), ["item 1", "item 2"])


def test_an_error_ends_the_other_processes(tmp_path):
    def work(item):
        if item == 0:
            raise AsrkitError("bad")
        time.sleep(30)
        (tmp_path / "finished").touch()

    with parallel.using(2), pytest.raises(AsrkitError, match="bad"):
        list(side_by_side(work, range(4), None))
    assert not (tmp_path / "finished").exists()


def test_a_process_that_dies_is_reported():
    with parallel.using(2), pytest.raises(AsrkitError, match="processes died"):
        list(side_by_side(os._exit, [1, 1], None))

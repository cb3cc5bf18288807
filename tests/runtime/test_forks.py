import logging
import os
import sys
import time

import pytest

from asrkit import AsrkitError
from asrkit.runtime import forks, parallel

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


@pytest.fixture(autouse=True)
def forking(monkeypatch):
    """Other tests import PyTorch, after which nothing forks."""
    monkeypatch.setattr(forks, "_FORK_UNSAFE", ())


def test_a_process_that_has_loaded_a_library_with_its_own_threads_does_not_fork(monkeypatch):
    monkeypatch.setattr(forks, "_FORK_UNSAFE", ("pytest",))
    with parallel.using(2):
        assert set(parallel.each(lambda item: os.getpid(), [1, 2], nested=True)) == {os.getpid()}


def test_items_share_out_the_threads_and_their_warnings_come_back(caplog):
    def work(item):
        logging.getLogger("asrkit.any").warning("item %d", item)
        return os.getpid(), parallel.jobs(), list(parallel.each(abs, [-item, -9], nested=True))

    with parallel.using(4):
        pids, jobs, inner = zip(*parallel.each(work, [1, 2], nested=True), strict=True)
    assert os.getpid() not in pids
    assert (jobs, inner, caplog.messages) == ((2, 2), ([1, 9], [2, 9]), ["item 1", "item 2"])


def test_an_error_ends_the_other_processes(tmp_path):
    def work(item):
        if item == 0:
            raise AsrkitError("bad")
        time.sleep(30)
        (tmp_path / "finished").touch()

    with parallel.using(2), pytest.raises(AsrkitError, match="bad"):
        list(parallel.each(work, range(4), nested=True))
    assert not (tmp_path / "finished").exists()


def test_a_process_that_dies_is_reported():
    with parallel.using(2), pytest.raises(AsrkitError, match="processes died"):
        list(parallel.each(os._exit, [1, 1], nested=True))

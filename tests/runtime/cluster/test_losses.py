"""A cluster that is absent, or that falls apart."""

import os
import socket
import sys

import pytest

import asrkit
from asrkit import AsrkitError
from asrkit.runtime import parallel


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(AsrkitError, match="'cluster' extra"), asrkit.on_cluster(""):
        pass


def test_an_address_with_no_scheduler_is_refused():
    pytest.importorskip("distributed")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        port = deaf.getsockname()[1]
        for address in f"tcp://127.0.0.1:{port}", f"htp://127.0.0.1:{port}", "":
            with pytest.raises(AsrkitError, match="cannot reach a Dask scheduler"):
                asrkit.on_cluster(address, wait=0.3).__enter__()


def test_losing_one_worker_then_all_then_the_scheduler(dask, tmp_path):
    def square_or_die(fatal, item):
        if item == 5 and not (tmp_path / fatal).exists():
            (tmp_path / fatal).touch()
            os._exit(1)
        return item**2

    with pytest.raises(AsrkitError, match="has had no workers"), asrkit.on_cluster(dask.address, wait=2):
        pass
    workers = dask.start_workers(2)
    with asrkit.on_cluster(dask.address):
        assert parallel.total(lambda item: square_or_die("first", item), range(20)) == 2470
        assert sum(worker.poll() is None for worker in workers) == 1
    with asrkit.on_cluster(dask.address, wait=2):
        with pytest.raises(AsrkitError, match="has had no workers"):
            parallel.total(lambda item: square_or_die("second", item), range(20))
        dask.scheduler.kill()
        with pytest.raises(AsrkitError, match="lost the Dask scheduler"):
            parallel.total(abs, range(20))

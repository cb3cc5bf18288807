import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import asrkit

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Dask:
    """A real scheduler and its workers, as processes that listen on 127.0.0.1 alone."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        contact = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", contact)
        while not contact.exists() or not contact.read_text().endswith("}"):
            assert self.scheduler.poll() is None, (folder / "log").read_text()
            time.sleep(0.05)
        self.address = json.loads(contact.read_text())["address"]

    def add_workers(self, count):
        options = ["--nthreads", "1", "--no-nanny", "--local-directory", self.folder]
        return [self._start("worker", self.address, *options) for _ in range(count)]

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()

    def _start(self, *arguments):
        environment = os.environ | {"PYTHONPATH": str(Path(asrkit.__file__).parents[1])}
        with (self.folder / "log").open("a") as log:
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            self.processes.append(subprocess.Popen(command, cwd=self.folder, env=environment, stderr=log))
        return self.processes[-1]


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """A scheduler with no workers yet."""
    pytest.importorskip("distributed", reason="needs the cluster extra")
    started = Dask(tmp_path_factory.mktemp("dask"))
    yield started
    started.stop()

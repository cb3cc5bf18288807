"""A real Dask scheduler and its workers, as processes that listen on 127.0.0.1 alone."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Self

import asrkit

_PRIVATE = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class LoopbackCluster:
    """Its processes run in ``folder``, log there, and end with the ``with`` block."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._processes: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> Self:
        contact = self._folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", contact)
        while not contact.exists() or not contact.read_text().endswith("}"):
            self._pause([self.scheduler])
        self.address = json.loads(contact.read_text())["address"]
        return self

    def __exit__(self, *error: object) -> None:
        for process in self._processes:
            process.kill()
            process.wait()

    def start_workers(self, count: int) -> list[subprocess.Popen[bytes]]:
        """Start single-threaded workers, and wait until they have joined."""
        options = ["--nthreads", "1", "--no-nanny", "--local-directory", self._folder]
        workers = [self._start("worker", self.address, *options) for _ in range(count)]
        with asrkit.on_cluster(self.address, wait=120) as cluster:
            while cluster.threads() < count:
                self._pause(workers)
        return workers

    def _start(self, *arguments: str | Path) -> subprocess.Popen[bytes]:
        environment = os.environ | {"PYTHONPATH": str(Path(asrkit.__file__).parents[1])}
        with (self._folder / "dask.log").open("a") as log:
            command = [sys.executable, "-m", "dask", *arguments, *_PRIVATE]
            self._processes.append(subprocess.Popen(command, cwd=self._folder, env=environment, stderr=log))
        return self._processes[-1]

    def _pause(self, starting: list[subprocess.Popen[bytes]]) -> None:
        if any(process.poll() is not None for process in starting):
            raise RuntimeError((self._folder / "dask.log").read_text())
        time.sleep(0.05)

"""LibriSpeech on two threads and on two Dask workers: the same hypotheses, the times, and the traffic."""

import json
import operator
import os
import subprocess
import sys
import time
from dataclasses import astuple, replace
from pathlib import Path
from typing import Self

import asrkit
from asrkit.corpus import load_corpus
from asrkit.language import read_arpa
from asrkit.runtime import parallel
from asrkit.runtime.cache import Cache
from asrkit.runtime.cluster import Cluster
from benchmarks.harness import Bench

_PRIVATE = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def run(bench: Bench) -> None:
    folder = bench.data / "librispeech"
    train, test = load_corpus(folder / "train"), load_corpus(folder / "test")
    options = {"lexicon": folder / "lexicon.txt", "units": "triphone", "adapt": "fmllr", "grammar": "isolated"}
    language = read_arpa(folder / "lm.arpa")

    def train_and_decode(cluster: Cluster | None = None) -> tuple[dict[str, float], dict[str, str]]:
        asrkit.train(train[::40], cache=Cache(None), iterations=2, **options).decode(test[:8])  # To load the kernels.
        before, start = cluster and astuple(cluster.traffic), time.perf_counter()
        recogniser = asrkit.train(train, cache=Cache(None), **options)
        seconds = {"train the triphone ladder": time.perf_counter() - start}
        if cluster:
            iterations = len(recogniser.history)
            sizes = zip(
                ("sent", "received", "stored"),
                map(operator.sub, astuple(cluster.traffic), before, strict=True),
                strict=True,
            )
            traffic = ", ".join(f"{size / iterations / 1e6:.1f} MB {name}" for name, size in sizes)
            bench.note(f"traffic for each of {iterations} iterations, {recogniser}", traffic)
        start = time.perf_counter()
        hypotheses = replace(recogniser, language=language).decode(test)
        return seconds | {"decode in two passes": time.perf_counter() - start}, hypotheses

    with parallel.using(2):
        threads, expected = train_and_decode()
    with LoopbackCluster(bench.scratch) as dask:
        dask.start_workers(2)
        with asrkit.on_cluster(dask.address) as cluster:
            workers, found = train_and_decode(cluster)
    for name, seconds in workers.items():
        beside = f"two threads {threads[name]:.1f} s, ratio {threads[name] / seconds:.2f}"
        bench.note(f"{name}, two workers", f"{seconds:.1f} s", peers=beside)
    bench.note("hypotheses that differ", f"{sum(found[name] != expected[name] for name in found)} of {len(found)}")


class LoopbackCluster:
    """A real scheduler and its workers, on 127.0.0.1 alone. They log in ``folder``, and end with the ``with`` block."""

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

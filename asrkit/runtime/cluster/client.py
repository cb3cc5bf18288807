"""Sending maps to a Dask scheduler."""

import logging
import socket
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from asrkit.errors import AsrkitError, optional_module
from asrkit.runtime import housekeeping, parallel, progress
from asrkit.runtime.cache import Cache, code_digest
from asrkit.runtime.cluster import tasks
from asrkit.runtime.cluster.messages import Message, SharedStore, pack
from asrkit.runtime.files import PathLike
from asrkit.runtime.threads import stop_if_abandoned

LOOPBACK = "--host 127.0.0.1 --dashboard-address 127.0.0.1:0"
"""Dask's HTTP servers ignore ``--host``, and listen on every interface unless they are given an address."""

_CONNECT_SECONDS = 5.0
_MERGED_AT_ONCE = 4  # A power of two.
_MERGED_HERE = 8

_log = logging.getLogger(__name__)


@contextmanager
def on_cluster(scheduler: Any, *, folder: PathLike | None = None, wait: float = 30) -> Iterator[Cluster]:
    """Run this block's training, decoding and studies on a Dask cluster: its scheduler's address, or the object.

    Workers must have the audio, and ``folder`` (by default the cache's), at the same paths. Whenever there is no
    worker, one is awaited for ``wait`` seconds.
    """
    distributed = optional_module("distributed", "cluster")
    optional_module("xxhash", "cluster")
    address, shared = getattr(scheduler, "scheduler_address", scheduler), Cache(Path(folder)) if folder else Cache()
    try:
        if not address:
            raise ValueError("the address is empty")
        client = distributed.Client(scheduler, timeout=min(wait, _CONNECT_SECONDS), set_as_default=False)
    except (OSError, ValueError) as error:
        raise AsrkitError(
            f"cannot reach a Dask scheduler at '{address}' ({error}). Start one with 'dask scheduler {LOOPBACK}', "
            "and give the address that it prints, such as tcp://127.0.0.1:8786"
        ) from None
    assert shared.folder
    try:
        with housekeeping.scratch(shared.folder) as scratch:
            cluster = Cluster(client, address, SharedStore(scratch), wait)
            cluster.check()
            with parallel.using(workers=cluster):
                yield cluster
    finally:
        client.close()


@dataclass(frozen=True)
class Traffic:
    """Bytes sent with tasks, received as results, and written to shared storage for tasks to read."""

    sent: int
    received: int
    stored: int


class Cluster:
    """The :class:`asrkit.runtime.parallel.Workers` behind a Dask client."""

    def __init__(self, client: Any, address: str, store: SharedStore, wait: float) -> None:
        self.folder = store.folder.parent
        self._client, self._address, self._store, self._wait = client, address, store, wait
        self._sent = self._received = 0

    @property
    def traffic(self) -> Traffic:
        """So far."""
        return Traffic(self._sent, self._received, self._store.written)

    def check(self) -> None:
        """Refuse a cluster that has no worker, or one that cannot run the tasks."""
        from distributed.comm import get_address_host_port

        self.threads()
        try:
            answers = self._client.run(tasks.check, self._setting())
            self._client.run_on_scheduler(code_digest)
        except AsrkitError:
            raise
        except Exception as error:
            raise AsrkitError(
                f"the cluster at {self._address} cannot run asrkit ({error}). Start the scheduler and the workers from "
                "the environment that asrkit is installed in"
            ) from None
        # Results take twice as long by way of the scheduler, but a firewall may leave no other way.
        with suppress(OSError, ValueError, NotImplementedError):
            for address in list(answers)[:1]:
                socket.create_connection(get_address_host_port(address), timeout=1).close()
                self._client.direct_to_workers = True

    def threads(self) -> int:
        """Of all the workers, once there is one."""
        start, said = time.monotonic(), False
        while True:
            with self._connected():
                if count := sum(self._client.nthreads().values()):
                    return count
            if time.monotonic() - start > self._wait:
                raise AsrkitError(
                    f"the Dask scheduler at {self._address} has had no workers for {self._wait:g} s. Start some with "
                    f"'dask worker {self._address}' (on one machine, add {LOOPBACK}), and run again; "
                    "finished work is kept"
                )
            if not said:
                _log.info("Waiting for a worker to join %s", self._address)
            stop_if_abandoned()
            said = True
            time.sleep(0.1)

    def each[T, R](self, function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        """``function`` of each item, in order. Of a few, each waits for a free thread, lest two long ones share one."""
        threads = self.threads()
        ahead = 4 * threads
        with self._map(function) as (submit, collect):
            started: deque[Any] = deque()
            for item in items:
                if len(items) <= ahead and len(busy := [each for each in started if not each.done()]) >= threads:
                    self._wait_for_one(busy)
                started.append(submit([item]))
                if len(started) > ahead:
                    yield collect(started.popleft())
            while started:
                yield collect(started.popleft())

    def subtotals[T, R](self, function: Callable[[T], R], items: Sequence[T], label: str | None) -> Iterator[R]:
        """Statistics are as large as the model, so workers add them up: two to four runs a thread, then in a tree."""
        length = 1 << max(len(items) // (2 * self.threads()), 1).bit_length() - 1
        with self._map(function) as (submit, collect):
            sums = [submit(run) for run in _runs(items, length)]
            while len(sums) > _MERGED_HERE:
                sums = [self._submit(tasks.merge, *run) for run in _runs(sums, _MERGED_AT_ONCE)]
            yield from progress.track(map(collect, sums), label, len(sums))

    @contextmanager
    def _map[R, T](
        self, function: Callable[[T], R]
    ) -> Iterator[tuple[Callable[[Sequence[T]], Any], Callable[[Any], R]]]:
        """Yields the function that submits a run of items, and the one that waits for their sum."""
        said: set[str] = set()

        def warn(messages: list[str]) -> None:
            progress.warn(message for message in dict.fromkeys(messages) if message not in said)
            said.update(messages)

        with self._store.for_map() as keep:
            work = pack(function, keep)

            def submit(run: Sequence[T]) -> Any:
                messages = [work, *(pack(item, keep) for item in run)]
                self._sent += sum(message.size for message in messages)
                return self._submit(tasks.apply, *messages)

            yield submit, lambda future: tasks.opened(self._result(future), self._store.folder, warn)

    def _submit(self, task: Callable[..., Message], *arguments: Any) -> Any:
        stop_if_abandoned()
        with self._connected():
            return self._client.submit(task, self._setting(), *arguments, pure=False)

    def _wait_for_one(self, futures: list[Any]) -> None:
        while not any(future.done() for future in futures):
            try:
                with self._connected():
                    futures[0].exception(timeout=1 if len(futures) == 1 else 0.1)
            except TimeoutError:
                stop_if_abandoned()
                self.threads()

    def _result(self, future: Any) -> Message:
        from distributed import KilledWorker

        self._wait_for_one([future])
        if future.status == "error":
            if not isinstance(error := future.exception(), KilledWorker):
                raise error
            raise AsrkitError(
                "one task lost its worker several times, perhaps for want of memory. See the workers' logs, give "
                "them more with --memory-limit, and run again; finished work is kept"
            )
        with self._connected():
            result = future.result()
        self._received += result.size
        return result

    def _setting(self) -> tasks.Setting:
        return tasks.Setting(self._store.folder, code_digest(), [setup() for setup in parallel.worker_setups])

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            raise
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
            raise AsrkitError(
                f"lost the Dask scheduler at {self._address}. Start it and run again; finished work is kept"
            ) from None


def _runs[T](items: Sequence[T], length: int) -> list[Sequence[T]]:
    return [items[start : start + length] for start in range(0, len(items), length)]

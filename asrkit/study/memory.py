"""What a study keeps in the cache besides plain results: whole files, and the warnings and time of each step."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from asrkit.cache import Cache
from asrkit.errors import AsrkitError

log = logging.getLogger(__name__)


def fetch_files(cache: Cache, kind: str, inputs: Any, make: Callable[[], dict[str, bytes]]) -> dict[str, bytes]:
    """:meth:`Cache.fetch` for the contents of files, by name."""
    stored = cache.fetch(kind, inputs, lambda: {name: np.frombuffer(data, np.uint8) for name, data in make().items()})
    return {name: array.tobytes() for name, array in stored.items()}


@contextmanager
def located(where: object) -> Iterator[None]:
    """Start the message of this block's error with ``where``."""
    try:
        yield
    except AsrkitError as error:
        raise AsrkitError(f"{where}: {error}") from error.__cause__


@dataclass
class Journal:
    """Runs steps through the cache. A step's warnings are given once, whether it ran now or earlier."""

    cache: Cache
    warnings: dict[str, None] = field(default_factory=dict)

    def step(self, kind: str, where: str, digests: Sequence[str | None], work: Callable[[], Any]) -> tuple[Any, float]:
        """The result of ``work``, and the seconds that it took. A digest of ``None`` means that it cannot be kept."""

        def run() -> tuple[Any, float, list[str]]:
            start = time.perf_counter()
            with self.watching(where) as said:
                return work(), time.perf_counter() - start, said

        result, seconds, said = self.cache.fetch(kind, digests, run) if all(digests) else run()
        for message in said:
            if (text := f"{where}: {message}") not in self.warnings:
                self.warnings[text] = None
                log.warning("%s", text)
        return result, seconds

    @contextmanager
    def watching(self, where: str) -> Iterator[list[str]]:
        """Collect this block's warnings as they are logged, and start them and its error with ``where``."""
        said: list[str] = []
        # A handler would not do: with one installed, logging stops printing warnings for scripts that set up none.
        factory = logging.getLogRecordFactory()

        def record(*arguments: Any, **options: Any) -> logging.LogRecord:
            made = factory(*arguments, **options)
            if made.name and made.name.startswith("asrkit") and made.levelno >= logging.WARNING:
                said.append(made.getMessage())
                made.msg, made.args = f"{where}: {said[-1]}", ()
                self.warnings[made.msg] = None
            return made

        logging.setLogRecordFactory(record)
        try:
            with located(where):
                yield said
        finally:
            logging.setLogRecordFactory(factory)

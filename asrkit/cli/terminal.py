"""Warnings and progress bars, on stderr."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from asrkit.runtime import progress

if TYPE_CHECKING:
    from rich.progress import Progress


class _Messages(logging.Handler):
    """A warning is printed once, however many steps of a command give it."""

    def __init__(self) -> None:
        super().__init__()
        self._warned: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if record.levelno < logging.WARNING:
            print(message, file=sys.stderr)
        elif message not in self._warned:
            self._warned.add(message)
            print(f"asrkit: warning: {message}", file=sys.stderr)


class _Bars:
    """One bar for each step that is running. Nothing is drawn, or left on screen, between steps."""

    def __init__(self) -> None:
        self._bars: Progress | None = None

    @contextmanager
    def __call__(self, label: str, total: int) -> Iterator[Callable[[], None]]:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        bars = self._bars = self._bars or Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
        task = bars.add_task(escape(label), total=total)
        bars.start()
        try:
            yield lambda: bars.advance(task)
        finally:
            bars.remove_task(task)
            if not bars.tasks:
                bars.stop()


@contextmanager
def reporting() -> Iterator[None]:
    """Print the library's messages during this block, and draw its progress if stderr is a terminal."""
    logger, handler = logging.getLogger("asrkit"), _Messages()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        with progress.shown_by(_Bars() if sys.stderr.isatty() else None):
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)

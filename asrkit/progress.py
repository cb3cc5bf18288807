"""Progress and warnings of long steps. The library reports them here; the command line draws them."""

import functools
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

Display = Callable[[str, int], AbstractContextManager[Callable[[], None]]]
"""Given a step's label and its number of parts, opens a bar and yields the function that advances it by one."""

_display: ContextVar[Display | None] = ContextVar("display", default=None)
_held: ContextVar[list[str] | None] = ContextVar("held", default=None)


@contextmanager
def shown_by(display: Display | None) -> Iterator[None]:
    """Send this block's progress to ``display``."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def track(items: Iterable[T], label: str | None, total: int) -> Iterator[T]:
    """Yield ``items``, advancing a bar after each. No label means no bar."""
    display = _display.get()
    if display is None or label is None:
        yield from items
        return
    with display(label, total) as advance:
        for item in items:
            yield item
            advance()


@contextmanager
def held_warnings() -> Iterator[list[str]]:
    """Collect, in place of logging them, the warnings of this block and of its maps. An error lets them go."""
    _intercept_records()
    held: list[str] = []
    token = _held.set(held)
    try:
        try:
            yield held
        finally:
            _held.reset(token)
    except Exception:
        warn(held)
        raise


def warn(messages: Iterable[str]) -> None:
    """Log warnings that were held."""
    for message in messages:
        logging.getLogger("asrkit").warning("%s", message)


@functools.cache
def _intercept_records() -> None:
    """Only the record factory sees all of the package's loggers, in the thread that logs, before any handler."""
    factory = logging.getLogRecordFactory()

    def record(*arguments: Any, **options: Any) -> logging.LogRecord:
        made, held = factory(*arguments, **options), _held.get()
        if held is not None and made.name and made.name.startswith("asrkit") and made.levelno >= logging.WARNING:
            held.append(made.getMessage())
            made.levelno = logging.NOTSET - 1  # Below every handler's level.
        return made

    logging.setLogRecordFactory(record)

"""Progress and warnings of long steps. The library reports them here; the command line draws them."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar, copy_context

Display = Callable[[str, int], AbstractContextManager[Callable[[], None]]]
"""Given a step's label and its number of parts, opens a bar and yields the function that advances it by one."""

_display: ContextVar[Display | None] = ContextVar("display", default=None)
_listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


@contextmanager
def shown_by(display: Display | None) -> Iterator[None]:
    """Send this block's progress to ``display``."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def track[T](items: Iterable[T], label: str | None, total: int) -> Iterator[T]:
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
def heard_by(listener: Callable[[str], None]) -> Iterator[None]:
    """Give the warnings of this block and its maps to ``listener``, in place of logging them. It may log its own."""
    intercept("asrkit")
    outside = copy_context()
    token = _listener.set(lambda message: outside.copy().run(listener, message))
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def held_warnings() -> Iterator[list[str]]:
    """Collect this block's warnings in place of logging them. An error lets them go."""
    held: list[str] = []
    try:
        with heard_by(held.append):
            yield held
    except Exception:
        warn(held)
        raise


@contextmanager
def noted_warnings(prefix: str = "") -> Iterator[list[str]]:
    """Collect this block's warnings, and also log each at once, after ``prefix``."""
    noted: list[str] = []

    def note(message: str) -> None:
        noted.append(message)
        warn([prefix + message])

    with heard_by(note):
        yield noted


def warn(messages: Iterable[str]) -> None:
    """Log warnings that were held."""
    for message in messages:
        logging.getLogger("asrkit").warning("%s", message)


class _Interceptor(logging.Handler):
    """As a logger's first handler, it sees the records of all the loggers below, in the thread that logs."""

    def handle(self, record: logging.LogRecord) -> bool:
        if listener := _listener.get():
            listener(record.getMessage())
            record.levelno = logging.NOTSET - 1  # Below every later handler's level.
        elif logging.lastResort and not _has_other_handlers(logging.getLogger(record.name)):
            logging.lastResort.handle(record)
        return True


_interceptor = _Interceptor(logging.WARNING)


def intercept(name: str) -> None:
    """Let :func:`heard_by` take the warnings of a logger: the package's, or a plugin's."""
    logger = logging.getLogger(name)
    if _interceptor not in logger.handlers:
        logger.handlers = [_interceptor, *logger.handlers]


def _has_other_handlers(logger: logging.Logger) -> bool:
    above = logger.propagate and logger.parent
    return any(each is not _interceptor for each in logger.handlers) or bool(above and _has_other_handlers(above))

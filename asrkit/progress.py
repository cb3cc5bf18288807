"""Progress of long steps. The library reports it here; the command line draws it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

Display = Callable[[str, int], AbstractContextManager[Callable[[], None]]]
"""Given a step's label and its number of parts, opens a bar and yields the function that advances it by one."""

_display: ContextVar[Display | None] = ContextVar("display", default=None)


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

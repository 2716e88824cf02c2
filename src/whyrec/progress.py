"""Progress of long work. The library reports it here, and a shell decides whether to show it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


@contextmanager
def task(description: str, total: int | None = None) -> Iterator[Advance]:
    """Mark a stretch of work. Call what it yields with the number of steps just done."""
    display = _display.get()
    if display is None:
        yield lambda steps: None
    else:
        with display(description, total) as advance:
            yield advance


@contextmanager
def shown_by(display: Display | None) -> Iterator[None]:
    """Send the tasks started inside the block to ``display``."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)

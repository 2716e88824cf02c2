"""Writing to the terminal: results to standard output, and all else to standard error."""

import codecs
import io
import json
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from whyrec.progress import Advance

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

# Control characters, and those that reverse the direction of the text after them.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
LOG_EVERY_SECONDS = 15


class Report(Protocol):
    def to_dict(self) -> object: ...

    def to_html(self) -> str: ...


def inert(text: str) -> str:
    """Users' text with nothing that a terminal would act on. Its length is unchanged."""
    return _UNSAFE.sub(" ", text)


def allow_any_text() -> None:
    """Where the terminal's encoding lacks a character, write the nearest ASCII in its place."""
    codecs.register_error("whyrec.nearest_ascii", _nearest_ascii)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="whyrec.nearest_ascii")


def _nearest_ascii(error: UnicodeError) -> tuple[str, int]:
    from anyascii import anyascii

    if not isinstance(error, UnicodeEncodeError):
        raise error
    missing = error.object[error.start : error.end]
    return "".join(anyascii(character) or "?" for character in missing), error.end


@cache
def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def say(message: str, *, label: str | None = None, style: str = "") -> None:
    from rich.text import Text

    line = Text.assemble((f"{label}: " if label else "", style), inert(message))
    console(stderr=True).print(line, soft_wrap=True)


def print_warning(message: str) -> None:
    say(message, label="warning", style="yellow")


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2 if sys.stdout.isatty() else None))


def deliver(report: Report, *, as_json: bool, html: Path | None) -> None:
    """Print a report, and write it as a page too if asked."""
    if as_json:
        print_json(report.to_dict())
    else:
        console().print(report)
    if html:
        html.parent.mkdir(parents=True, exist_ok=True)
        html.write_text(report.to_html(), "utf-8")
        say(f"Wrote the report to {html}.")


class ProgressBars:
    """Bars in a terminal. In a log, a line now and then for work that takes a while."""

    def __init__(self) -> None:
        self._bars: Progress | None = None

    @contextmanager
    def __call__(self, description: str, total: int | None) -> Iterator[Advance]:
        with (self._bar if sys.stderr.isatty() else self._log)(description, total) as advance:
            yield advance

    @contextmanager
    def _bar(self, description: str, total: int | None) -> Iterator[Advance]:
        from rich import progress as rich

        outermost = self._bars is None
        columns = (
            rich.SpinnerColumn(),
            rich.TextColumn("{task.description}", markup=False),
            rich.BarColumn(),
            rich.TaskProgressColumn(),
            rich.TimeElapsedColumn(),
        )
        bars = self._bars = self._bars or rich.Progress(
            *columns, console=console(stderr=True), transient=True, redirect_stdout=False
        )
        task = bars.add_task(inert(description), total=total)
        bars.start()
        try:
            yield lambda steps: bars.advance(task, steps)
        finally:
            bars.remove_task(task)
            if outermost:
                bars.stop()
                self._bars = None

    @contextmanager
    def _log(self, description: str, total: int | None) -> Iterator[Advance]:
        done, logged = 0, time.monotonic()

        def advance(steps: int) -> None:
            nonlocal done, logged
            done += steps
            if time.monotonic() - logged > LOG_EVERY_SECONDS:
                logged = time.monotonic()
                say(f"{description}: {done:,}" + (f" of {total:,}" if total else ""))

        yield advance

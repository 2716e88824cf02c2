"""Every sentence behind a count, a page at a time."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import NamedTuple, Self

import polars as pl

from whyrec.errors import InputError
from whyrec.explain.results import Quote, QuotePage

Moment = str | date | datetime


@dataclass(frozen=True)
class Period:
    """Both ends are included, and are in UTC. None leaves an end open."""

    since: datetime | None = None
    until: datetime | None = None

    @classmethod
    def of(cls, since: Moment | None, until: Moment | None) -> Self:
        first, last = _moment("since", since, time.min), _moment("until", until, time.max)
        if first and last and first > last:
            raise InputError(f"since ({since}) is after until ({until}).")
        return cls(first, last)

    def __bool__(self) -> bool:
        return self.since is not None or self.until is not None

    def select(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows whose `time` is in the period. An undated one is in no bounded period."""
        if self.since is not None:
            rows = rows.filter(pl.col("time") >= self.since)
        return rows if self.until is None else rows.filter(pl.col("time") <= self.until)


class QuoteList(NamedTuple):
    """All the pages of one request."""

    quotes: list[Quote]
    reviews: int

    def page(self, item: str | None, k: int, offset: int) -> QuotePage:
        withheld = self.reviews - len({quote.review_id for quote in self.quotes})
        shown = self.quotes[offset : offset + k]
        return QuotePage(item, shown, len(self.quotes), self.reviews, withheld, offset)


def _moment(name: str, given: Moment | None, hour: time) -> datetime | None:
    """`hour` is the time of day that a bare date stands for."""
    if isinstance(given, str):
        text = given.strip()
        try:
            given = (date if len(text) <= len("2026-03-01") else datetime).fromisoformat(text)
        except ValueError:
            raise InputError(f"{name} is a date such as 2026-03-01, not {text[:40]!r}.") from None
    if isinstance(given, datetime):
        try:
            return given.astimezone(UTC).replace(tzinfo=None) if given.tzinfo else given
        except OverflowError:
            raise InputError(f"{name} is too far from today.") from None
    if given is not None and not isinstance(given, date):
        raise InputError(f"{name} is a date such as 2026-03-01, not {given!r}.")
    return None if given is None else datetime.combine(given, hour)

"""Dates and times in common spellings, as UTC."""

import re
from datetime import date
from typing import Literal

import polars as pl

from whyrec.data.messages import shown
from whyrec.data.table import RawTable, warn_of_unread
from whyrec.data.values.cells import as_text, is_given, map_distinct, only
from whyrec.data.values.numbers import finite
from whyrec.errors import InputError

DateOrder = Literal["day-first", "month-first"]

_TIME = pl.Datetime("us")
_DAY_SECONDS = 86_400
_SPREADSHEET_DAYS_TO_1970 = 25_569
_SECONDS_TO_2200 = 7.26e9
# By the character after the day.
_ISO_FORMATS = {" ": "%Y-%m-%d %H:%M:%S%.f", "T": "%Y-%m-%dT%H:%M:%S%.f", "": "%Y-%m-%d"}
_ZONE_HOURS = {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8}
_ZONE_HOURS |= {"pdt": -7, "bst": 1, "cet": 1, "cest": 2, "utc": 0, "gmt": 0, "z": 0}
_CLOCK = (
    r"(?:^|[t,\s]|\bat )(?<hour>[01]?[0-9]|2[0-3]):(?<minute>[0-5][0-9])"
    r"(?::(?<second>[0-5][0-9](?:[.,][0-9]+)?))?\s*(?:(?<half>[ap])\.?m\.?)?"
    rf"\s*(?<zone>{'|'.join(_ZONE_HOURS)})?"
    r"\s*(?:(?<sign>[+-])(?<hours>[0-9]{1,2}):?(?<minutes>[0-9]{2})?)?(?:\s*\(.*\))?"
)
_MONTHS = "january february march april may june july august september october november december"
_IGNORED_WORD = re.compile(r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*|st|nd|rd|th|of|at")
_EITHER_ORDER = r"^([0-9]{1,2})[-/. ]+([0-9]{1,2})[-/., ]+(?:[0-9]{2}|[0-9]{4})[, ]*$"


def read_times(table: RawTable, order: DateOrder | None) -> pl.Series:
    """The `time` column. A time with no zone is taken as UTC."""
    if order not in (None, "day-first", "month-first"):
        raise InputError("--date-order is either day-first or month-first.")
    cells = table.frame["time"]
    if isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone:
        return cells.dt.convert_time_zone("UTC").dt.replace_time_zone(None).cast(_TIME)
    if cells.dtype in (pl.Datetime, pl.Date):
        return cells.cast(_TIME)

    cells = cells if cells.dtype.is_numeric() else as_text(cells)
    times = from_numbers(finite(cells))
    if cells.dtype == pl.String:
        # Without the check for four digits, "01-02-03" would be a day in the year 1.
        after_day = only(cells.str.slice(10, 1), cells.str.slice(4, 1) == "-")
        for mark, spelling in _ISO_FORMATS.items():
            iso = only(cells, after_day == mark)
            times = times.fill_null(iso.str.to_datetime(spelling, time_unit="us", strict=False))
        if (rest := times.is_null() & cells.is_not_null()).any():
            times = times.scatter(rest.arg_true(), _from_words(table.filter(rest), order))

    if times.null_count():
        unread = times.is_null() & is_given(cells)
        if times.count() == 0 and unread.any():
            raise InputError(
                f"{table.place(unread, 'time')}: {shown(cells.filter(unread)[0])} is not a date, "
                "nor is any other value. Write them as 2024-01-31, or go without: --column time=."
            )
        warn_of_unread(table, "time", unread, "is not a date")
    return times.alias("time")


def from_numbers(numbers: pl.Series) -> pl.Series:
    """20240131, a year, a spreadsheet's count of days, or time since 1970."""

    def mostly_between(low: int, high: int) -> bool:
        return 2 * int(numbers.is_between(low, high).sum()) > numbers.count()

    if mostly_between(1900_01_01, 2100_12_31):
        return as_text(numbers).str.to_datetime("%Y%m%d", time_unit="us", strict=False)
    if numbers.count() and numbers.is_between(1900, 2100).all():
        return (as_text(numbers) + "-01-01").str.to_datetime("%F", time_unit="us", strict=False)
    if numbers.count() and numbers.is_between(25_569, 73_050).all():
        seconds = ((numbers - _SPREADSHEET_DAYS_TO_1970) * _DAY_SECONDS).round()
        return (seconds * 1e6).cast(pl.Int64).cast(_TIME)
    # Seconds, milliseconds, microseconds or nanoseconds: the coarsest that falls before 2200.
    number = pl.lit(numbers)
    microseconds = pl.coalesce(
        pl.when(number.abs() < _SECONDS_TO_2200 * per_second).then(number * (1e6 / per_second))
        for per_second in (1, 1e3, 1e6, 1e9)
    )
    return pl.select(microseconds.round().cast(pl.Int64).cast(_TIME)).to_series()


def _from_words(table: RawTable, order: DateOrder | None) -> pl.Series:
    """Clock times are taken out in bulk. What is left is a day, and a file has few of those."""
    cells = as_text(table.frame["time"]).str.normalize("NFKC").str.to_lowercase()
    days = cells.str.replace(_CLOCK, " ").str.strip_chars()
    day_first = (order or _order_of(table, days)) == "day-first"
    dates = map_distinct(days, lambda day: _date(day, day_first), pl.Date)

    def part(name: str) -> pl.Expr:
        return pl.col(name).str.replace(",", ".").cast(pl.Float64).fill_null(0)

    hour = (
        pl.when(pl.col("half").is_null())
        .then(part("hour"))
        .otherwise(part("hour") % 12 + 12 * (pl.col("half") == "p"))
    )
    zone = pl.col("zone").replace_strict(_ZONE_HOURS, default=0)
    sign = pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    minutes = 60 * (hour - zone) + part("minute") - sign * (60 * part("hours") + part("minutes"))
    microseconds = ((60 * minutes + part("second")) * 1e6).round().cast(pl.Int64)
    clock = cells.str.extract_groups(_CLOCK).struct.unnest()
    return dates.cast(_TIME) + clock.select(microseconds.cast(pl.Duration("us"))).to_series()


def _order_of(table: RawTable, days: pl.Series) -> DateOrder:
    first, second = (days.str.extract(_EITHER_ORDER, group).cast(pl.Int8) for group in (1, 2))
    day_first = (first.is_between(13, 31) & (second <= 12)).fill_null(False)
    month_first = (second.is_between(13, 31) & (first <= 12)).fill_null(False)
    if day_first.any() != month_first.any():
        return "day-first" if day_first.any() else "month-first"
    unsettled = (
        month_first if month_first.any() else (first != second) & (first <= 12) & (second <= 12)
    )
    if not unsettled.any():
        return "day-first"
    cause = (
        "is month-first, but other dates are day-first"
        if month_first.any()
        else "could be day-first or month-first, and so could every such date"
    )
    raise InputError(
        f"{table.place(unsettled, 'time')}: {shown(table.frame['time'].filter(unsettled)[0])} "
        f"{cause}. Say which with --date-order day-first or --date-order month-first."
    )


def _date(text: str, day_first: bool) -> date | None:
    if len(text) > 60:
        return None
    digits = re.findall("[0-9]+", text)
    words = [word for word in re.findall(r"[^\W\d]+", text) if not _IGNORED_WORD.fullmatch(word)]
    months = [
        str(number)
        for number, month in enumerate(_MONTHS.split(), 1)
        if len(words) == 1 and len(words[0]) >= 3 and month.startswith(words[0])
    ]
    if months and len(digits) == 2:
        month, (day, year) = months[0], digits[::-1] if len(digits[0]) == 4 else digits
    elif words or len(digits) != 3:
        return None
    elif len(digits[0]) == 4:
        year, month, day = digits
    else:
        day, month, year = digits if day_first else (digits[1], digits[0], digits[2])
    if len(year) == 2:
        year = ("19" if year >= "69" else "20") + year
    try:
        return date(int(year), int(month), int(day)) if len(year) == 4 else None
    except (ValueError, OverflowError):
        return None

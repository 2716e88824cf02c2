"""Dates and times in common spellings, as UTC."""

from datetime import UTC, date, datetime, timedelta
from functools import cache
from typing import Any, Literal

import polars as pl

from whyrec.data.messages import shown
from whyrec.data.table import RawTable, warn_of_unread
from whyrec.data.values.cells import as_text, is_given, map_distinct, only
from whyrec.data.values.numbers import finite
from whyrec.data.words import folded
from whyrec.errors import InputError

DateOrder = Literal["day-first", "month-first"]

_TIME = pl.Datetime("us")
_DAY_SECONDS = 86_400
_SPREADSHEET_DAYS_TO_1970 = 25_569
_SECONDS_TO_2200 = 7.26e9
_ISO_FORMATS = ("%F %T%.f", "%FT%T%.f", "%F", "%FT%T%.f%#z", "%F %T%.f %#z", "%F %T UTC")
_ZONE_HOURS = {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8}
_ZONE_HOURS |= {"pdt": -7, "bst": 1, "cet": 1, "cest": 2, "utc": 0, "gmt": 0, "z": 0}
_CLOCK = (
    r"(?:^|[t,\s]|\bat )(?<hour>[01]?[0-9]|2[0-3]):(?<minute>[0-5][0-9])"
    r"(?::(?<second>[0-5][0-9](?:[.,][0-9]+)?))?\s*(?:(?<half>[ap])\.?m\.?)?"
    rf"\s*(?<zone>{'|'.join(_ZONE_HOURS)})?"
    r"\s*(?:(?<sign>[+-])(?<hours>[0-9]{1,2}):?(?<minutes>[0-9]{2})?)?(?:\s*\(.*\))?"
)
_MONTHS = (
    "jan january januar janv janvier ene enero januari janeiro",
    "feb february februar fev fevr fevrier febrero februari fevereiro",
    "mar march marz mrz mars marzo mrt maart marco",
    "apr april avr avril abr abril",
    "may mai mayo mei maio",
    "jun june juni juin junio junho",
    "jul july juli juil juillet julio julho",
    "aug august aout ago agosto augustus",
    "sep sept september septembre septiembre set setembro",
    "oct october okt oktober octobre octubre out outubro",
    "nov november novembre noviembre novembro",
    "dec december dez dezember decembre dic diciembre dezembro",
)
_EITHER_ORDER = r"^([0-9]{1,2})[-/. ]+([0-9]{1,2})[-/., ]+(?:[0-9]{2}|[0-9]{4})[, ]*$"


def read_times(table: RawTable, order: DateOrder | None) -> pl.Series:
    """The `time` column. A time with no zone is taken as UTC."""
    if order not in (None, "day-first", "month-first"):
        raise InputError("--date-order is either day-first or month-first.")
    cells = table.frame["time"]
    times = _parsed(table, order)
    if (impossible := is_impossible(times)).any():
        warn_of_unread(table, "time", impossible, "is in the future, or stands for no date")
    if times.null_count():
        unread = times.is_null() & is_given(cells)
        if times.count() == 0 and unread.any():
            raise InputError(
                f"{table.place(unread, 'time')}: {shown(cells.filter(unread)[0])} is not a date, "
                "nor is any other value. Write them as 2024-01-31, or go without: --column time=."
            )
        warn_of_unread(table, "time", unread, "is not a date")
    return only(times, ~impossible).alias("time")


def is_impossible(times: pl.Series) -> pl.Series:
    """Whether each time is a slip such as 2204, or the zero that a program writes for no date."""
    middle = times.median()
    if not isinstance(middle, datetime):
        return times.is_not_null()
    latest = datetime.now(UTC).replace(tzinfo=None) + timedelta(days=2)
    # A file may count its own steps from 1970, or be a simulation of the years to come.
    earliest = datetime(1970, 1, 2) if middle.year >= 1990 else datetime(1900, 1, 2)
    if middle > latest:
        latest = datetime(2100, 1, 1)
    return (~times.is_between(earliest, latest)).fill_null(False)


def _parsed(table: RawTable, order: DateOrder | None) -> pl.Series:
    cells = table.frame["time"]
    if isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone:
        return cells.dt.convert_time_zone("UTC").dt.replace_time_zone(None).cast(_TIME)
    if cells.dtype in (pl.Datetime, pl.Date):
        return cells.cast(_TIME)
    if cells.dtype.is_numeric():
        return from_numbers(finite(cells))

    cells = as_text(cells)
    times = from_numbers(finite(cells))
    # Without the check for four digits, "01-02-03" would be a day in the year 1.
    iso = only(cells, cells.str.slice(4, 1) == "-")
    for spelling in _ISO_FORMATS:
        if (iso := only(iso, times.is_null())).count():
            parsed = iso.str.to_datetime(spelling, time_unit="us", strict=False)
            times = times.fill_null(parsed.dt.replace_time_zone(None))
    if (rest := times.is_null() & cells.is_not_null()).any():
        times = times.scatter(rest.arg_true(), _from_words(table.filter(rest), order))
    return times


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
    # Nobody writes the year, then the day, then the month.
    day_first = day_first and not text[:4].isdigit()
    try:
        # The parser takes whatever is missing from its default, so two defaults show a gap.
        one, other = (
            _date_parser().parse(folded(text), default, dayfirst=day_first)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
    except (ValueError, ArithmeticError):
        return None
    return one.date() if one == other and one.time() == datetime.min.time() else None


@cache
def _date_parser() -> Any:
    from dateutil.parser import parser, parserinfo

    words = {
        "MONTHS": [tuple(names.split()) for names in _MONTHS],
        "JUMP": [*parserinfo.JUMP, "de", "er", "um", "a"],
    }
    return parser(type("SixLanguages", (parserinfo,), words)())

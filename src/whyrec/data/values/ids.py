"""Id columns: reading them exactly, and picking the one that joins two tables."""

from collections.abc import Sequence

import polars as pl

from whyrec.data import limits
from whyrec.data.messages import shown, warn
from whyrec.data.table import RawTable
from whyrec.data.values.cells import blank_to_null, is_given, only
from whyrec.errors import InputError

# What shops write in place of a customer, and databases in place of nothing.
ANONYMOUS = (
    r"(?i)^\s*(anonymous( user| customer)?|guest|(a|amazon|verified) (customer|buyer)"
    r"|anonymous@.*|null|\\N|n/a|(?-i:nan|NaN|None))\s*$"
)


def read_ids(table: RawTable, column: str) -> pl.Series:
    cells = table.frame[column]
    if cells.dtype.is_float():
        rounded = cells.is_finite() & (cells.abs() > 2 ** (24 if cells.dtype == pl.Float32 else 53))
        if rounded.any():
            raise InputError(
                f"{table.place(rounded, column)}: this id is stored as a floating-point number, "
                "which has lost its last digits. Load the column as text."
            )
    ids = bounded_text(table, column, limits.ID_CHARACTERS)
    if (shortened := ids.str.contains(r"^[1-9][.,][0-9]+E\+[0-9]{2}$")).any():
        warn(
            f"{table.place(shortened, column)}: {shown(ids.filter(shortened)[0])} looks like an "
            "id that a spreadsheet rounded, so different ids may have become one."
        )
    return ids


def bounded_text(table: RawTable, column: str, limit: int) -> pl.Series:
    text = blank_to_null(table.frame[column])
    if (text.str.len_bytes() > limit).any() and (long := text.str.len_chars() > limit).any():
        raise InputError(
            f"{table.place(long, column)}: longer than the limit of {limit:,} characters."
        )
    return text


def without_placeholders(ids: pl.Series) -> pl.Series:
    """For a second id, such as a parent's or a variant's. Shops write 0 or N/A if there is none."""
    return only(ids, is_given(ids) & (ids != "0"))


def without_point(ids: pl.Series) -> pl.Series:
    """One gap turns a column of whole numbers into floats, and pandas then saves 17 as 17.0."""
    return ids.str.replace(r"^([0-9]+)\.0$", "${1}") if ids.str.ends_with(".0").any() else ids


def unambiguous_pairs(keys: pl.Series, values: pl.Series) -> pl.DataFrame:
    """Each `key` that stands beside only one `value`."""
    pairs = pl.DataFrame({"key": keys, "value": values}).drop_nulls().unique(maintain_order=True)
    return pairs.filter(pl.col("key").is_unique())


def joining_column(table: RawTable, headers: Sequence[str], known: pl.Series | None) -> str:
    """The first of these columns that has values, or better, values among the `known` ids."""
    if len(headers) == 1:
        return headers[0]
    ids = {header: blank_to_null(table.frame[header]) for header in headers}
    if known is not None:
        shared = {h: int(ids[h].unique().is_in(known.implode()).sum()) for h in headers}
        # The column with the likeliest name wins, unless another matches far more ids.
        if most := max(shared.values()):
            return next(header for header in headers if 2 * shared[header] > most)
    return next((header for header in headers if ids[header].count()), headers[0])


def warn_if_disjoint(ours: pl.Series, our_name: str, theirs: pl.Series, their_name: str) -> None:
    ours, theirs = ours.drop_nulls(), theirs.drop_nulls()
    if len(ours) and len(theirs) and not ours.is_in(theirs.implode()).any():
        warn(
            f"No {ours.name} id in {our_name} is in {their_name}: the first has ids such as "
            f"{shown(ours[0])}, and the second such as {shown(theirs[0])}."
        )

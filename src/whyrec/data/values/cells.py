"""Cells of any type as text, with ids exactly as they were given."""

import json
import math
import uuid
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

# How people and programs write "no value". Never applied to ids: "NA" can be one.
_PLACEHOLDER = r"(?i)^\s*(|nan|nat|n/?a|#n/a|null|none|nil|\\n|[-–—?]+|0000-00-00.*)\s*$"


def cell_text(value: object) -> str | None:
    """One Python value as text. Lists and records become JSON."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return None if math.isnan(value) else repr(value).removesuffix(".0")
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=cell_text, skipkeys=True)
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return _binary_id(value)
    return str(value)


def _binary_id(value: bytes) -> str:
    return str(uuid.UUID(bytes=value)) if len(value) == 16 else value.hex()


def text_series(name: str, values: list[str | None]) -> pl.Series:
    try:
        return pl.Series(name, values, dtype=pl.String)
    except UnicodeEncodeError:
        return pl.Series(name, [v and without_surrogates(v) for v in values], dtype=pl.String)


def without_surrogates(text: str) -> str:
    """Replace half an emoji, as is left where a site cut a review short."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def as_text(values: pl.Series) -> pl.Series:
    if values.dtype.is_extension():
        values = values.ext.storage()
    # Parquet stores a UUID as 16 bytes, some of which spell text by chance.
    if values.dtype == pl.Binary and (values.bin.size() == 16).all():
        return text_series(values.name, [value and _binary_id(value) for value in values])
    if values.dtype.is_float():
        # One missing id turns a pandas column of whole numbers into floats.
        return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if values.dtype.is_nested() or values.dtype in (pl.Object, pl.Binary, pl.Duration):
        return text_series(values.name, [cell_text(value) for value in values.to_list()])
    return values.cast(pl.String)


def blank_to_null(values: pl.Series) -> pl.Series:
    text = as_text(values)
    return only(text, text.str.contains(r"\S"))


def is_given(values: pl.Series) -> pl.Series:
    """Whether each cell holds something other than a way of writing "no value"."""
    if values.dtype == pl.String:
        return ~values.str.contains(_PLACEHOLDER).fill_null(True)
    return (values.fill_nan(None) if values.dtype.is_float() else values).is_not_null()


def only(values: pl.Series, rows: pl.Series) -> pl.Series:
    """The values in these rows, and null in the others."""
    return pl.select(pl.when(rows).then(values)).to_series().alias(values.name)


def map_distinct(
    values: pl.Series, convert: Callable[[str], Any], dtype: pl.DataType | type[pl.DataType]
) -> pl.Series:
    """Apply a Python function once to each distinct string, not once to each row."""
    distinct = values.drop_nulls().unique()
    converted = pl.Series("new", [convert(value) for value in distinct], dtype=dtype)
    lookup = pl.DataFrame([distinct.alias("old"), converted])
    joined = values.to_frame("old").join(lookup, on="old", how="left", maintain_order="left")
    return joined["new"].alias(values.name)


def for_distinct_rows(
    frame: pl.DataFrame, convert: Callable[[pl.DataFrame], pl.Series]
) -> pl.Series:
    """Apply a function of whole columns to the distinct rows, which in a log of events are few."""
    distinct = frame.unique(maintain_order=True)
    lookup = distinct.with_columns(convert(distinct).alias("\0new"))
    joined = frame.join(
        lookup, on=frame.columns, how="left", nulls_equal=True, maintain_order="left"
    )
    return joined["\0new"]


def looked_up(keys: pl.Series, table: pl.DataFrame) -> pl.Series:
    """Each key's value in a table of two columns, or null. The first row of a key counts."""
    pairs = table.lazy().select(key=pl.nth(0), value=pl.nth(1)).unique("key", keep="first")
    joined = keys.to_frame("key").lazy().join(pairs, on="key", how="left", maintain_order="left")
    return joined.collect()["value"].alias(keys.name)

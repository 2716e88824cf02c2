"""Tables that are not part of a `Corpus`, read with exact ids and plain headers."""

from collections.abc import Sequence

import polars as pl

from whyrec.data.shops.common import NAMES
from whyrec.data.sources import Source, read_tables, stacked
from whyrec.data.table import RawTable, Wanted, column_name
from whyrec.data.values.ids import read_ids

_TEXT_COLUMNS = ("title", "text", "term", "aspect", "quote", "head", "relation", "tail")


def read_table(source: Source, *, required: Sequence[str]) -> pl.DataFrame:
    """A table such as mentions or another system's lists.

    Headers come back in lower case with underscores, or as `required` spells them. `user` and
    `item` are exact strings. In a format without types, a column of plain numbers becomes numbers.
    """
    names = [*required, *NAMES["user"], *NAMES["item"]]
    tables = read_tables(source, Wanted.named(names, keep_others=True))
    table = stacked([each.renamed(_plain_headers(each, required)) for each in tables])
    columns = []
    for name in table.columns:
        if name in ("user", "item"):
            columns.append(read_ids(table, name))
        elif table.typed or name in _TEXT_COLUMNS:
            columns.append(table.frame[name])
        else:
            columns.append(_numbers_if_all_are(table.frame[name]))
    return pl.DataFrame(columns)


def _plain_headers(table: RawTable, required: Sequence[str]) -> dict[str, str]:
    names = {}
    for name in required:
        found = table.find(NAMES[name] if name in ("user", "item") else [])
        names[found[0] if found else table.require(name)] = name
    headers: dict[str, str] = {}
    for header in table.columns:
        name = names.get(header, column_name(header) or header)
        is_taken = name in headers or (header not in names and name in required)
        headers[f"{name}_{len(headers) + 1}" if is_taken else name] = header
    return headers


def _numbers_if_all_are(values: pl.Series) -> pl.Series:
    if values.dtype != pl.String or not values.count() or values.str.contains("^0[0-9]").any():
        return values
    whole = values.str.contains(r"^[-+]?[0-9]+$").all()
    numbers = values.str.replace(r"^(-?[0-9]+),([0-9]{1,2}|[0-9]{4,})$", "${1}.${2}")
    numbers = numbers.cast(pl.Int64 if whole else pl.Float64, strict=False)
    return numbers if numbers.count() == values.count() else values

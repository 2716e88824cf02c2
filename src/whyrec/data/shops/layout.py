"""How a vendor's file describes one of its exports."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import polars as pl

from whyrec.data.corpus import ITEM_SCHEMA
from whyrec.data.table import RawTable, column_name
from whyrec.data.values.cells import as_text, only


@dataclass(frozen=True)
class Export:
    name: str
    told_by: tuple[str, ...]
    """Headers that only this export has together. `a|b` is either."""

    def fits(self, table: RawTable) -> bool:
        return all(table.find(names.split("|")) for names in self.told_by)


@dataclass(frozen=True)
class Layout(Export):
    """An export of reviews or orders."""

    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The headers for a role, where they must come before the usual ones."""

    statuses: Mapping[str, str] = field(default_factory=dict)
    """The meaning of each code in its status column."""


@dataclass(frozen=True)
class Products:
    """An export of products, under the usual column names."""

    frame: pl.DataFrame
    public: frozenset[str] = frozenset()
    """Attributes that the vendor's own storefront shows, whatever their names."""

    hidden: frozenset[str] = frozenset()
    """Attributes that the shop has chosen not to show."""

    choices: frozenset[str] = frozenset()
    """Attributes by which a shopper picks a variant."""

    settings: frozenset[str] = frozenset()
    """Columns that configure the shop, and say nothing about the product."""

    has_variant_rows: bool = False
    """Whether every row is a variant's, so that a SKU never stands for a product."""


@dataclass(frozen=True)
class ProductsLayout(Export):
    prepare: Callable[[pl.DataFrame], Products]
    """Takes the table with its headers in lower case and underscores."""


def text_of(frame: pl.DataFrame, *names: str) -> pl.Series:
    """The first of these columns that the frame has, as text, or nulls."""
    for name in names:
        if name in frame:
            return as_text(frame[name])
    return pl.repeat(None, frame.height, dtype=pl.String, eager=True)


def pivot_name_value_columns(
    frame: pl.DataFrame, pairs: Iterable[tuple[pl.Series, pl.Series]]
) -> list[pl.Series]:
    """Pairs of columns such as "Option1 Name" and "Option1 Value", as a column for each name."""
    columns: dict[str, pl.Series] = {}
    for names, values in pairs:
        for given in names.drop_nulls().unique(maintain_order=True):
            name = column_name(given) or "choice"
            if name in frame or name in ITEM_SCHEMA:
                name = f"{name}_choice"
            own = only(values, names == given).alias(name)
            columns[name] = columns[name].fill_null(own) if name in columns else own
    return list(columns.values())

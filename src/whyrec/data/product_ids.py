"""One id for each product, though each file may name it in its own way."""

from collections.abc import Iterator, Sequence

import polars as pl

from whyrec.data.shops.common import ITEM_IDS
from whyrec.data.shops.layouts import NO_PRODUCT
from whyrec.data.table import RawTable, header_key
from whyrec.data.values.cells import blank_to_null, for_distinct_rows, looked_up, only
from whyrec.data.values.ids import (
    joining_column,
    read_ids,
    unambiguous_pairs,
    without_placeholders,
    without_point,
)

NAMING_SCHEMA = pl.Schema({"kind": pl.String(), "alias": pl.String(), "item": pl.String()})

_KINDS = {header_key(name): kind for kind, names in ITEM_IDS.items() for name in names}


def id_kind(header: str) -> str:
    """Which of `ITEM_IDS` a column holds."""
    return _KINDS.get(header_key(header), "id")


class ProductIds:
    """Finds each row's product, by the catalogue or by a row that names it in two ways."""

    def __init__(self, listed: pl.DataFrame) -> None:
        """`listed` has the catalogue's names for its products, in `NAMING_SCHEMA`."""
        self.listed = listed
        self.learnt = NAMING_SCHEMA.to_frame()

    def read(self, table: RawTable, headers: Sequence[str]) -> tuple[pl.Series, str]:
        """The products, and the header of the column that mostly gave them."""
        known = self.listed if len(self.listed) else self.learnt.filter(pl.col("kind") != "title")
        first = joining_column(table, headers, known["alias"] if len(known) else None)
        others = (blank_to_null(table.frame[header]) for header in headers if header != first)
        ids = pl.DataFrame([read_ids(table, first), *map(without_placeholders, others)])
        return for_distinct_rows(ids, self._products).alias("item"), first

    def _products(self, ids: pl.DataFrame) -> pl.Series:
        no_product = ids.select(pl.any_horizontal(pl.all().is_in(NO_PRODUCT))).to_series()
        ids = ids.select(pl.when(~no_product.fill_null(False)).then(pl.all()))
        first = ids.to_series()
        items = self._known(ids)
        for column in ids:
            if items.has_nulls() and (column.name == first.name or id_kind(column.name) != "title"):
                self._learn(ids, items)
                items = items.fill_null(self._known(ids)).fill_null(column)
        self._learn(ids, items)
        return items

    def _known(self, ids: pl.DataFrame) -> pl.Series:
        items = ids.to_series().clear(len(ids))
        for keys, names in self._ways_to_know(ids):
            if len(names) and (keys := only(keys, items.is_null())).count():
                items = items.fill_null(looked_up(keys, names.drop("kind")))
                if not items.has_nulls():
                    break
        return items

    def _ways_to_know(self, ids: pl.DataFrame) -> Iterator[tuple[pl.Series, pl.DataFrame]]:
        """Keys, and the names among which to look for them, the surest first."""
        first = ids.to_series()
        for column in ids:
            kind, is_first = id_kind(column.name), column.name == first.name
            if kind == "title" and not is_first:
                # Two products may share a title, so it never overrules an id.
                column = only(column, first.is_null())
            listed = self.listed.filter(kind=kind)
            yield column, listed
            # The product id 45 and the SKU 45 may be different products. So a number is looked up
            # only among ids of its own kind, unless its column is the one that joins the catalogue.
            words = only(column, column.str.contains(r"\D"))
            yield column if is_first else words, self.listed
            yield column, self.learnt.filter(kind=kind)
            yield words, self.learnt.filter(pl.col("kind") != "title")
            if is_first:
                yield without_point(column), self.listed
            if kind == "title":
                # An order line is named "Product - Variant".
                yield column.str.replace(r"^(.+) - .+$", "${1}"), listed

    def _learn(self, ids: pl.DataFrame, items: pl.Series) -> None:
        new = (
            unambiguous_pairs(column, items).select(
                kind=pl.lit(id_kind(column.name)), alias="key", item="value"
            )
            for column in ids
        )
        self.learnt = pl.concat([self.learnt, *new]).unique(
            ["kind", "alias"], keep="first", maintain_order=True
        )

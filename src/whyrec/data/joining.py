"""One id for each product and each customer, though each file may name them its own way."""

from collections.abc import Iterator, Sequence

import polars as pl

from whyrec.data.corpus import SPELLING_SCHEMA
from whyrec.data.identity import customer_ids
from whyrec.data.shops.common import ITEM_IDS, USER_NAMES
from whyrec.data.shops.layouts import NO_PRODUCT
from whyrec.data.table import RawTable, header_key
from whyrec.data.values.cells import blank_to_null, for_distinct_rows, looked_up, only
from whyrec.data.values.ids import ANONYMOUS, joining_column, read_ids

NAMING_SCHEMA = pl.Schema({"kind": pl.String(), "alias": pl.String(), "item": pl.String()})

_KINDS = {header_key(name): kind for kind, names in ITEM_IDS.items() for name in names}
_PEOPLES_NAMES = frozenset(map(header_key, USER_NAMES))


def id_kind(header: str) -> str:
    """Which of `ITEM_IDS` a column holds."""
    return _KINDS.get(header_key(header), "id")


def _unambiguous(keys: pl.Series, values: pl.Series) -> pl.DataFrame:
    pairs = pl.DataFrame({"key": keys, "value": values}).drop_nulls().unique(maintain_order=True)
    return pairs.filter(pl.col("key").is_unique())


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
        # A shop writes 0 for the variant of a product that has none.
        ids = pl.DataFrame([read_ids(table, first), *(only(c, c != "0") for c in others)])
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
            # A number finds only its own kind, unless it is the column that fits the catalogue.
            words = only(column, column.str.contains(r"\D"))
            yield column if is_first else words, self.listed
            yield column, self.learnt.filter(kind=kind)
            yield words, self.learnt.filter(pl.col("kind") != "title")
            if is_first:
                yield column.str.extract(r"^([0-9]+)\.0$"), self.listed
            if kind == "title":
                # An order line is named "Product - Variant".
                yield column.str.replace(r"^(.+) - .+$", "${1}"), listed

    def _learn(self, ids: pl.DataFrame, items: pl.Series) -> None:
        new = (
            _unambiguous(column, items).select(
                kind=pl.lit(id_kind(column.name)), alias="key", item="value"
            )
            for column in ids
        )
        self.learnt = pl.concat([self.learnt, *new]).unique(
            ["kind", "alias"], keep="first", maintain_order=True
        )


def is_email_column(header: str) -> bool:
    return any(word in header_key(header) for word in ("mail", "courriel", "correo"))


class CustomerIds:
    """Finds each row's customer. A table with both ids and addresses joins those with either."""

    def __init__(self) -> None:
        self.known = pl.Series("user", [], pl.String)
        self.spellings = SPELLING_SCHEMA.to_frame()
        self._by_email: bool | None = None
        self._other_names = pl.DataFrame(schema={"key": pl.String, "value": pl.String})

    def read(self, table: RawTable, headers: Sequence[str]) -> tuple[pl.Series, str]:
        """The customers, and the header of the column that mostly gave them."""
        first = self._best(table, headers)
        if self._by_email is None:
            self._by_email = is_email_column(first)
        others = [
            header
            for header in headers
            if is_email_column(header) != is_email_column(first)
            and header_key(header) not in _PEOPLES_NAMES
        ]
        ids = pl.DataFrame([read_ids(table, header) for header in (first, *others[:1])])
        return for_distinct_rows(ids, self._customers).alias("user"), first

    def _best(self, table: RawTable, headers: Sequence[str]) -> str:
        if self._by_email is None or len(headers) == 1:
            return headers[0]
        shared = {
            header: int(
                customer_ids(blank_to_null(table.frame[header].unique()))
                .is_in(self.known.implode())
                .sum()
            )
            for header in headers
        }
        if most := max(shared.values()):
            return next(header for header in headers if 2 * shared[header] > most)
        alike = (
            h
            for h in headers
            if is_email_column(h) == self._by_email and header_key(h) not in _PEOPLES_NAMES
        )
        return next(alike, headers[0])

    def _customers(self, written: pl.DataFrame) -> pl.Series:
        columns = [customer_ids(only(cells, ~cells.str.contains(ANONYMOUS))) for cells in written]
        if len(columns) == 2:
            ids, emails = sorted(columns, key=lambda cells: is_email_column(cells.name))
            # A shop writes the id 0 for every guest.
            if (
                emails.filter(ids == "0").n_unique() > 1
                or columns[0] is emails
                or not (ids == "1").any()
            ):
                columns = [only(c, c != "0") if c is ids else c for c in columns]
            self._other_names = pl.concat([self._other_names, _unambiguous(*columns[::-1])])
        users = columns[0].clear(len(written))
        for cells in columns:
            is_other_kind = is_email_column(cells.name) != self._by_email
            users = users.fill_null(
                looked_up(cells, self._other_names).fill_null(cells) if is_other_kind else cells
            )
        spellings = pl.DataFrame({"user": users, "written": written.to_series()})
        respelt = spellings.filter(pl.col("user") != pl.col("written"), columns[0].is_not_null())
        self.spellings = pl.concat([self.spellings, respelt]).unique(maintain_order=True)
        self.known = (
            pl.concat([self.known, users.alias("user")]).drop_nulls().unique(maintain_order=True)
        )
        return users

"""An items table to products, their variants, their attributes and every name for them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from whyrec.data.attributes import (
    ID_OR_SETTING,
    read_attribute,
    reason_in_name,
    reason_in_values,
)
from whyrec.data.corpus import ALIAS_SCHEMA, ITEM_SCHEMA, VARIANT_SCHEMA
from whyrec.data.grouping import grouped, names_of
from whyrec.data.messages import comma_list
from whyrec.data.product_ids import NAMING_SCHEMA
from whyrec.data.roles import ReadOptions
from whyrec.data.shops.common import CATALOGUE_NAMES
from whyrec.data.shops.layout import Products
from whyrec.data.shops.layouts import PRODUCT_LAYOUTS
from whyrec.data.sources import Source, read_tables, stacked
from whyrec.data.table import FILE, ROW, Omissions, RawTable, Wanted, column_name, header_key
from whyrec.data.titles import read_descriptions, read_titles
from whyrec.data.values.availability import AVAILABILITY_COLUMNS, read_availability
from whyrec.data.values.cells import (
    as_text,
    blank_to_null,
)
from whyrec.data.values.links import read_links
from whyrec.data.values.public import CHOICES, PRICE_NAMES, bare_name, is_public
from whyrec.data.variants import products_and_variants
from whyrec.errors import InputError

_RESERVED = (*ITEM_SCHEMA, "variant", "visible", "stocked")


@dataclass(frozen=True)
class ItemTables:
    items: pl.DataFrame = field(default_factory=ITEM_SCHEMA.to_frame)
    variants: pl.DataFrame = field(default_factory=VARIANT_SCHEMA.to_frame)
    aliases: pl.DataFrame = field(default_factory=ALIAS_SCHEMA.to_frame)
    names: pl.DataFrame = field(default_factory=NAMING_SCHEMA.to_frame)
    """The aliases with their kinds, and the titles that only one product has."""

    public: tuple[str, ...] = ()
    left_out: dict[str, str] = field(default_factory=dict)
    """Why each unused column is no attribute."""


class ItemsFile:
    """An items table whose id column is still open: that depends on the ids in the reviews."""

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self._options = options
        self._id_names = [*options.headers_for("item"), *CATALOGUE_NAMES["item"]]
        names = [*self._id_names, *CATALOGUE_NAMES["title"], *PRICE_NAMES, "brand", "category"]
        tables, prepared = [], []
        self.layout: str | None = None
        for table in read_tables(source, Wanted.named(names, keep_others=True), options.encoding):
            table = table.renamed(_by_name(table))
            layout = next((layout for layout in PRODUCT_LAYOUTS if layout.fits(table)), None)
            prepared.append(layout.prepare(table.frame) if layout else Products(table.frame))
            self.layout = layout.name if layout else self.layout
            ready = replace(table, frame=prepared[-1].frame)
            if not replace(ready, headers=ready.columns).find(self._id_names):
                table.require("item", "Give its id column the name that the reviews use.")
            tables.append(ready)
        self._table = _with_price(stacked(tables))
        self._public, self._hidden, self._choices, self._settings = (
            {name for each in prepared for name in getattr(each, kind)}
            for kind in ("public", "hidden", "choices", "settings")
        )
        self._choices |= {name for name in self._table.columns if bare_name(name) in CHOICES}
        frame = self._table.frame
        for name in self._table.find(PRICE_NAMES):
            if name.endswith("_price") and as_text(frame[name]).equals(as_text(frame["price"])):
                # `price` is a copy of this column, and no card should show both.
                self._hidden.add(name)
        self._names_products = any(each.has_variant_rows for each in prepared)
        self.name = self._table.name

    def _find(self, names: Sequence[str]) -> list[str]:
        return [name for name in self._table.find(names) if name not in self._public]

    def possible_ids(self) -> pl.Series:
        headers = self._find([*self._id_names, *CATALOGUE_NAMES["parent"]])
        return pl.concat(blank_to_null(self._table.frame[h]).alias("item") for h in headers)

    def read(
        self,
        used: pl.Series,
        named: Sequence[str] | None,
        show: Sequence[str],
        omissions: Omissions,
    ) -> ItemTables:
        """`used` has the ids in the reviews. With `named`, exactly those columns are attributes."""
        table = self._table
        headers, parent = self._id_columns()
        choices = [name for name in table.columns if name in self._choices]
        rows, ids = grouped(table, headers, parent, choices, used, by_product=self._names_products)
        has_id = rows["item"].is_not_null()
        table = omissions.skip(table, ~has_id, "item with no id", ids.columns[0])
        rows, ids = rows.filter(has_id), ids.filter(has_id)

        taken = {*ids.columns[:1], *filter(None, [parent]), *_RESERVED}
        cleaners = {
            "title": read_titles,
            "description": read_descriptions,
            "url": read_links,
            "image": read_links,
        }
        for role, clean in cleaners.items():
            found = self._find(CATALOGUE_NAMES[role])
            values = [clean(table.frame[header]) for header in found]
            rows = rows.with_columns(pl.coalesce(*values, pl.lit(None, pl.String)).alias(role))
            taken |= set(found)
        attributes, public, left_out = self._attributes(table, taken, named, show)
        rows = rows.with_columns(*read_availability(self._availability(table)), *attributes)

        names = [column.name for column in attributes]
        items, of_variants = products_and_variants(rows, names, choices)
        if repeats := rows.height - rows.n_unique(["item", "variant"]):
            omissions.skipped["item listed again, merged into its first row"] = repeats
        for name in names:
            if gaps := items[name].null_count():
                omissions.missing[f"items.{name}"] = gaps
        items = items.select(*ITEM_SCHEMA, *names)
        return ItemTables(items, of_variants, *names_of(items, rows, ids), public, left_out)

    def _id_columns(self) -> tuple[list[str], str | None]:
        """The columns that hold a row's own ids, and the one that names its parent."""
        table, options = self._table, self._options
        headers = self._find(self._id_names)
        parents = self._find(CATALOGUE_NAMES["parent"])
        if "parent" in options.columns:
            parents = [table.require(name) for name in options.headers_for("parent")[:1]]
        parents = [name for name in parents if [name] != headers]
        parent = next((name for name in parents if blank_to_null(table.frame[name]).count()), None)
        return [header for header in headers if header != parent], parent

    def _availability(self, table: RawTable) -> RawTable:
        frame = table.frame.drop(self._public, strict=False)
        if "available" in self._options.columns:
            named = [table.require(name) for name in self._options.headers_for("available")[:1]]
            frame = table.frame.select(
                *(pl.col(name).alias("available") for name in named), FILE, ROW
            )
        return replace(table, frame=frame)

    def _attributes(
        self, table: RawTable, taken: set[str], named: Sequence[str] | None, show: Sequence[str]
    ) -> tuple[list[pl.Series], tuple[str, ...], dict[str, str]]:
        """The attributes, those of them that are public, and why other columns are none."""
        asked = [table.require(name) for name in (*(named or ()), *show)]
        if fixed := [name for name in asked if name in _RESERVED]:
            raise InputError(f"{comma_list(fixed)} cannot be an attribute: every item has its own.")
        ids = self._find([*self._id_names, *CATALOGUE_NAMES["parent"], "variant_title"])
        attributes, left_out = [], {}
        for name in table.columns:
            header = table.labels.get(name, name)
            if name in asked:
                attributes.append(read_attribute(table, name).alias(name))
            elif name in taken or (
                header_key(name) in AVAILABILITY_COLUMNS and name not in self._public
            ):
                continue
            elif name not in self._public and (reason := reason_in_name(header)):
                left_out[name] = reason
            elif named is not None:
                left_out[name] = "is not in --attributes"
            elif name in ids or name in self._settings - self._public:
                left_out[name] = ID_OR_SETTING
            else:
                values = read_attribute(table, name).alias(name)
                if reason := reason_in_values(header, table.frame[name], values):
                    left_out[name] = reason
                else:
                    attributes.append(values)
        public = tuple(
            name
            for name in (column.name for column in attributes)
            if name in asked
            or name in self._public
            or (is_public(name) and name not in self._hidden)
        )
        return attributes, public, left_out


def _by_name(table: RawTable) -> dict[str, str]:
    names: dict[str, str] = {}
    for number, header in enumerate(table.columns, 1):
        name = column_name(header) or "unnamed"
        if name.startswith("variant_") and bare_name(name) in CHOICES:
            name = name.removeprefix("variant_")
        names[f"{name}_{number}" if name in names else name] = header
    return names


def _with_price(table: RawTable) -> RawTable:
    """Filters and cards look for `price`, whatever the shop calls it."""
    table = replace(table, headers=table.columns)
    # As in "Price (EUR)".
    in_a_currency = [n for n in table.columns if is_public(n) and bare_name(n) in PRICE_NAMES]
    sources = table.find(PRICE_NAMES) or in_a_currency[:1]
    if not sources or "price" in table.columns:
        return table
    prices = pl.coalesce(blank_to_null(table.frame[name]) for name in sources)
    frame = table.frame.with_columns(prices.alias("price"))
    return replace(table, frame=frame, headers=[*table.headers, "price"])


def with_listing(items: pl.DataFrame, listing: pl.DataFrame) -> pl.DataFrame:
    """Fill in the titles, and any prices, that only reviews and orders give."""
    listing = listing.with_columns(read_titles(listing["title"]).alias("title"))
    listing = listing.filter(pl.any_horizontal(pl.exclude("item").is_not_null()))
    joined = items.join(
        listing, on="item", how="full", coalesce=True, suffix="\0", maintain_order="left_right"
    )
    return joined.with_columns(pl.col("title").fill_null(pl.col("title\0"))).drop("title\0")

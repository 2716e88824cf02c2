"""An items table to `ITEM_SCHEMA` and attributes."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from whyrec.data.attributes import (
    ID_OR_SETTING,
    entries,
    read_attribute,
    reason_in_name,
    reason_in_values,
)
from whyrec.data.corpus import ITEM_SCHEMA
from whyrec.data.messages import listed
from whyrec.data.shops.layouts import CATALOGUE_NAMES
from whyrec.data.sources import Source, read_tables
from whyrec.data.table import Omissions, RawTable, Wanted, column_name, stacked
from whyrec.data.values.cells import blank_to_null, map_distinct, text_series
from whyrec.data.values.ids import joining_column, read_ids
from whyrec.errors import InputError


@dataclass(frozen=True)
class ItemTables:
    frame: pl.DataFrame = field(default_factory=ITEM_SCHEMA.to_frame)
    left_out: dict[str, str] = field(default_factory=dict)
    """Why each unused column is no attribute."""


class ItemsFile:
    """An items table whose id column is still open: that depends on the ids in the reviews."""

    def __init__(self, source: Source, columns: Mapping[str, str]) -> None:
        self._id_names = [*filter(None, [columns.get("item")]), *CATALOGUE_NAMES["item"]]
        names = [*self._id_names, *CATALOGUE_NAMES["title"], "brand", "category", "price"]
        tables = read_tables(source, Wanted.named(names, keep_others=True))
        for table in tables:
            if not table.find(self._id_names):
                table.require("item", "Give its id column the name that the reviews use.")
        self._table = stacked([table.renamed(_by_name(table)) for table in tables])
        self._table = replace(self._table, headers=self._table.columns)
        self.name = self._table.name

    def possible_ids(self) -> pl.Series:
        headers = self._table.find(self._id_names)
        return pl.concat(blank_to_null(self._table.frame[h]).alias("item") for h in headers)

    def read(
        self, reviewed: pl.Series, named: Sequence[str] | None, omissions: Omissions
    ) -> ItemTables:
        """With `named`, exactly those columns are the attributes."""
        table = self._table
        id_column = joining_column(table, table.find(self._id_names), reviewed)
        ids = read_ids(table, id_column)
        table = omissions.skip(table, ids.is_null(), "item with no id", id_column)
        columns = {"item": ids.drop_nulls()}
        taken = {id_column, *ITEM_SCHEMA}
        for role, clean in (("title", _title), ("description", _description)):
            found = table.find(CATALOGUE_NAMES[role])
            header = joining_column(table, found, None) if found else None
            columns[role] = (
                clean(table.frame[header]) if header else columns["item"].clear(table.frame.height)
            )
            taken.add(header or role)

        chosen = None if named is None else [table.require(name) for name in named]
        if chosen and (fixed := [name for name in chosen if name in ITEM_SCHEMA]):
            raise InputError(f"{listed(fixed)} cannot be an attribute: every item has its own.")
        left_out = {}
        for name in table.columns:
            if chosen is not None and name in chosen:
                columns[name] = read_attribute(table, name)
            elif name in taken:
                continue
            elif reason := reason_in_name(table.labels[name]) or self._other_reason(name, chosen):
                left_out[name] = reason
            else:
                values = read_attribute(table, name)
                if reason := reason_in_values(table.labels[name], table.frame[name], values):
                    left_out[name] = reason
                else:
                    columns[name] = values

        # Shops list a product once for each variant, and fill in most cells on its first row only.
        frame = pl.concat([ITEM_SCHEMA.to_frame(), pl.DataFrame(columns)], how="diagonal_relaxed")
        if repeats := frame.height - frame["item"].n_unique():
            omissions.skipped["item listed again, merged into its first row"] = repeats
            frame = frame.group_by("item", maintain_order=True).agg(pl.all().drop_nulls().first())
        for values in frame.drop(*ITEM_SCHEMA):
            if values.null_count():
                omissions.missing[f"items.{values.name}"] = values.null_count()
        return ItemTables(frame, left_out)

    def _other_reason(self, name: str, chosen: list[str] | None) -> str | None:
        if chosen is not None:
            return "is not in --attributes"
        is_id = name in self._table.find(self._id_names)
        return ID_OR_SETTING if is_id else None


def _by_name(table: RawTable) -> dict[str, str]:
    names: dict[str, str] = {}
    for number, header in enumerate(table.columns, 1):
        name = column_name(header) or "unnamed"
        names[f"{name}_{number}" if name in names else name] = header
    return names


def with_titles(items: pl.DataFrame, titles: pl.DataFrame) -> pl.DataFrame:
    """Fill in the titles that only the reviews' table gives."""
    if titles.is_empty():
        return items
    titles = pl.DataFrame({"item": titles["item"], "\0title": _title(titles["title"])})
    joined = items.join(titles, on="item", how="full", coalesce=True, maintain_order="left_right")
    return joined.with_columns(pl.col("title").fill_null(pl.col("\0title"))).drop("\0title")


def _title(cells: pl.Series) -> pl.Series:
    # Scraped catalogues hold the stump of a tag where the title was lost.
    return _tidy(blank_to_null(cells).str.replace(r"^<\w+ \w+=[^>]*$", ""))


def _description(cells: pl.Series) -> pl.Series:
    paragraphs = [cell and " ".join(entries(cell) or [cell]) for cell in blank_to_null(cells)]
    return _tidy(text_series("", paragraphs).str.replace_all(r"</?[a-zA-Z][^<>]*>", " "))


def _tidy(text: pl.Series) -> pl.Series:
    text = map_distinct(text, html.unescape, pl.String).str.normalize("NFC")
    return blank_to_null(text.str.replace_all(r"\s+", " ").str.strip_chars())

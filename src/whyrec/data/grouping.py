"""Which product each row of an items table is of, and which of its variants."""

from collections.abc import Sequence

import polars as pl

from whyrec.data.corpus import ALIAS_SCHEMA
from whyrec.data.product_ids import id_kind
from whyrec.data.shops.common import GROUP_NAMES
from whyrec.data.table import RawTable, header_key
from whyrec.data.values.cells import blank_to_null, looked_up
from whyrec.data.values.ids import joining_column, read_ids, without_placeholders, without_point

_DEEPEST_PARENT = 8


def grouped(
    table: RawTable,
    headers: Sequence[str],
    parent: str | None,
    choices: Sequence[str],
    used: pl.Series,
    *,
    by_product: bool,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each row's `item` and `variant`, and its id columns with the chief one first.

    The chief one is that which the reviews use, whose ids are `used`. With `by_product`, or where
    products repeat, it must be a product's own id.
    """
    # A bare "id" is weak beside "product_id", but better than a SKU or a title.
    headers = sorted(headers, key=lambda header: id_kind(header) != "id")
    ids = pl.DataFrame([without_placeholders(blank_to_null(table.frame[h])) for h in headers])
    of_products = [] if parent else _product_columns(ids)
    if by_product:
        of_products = [name for name in headers if id_kind(name) in ("id", "handle")]
    chief = joining_column(table, of_products or headers, used)
    ids = ids.select(read_ids(table, chief), pl.exclude(chief))

    # A row that lacks the main id takes it from another row that shares one of its ids.
    own = ids[chief]
    others = [cells for cells in ids.drop(chief) if id_kind(cells.name) not in ("title", "word")]
    for cells in others:
        own = own.fill_null(looked_up(cells, pl.DataFrame([cells, own]).drop_nulls()))
    for cells in others:
        own = own.fill_null(cells)

    chosen = (blank_to_null(table.frame[name]) for name in choices)
    picks = pl.concat_str(own.clear(len(own)), *chosen, separator="/", ignore_nulls=True)
    picked = blank_to_null(pl.select(picks).to_series())
    if parent is None:
        return _by_repeats(own, ids, picked), ids
    parents = without_placeholders(read_ids(table, parent))
    return _by_parent(own, ids, parents, picked, is_group=parent in table.find(GROUP_NAMES)), ids


def _by_parent(
    own: pl.Series, ids: pl.DataFrame, parents: pl.Series, choices: pl.Series, *, is_group: bool
) -> pl.DataFrame:
    """Each row's `item` and `variant`, where a column names the row's parent or its group."""
    items = parents
    if not is_group:
        # A parent may be named by any of its ids, and may have a parent of its own.
        names = pl.concat(pl.DataFrame({"key": cells, "own": own}) for cells in (own, *ids))
        items = looked_up(parents, names).fill_null(looked_up(without_point(parents), names))
        items = items.fill_null(parents)
        above = pl.DataFrame({"own": own, "parent": items}).drop_nulls()
        for _ in range(_DEEPEST_PARENT):
            items = looked_up(items, above).fill_null(items)
    rows = pl.DataFrame({"item": items.fill_null(own), "own": own, "choices": choices})
    # A row that is its own parent is a variant too, if it has a size or colour.
    has_siblings = items.is_not_null() & rows["item"].is_duplicated()
    is_first_variant = has_siblings & (choices.is_not_null() | is_group)
    return rows.select(
        "item", variant=pl.when((pl.col("item") != own) | is_first_variant).then("own")
    )


def _product_columns(ids: pl.DataFrame) -> list[str]:
    """The id columns that stay the same over rows which another id column tells apart."""
    return [
        name
        for name in ids.columns
        if id_kind(name) == "handle" or header_key(name) == "productid" or name == ids.columns[0]
        if id_kind(name) in ("id", "handle")
        and any(
            (pairs := ids.select(name, other).drop_nulls()).n_unique() > pairs[name].n_unique()
            for other in ids.columns
            if other != name and id_kind(other) not in ("title", "word", "handle")
        )
    ]


def _by_repeats(items: pl.Series, ids: pl.DataFrame, choices: pl.Series) -> pl.DataFrame:
    """Each row's `item` and `variant`, where a product is listed once for each of its variants."""
    best = ["sku", "variant", "id", "barcode"]
    own = sorted(
        (c for c in ids if id_kind(c.name) in best), key=lambda c: best.index(id_kind(c.name))
    )
    telling = [
        c
        for c in own
        if pl.DataFrame({"a": items, "b": c}).drop_nulls().unique()["a"].is_duplicated().any()
    ]
    rows = pl.select(
        item=items, choices=choices, key=pl.coalesce(*telling, items.clear(len(items)))
    )
    item, key = pl.col("item"), pl.col("key")
    # A variant with no id, or with one that others share, is named by what a shopper picks.
    is_shared = (pl.col("choices").drop_nulls().n_unique().over(key) > 1) | (
        item.n_unique().over(key) > 1
    )
    made_up = pl.concat_str(item, pl.coalesce("choices", key), separator=":")
    variant = pl.when(key.is_null() | is_shared).then(made_up).otherwise(key)
    rows = rows.select("item", variant=variant)
    return rows.with_columns(
        pl.when(pl.col("variant").drop_nulls().n_unique().over("item") > 1).then("variant")
    )


def names_of(
    items: pl.DataFrame, rows: pl.DataFrame, ids: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Tables in `ALIAS_SCHEMA` and `NAMING_SCHEMA`. A product's own id comes before any other."""
    chief = pl.lit(id_kind(ids.columns[0]))
    no_variant = pl.lit(None, pl.String)
    parts = [items.select(kind=chief, alias="item", item="item", variant=no_variant)]
    for cells in ids:
        named = rows.select(
            kind=pl.lit(id_kind(cells.name)), alias=cells, item="item", variant="variant"
        )
        # An id that all of a product's rows share is the product's.
        is_one = pl.col("variant").n_unique().over("alias") == 1
        parts.append(named.with_columns(pl.when(is_one).then("variant")))
    parts.append(
        rows.select(kind=pl.lit("variant"), alias="variant", item="item", variant="variant")
    )
    names = pl.concat(parts).drop_nulls("alias")
    aliases = names.filter((pl.col("kind") != "title") | (pl.col("alias") == pl.col("item")))
    titles = pl.concat(
        each.select(kind=pl.lit("title"), alias="title", item="item") for each in (items, rows)
    )
    titles = titles.drop_nulls().unique(maintain_order=True).filter(pl.col("alias").is_unique())
    return (
        aliases.unique("alias", keep="first", maintain_order=True).select(*ALIAS_SCHEMA),
        pl.concat([aliases.drop("variant").unique(maintain_order=True), titles]),
    )

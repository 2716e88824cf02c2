"""Which rows of an items table are sizes or colours of one product, and what the product has."""

from collections.abc import Sequence
from itertools import takewhile

import polars as pl

from whyrec.data.corpus import VARIANT_SCHEMA
from whyrec.data.joining import id_kind
from whyrec.data.values.cells import as_text, looked_up

_DEEPEST_PARENT = 8


def by_parent(
    own: pl.Series, ids: pl.DataFrame, parents: pl.Series, choices: pl.Series, *, is_group: bool
) -> pl.DataFrame:
    """Each row's `item` and `variant`, where a column names the row's parent or its group."""
    items = parents
    if not is_group:
        # A parent may be named by any of its ids, and may have a parent of its own.
        names = pl.concat(pl.DataFrame({"key": cells, "own": own}) for cells in (own, *ids))
        items = looked_up(parents, names).fill_null(parents)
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


def grouping_columns(ids: pl.DataFrame) -> list[str]:
    """The id columns that stay the same over rows which another id column tells apart."""
    return [
        name
        for name in ids.columns
        if id_kind(name) in ("id", "handle", "word")
        and any(
            (pairs := ids.select(name, other).drop_nulls()).n_unique() > pairs[name].n_unique()
            for other in ids.columns
            if other != name and id_kind(other) not in ("title", "word", "handle")
        )
    ]


def by_repeats(items: pl.Series, ids: pl.DataFrame, choices: pl.Series) -> pl.DataFrame:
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


def products_and_variants(
    rows: pl.DataFrame, attributes: Sequence[str], choices: Sequence[str]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """One row for each product, and one for each variant.

    `rows` has `item`, `variant`, an item's text and links, what `read_availability` gives, and
    the attributes.
    """
    first = pl.all().drop_nulls().first()
    is_variant = pl.col("variant").is_not_null()
    own = rows.filter(~is_variant).drop("variant").group_by("item", maintain_order=True).agg(first)
    variants = rows.filter(is_variant).group_by("variant", maintain_order=True).agg(first)
    products = (
        rows.select("item")
        .unique(maintain_order=True)
        .join(own, on="item", how="left", maintain_order="left")
    )
    if variants.is_empty():
        return _on_sale(products), VARIANT_SCHEMA.to_frame()

    def of_variants(summary: pl.Expr) -> pl.Series:
        return looked_up(products["item"], variants.group_by("item").agg(summary))

    def of_product(name: str) -> pl.Series:
        return looked_up(variants["item"], products.select("item", name))

    # Shops hide variants behind their product, and may count stock only for the whole of it.
    has_own_row = pl.col("item").is_in(own.drop_nulls("title")["item"].implode())
    variants = _on_sale(
        variants.with_columns(
            pl.when(~has_own_row).then("visible"),
            pl.col("stocked").fill_null(
                pl.when(pl.col("available").is_null()).then(of_product("stocked"))
            ),
        )
    )
    has_variants = pl.col("item").is_in(variants["item"].implode())
    products = _on_sale(products.with_columns(pl.when(~has_variants).then("stocked")))
    # With no row of its own, a product's status is written on its variants, or only on the first.
    is_lifted = of_product("published").is_null() & ~pl.col("published").max().over("item")
    products = products.with_columns(
        pl.col("published").fill_null(of_variants(pl.col("published").max()))
    )
    variants = variants.with_columns(pl.when(~is_lifted).then("published"))

    titles = of_variants(pl.col("title").drop_nulls().unique(maintain_order=True))
    shared_titles = pl.Series([_shared_title(each) for each in titles.to_list()], dtype=pl.String)
    columns = [products["title"].fill_null(shared_titles)]
    varying = []
    for name in ("description", "url", "image", *attributes):
        values = pl.concat(
            [products.select("item", name), variants.select("item", name)]
        ).drop_nulls()
        if name not in attributes or not values.unique()["item"].is_duplicated().any():
            columns.append(products[name].fill_null(of_variants(pl.col(name).drop_nulls().first())))
            continue
        if values[name].dtype.is_numeric() and name not in choices:
            on_sale = pl.col("published").fill_null(True) & pl.col("available").fill_null(True)
            lowest = pl.col(name).filter(on_sale).min().fill_null(pl.col(name).min())
            columns.append(of_variants(lowest).fill_null(products[name]).alias(name))
        else:
            if values[name].dtype.is_numeric():
                values, variants = (
                    each.with_columns(as_text(each[name])) for each in (values, variants)
                )
            values = values.explode(name) if values[name].dtype == pl.List else values
            every = values.unique(maintain_order=True).group_by("item").agg(name)
            columns.append(looked_up(products["item"], every).alias(name))
        varying.append(name)
    return products.with_columns(columns), variants.select(*VARIANT_SCHEMA, *varying)


def _on_sale(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(
        published=pl.min_horizontal("published", "visible"),
        available=pl.min_horizontal("available", "stocked"),
    ).drop("visible", "stocked")


def _shared_title(titles: list[str] | None) -> str | None:
    """The variants "Tee - S" and "Tee - M" are of the product "Tee"."""
    if not titles or len(titles) == 1:
        return titles[0] if titles else None
    places = zip(*(title.split() for title in titles), strict=False)
    words = [each[0] for each in takewhile(lambda each: len(set(each)) == 1, places)]
    return " ".join(words).rstrip(" -–—,/|:(") or titles[0]

"""What a product has, given its own row and its variants' rows."""

from collections.abc import Sequence
from itertools import takewhile

import polars as pl

from whyrec.data.corpus import VARIANT_SCHEMA
from whyrec.data.values.cells import as_text, looked_up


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

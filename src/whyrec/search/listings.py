"""What a shop says of its own products, in the shape of reviews, so that one index reads both."""

import re

import polars as pl

from whyrec.data.corpus import REVIEW_SCHEMA, Corpus
from whyrec.search.index import ReviewIndex
from whyrec.search.indexing import index_reviews
from whyrec.text.spans import SPAN_SCHEMA

MOST_SEGMENTS = 16
_CATEGORY = re.compile(r"[ck]at[eé]gor|type|tipo|soort", re.IGNORECASE)
_YES, _NO = ["yes", "true"], ["no", "false"]


def index_listings(catalogue: Corpus, earlier: ReviewIndex | None) -> ReviewIndex:
    """Given the index of an `earlier` catalogue, this reads only the listings that differ."""
    listings, no_mentions = _listings(catalogue), SPAN_SCHEMA.to_frame()
    if earlier is None or len(earlier.segments) >= MOST_SEGMENTS:
        segment = index_reviews(listings, no_mentions, with_item_vectors=False)
        return ReviewIndex.of(listings, segment)
    no_mentions = no_mentions.with_columns(review_id=pl.lit(None, pl.String))
    return earlier.updated(earlier.item_places, listings, no_mentions)


def _listings(catalogue: Corpus) -> pl.DataFrame:
    """A row for each product.

    Its `title` has its title and categories, and its `text` its description and other attributes.
    """
    items, variants = catalogue.items, catalogue.variants
    of_variants = (
        variants.select("item", line=_lines(variants, catalogue.public_attributes))
        .unique(maintain_order=True)
        .group_by("item")
        .agg(pl.col("line").str.join("\n"))
    )
    categories = tuple(filter(_CATEGORY.search, catalogue.public_attributes))
    others = tuple(name for name in catalogue.public_attributes if name not in categories)
    labels = [pl.col("title"), _lines(items, categories)]
    lines = [pl.col("description"), _lines(items, others), pl.col("_variants")]
    listed = items.join(
        of_variants.rename({"line": "_variants"}), "item", "left", maintain_order="left"
    ).select(
        "item",
        title=pl.concat_str(labels, separator="\n", ignore_nulls=True),
        text=pl.concat_str(lines, separator="\n", ignore_nulls=True),
        review_id="item",
    )
    return pl.concat([REVIEW_SCHEMA.to_frame(), listed], how="diagonal")


def _lines(table: pl.DataFrame, public: tuple[str, ...]) -> pl.Expr:
    """A line for each value. "waterproof: no" reads as "not waterproof". Numbers are left out."""
    lines = [pl.lit(None, pl.String)]
    for name, kind in table.schema.items():
        if name in public and kind == pl.List(pl.String):
            lines.append(pl.col(name).list.join("\n"))
        elif name in public and kind == pl.String:
            value = pl.col(name).str.to_lowercase()
            lines.append(
                pl.when(value.is_in(_YES))
                .then(pl.lit(name))
                .when(value.is_in(_NO))
                .then(pl.lit(f"not {name}"))
                .otherwise(pl.col(name))
            )
    return pl.concat_str(lines, separator="\n", ignore_nulls=True)

"""Reads a mentions table that the caller made, as if the tagger had found its spans."""

import polars as pl

from whyrec.data.corpus import conform
from whyrec.errors import InputError
from whyrec.text.spans import SPAN_SCHEMA

_SIGNS = {"positive": "1", "pos": "1", "neutral": "0", "neu": "0", "negative": "-1", "neg": "-1"}


def spans_from_mentions(mentions: pl.DataFrame, reviews: pl.DataFrame) -> pl.DataFrame:
    """Take a caller's own mentions table. Mentions of other reviews than these are left."""
    if not {"term", "aspect"} & set(mentions.columns):
        raise InputError("The mentions table needs a 'term' or an 'aspect' column.")
    sentiment = _sentiments(mentions["sentiment"])
    numbers = [
        pl.col(c).cast(SPAN_SCHEMA[c], strict=False)
        for c in ("start", "end", "confidence", "opinion_start", "opinion_end", "relevance")
        if c in mentions.columns
    ]
    mentions = mentions.with_columns(sentiment, *numbers).drop("row", "stretch", strict=False)
    # An anonymous review has no pair to be known by, so its row in the input stands in.
    stand_in = pl.when(pl.col("user").is_null()).then(pl.col("review").cast(pl.Int64, strict=False))
    rows = reviews.select("user", "item", stand_in=stand_in).with_row_index("row")
    mentions = mentions.with_columns(
        stand_in=stand_in if "review" in mentions.columns else pl.lit(None, pl.Int64)
    )
    matched = mentions.join(
        rows, on=["user", "item", "stand_in"], nulls_equal=True, maintain_order="left"
    )
    if matched.is_empty() and not mentions.is_empty():
        raise InputError("No user and item in the mentions table match those of a review.")
    return conform(matched.sort("row", maintain_order=True), SPAN_SCHEMA)


def _sentiments(given: pl.Series) -> pl.Series:
    signs = given
    if not given.dtype.is_numeric():
        signs = given.cast(pl.String).str.strip_chars().str.to_lowercase().replace(_SIGNS)
    signs = signs.cast(pl.Float64, strict=False)
    if (wrong := ~signs.is_in([-1.0, 0.0, 1.0]).fill_null(False)).any():
        row = wrong.arg_true()[0]
        raise InputError(
            f"A mention's sentiment must be -1, 0 or 1, but row {row + 1} has {given[row]!r}."
        )
    return signs

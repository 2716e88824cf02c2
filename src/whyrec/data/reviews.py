"""A table of reviews to rows of `REVIEW_SCHEMA`."""

from dataclasses import dataclass, replace

import polars as pl

from whyrec.data import limits
from whyrec.data.corpus import REVIEW_SCHEMA
from whyrec.data.identity import review_ids
from whyrec.data.messages import counted, shown, warn
from whyrec.data.roles import ReadOptions, kept_name
from whyrec.data.table import Omissions, RawTable, header_key
from whyrec.data.values import statuses
from whyrec.data.values.cells import as_text, is_given
from whyrec.data.values.ids import bounded_text
from whyrec.data.values.names import name_offsets
from whyrec.data.values.numbers import finite
from whyrec.data.values.ratings import Scale, read_ratings
from whyrec.data.values.times import read_times
from whyrec.errors import InputError


@dataclass(frozen=True)
class FileOfReviews:
    reviews: pl.DataFrame
    """The published ones, repeats included."""

    withheld: pl.DataFrame
    """The others, in `WITHHELD_SCHEMA`."""

    others: RawTable
    """The rows with neither stars nor words, which are events."""

    scale: Scale | None


def read_reviews(table: RawTable, options: ReadOptions, omissions: Omissions) -> FileOfReviews:
    """From a table whose columns are named for their roles, with each row's number in `review`."""
    nothing = pl.repeat(None, table.frame.height, dtype=pl.String, eager=True)
    words = {
        role: bounded_text(table, role, limits.REVIEW_CHARACTERS)
        if role in table.frame
        else nothing
        for role in ("title", "text")
    }
    has_text = "text" in table.frame
    table = replace(table, frame=table.frame.with_columns(**words))
    has_words = pl.col("title").is_not_null() | pl.col("text").is_not_null()

    said = statuses.review_statuses(table.frame, blank_is_unknown=True)
    is_named_event = statuses.named_kinds(table.frame, "unknown") != "unknown"
    is_event = is_named_event & ~_has_stars(table) & ~table.frame.select(has_words).to_series()
    is_held = (said != "published").fill_null(False) & ~is_event
    if (unknown := is_held & (said == "unknown")).any():
        _report_unknown(table, unknown, refuse=bool(is_held.all()) and not options.partial)
    held = table.frame.filter(is_held).drop_nulls("item")
    withheld = held.select(review_ids(held), "user", "item")
    table = omissions.skip(table, is_held, "marked as spam or unpublished")
    table = omissions.skip(table, table.frame["item"].is_null(), "no item id", "item")

    ratings, scale = None, None
    is_rated = _has_stars(table)
    if "rating" in table.frame and not options.reviews_only:
        ratings, scale = read_ratings(
            _with_best_rating(table), options.rating_scale, has_text=has_text
        )
        is_rated = ratings.is_not_null()
    is_review = is_rated | table.frame.select(has_words).to_series()
    others = table.filter(~is_review)
    if said.count():
        moderation = [
            c.name for c in statuses.columns_named(table.frame, statuses.MODERATION_COLUMNS)
        ]
        others = replace(others, frame=others.frame.drop(moderation))
    table = replace(table, frame=table.frame.with_columns(rating=ratings)).filter(is_review)
    return FileOfReviews(_typed(table, options), withheld, others, scale)


def _has_stars(table: RawTable) -> pl.Series:
    if "rating" not in table.frame:
        return pl.repeat(False, table.frame.height, eager=True)
    cells = table.frame["rating"]
    return is_given(cells) & finite(as_text(cells)).ne_missing(0)


def _with_best_rating(table: RawTable) -> RawTable:
    """Some exports give each rating's scale beside it."""
    if "best_rating" not in table.frame:
        return table
    ratings, best = (as_text(table.frame[role]) for role in ("rating", "best_rating"))
    spelt = (ratings + "/" + best).zip_with(_has_stars(table) & best.is_not_null(), ratings)
    return replace(table, frame=table.frame.with_columns(rating=spelt))


def _report_unknown(table: RawTable, unknown: pl.Series, *, refuse: bool) -> None:
    row = unknown.arg_true()[0]
    cells = next(
        cells
        for cells in statuses.columns_named(table.frame, statuses.MODERATION_COLUMNS)
        if statuses.review_statuses(cells.to_frame(), blank_is_unknown=True)[row] == "unknown"
    )
    fault = (
        f"{table.place(unknown, cells.name)}: {shown(as_text(cells)[row] or '')} does not say "
        "whether the review is published."
    )
    advice = "Write published or rejected there, or publish every review with --column status=."
    if refuse:
        raise InputError(f"{fault} {advice}")
    warn(f"{fault} Held back {counted(int(unknown.sum()), 'such review')}. {advice}")


def _typed(table: RawTable, options: ReadOptions) -> pl.DataFrame:
    frame = table.frame
    times = read_times(table, options.date_order) if "time" in frame else None
    names = frame.drop(
        h for h in frame.columns if header_key(h) == "name" and _names_items(frame, h)
    )
    frame = frame.with_columns(review_ids(frame), name_offsets(names), time=times)
    kept = {
        n: kept_name(n) for n in options.keep if kept_name(n) in frame and n not in REVIEW_SCHEMA
    }
    return frame.select(*(pl.col(name).cast(kind) for name, kind in REVIEW_SCHEMA.items()), **kept)


def _names_items(frame: pl.DataFrame, header: str) -> bool:
    """Whether a column called "name" is the product's: all its reviewers then have the same."""
    named = frame.drop_nulls(header)
    return (
        named.n_unique(["item", header])
        == named.n_unique("item")
        < named.n_unique(["item", "user"])
    )


def latest_wins(reviews: pl.DataFrame) -> pl.DataFrame:
    """One row for each (user, item) pair, in the order given. Anonymous rows all stay.

    The latest time wins, then the last row. A row with no time replaces the rows above it.
    """
    pair = ["user", "item"]
    # Hashing finds the few possible repeats cheaply. Only those are compared by id.
    repeated = pl.struct(pair).hash().is_duplicated() & pl.col("user").is_not_null()
    time = pl.col("time").cast(pl.Int64) if "time" in reviews.columns else pl.lit(None, pl.Int64)
    rivals = reviews.select(*pair, time=time).with_row_index("row").filter(repeated)
    if rivals.is_empty():
        return reviews
    latest_so_far = pl.col("time").cum_max().forward_fill().over(pair)
    losers = (
        rivals.with_columns(pl.col("time").fill_null(latest_so_far))
        .sort("time", "row")
        .filter(~pl.struct(pair).is_last_distinct())
    )
    return reviews.filter(~pl.int_range(pl.len(), dtype=pl.UInt32).is_in(losers["row"].implode()))

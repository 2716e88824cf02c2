"""Every file of reviews and events, read one by one and then joined."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from whyrec.data.cancellations import LINE_KINDS, settled, without_repeats
from whyrec.data.corpus import EVENT_SCHEMA, REVIEW_SCHEMA, WITHHELD_SCHEMA
from whyrec.data.customer_ids import CustomerIds
from whyrec.data.events import LISTING_SCHEMA, read_events
from whyrec.data.messages import shown, warn
from whyrec.data.product_ids import NAMING_SCHEMA, ProductIds
from whyrec.data.reviews import latest_wins, read_reviews
from whyrec.data.roles import (
    EVENT_ROLES,
    REVIEW_ROLES,
    ActivityFile,
    ReadOptions,
    activity_file,
    check_columns,
)
from whyrec.data.shops.common import PERHAPS_TEXT
from whyrec.data.sources import read_tables
from whyrec.data.table import Omissions, RawTable, column_name
from whyrec.data.values.cells import blank_to_null
from whyrec.data.values.ids import warn_if_disjoint
from whyrec.errors import InputError


@dataclass(frozen=True)
class ReviewsAndEvents:
    reviews: pl.DataFrame
    events: pl.DataFrame
    withheld: pl.DataFrame
    cancelled: pl.DataFrame
    spellings: pl.DataFrame
    listing: pl.DataFrame
    """The titles and prices that these files give, in `LISTING_SCHEMA`."""

    files: list[dict[str, Any]]
    """How each file was read, for the report."""


def read_activity(
    files: list[ActivityFile], options: ReadOptions, omissions: Omissions, products: ProductIds
) -> ReviewsAndEvents:
    """This empties `files` as it goes, so that each file's text can leave memory once read."""
    check_columns(files, options)
    # Customers keep the ids that the reviews use. A table with both ids and e-mail addresses is
    # read early, since it links files that have only one of the two.
    files.sort(
        key=lambda file: (
            not file.holds_reviews,
            not file.holds_reviews and len(file.candidates["user"]) < 2,
        )
    )
    customers = CustomerIds()
    listed = products.listed["item"].unique()
    reviews, withheld = [REVIEW_SCHEMA.to_frame()], [WITHHELD_SCHEMA.to_frame()]
    lines, listings, described = [], [LISTING_SCHEMA.to_frame()], []
    first_review = 0
    while files:
        file = files.pop(0)
        table = _with_ids(file, options, customers, products)
        described.append(_described(file, table, options))
        holds_reviews = file.holds_reviews
        del file
        if holds_reviews:
            numbers = pl.int_range(first_review, first_review := first_review + table.frame.height)
            table = replace(table, frame=table.frame.with_columns(review=numbers))
            read = read_reviews(table, options, omissions)
            reviews.append(read.reviews)
            withheld.append(read.withheld)
            listings.append(_titles(table))
            described[-1]["rating_scale"] = read.scale and list(read.scale)
            table = read.others
        if not table.frame.is_empty() and not options.reviews_only:
            events = read_events(table, options, omissions, listed)
            lines.append(events.lines)
            listings.append(events.listing)
        del table

    every = pl.concat(reviews, how="diagonal_relaxed")
    current = every if options.reviews_only else latest_wins(every)
    if replaced := every.height - current.height:
        omissions.skipped["replaced by a later review of the same item"] = replaced
    no_lines = EVENT_SCHEMA.to_frame().cast({"event": LINE_KINDS})
    standing, cancelled = settled(without_repeats(lines or [no_lines], omissions), omissions)
    if current.is_empty() and standing.is_empty() and not options.partial:
        name = described[0]["name"]
        reasons = ", ".join(f"{reason}: {count:,}" for reason, count in omissions.skipped.items())
        raise InputError(
            f"{name} has no usable rows ({reasons})." if reasons else f"{name} has no rows."
        )

    held = pl.concat(withheld).unique(maintain_order=True)
    return ReviewsAndEvents(
        current,
        standing,
        held.join(current, on="review_id", how="anti", maintain_order="left"),
        cancelled,
        customers.spellings,
        pl.concat(listings, how="diagonal")
        .group_by("item", maintain_order=True)
        .agg(pl.all().drop_nulls().first()),
        described,
    )


def read_some_reviews(frame: pl.DataFrame, options: ReadOptions) -> pl.DataFrame:
    """The usable reviews in one slice of a large table, repeats included."""
    options = replace(options, partial=True, reviews_only=True)
    files = [
        activity_file(table, options, as_reviews=True)
        for table in read_tables(frame, options.wanted())
    ]
    return read_activity(files, options, Omissions(), ProductIds(NAMING_SCHEMA.to_frame())).reviews


def _with_ids(
    file: ActivityFile, options: ReadOptions, customers: CustomerIds, products: ProductIds
) -> RawTable:
    table = file.by_role(options)
    earlier = {"user": customers.known, "item": products.learnt["item"]}
    ids = {"user": pl.repeat(None, table.frame.height, dtype=pl.String, eager=True)}
    labels = dict(table.labels)
    if file.candidates["user"]:
        ids["user"], labels["user"] = customers.read(file.table, file.candidates["user"])
    ids["item"], labels["item"] = products.read(file.table, file.candidates["item"])
    # With a catalogue, unmatched ids are reported when they are compared with it.
    if not file.holds_reviews:
        for role in ("user",) if len(products.listed) else ("user", "item"):
            warn_if_disjoint(ids[role].alias(role), table.name, earlier[role], "the other files")
    return replace(table, frame=table.frame.with_columns(**ids), labels=labels)


def _titles(table: RawTable) -> pl.DataFrame:
    if "item_title" not in table.frame:
        return LISTING_SCHEMA.to_frame()
    titles = table.frame.select("item", title=blank_to_null(table.frame["item_title"]))
    return titles.drop_nulls().unique("item", keep="last", maintain_order=True)


def _described(file: ActivityFile, table: RawTable, options: ReadOptions) -> dict[str, Any]:
    roles = REVIEW_ROLES if file.holds_reviews else (*EVENT_ROLES, "item_title")
    used = {*table.labels.values(), *file.candidates["item"]}
    ignored = [header for header in table.headers if header not in used]
    if file.given_as_reviews and "text" not in table.labels and "text" not in options.columns:
        _warn_of_unused_text(table.name, ignored)
    return {
        "name": table.name,
        "read_as": "reviews" if file.holds_reviews else "events",
        "rows": table.frame.height,
        "layout": file.layout.name if file.layout else None,
        "columns": {role: table.labels[role] for role in roles if role in table.labels},
        "ignored_columns": ignored,
        "rating_scale": None,
    }


def _warn_of_unused_text(name: str, ignored: Sequence[str]) -> None:
    if found := [h for h in ignored if re.search(PERHAPS_TEXT, column_name(h))]:
        warn(
            f"{name} has no text column, so there will be no quotes. If {shown(found[0])} is "
            "the review's text, name it with --column text=NAME."
        )

"""Posted rows as tables, read by the rules that files are read by."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from whyrec.data import Corpus, column_name, to_five_stars
from whyrec.data.corpus import EVENT_KINDS, EVENT_SCHEMA, REVIEW_SCHEMA, conform
from whyrec.data.identity import customer_ids
from whyrec.data.values.cells import cell_text, only
from whyrec.data.values.ids import ANONYMOUS
from whyrec.data.values.names import name_offsets
from whyrec.data.values.ratings import Scale
from whyrec.data.values.statuses import event_kinds, review_statuses
from whyrec.data.values.times import is_impossible
from whyrec.errors import InputError
from whyrec.live.rows import PostedEvent, PostedReview, is_read

_STATUS_SCHEMA = pl.Schema({"user": pl.String(), "item": pl.String(), "status": pl.String()})
_EVENT_COLUMNS = pl.Schema({**EVENT_SCHEMA, "event": pl.String()})


class PostedBatch(NamedTuple):
    """One write. Its item ids are as the caller gave them."""

    reviews: pl.DataFrame
    """The published ones, as `REVIEW_SCHEMA`."""
    statuses: pl.DataFrame
    """`user`, `item` and `status`, for each review that came with one."""
    events: pl.DataFrame
    """`EVENT_SCHEMA`, in which `event` is text, and may also be "cancelled"."""


def of_corpus(corpus: Corpus) -> PostedBatch:
    _refuse_anonymous(corpus.reviews["user"])
    held = corpus.withheld.drop_nulls("user").select("user", "item", status=pl.lit("pending"))
    cancelled = corpus.cancelled.with_columns(event=pl.lit("cancelled"), quantity=None)
    events = [conform(table, _EVENT_COLUMNS) for table in (corpus.events, cancelled)]
    return PostedBatch(corpus.reviews, conform(held, _STATUS_SCHEMA), pl.concat(events))


def of_events(rows: Sequence[PostedEvent]) -> PostedBatch:
    table = _table(rows, _EVENT_COLUMNS)
    is_guest = pl.col("user").str.contains(ANONYMOUS)
    table = table.with_columns(pl.when(~is_guest).then("user"), event=event_kinds(table))
    _refuse(table["event"] == "unknown", "event", f"give {', '.join(EVENT_KINDS)} or refund")
    nobody = table["user"].is_null() & table["order"].is_null()
    _refuse(nobody, "user", "an event needs a user, or a guest's order")
    return PostedBatch(
        REVIEW_SCHEMA.to_frame(), _STATUS_SCHEMA.to_frame(), conform(table, _EVENT_COLUMNS)
    )


def of_reviews(rows: Sequence[PostedReview], scale: Scale) -> PostedBatch:
    columns = {name: REVIEW_SCHEMA[name] for name in ("user", "item", "time", "title", "text")}
    table = _table(rows, pl.Schema(columns)).with_columns(rating=_stars(rows, scale))
    _refuse_anonymous(table["user"])
    is_review = table.select(pl.any_horizontal(pl.col("rating", "title", "text").is_not_null()))
    table = table.with_columns(
        is_review=is_review.to_series(),
        verdict=review_statuses(table).cast(pl.String),
        event=event_kinds(table),
        name_offsets=name_offsets(table),
    )
    # A bare status, such as spam, is about the review that is there already.
    is_event = ~pl.col("is_review") & (pl.col("event") != "unknown")
    table = table.with_columns(pl.when(~is_event).then("verdict"), is_event=is_event)
    unknown = (table["verdict"] == "unknown") | (
        ~table["is_review"] & ~table["is_event"] & table["verdict"].is_null()
    )
    _refuse(unknown, "status", "give published, pending or rejected")
    published = table.filter("is_review", pl.col("verdict").fill_null("published") == "published")
    return PostedBatch(
        conform(published, REVIEW_SCHEMA),
        table.drop_nulls("verdict").select("user", "item", status="verdict"),
        conform(table.filter("is_event"), _EVENT_COLUMNS),
    )


def _table(rows: Sequence[PostedReview | PostedEvent], schema: pl.Schema) -> pl.DataFrame:
    """The columns of `schema`, and as text any others that say a row's status or author."""
    table = pl.DataFrame(
        [pl.Series(name, [vars(row)[name] for row in rows], kind) for name, kind in schema.items()]
    )
    others: dict[str, list[str | None]] = {}
    for number, row in enumerate(rows):
        for name, value in {"status": vars(row).get("status"), **(row.model_extra or {})}.items():
            if value is not None and is_read(name) and column_name(name) not in schema:
                others.setdefault(column_name(name), [None] * len(rows))[number] = cell_text(value)
    texts = [pl.Series(name, values, pl.String) for name, values in others.items()]
    time = only(table["time"], ~is_impossible(table["time"]))
    return table.with_columns(customer_ids(table["user"]), time, *texts)


def _stars(rows: Sequence[PostedReview], scale: Scale) -> pl.Series:
    given = pl.Series(
        [None if type(r.rating) is bool else r.rating for r in rows], dtype=pl.Float64
    )
    stars = to_five_stars(given, scale)
    # Sites write 0 for a review that came without stars.
    wrong = stars.is_null() & (given != 0)
    _refuse(wrong, "rating", f"this model's ratings go from {scale[0]:g} to {scale[1]:g}")
    thumbs = [(5.0 if r.rating else 1.0) if type(r.rating) is bool else None for r in rows]
    return stars.fill_null(pl.Series(thumbs, dtype=pl.Float64)).cast(pl.Float32)


def _refuse_anonymous(users: pl.Series) -> None:
    nameless = users.str.contains(ANONYMOUS).fill_null(True)
    problem = "a posted review needs an id of its own, or one guest's would replace another's"
    _refuse(nameless, "user", problem)


def _refuse(wrong: pl.Series, field: str, problem: str) -> None:
    if wrong.any():
        raise InputError(f"Row {wrong.arg_true()[0] + 1}, {field}: {problem}.")

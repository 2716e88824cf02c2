"""The events' part of `merge`: one that comes from both sources counts once."""

from collections.abc import Sequence

import polars as pl

from whyrec.data.corpus import EVENT_SCHEMA, Corpus
from whyrec.data.identity import author_key
from whyrec.live.merge_reviews import ByKind, assumed_time
from whyrec.live.posts import table_of
from whyrec.store.changes import Change

_SUBJECT = ("user", "item", "event")


def merge_events(
    export: Corpus, changes: ByKind, exported_at: int, newest: int | None
) -> pl.DataFrame:
    events = export.events
    if changes["event"]:
        posted = _event_table(changes["event"])
        if known := [table for table in (events, export.cancelled) if not table.is_empty()]:
            exported = pl.concat(_of_customers(table, posted) for table in known)
            # A posted event with no order and no time is assumed to be in any later export that has
            # the same customer, item and kind.
            is_vague = pl.col("order").is_null() & pl.col("time").is_null()
            absorbed = is_vague & (pl.col("stamp") <= exported_at)
            posted = posted.filter(~_is_among(posted, exported, absorbed))
        events = pl.concat([events, posted], how="diagonal_relaxed")
    if changes["cancellation"]:
        events = _without_cancelled(events, changes["cancellation"])
    if "stamp" in events:
        assumed = pl.when(pl.col("stamp").is_not_null()).then(assumed_time(newest))
        events = events.with_columns(pl.col("time").fill_null(assumed)).drop("stamp")
    return events


def _event_table(changes: Sequence[Change]) -> pl.DataFrame:
    return table_of([change.body for change in changes], EVENT_SCHEMA).with_columns(
        item=pl.Series([change.item for change in changes]),
        stamp=pl.Series([change.stamp for change in changes]),
    )


def _of_customers(events: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """Most of a large table cannot match, and is left out before any key is computed."""
    theirs = pl.col("user").is_in(others["user"].unique().implode(), nulls_equal=True)
    return events.filter(theirs).select(EVENT_SCHEMA.names())


def _is_among(events: pl.DataFrame, others: pl.DataFrame, by_subject: pl.Expr) -> pl.Series:
    """Whether each event is also in `others`: of one customer, item and kind, and sharing an id,
    an order or a time. Where `by_subject` holds, it need share none of those three."""
    has_id, has_order = pl.col("id").is_not_null(), pl.col("order").is_not_null()
    second = pl.col("time").dt.truncate("1s")
    # Events with nothing to tell them apart share their missing time.
    goes_by_time = second.is_not_null() | ~(has_id | has_order)
    keys = {
        "subject": pl.struct(_SUBJECT).hash(),
        "id": pl.when(has_id).then(pl.struct(*_SUBJECT, "id").hash()),
        "order": pl.when(has_order).then(pl.struct(*_SUBJECT, "order").hash()),
        "time": pl.when(goes_by_time).then(pl.struct(*_SUBJECT, second).hash()),
    }
    theirs = others.select(**keys)

    def shares(name: str, among: pl.DataFrame = theirs) -> pl.Expr:
        return keys[name].is_in(among[name].implode())

    # Two orders on one day, or two ids in one second, are two events.
    unordered = theirs.filter(pl.col("order").is_null())
    same_time = (
        pl.when(has_order)
        .then(shares("time", unordered))
        .when(has_id)
        .then(shares("time", theirs.filter(pl.col("id").is_null())))
        .otherwise(shares("time"))
    )
    found = shares("id") | shares("order") | same_time | (by_subject & shares("subject"))
    return events.select(found.fill_null(False)).to_series()


def _without_cancelled(events: pl.DataFrame, cancellations: Sequence[Change]) -> pl.DataFrame:
    is_purchase = pl.col("event") == "purchase"
    if named := [change for change in cancellations if change.body]:
        events = events.filter(~_is_among(events, _event_table(named), pl.lit(False)))
    if pairs := {(c.owner, c.item): c.stamp for c in cancellations if not c.body}:
        arrival = pl.col("stamp").fill_null(0) if "stamp" in events else pl.lit(0)
        rows = events.with_row_index().filter(
            is_purchase, pl.col("item").is_in([i for _, i in pairs])
        )
        made = pl.max_horizontal(arrival, pl.col("time").dt.epoch("us"))
        gone = [
            row
            for row, user, item, when in rows.select("index", "user", "item", made).iter_rows()
            if when < pairs.get((author_key(user), item), 0)
        ]
        events = events.filter(~pl.int_range(pl.len()).is_in(gone))
    return events

"""A table of orders or other events, to rows of `EVENT_SCHEMA`."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePath

import polars as pl

from whyrec.data import limits
from whyrec.data.cancellations import LINE_KINDS
from whyrec.data.corpus import EVENT_SCHEMA, REVIEW_SCHEMA
from whyrec.data.messages import counted, shown, warn
from whyrec.data.roles import ReadOptions, kept_name
from whyrec.data.shops.common import PERHAPS_ITEM_TITLES
from whyrec.data.table import Omissions, RawTable, header_key, warn_of_unread
from whyrec.data.values import statuses
from whyrec.data.values.cells import blank_to_null, is_given
from whyrec.data.values.fees import is_charge, is_charge_id
from whyrec.data.values.ids import bounded_text, without_point
from whyrec.data.values.numbers import quantities
from whyrec.data.values.times import read_times
from whyrec.data.words import plain_words
from whyrec.errors import InputError

LISTING_SCHEMA = pl.Schema({"item": pl.String(), "title": pl.String(), "price": pl.Float64()})

# Things that shoppers do which are left out with no warning.
_OTHER_EVENTS = (
    r"remove|wish|impression|search|list|share|login|sign|session|scroll|engagement|"
    r"shipping|^fee$|^tax$|coupon|discount"
)
_LATEST_PRICES = 21


@dataclass(frozen=True)
class FileOfEvents:
    lines: pl.DataFrame
    """`EVENT_SCHEMA`, except that `event` is one of `LINE_KINDS`."""

    listing: pl.DataFrame
    """What the lines say of their products, in `LISTING_SCHEMA`."""


def read_events(
    table: RawTable, options: ReadOptions, omissions: Omissions, listed: pl.Series
) -> FileOfEvents:
    """From a table whose columns are named for their roles. `listed` has the catalogue's ids."""
    table = _with_order_details(_typed(table, options))
    table = _with_kinds(table, options, omissions)

    def where(*conditions: pl.Expr) -> pl.Series:
        return table.frame.select(pl.all_horizontal(conditions).fill_null(False)).to_series()

    item, is_undoing = pl.col("item"), pl.col("event").is_in(["cancelled", "returned"])
    table = omissions.skip(
        table,
        # A refund that names an order and no item is for the whole order.
        where(item.is_null(), ~(is_undoing & pl.col("order").is_not_null())),
        "event with no item id",
        "item" if where(item.is_null(), pl.col("event") == "purchase").any() else None,
    )
    is_write_off = where(
        pl.col("user").is_null(),
        pl.col("price") <= 0,
        ~pl.col("event").is_in(["view", "click", "cart"]),
    )
    table = omissions.skip(table, is_write_off, "stock correction, with no customer or price")

    listing = _listing(table)
    unlisted = listing.clear() if options.partial else listing.filter(~item.is_in(listed.implode()))
    charges = [
        id_
        for id_, title, _ in unlisted.rows()
        if (is_charge(title) if title else is_charge_id(id_))
    ]
    table = omissions.skip(table, where(item.is_in(charges)), "postage, fee or discount")
    table = _without_twins(table, unlisted)
    kept = {
        name: kept_name(name)
        for name in options.keep
        if kept_name(name) in table.frame and name not in EVENT_SCHEMA and name not in REVIEW_SCHEMA
    }
    return FileOfEvents(table.frame.select(*EVENT_SCHEMA, **kept), listing)


def _without_twins(table: RawTable, listing: pl.DataFrame) -> RawTable:
    """Codes that were typed in two letter cases, under one title, are one product."""
    product = [pl.col("item").str.to_lowercase(), pl.col("title")]
    twins = listing.drop_nulls("title").with_columns(usual=pl.col("item").first().over(product))
    if (twins := twins.filter(pl.col("item") != pl.col("usual"))).is_empty():
        return table
    items = pl.col("item").replace(twins["item"], twins["usual"])
    return replace(table, frame=table.frame.with_columns(items))


def _with_kinds(table: RawTable, options: ReadOptions, omissions: Omissions) -> RawTable:
    """The rows that are understood, with one of `LINE_KINDS` in `event`."""
    default = _kind_of_file(table)
    # In a log of several kinds of event, a row that names neither its kind nor an order is no sale.
    is_blank = statuses.named_kinds(table.frame, "") == ""
    if not (is_blank.all() or options.partial or "review" in table.frame):
        table = omissions.skip(
            table, is_blank & table.frame["order"].is_null(), "event of no kind", "event"
        )
    kinds = statuses.event_kinds(table.frame, default)
    named = statuses.named_kinds(table.frame, default)
    if (unknown := kinds == "unknown").any():
        refuse = unknown.all() and not options.partial
        _report_unknown(table, unknown, named == "unknown", refuse=refuse)
    is_return = (named == "cancelled") | ((kinds == "cancelled") & (table.frame["quantity"] < 0))
    kinds = pl.select(pl.when(is_return).then(pl.lit("returned")).otherwise(kinds)).to_series()
    frame = table.frame.with_columns(event=kinds.cast(LINE_KINDS, strict=False))
    return omissions.skip(replace(table, frame=frame), unknown, "event of another kind or status")


def _typed(table: RawTable, options: ReadOptions) -> RawTable:
    absent = [r for r in ("order", "id", "session", "quantity", "price") if r not in table.frame]
    table = replace(
        table, frame=table.frame.with_columns(pl.lit(None, pl.String).alias(r) for r in absent)
    )
    frame = table.frame
    columns = [
        without_point(bounded_text(table, role, limits.ID_CHARACTERS))
        for role in ("order", "id", "session")
    ]
    prices = quantities(frame["price"])[0].alias("price")
    # Beside prices such as 9,50 the quantity 1.200 is twelve hundred.
    has_commas = (
        frame["price"].dtype == pl.String and frame["price"].str.contains(r",\d\d?\D*$").any()
    )
    counts = quantities(frame["quantity"], decimal_comma=has_commas)[0].alias("quantity")
    for numbers in (counts, prices):
        if numbers.count() < (cells := frame[numbers.name]).count():
            warn_of_unread(
                table, cells.name, numbers.is_null() & is_given(cells), "is not a number"
            )
    times = read_times(table, options.date_order) if "time" in frame else None
    frame = frame.with_columns(*columns, prices, counts.cast(pl.Float32), time=times)
    return replace(table, frame=frame.cast({"time": EVENT_SCHEMA["time"]}))


def _with_order_details(table: RawTable) -> RawTable:
    """Shops write an order's customer, time and status on its first line only."""
    frame = table.frame
    order = pl.col("order")
    if frame["order"].count():
        is_further_line = pl.all_horizontal(pl.col("order", "user", "time").is_null())
        if frame["user"].count() or frame["time"].count():
            frame = frame.with_columns(
                pl.when(is_further_line).then(order.forward_fill()).otherwise(order)
            )
        of_order = statuses.ORDER_STATUS_COLUMNS | statuses.ORDER_FLAGS | {"user", "time"}
        gaps = [c.name for c in statuses.columns_named(frame, of_order) if 0 < c.count() < len(c)]
        first = pl.when(order.is_not_null()).then(pl.col(gaps).first().over("order"))
        frame = frame.with_columns(pl.col(gaps).fill_null(first)) if gaps else frame
    elif not frame["id"].drop_nulls().is_unique().all() and "event" not in frame:
        # An id that several lines share is their order's.
        return _with_order_details(replace(table, frame=frame.with_columns(order="id", id=order)))
    # A guest has no customer id, so their session id stands in for the order's.
    visit = pl.when(pl.col("user").is_null()).then("session")
    return replace(table, frame=frame.with_columns(order.fill_null(visit)))


def _kind_of_file(table: RawTable) -> str:
    """A file such as page_views.csv or returns.csv needs no column to say what its rows are."""
    stem = plain_words(PurePath(table.name).name.partition(".")[0])
    words = re.sub(r"\b(export|log|events|all)\b|\d", "", stem).strip()
    hints = (words.removesuffix("s"), plain_words(table.labels.get("time", "")).removesuffix(" at"))
    kinds = (kind for kind in map(statuses.event_kind, hints) if kind != "unknown")
    kind = next(kinds, "purchase")
    # Rows with order numbers are purchases, even in a file called baskets.csv.
    return "purchase" if kind == "cart" and "order" in table.labels else kind


def _report_unknown(
    table: RawTable, unknown: pl.Series, of_unknown_kind: pl.Series, *, refuse: bool
) -> None:
    families = (
        (statuses.EVENT_COLUMNS | statuses.PERHAPS_EVENT_COLUMNS, of_unknown_kind, "event"),
        (statuses.ORDER_STATUS_COLUMNS, unknown & ~of_unknown_kind, "order_status"),
    )
    for headers, rows, role in families:
        for cells in statuses.columns_named(table.frame, headers):
            at_fault = rows & (statuses.event_kinds(cells.to_frame()) == "unknown")
            if not refuse:
                at_fault &= ~statuses.read_labels(cells, str).str.contains(_OTHER_EVENTS).fill_null(
                    False
                )
            if not at_fault.any():
                continue
            value = shown(cells.filter(at_fault)[0])
            fault = f"{table.place(at_fault, cells.name)}: {value} is not understood."
            known = "purchase, cart, view or click" if role == "event" else "paid or cancelled"
            advice = f"Write {known} there, or ignore the column with --column {role}=."
            if refuse:
                raise InputError(f"{fault} {advice}")
            warn(f"{fault} Left out {counted(int(at_fault.sum()), 'such row')}. {advice}")


def _listing(table: RawTable) -> pl.DataFrame:
    """Each product's usual title, and its usual price of late. The commonest come first."""
    frame = table.frame
    titles = blank_to_null(frame["item_title"]) if "item_title" in frame else None
    lines = frame.select(
        "item", "time", "price", "event", title=pl.lit(titles, pl.String)
    ).drop_nulls("item")
    counts = lines.group_by("item", "title", maintain_order=True).len()
    usual = counts.sort(pl.col("title").is_not_null(), "len", descending=True, maintain_order=True)
    usual = usual.unique("item", keep="first", maintain_order=True)
    if header_key(table.labels.get("item_title", "")) in map(header_key, PERHAPS_ITEM_TITLES):
        # Notes on orders vary within a product, and words such as "Mrs" are shared by many.
        titled = usual.drop_nulls("title")
        is_steady = titled["len"].sum() >= 0.8 * lines["title"].count()
        if not is_steady or 2 * titled["title"].n_unique() <= titled.height:
            usual = usual.with_columns(title=pl.lit(None, pl.String))
    sold = lines.filter(pl.col("price") > 0, pl.col("event") == "purchase")
    latest = pl.col("price").top_k_by(pl.col("time").to_physical().fill_null(0), _LATEST_PRICES)
    prices = sold.group_by("item").agg(latest.quantile(0.5, "lower"))
    return usual.join(prices, on="item", how="left", maintain_order="left").select(*LISTING_SCHEMA)

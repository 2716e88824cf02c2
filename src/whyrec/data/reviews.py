"""Tables of reviews or orders to rows of `REVIEW_SCHEMA`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from whyrec.data import limits
from whyrec.data.corpus import REVIEW_SCHEMA
from whyrec.data.identity import review_ids
from whyrec.data.messages import listed, shown, warn
from whyrec.data.shops import layouts
from whyrec.data.sources import Source, read_tables
from whyrec.data.table import Omissions, RawTable, Wanted, column_name, stacked
from whyrec.data.values.cells import as_text, blank_to_null, only
from whyrec.data.values.ids import (
    ANONYMOUS,
    bounded_text,
    joining_column,
    read_ids,
    warn_if_disjoint,
)
from whyrec.data.values.ratings import FIVE_STARS, Scale, read_ratings
from whyrec.data.values.times import DateOrder, read_times
from whyrec.errors import InputError

_HELD = "\0held"
_ITEM_TITLE = "\0item title"


@dataclass(frozen=True)
class ReviewOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    """The header for a role. An empty one leaves the role unfilled."""

    keep: Sequence[str] = ()
    date_order: DateOrder | None = None
    rating_scale: Scale | None = None
    partial: bool = False
    """Whether these are only some of the rows: all may be unusable, and repeats are left in."""

    def __post_init__(self) -> None:
        if unknown := [role for role in self.columns if role not in layouts.ROLES]:
            raise InputError(f"--column takes {listed(layouts.ROLES)}, not {shown(unknown[0])}.")


@dataclass(frozen=True)
class Reviews:
    frame: pl.DataFrame
    name: str
    columns: dict[str, str]
    ignored_columns: list[str]
    layout: str | None
    rating_scale: Scale
    item_titles: pl.DataFrame


def read_reviews(
    source: Source, options: ReviewOptions, omissions: Omissions, item_ids: pl.Series | None
) -> Reviews:
    """`item_ids`, from the items table, settle which of several id columns is the item."""
    tables = read_tables(source, _wanted(options, layouts.HELD_REVIEWS))
    known = {} if item_ids is None else {"item": item_ids}
    table = stacked([_by_role(each, options, known, layouts.HELD_REVIEWS) for each in tables])
    name, total = table.name, table.frame.height
    table = replace(table, frame=table.frame.with_columns(review=pl.int_range(pl.len())))
    table = omissions.skip(table, table.frame[_HELD], "marked as spam or unpublished")
    table = _with_ids(table, omissions, "no item id")
    if table.frame.is_empty() and not options.partial:
        reasons = ", ".join(f"{reason}: {count:,}" for reason, count in omissions.skipped.items())
        raise InputError(
            f"{name} has no usable rows ({reasons})." if total else f"{name} has no rows."
        )

    every, scale = _typed(table, options)
    frame = every if options.partial else latest_wins(every)
    if replaced := every.height - frame.height:
        omissions.skipped["replaced by a later review of the same item"] = replaced
    columns = {role: table.labels[role] for role in layouts.ROLES if role in table.labels}
    omissions.missing.update({role: n for role in columns if (n := frame[role].null_count())})

    titles = pl.DataFrame(schema={"item": pl.String, "title": pl.String})
    if _ITEM_TITLE in table.columns:
        titles = pl.DataFrame(
            {"item": every["item"], "title": blank_to_null(table.frame[_ITEM_TITLE])}
        )
        titles = titles.drop_nulls().unique("item", keep="last", maintain_order=True)
    layout = layouts.layout_of(tables[0])
    used = set(table.labels.values())
    ignored = [header for header in table.headers if header not in used]
    if "text" not in columns and "text" not in options.columns:
        _warn_of_unused_text(name, ignored)
    return Reviews(frame, name, columns, ignored, layout.name if layout else None, scale, titles)


def read_orders(
    source: Source, options: ReviewOptions, omissions: Omissions, reviews: pl.DataFrame
) -> pl.DataFrame:
    """The orders that add a (user, item) pair to `reviews`."""
    known = {"user": reviews["user"].unique(), "item": reviews["item"].unique()}
    parts = []
    for each in read_tables(source, _wanted(options, layouts.HELD_ORDERS)):
        # The caller's column names are for the reviews, and hold here only where they fit.
        named = {role: name for role, name in options.columns.items() if each.find([name])}
        keep = [name for name in options.keep if each.find([name])]
        own = replace(options, columns={**named, "title": "", "text": ""}, keep=keep)
        parts.append(_by_role(each, own, known, layouts.HELD_ORDERS))
    table = stacked(parts)
    table = omissions.skip(table, table.frame[_HELD], "cancelled order")
    table = _with_ids(table, omissions, "order with no item id")
    table = omissions.skip(table, table.frame["user"].is_null(), "order with no user id", "user")
    every, _ = _typed(table, options)
    for role in known:
        warn_if_disjoint(every[role], table.name, known[role], "the reviews")
    orders = latest_wins(every).join(
        reviews, on=["user", "item"], how="anti", maintain_order="left"
    )
    if repeats := every.height - orders.height:
        omissions.skipped["order of an item that the user also reviewed or ordered again"] = repeats
    return orders


def latest_wins(reviews: pl.DataFrame) -> pl.DataFrame:
    """One row for each (user, item) pair, in the order given. Anonymous rows all stay.

    The latest time wins, then the last row. A row with no time replaces the rows above it.
    """
    pair = ["user", "item"]
    # Hashes find the few candidates cheaply. The ids themselves then decide.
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


def _warn_of_unused_text(name: str, ignored: Sequence[str]) -> None:
    if found := [h for h in ignored if re.search(layouts.PERHAPS_TEXT, column_name(h))]:
        warn(
            f"{name} has no text column, so there will be no quotes. If {shown(found[0])} is "
            "the review's text, name it with --column text=NAME."
        )


def _wanted(options: ReviewOptions, held: Mapping[str, str]) -> Wanted:
    names = [name for role in layouts.ROLES for name in layouts.NAMES[role]]
    names += [*layouts.ITEM_TITLE_IN_REVIEWS, *held, *options.columns.values(), *options.keep]
    return Wanted.named(filter(None, names), keep_others=False)


def _by_role(
    table: RawTable, options: ReviewOptions, known: Mapping[str, pl.Series], held: Mapping[str, str]
) -> RawTable:
    """The table with its columns named for their roles, and a mark on the rows held back."""
    headers = {role: table.require(name) for role, name in options.columns.items() if name}
    for role in layouts.ROLES:
        found = [h for h in layouts.candidates(table, role) if h not in headers.values()]
        if found and role not in options.columns:
            # Reviewers' names are no stand-in for missing ids, unless they are all there is.
            open_choice = role == "item" or role in known
            headers[role] = (
                joining_column(table, found, known.get(role)) if open_choice else found[0]
            )
        if role in ("user", "item") and role not in headers:
            raise InputError(
                f"{table.name} has no {role} column. Its columns are {listed(table.headers)}. "
                f"Name it with --column {role}=NAME."
            )
    headers |= {name: table.require(name) for name in options.keep if name not in REVIEW_SCHEMA}
    if titles := table.find(layouts.ITEM_TITLE_IN_REVIEWS):
        headers[_ITEM_TITLE] = titles[0]

    is_held = pl.repeat(False, table.frame.height, eager=True)
    renamed = table.renamed(headers)
    labels = dict(renamed.labels)
    for name, values in held.items():
        for header in table.find([name]):
            marks = as_text(table.frame[header]).str.contains(rf"(?i)^\s*({values})\s*$")
            is_held |= marks.fill_null(False)
            labels[f"{_HELD} {name}"] = header
    return replace(renamed, frame=renamed.frame.with_columns(is_held.alias(_HELD)), labels=labels)


def _with_ids(table: RawTable, omissions: Omissions, reason: str) -> RawTable:
    users, items = read_ids(table, "user"), read_ids(table, "item")
    users = only(users, ~users.str.contains(ANONYMOUS))
    table = replace(table, frame=table.frame.with_columns(users, items))
    return omissions.skip(table, items.is_null(), reason, "item")


def _typed(table: RawTable, options: ReviewOptions) -> tuple[pl.DataFrame, Scale]:
    frame, scale = table.frame, options.rating_scale or FIVE_STARS
    if "rating" in frame.columns:
        ratings, scale = read_ratings(table, options.rating_scale)
        frame = frame.with_columns(ratings)
    if "time" in frame.columns:
        frame = frame.with_columns(read_times(table, options.date_order))
    for role in ("title", "text"):
        if role in frame.columns:
            frame = frame.with_columns(bounded_text(table, role, limits.REVIEW_CHARACTERS))
    absent = {name: pl.lit(None, kind) for name, kind in REVIEW_SCHEMA.items() if name not in frame}
    kept = [name for name in options.keep if name in frame and name not in REVIEW_SCHEMA]
    frame = frame.with_columns(**absent).select(pl.selectors.by_name(*REVIEW_SCHEMA, *kept))
    return frame.with_columns(review_ids(frame)), scale

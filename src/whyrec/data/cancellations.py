"""Lines from several files to events: each counted once, less what was cancelled or returned."""

from collections.abc import Sequence
from itertools import groupby

import polars as pl

from whyrec.data.corpus import EVENT_KINDS, EVENT_SCHEMA
from whyrec.data.table import Omissions

# A "cancelled" line is itself the purchase that fell through. A "returned" line undoes another.
LINE_KINDS = pl.Enum([*EVENT_KINDS, "cancelled", "returned"])


def without_repeats(files: Sequence[pl.DataFrame], omissions: Omissions) -> pl.DataFrame:
    """The files' lines, less those that an earlier file has, or that repeat an id."""
    parts: list[pl.DataFrame] = []
    for lines in files:
        if lines["id"].count() > lines["id"].drop_nulls().n_unique():
            is_first = pl.struct("id", "user", "item", "event", "order").is_first_distinct()
            lines = lines.filter(pl.col("id").is_null() | is_first)
        parts.append(lines.with_columns(file=pl.lit(len(parts), pl.UInt32)))
    lines = pl.concat(parts, how="diagonal_relaxed")

    if len(parts) > 1:
        order, time, user = (pl.col(name).is_not_null() for name in ("order", "time", "user"))
        is_sale = ~pl.col("event").is_in(["view", "click", "cart"])
        lines = _in_first_file(lines, "id", pl.col("id").is_not_null() & (order | user))
        lines = _in_first_file(lines, "order", order & is_sale)
        lines = _in_first_file(lines, "time", (user | time) & (time | ~order))
    if repeats := sum(map(len, files)) - len(lines):
        omissions.skipped["event listed twice"] = repeats
    return lines.drop("file")


def _in_first_file(lines: pl.DataFrame, column: str, can_match: pl.Expr) -> pl.DataFrame:
    key = ["user", "item", "event", column]
    # Hashing finds the few possible repeats cheaply. Only those are compared in full.
    numbered = lines.with_row_index("row")
    rivals = numbered.filter(can_match, pl.struct(key).hash().is_duplicated())
    is_later = pl.col("file") > pl.col("file").min().over(key)
    if column == "time":
        # Two orders may be placed at one time, above all where the time is only a day.
        first_order = pl.col("order").first().over(key)
        is_later &= (pl.col("order") == first_order).fill_null(True)
    repeats = rivals.filter(is_later)["row"]
    return (
        numbered.filter(~pl.col("row").is_in(repeats.implode())).drop("row")
        if len(repeats)
        else lines
    )


def settled(lines: pl.DataFrame, omissions: Omissions) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The events that stand, and the purchases that were cancelled or wholly returned."""
    is_undoing = pl.col("event").is_in(["cancelled", "returned"])
    lines = lines.with_row_index("row")
    undoing = lines.filter(is_undoing).with_columns(pl.col("quantity").abs())
    if undoing.is_empty():
        return _as_events(lines), _as_events(undoing)

    bought = lines.filter(pl.col("event") == "purchase").select(
        "row", "user", "item", "order", "time", "quantity"
    )
    whole_orders = undoing.filter(pl.col("item").is_null())
    left = dict.fromkeys(bought.join(whole_orders, on="order", how="semi")["row"], 0.0)
    undoing = undoing.drop_nulls("item")
    # A return is matched first to its own order, then to an identical purchase, and last to the
    # customer's latest purchase of the item.
    for key, which in (
        (["order", "item"], pl.lit(True)),
        (["user", "item", "time"], pl.col("order").is_null()),
        (["user", "item"], pl.col("event") == "returned"),
    ):
        used = _undo(bought, undoing.filter(which), key, left)
        undoing = undoing.filter(~pl.col("row").is_in(used))

    remaining = pl.col("row").replace_strict(left, default=None, return_dtype=pl.Float32)
    is_undone = (remaining == 0).fill_null(False)
    events = lines.filter(~is_undoing, ~is_undone).with_columns(
        quantity=remaining.fill_null(pl.col("quantity"))
    )
    cancelled = pl.concat([lines.filter(is_undone), undoing]).sort("row")
    omissions.skipped["cancelled, refunded or returned"] = len(lines) - len(events)
    return _as_events(events), _as_events(cancelled.with_columns(event=pl.lit("purchase")))


def _undo(
    bought: pl.DataFrame, undoing: pl.DataFrame, key: list[str], left: dict[int, float]
) -> list[int]:
    """Note in `left` what remains of each purchase. Returns the undoing rows that found one."""
    rivals = bought.join(undoing, on=key, how="semi").with_columns(undoes=False)
    undoing = (
        undoing.join(rivals, on=key, how="semi").select(bought.columns).with_columns(undoes=True)
    )
    # An undated return may undo any purchase, and within one order the time does not matter.
    is_last = pl.col("undoes") & (pl.col("time").is_null() | ("order" in key))
    both = pl.concat([rivals, undoing]).sort(
        *key, is_last, pl.col("time").alias("when"), "undoes", "row"
    )
    used = []
    rows = both.select(
        pl.struct(key).rle_id().alias("group"), "row", "quantity", "undoes"
    ).iter_rows()
    for _, group in groupby(rows, lambda row: row[0]):
        held: list[tuple[int, float | None]] = []
        for _, row, quantity, undoes in group:
            if not undoes:
                if left.get(row) != 0:
                    held.append((row, left.get(row, quantity)))
            elif held and quantity != 0:
                used.append(row)
                _take_back(held, quantity, left)
    return used


def _take_back(
    held: list[tuple[int, float | None]], wanted: float | None, left: dict[int, float]
) -> None:
    """Undo the latest purchases. Where a quantity is missing, one line undoes one line."""
    while held:
        row, quantity = held.pop()
        if wanted is None or quantity is None:
            left[row] = 0.0
            return
        left[row] = max(quantity - wanted, 0.0)
        if left[row]:
            held.append((row, left[row]))
        if (wanted := wanted - quantity) <= 0:
            return


def _as_events(lines: pl.DataFrame) -> pl.DataFrame:
    return lines.drop("row").with_columns(pl.col("event").cast(EVENT_SCHEMA["event"]))

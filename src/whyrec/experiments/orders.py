"""Matching customers' orders to the lists that they were served."""

from datetime import time

import polars as pl

from whyrec.experiments.activity import DAY_SECONDS, owner_of

ATTRIBUTION_DAYS = 7


def purchases_between(purchases: pl.DataFrame, since: float, until: float) -> pl.DataFrame:
    """`owner`, `order`, `item` and `ordered`, for the dated purchases of known customers."""
    start = pl.col("time").dt.epoch("us") / 1e6
    # An export that gives only dates puts each order at midnight, before that day's lists.
    ordered = pl.when(pl.col("time").dt.time() == time()).then(start + DAY_SECONDS).otherwise(start)
    lines = (
        purchases.drop_nulls(["user", "time"])
        .with_columns(ordered=ordered)
        .filter(pl.col("ordered") >= int(since), start <= until)
    )
    users = lines["user"].unique()
    owners = pl.DataFrame([users, pl.Series("owner", map(owner_of, users), pl.Int64)])
    return lines.join(owners, on="user").select(
        "owner",
        "item",
        "ordered",
        # Without an order id, what one customer bought at one time is one order.
        order=pl.coalesce("order", pl.col("time").cast(pl.String)),
    )


def with_orders(exposures: pl.DataFrame, clicks: pl.DataFrame, lines: pl.DataFrame) -> pl.DataFrame:
    """Add two counts to each row of a customer and a slot.

    `orders` is every order since their first list, whatever it held. Only that can be compared
    between arms, since a list may take the click for a sale that would have happened anyway.
    `orders_after_click` is those that held a product which they had lately clicked in that slot.
    """
    # Orders are usually timed to the second, so lists and clicks are too.
    keys, waited = ["owner", "slot"], pl.col("ordered") - pl.col("clicked").floor()
    matches = {
        "orders": exposures.join(lines, on="owner").filter(
            pl.col("ordered") >= pl.col("first_served").floor()
        ),
        "orders_after_click": clicks.join(lines, on=["owner", "item"]).filter(
            waited.is_between(0, ATTRIBUTION_DAYS * DAY_SECONDS)
        ),
    }
    for name, matched in matches.items():
        counts = matched.group_by(keys).agg(pl.col("order").n_unique().alias(name))
        exposures = exposures.join(counts, on=keys, how="left")
    return exposures.with_columns(pl.col(*matches).fill_null(0))

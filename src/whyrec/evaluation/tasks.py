"""What an evaluation asks of a model: new items, the next orders, or the rest of a cart."""

import numpy as np
import polars as pl

from whyrec.errors import InputError
from whyrec.models.base import Slot

MOST_ORDERS, CART_ITEMS = 3000, 3
PROTOCOLS = {
    "new": "every item",
    "again": "every item, those bought before included",
    "together": f"every item, to find one item of an order from up to {CART_ITEMS} of its others",
}


def check_task(task: Slot) -> Slot:
    if task not in PROTOCOLS:
        raise InputError(f"--task takes new, again or together, not {task!r}.")
    return task


def order_lines(rows: pl.DataFrame) -> pl.DataFrame:
    """Each distinct `basket` and `item` of these purchases.

    A basket is an order or, where none is named, what one customer bought at one time.
    """
    if "event" not in rows.columns:
        return pl.DataFrame(schema={"basket": pl.String, "item": pl.String})
    sitting = pl.when(pl.col("user").is_not_null()).then(pl.col("time").cast(pl.String))
    named = pl.coalesce("order", sitting)
    basket = pl.concat_str("user", named, separator=" ", ignore_nulls=True)
    purchases = rows.filter(pl.col("event") == "purchase", named.is_not_null())
    return purchases.select(basket=basket, item="item").unique(maintain_order=True)


def split_orders(
    test: pl.DataFrame, known_items: pl.Series, seed: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """For a sample of the test orders: the lines of each cart, and the one line to be found.

    In both tables `user` names the order, since the model is not told whose it is.
    """
    lines, rng = order_lines(test), np.random.default_rng(seed)
    lines = lines[rng.permutation(len(lines))].select(
        user="basket", item="item", rating=pl.lit(None, pl.Float32)
    )
    is_wanted = lines["user"].is_first_distinct()
    carts = lines.filter(~is_wanted, pl.col("item").is_in(known_items.implode()))
    if carts.is_empty():
        raise InputError("No test order has two or more items, so there is no cart to complete.")
    orders = carts["user"].unique().sort()
    is_sampled = pl.col("user").is_in(orders[rng.permutation(len(orders))[:MOST_ORDERS]].implode())
    carts = carts.filter(is_sampled, pl.int_range(pl.len()).over("user") < CART_ITEMS)
    return carts, lines.filter(is_wanted, is_sampled)

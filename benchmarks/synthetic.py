"""Seeded synthetic shops of any size, with long-tailed users and items.

python -m benchmarks.synthetic OUT.parquet ROWS USERS ITEMS [--text | --events]
"""

import sys

import numpy as np
import polars as pl

from whyrec import demo
from whyrec.text.sentences import split_sentences

GIANT_ROWS = 50_000
ITEMS_A_NICHE = 200


def interactions(rows, users, items, *, text=False, seed=0):
    """Most of a user's rows fall in their own niche. User 0 and item 0 have up to 50,000 each."""
    rng = np.random.default_rng(seed)
    activity = rng.lognormal(0, 1, users)
    user = np.r_[
        np.arange(users), rng.choice(users, int(1.3 * rows) - users, p=activity / activity.sum())
    ]
    niches = max(items // ITEMS_A_NICHE, 1)
    in_niche = (rng.random(len(user)) ** 2 * (items // niches)).astype(int) * niches + user % niches
    item = np.where(
        rng.random(len(user)) < 0.7, in_niche, (rng.random(len(user)) ** 3 * items).astype(int)
    )
    of_user, of_item = (
        rng.permutation(n)[: min(GIANT_ROWS, n // 2, rows // 20)] for n in (items, users)
    )
    pairs = pl.DataFrame(
        {"user": np.r_[0 * of_user, of_item, user], "item": np.r_[of_user, 0 * of_item, item]}
    )
    pairs = pairs.unique(maintain_order=True).head(rows)
    table = pairs.select(
        user="u" + pl.col("user").cast(str),
        item="i" + pl.col("item").cast(str),
        rating=rng.choice([1, 2, 3, 4, 5], len(pairs), p=[0.05, 0.05, 0.1, 0.25, 0.55]),
        time=pl.from_epoch(pl.Series(rng.integers(1_600_000_000, 1_700_000_000, len(pairs)))),
    )
    if text:
        bank = pl.Series(
            [s for review in demo.shop()[0]["text"].drop_nulls() for s in split_sentences(review)]
        )
        sentences = [bank.gather(rng.integers(len(bank), size=len(table))) for _ in range(3)]
        table = table.with_columns(text=pl.concat_str(map(pl.lit, sentences), separator=" "))
    return table


def events(rows, users, items, *, seed=1):
    """Views, carts and repeated purchases. One customer's purchases in a month are an order."""
    rng = np.random.default_rng(seed)
    pairs = interactions(rows // 2, users, items, seed=seed).select("user", "item")
    month, length = rng.integers(38, size=rows), 2_600_000
    kinds = pl.Series(["view", "cart", "purchase"]).gather(rng.choice(3, rows, p=[0.6, 0.1, 0.3]))
    order = pl.format("{}-{}", "user", pl.Series(month))
    return pairs[rng.integers(len(pairs), size=rows)].with_columns(
        event=kinds,
        time=pl.from_epoch(
            pl.Series(1_600_000_000 + month * length + rng.integers(600, size=rows))
        ),
        order=pl.when(kinds == "purchase").then(order),
    )


if __name__ == "__main__":
    size = map(int, sys.argv[2:5])
    is_events, text = "--events" in sys.argv, "--text" in sys.argv
    (events(*size) if is_events else interactions(*size, text=text)).write_parquet(sys.argv[1])

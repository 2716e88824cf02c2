"""Ways to divide rows into parts. Each gives every row the number of its part, from 0."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def random_split(
    users: NDArray[np.integer], ratios: Sequence[float], rng: np.random.Generator
) -> NDArray[np.int8]:
    """Divide each user's rows at random.

    Counts are rounded at random, so that short histories keep the ratios on average. Every user
    keeps a row in part 0, where rows of no user (-1) go too.
    """
    order = np.lexsort((rng.random(len(users)), users))
    _, first, counts = np.unique(users[order], return_index=True, return_counts=True)
    place = np.arange(len(users)) - np.repeat(first, counts)
    share = (place + np.repeat(rng.random(len(counts)), counts)) / np.repeat(counts, counts)
    parts = np.empty(len(users), np.int8)
    parts[order] = np.where(place == 0, 0, np.searchsorted(_cuts(ratios), share, "right"))
    parts[users < 0] = 0
    return parts


def time_split(
    times: NDArray[np.floating], ratios: Sequence[float], counted: NDArray[np.bool_] | None = None
) -> NDArray[np.int8]:
    """Divide all rows at points in time, which give the `counted` rows these ratios.

    Equal times stay together, and undated rows go in 0.
    """
    dated = ~np.isnan(times)
    parts = np.zeros(len(times), np.int8)
    if len(sample := times[dated if counted is None else dated & counted]):
        cuts = np.quantile(sample, _cuts(ratios), method="lower")
        parts[dated] = np.searchsorted(cuts, times[dated], "left")
    return parts


def _cuts(ratios: Sequence[float]) -> NDArray[np.float64]:
    return np.cumsum(ratios, dtype=np.float64)[:-1] / sum(ratios)


def core(users: NDArray[np.integer], items: NDArray[np.integer], least: int) -> NDArray[np.bool_]:
    """The most rows that leave every user and item with at least `least` of them.

    Rows of no user (-1) count for nothing, and stay if their item does.
    """
    kept = np.flatnonzero(users >= 0)
    while True:
        own_users, own_items = users[kept], items[kept]
        enough = np.minimum(np.bincount(own_users)[own_users], np.bincount(own_items)[own_items])
        if (enough >= least).all():
            rows = (users < 0) & np.isin(items, own_items)
            rows[kept] = True
            return rows
        kept = kept[enough >= least]

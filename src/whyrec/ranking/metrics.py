"""Ranking metrics. Each gives one value for each user."""

import numpy as np
from numpy.typing import NDArray

from whyrec.ranking.histories import Histories


def gains(
    lists: NDArray[np.int32], held_out: Histories, values: NDArray[np.floating] | None = None
) -> NDArray[np.float64]:
    """For each place in each list, its held-out entry's value (1 by default), or 0 for a miss."""
    if not len(held_out.items):
        return np.zeros(lists.shape)
    keys = (held_out.owners << 32) + held_out.items
    order = np.argsort(keys)
    wanted = (np.arange(len(lists))[:, None] << 32) + lists
    found = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
    hit = (keys[found] == wanted) & (lists >= 0)
    return np.where(hit, 1.0 if values is None else values[found], 0.0)


def discounts(k: int) -> NDArray[np.float64]:
    return 1 / np.log2(np.arange(2.0, k + 2))


def ndcg(hits: NDArray[np.float64], relevant: NDArray[np.integer], k: int) -> NDArray[np.float64]:
    """`relevant` is each user's number of held-out items, which is at least 1."""
    hits = hits[:, :k]
    ideal = np.cumsum(discounts(k))[np.minimum(relevant, k) - 1]
    return np.asarray(hits @ discounts(hits.shape[1]) / ideal)


def recall(hits: NDArray[np.float64], relevant: NDArray[np.integer], k: int) -> NDArray[np.float64]:
    return np.asarray(hits[:, :k].sum(axis=1) / relevant)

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
    return np.asarray(1 / np.log2(np.arange(2.0, k + 2)))


def ndcg(hits: NDArray[np.float64], relevant: NDArray[np.integer], k: int) -> NDArray[np.float64]:
    """`relevant` is each user's number of held-out items, which is at least 1."""
    hits = hits[:, :k]
    ideal = np.cumsum(discounts(k))[np.minimum(relevant, k) - 1]
    return np.asarray(hits @ discounts(hits.shape[1]) / ideal)


def recall(hits: NDArray[np.float64], relevant: NDArray[np.integer], k: int) -> NDArray[np.float64]:
    return np.asarray(hits[:, :k].sum(axis=1) / relevant)


def precision(hits: NDArray[np.float64], k: int) -> NDArray[np.float64]:
    return np.asarray(hits[:, :k].sum(axis=1) / k)


def hit_rate(hits: NDArray[np.float64], k: int) -> NDArray[np.float64]:
    return np.asarray(hits[:, :k].any(axis=1), np.float64)


def reciprocal_rank(hits: NDArray[np.float64], k: int) -> NDArray[np.float64]:
    hits = hits[:, :k]
    return np.asarray((hits / np.arange(1, hits.shape[1] + 1)).max(axis=1, initial=0))


def graded_ndcg(lists: NDArray[np.int32], held_out: Histories, k: int) -> NDArray[np.float64]:
    """NDCG in which a hit gains its rating. NaN for a user with no rated held-out item."""
    ratings = np.nan_to_num(held_out.ratings)
    found = gains(lists[:, :k], held_out, ratings)
    return share(found @ discounts(found.shape[1]), _ordered_gain(held_out, ratings, ratings, k))


def order_ndcg(scores: NDArray[np.floating], held_out: Histories) -> NDArray[np.float64]:
    """Graded NDCG of each user's rated held-out items alone, in the order of their `scores`.

    NaN for a user whose ratings are all alike, since any order would be perfect.
    """
    rated = ~np.isnan(held_out.ratings)
    held_out, scores = held_out.where(rated), scores[rated]
    ratings, k = held_out.ratings, len(scores)
    best, worst = (_ordered_gain(held_out, ratings, sign * ratings, k) for sign in (1, -1))
    return share(_ordered_gain(held_out, ratings, scores, k), np.where(best > worst, best, 0))


def auc(scores: NDArray[np.floating], held_out: Histories) -> NDArray[np.float64]:
    """The chance that a held-out item outscores another candidate. A tie counts a half.

    `scores` has a row for each user, with -inf for items that are not candidates. A held-out item
    that is not one, or that is past the last column, loses to all.
    """
    values = np.full(len(held_out), np.nan)
    for user, row in enumerate(scores):
        items = held_out.items[held_out.starts[user] : held_out.starts[user + 1]]
        scored = items[items < len(row)]
        rivals = np.isfinite(row)
        rivals[scored] = False
        if len(items) and len(others := np.sort(row[rivals])):
            beaten = sum(np.searchsorted(others, row[scored], s).sum() for s in ("left", "right"))
            values[user] = beaten / (2 * len(items) * len(others))
    return values


def gini(counts: NDArray[np.integer]) -> float:
    """0 where every item is shown equally often, and near 1 where a few get every place."""
    if not counts.any():
        return 0.0
    size = len(counts)
    return float((2 * np.arange(size) - size + 1.0) @ np.sort(counts) / (size * counts.sum()))


def share(part: NDArray[np.number], whole: NDArray[np.number]) -> NDArray[np.float64]:
    """`part / whole`, or NaN where there is no whole."""
    return np.asarray(part / np.where(whole > 0, whole, np.nan), np.float64)


def _ordered_gain(
    held_out: Histories, values: NDArray[np.floating], scores: NDArray[np.floating], k: int
) -> NDArray[np.float64]:
    """The discounted sum of each user's `values` by falling score. Ties share their places."""
    owners = held_out.owners
    order = np.lexsort((-scores, owners))
    ranks = np.arange(len(order)) - held_out.starts[owners]
    weights = (ranks < k) / np.log2(ranks + 2.0)
    ordered = scores[order]
    opens = ranks == 0
    opens[1:] |= ordered[1:] != ordered[:-1]
    ties = np.cumsum(opens) - 1
    weights = (np.bincount(ties, weights) / np.bincount(ties))[ties]
    return np.bincount(owners, weights * values[order], len(held_out)).astype(np.float64)

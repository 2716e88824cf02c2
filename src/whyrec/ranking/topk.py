"""The best k items of each row of scores. Ties go to the lower item."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyrec import progress
from whyrec.cores import core_count
from whyrec.data.corpus import DISLIKED_BELOW
from whyrec.ranking.histories import Histories, pair_keys

Scores = NDArray[np.float32]
Repeats = Literal["exclude", "include", "only"]
"""Whether a list may hold what the user already owns."""
# Scores held at once by one thread: few enough to stay in the processor's cache.
BLOCK_SCORES = 2_000_000
_SHORTLISTS_AT_ONCE = 512
_STRIPES = 16


class Lists(NamedTuple):
    """One ranked list in each row. A short one is padded with item -1 and score -inf."""

    items: NDArray[np.int32]
    scores: Scores


def top_k(scores: Scores, k: int) -> Lists:
    """An item whose score is -inf is never chosen."""
    count, width = scores.shape
    # The k-th best of many maxima is a floor under the k-th best score. Finding it is one quick
    # pass, and leaves only about k scores in each row to sort.
    columns = width // _STRIPES
    peaks = scores
    if columns >= 4 * k:
        peaks = scores[:, : columns * _STRIPES].reshape(count, _STRIPES, columns).max(axis=1)
    floor = np.full(count, np.finfo(np.float32).min)
    if 0 < k < width:
        floor = np.maximum(floor, np.partition(peaks, -k, axis=1)[:, -k])
    rows, items = np.divmod(np.flatnonzero(scores >= floor[:, None]), max(width, 1))
    values = scores[rows, items]
    ranks = np.arange(len(rows)) - np.searchsorted(rows, np.arange(count))[rows]
    order = _by_row_and_falling_value(rows, values)
    kept = ranks < k
    lists = Lists(np.full((count, k), -1, np.int32), np.full((count, k), -np.inf, np.float32))
    places, chosen = (rows[kept], ranks[kept]), order[kept]
    lists.items[places], lists.scores[places] = items[chosen], values[chosen]
    return lists


def _by_row_and_falling_value(rows: NDArray[np.int64], values: Scores) -> NDArray[np.int64]:
    """`np.lexsort((-values, rows))` but quicker, by sorting one key of integers."""
    bits = (values.astype(np.float32) + 0).view(np.int32)  # adding 0 makes -0 into 0
    rising = np.where(bits < 0, bits ^ 0x7FFFFFFF, bits)
    return np.argsort((rows << 32) - rising, kind="stable")


def hide(
    scores: Scores,
    histories: Histories,
    allowed: NDArray[np.bool_] | None = None,
    repeats: Repeats = "exclude",
) -> Scores:
    """Set to -inf, in place, the items that are not `allowed` or that `repeats` rules out."""
    if allowed is not None:
        np.copyto(scores, -np.inf, where=~allowed)
    return _apply_repeats(scores, histories.owners, histories.items, histories.ratings, repeats)


def _apply_repeats(
    scores: Scores,
    rows: NDArray[np.integer],
    columns: NDArray[np.integer],
    ratings: NDArray[np.float32],
    repeats: Repeats,
) -> Scores:
    """`rows` and `columns` are where the owned items are. A disliked one is never offered again."""
    kept: Scores | float = -np.inf
    if repeats != "exclude":
        kept = np.where(ratings < DISLIKED_BELOW, -np.inf, scores[rows, columns])
    if repeats == "only":
        scores[:] = -np.inf
    scores[rows, columns] = kept
    return scores


def rank_all(
    score: Callable[[Histories], Scores],
    histories: Histories,
    item_count: int,
    k: int,
    allowed: NDArray[np.bool_] | None = None,
    shortlist: Callable[[Histories], Lists] | None = None,
    repeats: Repeats = "exclude",
) -> Lists:
    """Each history's best items, in bounded memory. The callables are called in threads.

    `shortlist` gives items in ascending order, which outscore all others. Where it holds
    enough of them, the others are never scored.
    """
    from threadpoolctl import threadpool_limits

    k = min(k, item_count)
    shape = len(histories), k
    lists = Lists(np.empty(shape, np.int32), np.empty(shape, np.float32))
    scored_at_once = max(16, BLOCK_SCORES // max(item_count, 1))
    size = scored_at_once if shortlist is None else _SHORTLISTS_AT_ONCE

    def rank_block(first: int) -> int:
        block = histories.between(first, first + size)
        items, scores = (array[first : first + size] for array in lists)
        unsettled = np.arange(len(block))
        if shortlist is not None:
            items[:], scores[:] = _best_of(shortlist(block), block, k, allowed, repeats)
            unsettled = np.flatnonzero((items < 0).any(axis=1))
        for start in range(0, len(unsettled), scored_at_once):
            some = block.take(rows := unsettled[start : start + scored_at_once])
            items[rows], scores[rows] = top_k(hide(score(some), some, allowed, repeats), k)
        return len(block)

    with (
        progress.task("Ranking", len(histories)) as advance,
        threadpool_limits(1, "blas"),
        ThreadPoolExecutor(core_count()) as pool,
    ):
        for done in pool.map(rank_block, range(0, len(histories), size)):
            advance(done)
    return lists


def _best_of(
    candidates: Lists,
    histories: Histories,
    k: int,
    allowed: NDArray[np.bool_] | None,
    repeats: Repeats,
) -> Lists:
    usable = candidates.items >= 0
    if allowed is not None:
        usable &= allowed[candidates.items]
    keys = pair_keys(np.arange(len(histories))[:, None], candidates.items).reshape(-1)
    owned = pair_keys(histories.owners, histories.items)
    places = np.minimum(np.searchsorted(keys, owned), len(keys) - 1)
    found = keys[places] == owned
    rows, columns = np.unravel_index(places[found], usable.shape)
    scores = np.where(usable, candidates.scores, -np.inf)
    positions, scores = top_k(
        _apply_repeats(scores, rows, columns, histories.ratings[found], repeats), k
    )
    return Lists(
        np.where(positions >= 0, np.take_along_axis(candidates.items, positions, 1), -1), scores
    )

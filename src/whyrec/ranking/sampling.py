"""Negative sampling: each interaction beside items that its user has not chosen."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numba import prange
from numpy.typing import NDArray

from whyrec.compiling import compiled
from whyrec.ranking.histories import Histories


class TrainingBatch(NamedTuple):
    users: NDArray[np.int32]
    items: NDArray[np.int32]
    """A row for each of `users`: an item that they chose, and then some that they did not."""


class Sampler:
    """Draws evenly from the items that someone else has chosen. Each history must be sorted."""

    def __init__(self, histories: Histories) -> None:
        self._histories = histories
        self._pool, places = np.unique(histories.items, return_inverse=True)
        owners = histories.owners
        unseen_before = places - (np.arange(len(places)) - histories.starts[owners])
        self._unseen_before = unseen_before.astype(np.int32)
        # A user who has seen everything has nothing to be contrasted with.
        self._entries = np.flatnonzero(histories.lengths[owners] < len(self._pool))

    def epoch(
        self, batch_size: int, negatives: int, rng: np.random.Generator
    ) -> Iterator[TrainingBatch]:
        """Every interaction once, in a random order."""
        histories, order = self._histories, rng.permutation(self._entries)
        for first in range(0, len(order), batch_size):
            entries = order[first : first + batch_size]
            users = histories.owners[entries]
            draws = rng.random((len(users), negatives))
            items = np.empty((len(users), 1 + negatives), np.int32)
            items[:, 0] = histories.items[entries]
            _fill_negatives(histories.starts, self._unseen_before, self._pool, users, draws, items)
            yield TrainingBatch(users.astype(np.int32), items)


@compiled(parallel=True)
def _fill_negatives(
    starts: NDArray[np.int64],
    unseen_before: NDArray[np.int32],
    pool: NDArray[np.int32],
    users: NDArray[np.int64],
    draws: NDArray[np.float64],
    items: NDArray[np.int32],
) -> None:
    """Fill all but the first column of `items`, each from its own draw between 0 and 1.

    A draw picks the user's n-th unseen item outright, so that none is rejected and made again.
    """
    for row in prange(len(users)):
        first = starts[users[row]]
        seen = unseen_before[first : starts[users[row] + 1]]
        for column in range(draws.shape[1]):
            nth = np.int32(draws[row, column] * (len(pool) - len(seen)))
            # A binary search for how many seen items come before it, with no branch to mispredict.
            low, left = np.uint64(0), np.uint64(len(seen))
            while left > 1:
                half = left >> np.uint64(1)
                low += half * np.uint64(seen[low + half] <= nth)
                left -= half
            items[row, 1 + column] = pool[np.uint64(nth) + low + np.uint64(seen[low] <= nth)]

"""Negative sampling: each interaction beside items that its user has not chosen."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyrec.compiling import compiled
from whyrec.ranking.histories import Histories


class Batch(NamedTuple):
    users: NDArray[np.int32]
    items: NDArray[np.int32]
    """A row for each of `users`: an item that they chose, and then some that they did not."""


class Sampler:
    """Draws evenly from the items that someone else has chosen. Each history must be sorted."""

    def __init__(self, histories: Histories) -> None:
        self._histories = histories
        self._pool, places = np.unique(histories.items, return_inverse=True)
        owners = histories.owners
        self._unseen_before = places - (np.arange(len(places)) - histories.starts[owners])
        # A user who has seen everything has nothing to be contrasted with.
        self._entries = np.flatnonzero(histories.lengths[owners] < len(self._pool))

    def epoch(self, batch_size: int, negatives: int, rng: np.random.Generator) -> Iterator[Batch]:
        """Every interaction once, in a random order."""
        histories, order = self._histories, rng.permutation(self._entries)
        for first in range(0, len(order), batch_size):
            entries = order[first : first + batch_size]
            users = histories.owners[entries]
            draws = rng.random((len(users), negatives))
            unseen = _unseen(histories.starts, self._unseen_before, len(self._pool), users, draws)
            items = np.column_stack([histories.items[entries], self._pool[unseen]])
            yield Batch(users.astype(np.int32), items)


@compiled()
def _unseen(
    starts: NDArray[np.int64],
    unseen_before: NDArray[np.int64],
    pool_size: int,
    users: NDArray[np.int64],
    draws: NDArray[np.float64],
) -> NDArray[np.int64]:
    """A draw picks the n-th unseen item outright, so that none is rejected and made again."""
    chosen = np.empty(draws.shape, np.int64)
    for row, user in enumerate(users):
        first, length = starts[user], starts[user + 1] - starts[user]
        for column in range(draws.shape[1]):
            nth = int(draws[row, column] * (pool_size - length))
            # A binary search for how many seen items come before it, with no branch to mispredict.
            low, left = first, length
            while left > 1:
                half = left >> 1
                low += half * (unseen_before[low + half] <= nth)
                left -= half
            chosen[row, column] = nth + low - first + (unseen_before[low] <= nth)
    return chosen

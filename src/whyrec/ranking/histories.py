"""What each of a batch of users has chosen."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class Histories:
    """Compressed rows: history `n` is entries `starts[n]` up to `starts[n + 1]`."""

    starts: NDArray[np.int64]
    items: NDArray[np.int32]
    ratings: NDArray[np.float32]
    """From 1 to 5, or NaN."""
    days: NDArray[np.float32]
    """Days since 1970, or NaN."""
    users: NDArray[np.int32]
    """Each history's user in the fitted model, or -1 for a visitor."""
    edited: bool = False
    """Whether these histories differ from the ones that the model was fitted on."""

    @classmethod
    def of_one(
        cls,
        items: Sequence[int] | NDArray[np.integer],
        ratings: ArrayLike = np.nan,
        days: ArrayLike = np.nan,
        user: int = -1,
    ) -> Self:
        """A single history that the model has not seen."""
        return cls(
            np.array([0, len(items)], np.int64),
            np.array(items, np.int32),
            np.full(len(items), ratings, np.float32),
            np.full(len(items), days, np.float32),
            np.array([user], np.int32),
            edited=True,
        )

    def revised(
        self,
        items: Sequence[int],
        ratings: ArrayLike,
        days: ArrayLike = np.nan,
        removed: Sequence[int] = (),
    ) -> Self:
        """This single history with `items` added or replaced, and `removed` taken out."""
        kept = self.where(~np.isin(self.items, [*items, *removed]))
        if not len(items) and len(kept.items) == len(self.items):
            return self
        added = self.of_one(items, ratings, days)
        return self.of_one(
            np.r_[kept.items, added.items],
            np.r_[kept.ratings, added.ratings],
            np.r_[kept.days, added.days],
            int(self.users[0]),
        )

    def __len__(self) -> int:
        return len(self.users)

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        return self.starts[1:] - self.starts[:-1]

    @cached_property
    def owners(self) -> NDArray[np.int64]:
        """For each entry, which history it is in."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def between(self, first: int, stop: int) -> Self:
        """Histories `first` up to `stop`, without a copy."""
        starts = self.starts[first : stop + 1]
        return self._with(starts - starts[0], slice(starts[0], starts[-1]), self.users[first:stop])

    def take(self, which: NDArray[np.integer]) -> Self:
        lengths = self.lengths[which]
        starts = np.r_[0, np.cumsum(lengths)]
        entries = np.arange(starts[-1]) + np.repeat(self.starts[which] - starts[:-1], lengths)
        return self._with(starts, entries, self.users[which])

    def where(self, kept: NDArray[np.bool_]) -> Self:
        """The same users, with only the entries that are `kept`."""
        return self._with(np.r_[0, np.cumsum(kept)][self.starts], kept, self.users)

    def matrix(self, item_count: int, values: ArrayLike = 1.0) -> "csr_array":
        from scipy.sparse import csr_array

        data = np.full(len(self.items), values, np.float32)
        indices = self.items.copy(), self.starts.astype(np.int32)
        return csr_array((data, *indices), shape=(len(self), item_count))

    def _with(
        self,
        starts: NDArray[np.int64],
        entries: slice | NDArray[np.integer | np.bool_],
        users: NDArray[np.int32],
    ) -> Self:
        columns = self.items[entries], self.ratings[entries], self.days[entries]
        return type(self)(starts, *columns, users, self.edited)

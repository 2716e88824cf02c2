"""What each of a batch of users owns, and what they did."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from whyrec.data.corpus import EVENT_KINDS

if TYPE_CHECKING:
    from scipy.sparse import csr_array

PURCHASE, CART, VIEW, CLICK = map(EVENT_KINDS.index, ("purchase", "cart", "view", "click"))
Selection = slice | NDArray[np.integer | np.bool_]


class Events(NamedTuple):
    """Columns with a value for each event, sorted by `owners`."""

    owners: NDArray[np.int32]
    """Which history each event is in, or -1 for a guest's."""
    items: NDArray[np.int32]
    kinds: NDArray[np.uint8]
    """`PURCHASE`, `CART`, `VIEW` or `CLICK`."""
    days: NDArray[np.float64]
    """Days since 1970, or NaN."""
    orders: NDArray[np.int32]
    """The events of one order share a number. It is -1 where no order is named."""
    quantities: NDArray[np.float32]
    """NaN where none is given."""

    @classmethod
    def of(cls, *columns: ArrayLike) -> Self:
        types = np.int32, np.int32, np.uint8, np.float64, np.int32, np.float32
        typed: list[Any] = [np.asarray(c, kind) for c, kind in zip(columns, types, strict=True)]
        return cls(*typed)

    def at(self, which: Selection) -> Self:
        columns: list[Any] = [column[which] for column in self]
        return type(self)(*columns)

    def starts(self, histories: ArrayLike) -> NDArray[np.int64]:
        """Where the events of each of these histories begin."""
        return np.asarray(np.searchsorted(self.owners, np.asarray(histories, np.int32)))


NO_EVENTS = Events.of(*[()] * len(Events._fields))


@dataclass(frozen=True, eq=False)
class Histories:
    """Compressed rows: history `n` is entries `starts[n]` up to `starts[n + 1]`.

    An entry is an item that the user owns, which means that they reviewed it or bought it.
    """

    starts: NDArray[np.int64]
    items: NDArray[np.int32]
    ratings: NDArray[np.float32]
    """From 1 to 5, or NaN."""
    days: NDArray[np.float64]
    """Days since 1970, of the review or else of the last purchase, or NaN."""
    users: NDArray[np.int32]
    """Each history's user in the fitted model, or -1 for a visitor."""
    edited: bool = False
    """Whether these histories differ from the ones that the model was fitted on."""
    events: Events = NO_EVENTS
    """Every purchase, cart, view and click of these users."""

    @classmethod
    def of_one(
        cls,
        items: Sequence[int] | NDArray[np.integer],
        ratings: ArrayLike = np.nan,
        days: ArrayLike = np.nan,
        user: int = -1,
        events: Events = NO_EVENTS,
    ) -> Self:
        """A single history that the model has not seen."""
        return cls(
            np.array([0, len(items)], np.int64),
            np.array(items, np.int32),
            np.full(len(items), ratings, np.float32),
            np.full(len(items), days, np.float64),
            np.array([user], np.int32),
            edited=True,
            events=events,
        )

    def revised(
        self,
        items: Sequence[int],
        ratings: ArrayLike,
        days: ArrayLike = np.nan,
        removed: Sequence[int] = (),
    ) -> Self:
        """This single history with `items` added or replaced, and no trace of `removed`."""
        kept = ~np.isin(self.items, [*items, *removed])
        kept_events = ~np.isin(self.events.items, removed)
        if not len(items) and kept.all() and kept_events.all():
            return self
        added = self.of_one(items, ratings, days)
        return self.of_one(
            np.r_[self.items[kept], added.items],
            np.r_[self.ratings[kept], added.ratings],
            np.r_[self.days[kept], added.days],
            int(self.users[0]),
            self.events.at(kept_events),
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

    @cached_property
    def is_empty(self) -> NDArray[np.bool_]:
        """For each history, whether it has neither an entry nor an event."""
        empty: NDArray[np.bool_] = self.lengths == 0
        empty[self.events.owners] = False
        return empty

    def between(self, first: int, stop: int) -> Self:
        """Histories `first` up to `stop`."""
        starts = self.starts[first : stop + 1]
        events = self.events.at(slice(*self.events.starts([first, stop])))
        return self._with(
            starts - starts[0],
            slice(starts[0], starts[-1]),
            self.users[first:stop],
            events._replace(owners=events.owners - np.int32(first)),
        )

    def take(self, which: NDArray[np.integer]) -> Self:
        starts, entries = ranges(self.starts[which], self.lengths[which])
        firsts = self.events.starts(which)
        counts = self.events.starts(which + 1) - firsts
        events = self.events.at(ranges(firsts, counts)[1])
        owners = np.arange(len(which), dtype=np.int32).repeat(counts)
        return self._with(starts, entries, self.users[which], events._replace(owners=owners))

    def where(self, kept: NDArray[np.bool_]) -> Self:
        """The same users, with only the `kept` entries, and no event of the other entries."""
        events = self.events
        if len(events.items):
            dropped = pair_keys(self.owners, self.items)[~kept]
            events = events.at(~np.isin(pair_keys(events.owners, events.items), dropped))
        return self._with(np.r_[0, np.cumsum(kept)][self.starts], kept, self.users, events)

    def browsed(self) -> Self:
        """The same users, with the items that they looked at and do not own as their entries."""
        seen = np.unique(pair_keys(self.events.owners, self.events.items))
        owners, items = np.divmod(np.setdiff1d(seen, pair_keys(self.owners, self.items)), 1 << 32)
        return type(self)(
            np.searchsorted(owners, np.arange(len(self) + 1)),
            items.astype(np.int32),
            np.full(len(items), np.nan, np.float32),
            np.full(len(items), np.nan),
            np.full(len(self), -1, np.int32),
            edited=True,
        )

    def matrix(self, item_count: int, values: ArrayLike = 1.0) -> "csr_array":
        from scipy.sparse import csr_array

        data = np.full(len(self.items), values, np.float32)
        indices = self.items.copy(), self.starts.astype(np.int32)
        return csr_array((data, *indices), shape=(len(self), item_count))

    def _with(
        self,
        starts: NDArray[np.int64],
        entries: Selection,
        users: NDArray[np.int32],
        events: Events,
    ) -> Self:
        columns = {name: getattr(self, name)[entries] for name in ("items", "ratings", "days")}
        return replace(self, starts=starts, users=users, events=events, **columns)


def pair_keys(owners: NDArray[np.integer], items: NDArray[np.integer]) -> NDArray[np.int64]:
    """One integer for each pair, which sorts by owner and then by item."""
    return (owners.astype(np.int64) << 32) + items


def ranges(
    firsts: NDArray[np.int64], lengths: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Several ranges of integers end to end: where each starts, and the integers."""
    starts = np.r_[0, np.cumsum(lengths)]
    return starts, np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], lengths)

"""One log of all that users did, in which a review and a purchase can stand side by side."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from whyrec.data.corpus import EVENT_KINDS
from whyrec.models.training_data import TrainingData
from whyrec.ranking import Events, Histories
from whyrec.ranking.histories import PURCHASE, Selection, pair_keys, ranges

# The kind of an action that stands for an owned item with no purchase on record.
REVIEW = len(EVENT_KINDS)
# Where no order is named, actions that lie this many days apart are in different baskets.
BASKET_GAP = 1 / 24


@dataclass(frozen=True, eq=False)
class Actions:
    """Events and reviews, sorted by user and then by time. What has no date comes last."""

    events: Events
    ratings: NDArray[np.float32]
    """For each action, the user's rating of its item, or NaN."""
    users: NDArray[np.int32]
    """For each owner, their number in the fitted model, or -1."""

    @classmethod
    def of(cls, histories: Histories) -> Self:
        events = _reviews(histories.owners, histories.items, histories.days)
        ratings, given = histories.ratings, histories.events
        if len(given.items):
            keys = pair_keys(np.r_[events.owners, given.owners], np.r_[events.items, given.items])
            pairs, entries = np.unique(keys, return_inverse=True)[1], len(ratings)
            by_pair, is_bought = np.full(len(keys), np.nan, np.float32), np.zeros(len(keys), bool)
            by_pair[pairs[:entries]] = ratings
            is_bought[pairs[entries:][given.kinds == PURCHASE]] = True
            kept = np.r_[~is_bought[pairs[:entries]], np.ones(len(given.items), bool)]
            events, ratings = _joined(events, given).at(kept), by_pair[pairs[kept]]
        order = np.lexsort((events.orders, events.days, events.owners))
        return cls(events.at(order), ratings[order], histories.users)

    @classmethod
    def of_everyone(cls, data: TrainingData) -> Self:
        """The customers, and then an owner for each guest's order and each other unowned row."""
        known = cls.of(data.histories)
        anonymous = np.flatnonzero(data.row_users < 0)
        guests = _joined(
            data.events.at(data.events.owners < 0),
            _reviews(anonymous, data.row_items[anonymous], data.row_days[anonymous]),
        )
        if not len(guests.items):
            return known
        keys = np.where(guests.orders < 0, -1 - np.arange(len(guests.items)), guests.orders)
        distinct, owners = np.unique(keys, return_inverse=True)
        guests = guests._replace(owners=(owners + data.user_count).astype(np.int32))
        return cls(
            _joined(known.events, guests.at(np.lexsort((guests.days, owners)))),
            np.r_[known.ratings, np.full(len(owners), np.nan, np.float32)],
            np.r_[known.users, np.full(len(distinct), -1, np.int32)],
        )

    def __len__(self) -> int:
        return len(self.ratings)

    def at(self, which: Selection) -> Self:
        """The same owners, with only these actions."""
        return type(self)(self.events.at(which), self.ratings[which], self.users)

    def take(self, owners: NDArray[np.integer]) -> Self:
        """Only these owners, numbered from 0."""
        firsts = self.events.starts(owners)
        counts = self.events.starts(owners + 1) - firsts
        taken = self.at(ranges(firsts, counts)[1])
        numbers = np.arange(len(owners), dtype=np.int32).repeat(counts)
        return type(self)(taken.events._replace(owners=numbers), taken.ratings, self.users[owners])

    def is_owning(self) -> NDArray[np.bool_]:
        """Which actions make an item the user's own."""
        return np.asarray((self.events.kinds == PURCHASE) | (self.events.kinds == REVIEW))

    def counts(self) -> NDArray[np.int64]:
        """How many actions each owner has."""
        return np.bincount(self.events.owners, minlength=len(self.users))


def basket_numbers(events: Events) -> NDArray[np.int64]:
    """Number the baskets from 0. A basket is an order or, where none is named, one sitting."""
    owners, orders = events.owners, events.orders
    days = np.where(np.isnan(events.days), np.finfo(np.float32).max, events.days)
    opens = np.zeros(len(owners), bool)
    opens[1:] = (owners[1:] != owners[:-1]) | (orders[1:] != orders[:-1])
    opens[1:] |= (orders[1:] < 0) & (days[1:] - days[:-1] > BASKET_GAP)
    return np.cumsum(opens)


def is_order_line(events: Events) -> NDArray[np.bool_]:
    """Which actions are purchases whose basket is known."""
    return np.asarray((events.kinds == PURCHASE) & ((events.orders >= 0) | ~np.isnan(events.days)))


def _reviews(
    owners: NDArray[np.integer], items: NDArray[np.int32], days: NDArray[np.float64]
) -> Events:
    kinds, orders, quantities = (np.full(len(items), value) for value in (REVIEW, -1, np.nan))
    return Events.of(owners, items, kinds, days, orders, quantities)


def _joined(first: Events, second: Events) -> Events:
    return Events._make(np.r_[a, b] for a, b in zip(first, second, strict=True))

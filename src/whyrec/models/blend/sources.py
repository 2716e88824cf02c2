"""Features of a batch of histories: a weight for each of its items, and facts about its users.

A source is an item that a user owns or has looked at. A weighting gives each source a weight, by
which its row of a table is added to a signal.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyrec.data.corpus import DISLIKED_BELOW, LIKED_FROM
from whyrec.models.blend.actions import Actions, basket_numbers
from whyrec.models.blend.memo import memoised
from whyrec.ranking.histories import CART, pair_keys

Values = NDArray[Any]
# Only so many of a user's latest owned and browsed items are looked up, which bounds their cost.
# Older items matter more to a model that fills gaps in the past.
MOST_OWNED, MOST_OWNED_IN_HINDSIGHT, MOST_BROWSED = 200, 500, 50
# What browsing counts for beside what is owned, and what a cart counts for beside a view.
BROWSING_WEIGHT, CART_WEIGHT = 0.4, 3.0
# The weight of an action falls by this factor with each later basket, or each later view.
BASKET_DECAY, VIEW_DECAY = 0.6, 0.9
_NEGLIGIBLE = 0.01


class ShopStatistics(NamedTuple):
    """Facts about the whole shop, against which each history is measured."""

    calendar: NDArray[np.float64]
    """Evenly spaced quantiles of the shop's days. The last is the present."""
    order_gap: NDArray[np.float64]
    """One number: the usual days between a customer's baskets."""
    popularity: NDArray[np.float32]
    first_days: NDArray[np.float64]
    """When each item was first chosen."""
    most_owned: NDArray[np.int64]
    """One number: how many of a user's owned items are looked up."""


def elapsed(calendar: NDArray[np.float64], days: Values) -> Values:
    """The share of the shop's rows that came after each day. An undated day is the present.

    Time that is counted in rows suits fast and slow shops alike, and no mistyped date moves it.
    """
    shares = np.linspace(1, 0, len(calendar))
    return np.nan_to_num(np.interp(days, calendar, shares))


class Sources:
    """`owners` and `items` have a value for each source, and are sorted by both."""

    def __init__(self, actions: Actions, statistics: ShopStatistics) -> None:
        self.memo: dict[Any, Any] = {}
        self.statistics, self.users = statistics, actions.users
        keys, of_actions = np.unique(pair_keys(*actions.events[:2]), return_inverse=True)
        self.owners, self.items = keys >> 32, keys.astype(np.int32)
        self.starts = np.searchsorted(self.owners, np.arange(len(self.users) + 1))
        owning = actions.is_owning()
        self.owning, self.owning_sources = actions.events.at(owning), of_actions[owning]
        self.browsing, self.browsing_sources = actions.events.at(~owning), of_actions[~owning]
        self.times_owned = self.sum_owning(None)
        self.is_owned = self.times_owned > 0
        self.ratings = np.full(len(keys), np.nan, np.float32)
        self.ratings[of_actions] = actions.ratings
        self.is_disliked = self.ratings < DISLIKED_BELOW
        # What has no date, such as a visitor's like, is taken to be from the user's present.
        self.present = np.full(len(self.users), statistics.calendar[-1])
        np.fmax.at(self.present, actions.events.owners, actions.events.days)
        self.days_ago = np.nan_to_num(self.present[self.owning.owners] - self.owning.days)

    def sum_owning(self, values: Values | None) -> Values:
        """For each source, the sum over its reviews and purchases."""
        return np.bincount(self.owning_sources, values, len(self.items))

    def least_owning(self, values: Values) -> Values:
        """For each source, the least over its reviews and purchases, or 0 if it has none."""
        return _least(self.owning_sources, values, len(self.items))

    def sum_by_user(self, values: Values) -> Values:
        return np.bincount(self.owners, values, len(self.users))

    def unit(self, weights: Values) -> Values:
        """Scaled to length 1 for each user. Weights too small to matter become 0, to save time."""
        weights = weights / np.sqrt(self.sum_by_user(weights * weights) + 1e-18)[self.owners]
        return np.asarray(weights * (weights > _NEGLIGIBLE))


def _least(groups: Values, values: Values, count: int) -> Values:
    least = np.full(count, np.inf)
    np.minimum.at(least, groups, values.astype(float))
    return np.where(least == np.inf, 0, least)


def _steps_to_end(owners: Values, steps: Values) -> Values:
    """For sorted owners and rising steps, how far each step is from its owner's last."""
    return np.asarray(steps[np.searchsorted(owners, owners, "right") - 1] - steps)


@memoised
def baskets_ago(sources: Sources) -> Values:
    """For each review and purchase, how many baskets the user has had since."""
    return _steps_to_end(sources.owning.owners, basket_numbers(sources.owning))


@memoised
def is_looked_up(sources: Sources) -> Values:
    """Which sources are among the user's latest. Ties are thinned evenly, by a hash of the item."""
    if len(sources.items) <= MOST_BROWSED:
        return np.ones(len(sources.items), bool)
    ages = sources.least_owning(baskets_ago(sources))
    ages = np.where(sources.is_owned, ages, -_browsing_strength(sources))
    groups = 2 * sources.owners + sources.is_owned
    limits = np.where(sources.is_owned, sources.statistics.most_owned, MOST_BROWSED)
    kept = np.bincount(groups)[groups] <= limits
    long = np.flatnonzero(~kept)
    scrambled = sources.items[long].astype(np.uint32) * np.uint32(2654435761)
    long = long[np.lexsort((scrambled, ages[long], groups[long]))]
    kept[long] = np.arange(len(long)) - np.searchsorted(groups[long], groups[long]) < limits[long]
    return np.asarray(kept)


@memoised
def _browsing_strength(sources: Sources) -> Values:
    events = sources.browsing
    weights = VIEW_DECAY ** _steps_to_end(events.owners, np.arange(len(events.owners)))
    weights *= np.where(events.kinds == CART, CART_WEIGHT, 1)
    return np.sqrt(np.bincount(sources.browsing_sources, weights, len(sources.items)))


@memoised
def _owned_counts(sources: Sources) -> Values:
    return np.maximum(sources.sum_by_user(sources.is_owned), 1)


@memoised
def _disliked_shares(sources: Sources) -> Values:
    shares = sources.sum_by_user(sources.is_disliked) / _owned_counts(sources)
    return np.asarray(shares[sources.owners])


@memoised
def _interest(sources: Sources) -> Values:
    """A disliked item still shows the user's field of interest, though less than the others do."""
    shares = np.maximum(_disliked_shares(sources), 1e-9)
    return np.where(sources.is_disliked, np.minimum(0.5 * (1 - shares) / shares, 1), 1)


@memoised
def _recent_interest(sources: Sources) -> Values:
    return np.asarray(_interest(sources) * np.where(sources.is_disliked, 0.5, 1))


def _owned_and_browsed(sources: Sources, owned: Values) -> Values:
    weights = sources.unit(owned * is_looked_up(sources))
    if len(sources.browsing_sources):
        return sources.unit(weights + BROWSING_WEIGHT * browsed(sources))
    return weights


# Weightings.


@memoised
def whole(sources: Sources) -> Values:
    return _owned_and_browsed(sources, sources.times_owned**0.25 * _interest(sources))


@memoised
def recent(sources: Sources) -> Values:
    """Weights that fall with each basket that the user has had since."""
    weights = np.sqrt(sources.sum_owning(BASKET_DECAY ** (2.0 * baskets_ago(sources))))
    return _owned_and_browsed(sources, weights * _recent_interest(sources))


def fresh(sources: Sources) -> Values:
    """Weights that fall with time. They are not normalised, so an absent user's are all small."""
    ages = sources.least_owning(_ages(sources))
    weights = (
        np.exp(-ages / 0.15) * sources.is_owned * _recent_interest(sources) * is_looked_up(sources)
    )
    weights /= np.sqrt(1 + sources.sum_by_user(weights * weights))[sources.owners]
    return np.asarray(weights * (weights > _NEGLIGIBLE))


def last(sources: Sources) -> Values:
    """Equal weights for the items of the user's last basket, and 0 for the rest."""
    in_last = sources.sum_owning(baskets_ago(sources) == 0) > 0
    return sources.unit(1.0 * (in_last & ~sources.is_disliked & is_looked_up(sources)))


@memoised
def browsed(sources: Sources) -> Values:
    """What was looked at and is not owned."""
    return sources.unit(_browsing_strength(sources) * ~sources.is_owned * is_looked_up(sources))


def lukewarm(sources: Sources) -> Values:
    return np.asarray(whole(sources) * (sources.ratings < LIKED_FROM))


def disliked(sources: Sources) -> Values:
    """Poor reviews count against a kind of item only where they are nearly all of the history."""
    weights = sources.unit(1.0 * (sources.is_disliked & is_looked_up(sources)))
    return np.asarray(weights * np.clip(4 * _disliked_shares(sources) - 3, 0, 1))


# Facts about a source, which are signals for that same item as a candidate.


def is_owned(sources: Sources) -> Values:
    return sources.is_owned


@memoised
def _times_ordered(sources: Sources) -> Values:
    """Several lines of one basket, such as two sizes, count once."""
    return sources.sum_owning(_is_first_in_basket(sources))


@memoised
def _is_first_in_basket(sources: Sources) -> Values:
    firsts = np.unique(pair_keys(sources.owning_sources, baskets_ago(sources)), return_index=True)
    return np.bincount(firsts[1], minlength=len(sources.owning_sources))


def times_ordered(sources: Sources) -> Values:
    return np.log(np.maximum(_times_ordered(sources), 1))


def orders_decayed(sources: Sources, factor: float) -> Values:
    """Purchases, each counting `factor` times less for every basket since."""
    return np.sqrt(
        sources.sum_owning(_is_first_in_basket(sources) * factor ** baskets_ago(sources))
    )


def days_decayed(sources: Sources, gaps: float) -> Values:
    """Purchases, each counting a half after so many of the shop's usual gaps between orders."""
    weights = 0.5 ** (sources.days_ago / (gaps * sources.statistics.order_gap))
    return np.sqrt(sources.sum_owning(_is_first_in_basket(sources) * weights))


def share_of_orders(sources: Sources) -> Values:
    """Of the baskets since the first that held the item, the share that held it too."""
    return np.asarray(_times_ordered(sources) / (2 - sources.least_owning(-baskets_ago(sources))))


def orders_since(sources: Sources) -> Values:
    return np.log1p(sources.least_owning(baskets_ago(sources)))


@memoised
def _gaps_since(sources: Sources) -> tuple[Values, Values]:
    """The time since the last purchase and since the first, in the shop's usual gaps."""
    gaps = sources.days_ago / sources.statistics.order_gap
    return sources.least_owning(gaps), -sources.least_owning(-gaps)


def time_since_last(sources: Sources) -> Values:
    return np.asarray(np.log1p(3 * _gaps_since(sources)[0]))


def time_since_first(sources: Sources) -> Values:
    return np.asarray(np.log1p(3 * _gaps_since(sources)[1]))


def overdue(sources: Sources) -> Values:
    """The time since the last purchase, against the user's own cycle for the item."""
    (since_last, since_first), repeats = _gaps_since(sources), _times_ordered(sources) - 1
    cycles = (since_first - since_last) / np.maximum(repeats, 1)
    return np.asarray(np.log((since_last + 0.3) / (cycles + 0.3)) * (repeats > 0))


def quantity(sources: Sources) -> Values:
    """The usual quantity of the item, against the user's usual quantity."""
    logs = np.log1p(np.fmax(sources.owning.quantities, 1))
    own = sources.sum_owning(logs) / np.maximum(sources.times_owned, 1)
    usual = sources.sum_by_user(own) / _owned_counts(sources)
    return np.asarray((own - usual[sources.owners]) * sources.is_owned)


def times_browsed(sources: Sources, carted: bool, lately: bool) -> Values:
    events = sources.browsing
    weights = 1.0 * ((events.kinds == CART) == carted)
    if lately:
        weights *= np.exp(-elapsed(sources.statistics.calendar, events.days) / 0.03)
    return np.log1p(np.bincount(sources.browsing_sources, weights, len(sources.items)))


# Facts about a user.


@memoised
def _ages(sources: Sources) -> Values:
    return elapsed(sources.statistics.calendar, sources.owning.days)


def constant(sources: Sources) -> Values:
    return np.ones(len(sources.users))


def length(sources: Sources) -> Values:
    return np.log(_owned_counts(sources))


def mainstream(sources: Sources) -> Values:
    total = sources.sum_by_user(sources.statistics.popularity[sources.items])
    return np.asarray(total / np.maximum(np.diff(sources.starts), 1))


def idle_for(sources: Sources) -> Values:
    return np.log(_least(sources.owning.owners, _ages(sources), len(sources.users)) + 0.01)


def known_for(sources: Sources) -> Values:
    return np.log(0.01 - _least(sources.owning.owners, -_ages(sources), len(sources.users)))


def basket_count(sources: Sources) -> Values:
    return np.log1p(-_least(sources.owning.owners, -baskets_ago(sources), len(sources.users)))


def likes_new(sources: Sources) -> Values:
    """How new the user's items were when they chose them."""
    events, count = sources.owning, len(sources.users)
    days = np.where(np.isnan(events.days), sources.present[events.owners], events.days)
    logs = np.log1p(np.fmax(days - sources.statistics.first_days[events.items], 0) / 10)
    totals, counts = (np.bincount(events.owners, v, count) for v in (logs, None))
    return np.asarray(-totals / np.maximum(counts, 1))


def loyalty(sources: Sources) -> Values:
    """How often the user buys an item again."""
    return np.log(
        np.maximum(sources.sum_by_user(_times_ordered(sources)), 1) / _owned_counts(sources)
    )


def browsing_count(sources: Sources) -> Values:
    return np.log1p(np.bincount(sources.browsing.owners, minlength=len(sources.users)))

"""Facts about items: how much they are chosen, when, by whom, and how they are rated."""

import numpy as np
from numpy.typing import NDArray

from whyrec.models.blend import matrices
from whyrec.models.blend.actions import basket_numbers
from whyrec.models.blend.memo import memoised
from whyrec.models.blend.sources import (
    MOST_OWNED,
    MOST_OWNED_IN_HINDSIGHT,
    ShopStatistics,
    Values,
    elapsed,
)
from whyrec.models.blend.training_set import TrainingSet, chosen, owner_counts, owning
from whyrec.models.popular import shrunk_means
from whyrec.ranking.histories import pair_keys

PERIODS = 64
# Below this mean rating an item loses score, whatever the networks say.
BADLY_RATED = 2.8
_CALENDAR_POINTS = 4 * PERIODS + 1


@memoised
def calendar(training: TrainingSet) -> NDArray[np.float64]:
    days = owning(training).days
    days = np.sort(days[~np.isnan(days)])
    if not len(days):
        return np.zeros(_CALENDAR_POINTS)
    # A few mistyped dates far in the future do not move the present.
    return np.asarray(days[(np.linspace(0, 0.999, _CALENDAR_POINTS) * len(days)).astype(int)])


@memoised
def ages(training: TrainingSet) -> NDArray[np.float32]:
    """For each review and purchase, the share that came later. An undated one has a half."""
    days = owning(training).days
    return np.where(np.isnan(days), 0.5, elapsed(calendar(training), days)).astype(np.float32)


@memoised
def baskets(training: TrainingSet) -> NDArray[np.int64]:
    return basket_numbers(owning(training))


def statistics(training: TrainingSet) -> ShopStatistics:
    events = owning(training)
    opens = np.flatnonzero(np.diff(baskets(training), prepend=-1))
    gaps = np.diff(events.days[opens])[np.diff(events.owners[opens]) == 0]
    gaps = gaps[gaps > 0]
    first_days = np.full(training.item_count, calendar(training)[-1])
    np.fmin.at(first_days, events.items, events.days)
    usual_gap = np.array([np.median(gaps) if len(gaps) else 30.0])
    most_owned = np.array([MOST_OWNED_IN_HINDSIGHT if "hindsight" in training.has else MOST_OWNED])
    counts = popularity(training).astype(np.float32)
    return ShopStatistics(calendar(training), usual_gap, counts, first_days, most_owned)


def _totals(training: TrainingSet, weights: Values) -> Values:
    return np.bincount(owning(training).items, weights, training.item_count)


def _log_share(totals: Values) -> Values:
    return np.asarray(np.log(totals / (totals.mean() + 1e-12) + 0.1))


def popularity(training: TrainingSet) -> Values:
    return np.log1p(owner_counts(training))


def buyers_activity(training: TrainingSet) -> Values:
    lengths = np.diff(chosen(training).indptr)
    activity = np.log(np.maximum(lengths, 1))
    activity -= activity.sum() / max(np.count_nonzero(lengths), 1)
    return np.asarray(chosen(training).T @ activity / (owner_counts(training) + 1))


def trend(training: TrainingSet, half_life: float) -> Values:
    """Each item's log share of recent demand. `half_life` is a share of the shop's rows."""
    return _log_share(_totals(training, np.exp2(ages(training) / -half_life)))


def trend_by_basket(training: TrainingSet, half_life: float) -> Values:
    """The trend when each basket counts once, however many items it holds."""
    sizes = np.bincount(baskets(training))[baskets(training)]
    return _log_share(_totals(training, np.exp2(ages(training) / -half_life) / sizes))


def trend_among_returning(training: TrainingSet, half_life: float) -> Values:
    """The trend among returning customers, who may choose differently from first-time ones."""
    owners, numbers = owning(training).owners, baskets(training)
    earlier = (
        numbers - numbers[np.searchsorted(owners, np.arange(len(training.actions.users))[owners])]
    )
    return _log_share(
        _totals(training, np.exp2(ages(training) / -half_life) * np.minimum(earlier, 4))
    )


def browsing_trend(training: TrainingSet) -> Values:
    events = training.actions.events.at(~training.actions.is_owning())
    weights = np.exp2(elapsed(calendar(training), events.days) / -0.03)
    return _log_share(np.bincount(events.items, weights, training.item_count))


def age(training: TrainingSet) -> Values:
    oldest = np.zeros(training.item_count, np.float32)
    np.maximum.at(oldest, owning(training).items, ages(training))
    return np.asarray(np.log(oldest + 0.01))


def quiet_for(training: TrainingSet) -> Values:
    newest = np.ones(training.item_count, np.float32)
    np.minimum.at(newest, owning(training).items, ages(training))
    return np.asarray(np.log(newest + 0.01))


def activity_by_period(training: TrainingSet) -> Values:
    """How far each item's share of the demand in each period is above its usual share."""
    events = owning(training).at(~np.isnan(owning(training).days))
    shape = training.item_count, PERIODS
    counts = matrices.from_pairs(events.items, periods_of(calendar(training), events.days), shape)
    smoothed = counts @ np.exp(-np.abs(np.arange(PERIODS)[:, None] - np.arange(PERIODS)))
    shares = smoothed / (smoothed.mean(axis=0) + 1e-12) + 0.1
    return np.asarray(np.log(shares / shares.mean(axis=1, keepdims=True)))


def periods_of(calendar: NDArray[np.float64], days: Values) -> NDArray[np.int32]:
    return np.asarray(np.minimum(elapsed(calendar, days) * PERIODS, PERIODS - 1).astype(np.int32))


@memoised
def _stars(training: TrainingSet) -> tuple[Values, float]:
    data, rows = training.data, training.review_rows
    return shrunk_means(data.row_items[rows], data.row_ratings[rows], training.item_count)


def mean_rating(training: TrainingSet) -> Values:
    means, overall = _stars(training)
    return means - overall


def stars_short(training: TrainingSet) -> Values:
    """How far a badly rated item's mean is below `BADLY_RATED`."""
    return np.asarray(
        np.maximum(BADLY_RATED - _stars(training)[0], 0) * ("ratings" in training.has)
    )


def repeat_rate(training: TrainingSet) -> Values:
    """How often those who had the item, and ordered again, ordered it again."""
    events, numbers = owning(training), baskets(training)
    lines = np.unique(pair_keys(numbers, events.items), return_index=True)[1]
    firsts = np.unique(pair_keys(events.owners, events.items), return_index=True)[1]
    later_baskets = numbers[np.searchsorted(events.owners, events.owners[firsts], "right") - 1]
    chances = np.sqrt(later_baskets - numbers[firsts])
    count = training.item_count
    repeats = np.bincount(events.items[lines], minlength=count) - owner_counts(training)
    chances = np.bincount(events.items[firsts], chances, count)
    usual = (repeats.sum() + 1) / (chances.sum() + 1)
    return np.asarray(np.log((repeats / usual + 3 / usual) / (chances + 3 / usual)))

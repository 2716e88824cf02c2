"""Ways to hide some actions, so that the networks can learn to find them from the others."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from whyrec.models.blend.actions import basket_numbers
from whyrec.models.blend.training_set import TrainingSet
from whyrec.ranking import random_split
from whyrec.ranking.histories import pair_keys

# Each time fold knows the rows up to the first share, and is to find those up to the second.
TIME_WINDOWS = ((0.87, 1.0), (0.93, 1.0), (0.79, 0.93), (0.71, 0.85), (0.63, 0.77), (0.55, 0.69))
RANDOM_PARTS = 8
# A small corpus gives few examples in a fold, and its folds are cheap, so it gets more of them.
ROWS_FOR_ALL_FOLDS, LARGE_CORPUS = 900_000, 3_000_000
# Further time folds add nothing once they have so many returning customers between them.
ENOUGH_RETURNING = 25_000
# With fewer rows than this, further folds would repeat the same few examples.
TINY_CORPUS = 300
MOST_HIDING_USERS = 20_000


@dataclass(frozen=True, eq=False)
class Fold:
    known: NDArray[np.bool_]
    """Which actions its signals are built from."""
    known_reviews: NDArray[np.bool_]
    wanted: NDArray[np.bool_]
    """Which reviews and purchases are to be found."""

    def returning(self, owners: NDArray[np.int32]) -> int:
        """How many users have both a known action and a wanted one."""
        known, wanted = (np.bincount(owners, marks) for marks in (self.known, self.wanted))
        return int(np.count_nonzero(known * wanted))


def fold_count(training: TrainingSet, fewest: int, most: int) -> int:
    rows = len(training.actions)
    return int(np.clip(ROWS_FOR_ALL_FOLDS // rows, fewest, most)) if rows >= TINY_CORPUS else 1


def time_folds(training: TrainingSet) -> Iterator[Fold]:
    """Folds that hide all actions after a cut-off time. Undated actions are never hidden."""
    events, data, owning = training.actions.events, training.data, training.actions.is_owning()
    moments = _moments(events.owners, events.days)
    reviews = training.review_rows
    review_moments = _moments(data.row_users[reviews], data.row_days[reviews])
    fewest, returning = 2 if len(moments) > LARGE_CORPUS else 3, 0
    windows = TIME_WINDOWS[: fold_count(training, fewest, len(TIME_WINDOWS))]
    for number, (start, end) in enumerate(np.nanquantile(moments[owning], windows, method="lower")):
        if number >= fewest and returning >= ENOUGH_RETURNING:
            break
        is_later = moments > start
        fold = Fold(~is_later, ~(review_moments > start), owning & is_later & (moments <= end))
        returning += fold.returning(events.owners)
        yield fold


def _moments(owners: NDArray[np.int32], days: NDArray[np.float64]) -> NDArray[np.float64]:
    """Times in days, moved by a few milliseconds for each user so that none are tied.

    After a bulk import, many rows can share the last time. No cut could otherwise fall among them.
    """
    scrambled = owners.astype(np.uint32) * np.uint32(2654435761)
    return np.asarray(days + scrambled * (1e-6 / 2**32))


def random_folds(training: TrainingSet, rng: np.random.Generator, most: int) -> Iterator[Fold]:
    """Folds that hide an eighth of some users' items, with every action on those items."""
    data, events, owning = training.data, training.actions.events, training.actions.is_owning()
    histories, keys = data.histories, pair_keys(events.owners, events.items)
    parts = random_split(histories.owners, [1] * RANDOM_PARTS, rng)
    for part in range(RANDOM_PARTS - fold_count(training, 1, most), RANDOM_PARTS):
        users = rng.permutation(np.unique(histories.owners[parts == part]))[:MOST_HIDING_USERS]
        entries = (parts == part) & np.isin(histories.owners, users)
        hidden = np.isin(keys, pair_keys(histories.owners, histories.items)[entries])
        reviews = ~np.isin(training.review_rows, data.entry_rows[entries])
        yield Fold(~hidden, reviews, hidden & owning)


def basket_folds(training: TrainingSet, rng: np.random.Generator) -> Iterator[Fold]:
    """Folds that each hide a fifth of the orders, for a shop whose orders have no times."""
    events = training.actions.events
    numbers = basket_numbers(events)
    parts = rng.integers(5, size=numbers[-1] + 1)[numbers]
    for part in range(fold_count(training, 1, 3)):
        hidden = (parts == part) & (events.orders >= 0)
        reviews = np.ones(len(training.review_rows), bool)
        yield Fold(~hidden, reviews, hidden & training.actions.is_owning())

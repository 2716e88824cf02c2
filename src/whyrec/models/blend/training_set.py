"""What signals are built from: the whole corpus, or the part of it that a fold may see."""

import threading
from collections.abc import Callable
from copy import copy
from functools import wraps
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from whyrec.models.blend import matrices
from whyrec.models.blend.actions import REVIEW, Actions, basket_numbers, is_order_line
from whyrec.models.blend.memo import memoised
from whyrec.models.blend.settings import BlendSettings
from whyrec.models.training_data import TrainingData
from whyrec.ranking import Events
from whyrec.ranking.histories import pair_keys

# Entries in a table's row, by the number of items. Longer rows rank a little better, and every
# entry costs time in each list.
ROW_LENGTHS = {1500: 200, 3000: 150, 10_000: 100, 20_000: 50, 40_000: 50, 80_000: 25}
# With fewer repeat purchases or baskets than this, there is too little to learn a slot from.
FEWEST_CASES = 100
Value = TypeVar("Value")


class TrainingSet:
    """A builder reads `actions` and the reviews in `review_rows`, and no other row of `data`."""

    def __init__(self, data: TrainingData, settings: BlendSettings, seed: int) -> None:
        self.data, self.settings, self.seed = data, settings, seed
        self.item_count = data.item_count
        usual = np.interp(data.item_count, [*ROW_LENGTHS], [*ROW_LENGTHS.values()])
        self.row_length = settings.neighbours or int(usual)
        self.actions = Actions.of_everyone(data)
        self.review_rows = np.arange(len(data.corpus.reviews))
        self.memo: dict[Any, Any] = {}
        self.shared_memo: dict[Any, Any] = {}
        self.shared_lock = threading.RLock()
        self.has = self._groups() - set(settings.without)
        """What the whole corpus offers, which decides the signals."""

    def part(self, actions: NDArray[np.bool_], reviews: NDArray[np.bool_]) -> Self:
        """A copy with only these actions and reviews. Hidden reviews' stars leave events too."""
        part, data = copy(self), self.data
        part.actions, part.review_rows = self.actions.at(actions), np.flatnonzero(reviews)
        part.memo = {}
        events, ratings, hidden = (
            part.actions.events,
            part.actions.ratings,
            np.flatnonzero(~reviews),
        )
        rated = np.flatnonzero((events.kinds != REVIEW) & ~np.isnan(ratings))
        hidden_pairs = pair_keys(data.row_users[hidden], data.row_items[hidden])
        ratings[rated[np.isin(pair_keys(*events.at(rated)[:2]), hidden_pairs)]] = np.nan
        return part

    def _groups(self) -> set[str]:
        corpus, settings, events = self.data.corpus, self.settings, owning(self)
        days = events.days[~np.isnan(events.days)]
        lines = events.at(is_order_line(events))
        baskets = basket_numbers(lines)
        in_baskets = np.unique(pair_keys(baskets, lines.items))
        uses_text = "text" not in settings.without
        found = {
            "factors": True,
            "time": 2 * len(days) > len(events.days) and days.min() < days.max(),
            "ratings": corpus.reviews["rating"].count(),
            "text": uses_text and (_has_words(corpus.reviews, "title", "text") or _has_terms(self)),
            "titles": uses_text and _has_words(corpus.items, "title", "description"),
            "attributes": len(corpus.graph),
            "aspects": settings.aspect_signals and len(self.data.aspect_mentions),
            "browsing": len(events.items) < len(self.actions),
            "baskets": np.count_nonzero(np.bincount(in_baskets >> 32) > 1) >= FEWEST_CASES,
            "repeats": len(in_baskets) - len(np.unique(pair_keys(*lines[:2]))) >= FEWEST_CASES,
        }
        return {name for name, is_there in found.items() if is_there}


def _has_words(table: Any, *columns: str) -> bool:
    return any(table[name].count() for name in columns)


def _has_terms(training: TrainingSet) -> bool:
    return bool(len(training.review_rows) and training.data.read_spans()["term"].count())


def same_in_every_fold(function: Callable[[TrainingSet], Value]) -> Callable[[TrainingSet], Value]:
    """For work that reads the catalogue alone, or treats each review by itself. It is done once."""

    @wraps(function)
    def recall(training: TrainingSet) -> Value:
        with training.shared_lock:
            if function not in training.shared_memo:
                training.shared_memo[function] = _safe_to_share(function(training))
            found: Value = training.shared_memo[function]
            return found

    return recall


def _safe_to_share(result: Value) -> Value:
    """Sort the result's sparse matrices now, while only one thread has them.

    SciPy would otherwise sort one in place on first use, even in `power`. Two folds that do so at
    once corrupt it.
    """
    for part in result if isinstance(result, tuple) else (result,):
        if isinstance(part, csr_array):
            part.sum_duplicates()
    return result


@memoised
def owning(training: TrainingSet) -> Events:
    """The reviews and purchases."""
    is_owning = training.actions.is_owning()
    return training.actions.events if is_owning.all() else training.actions.events.at(is_owning)


def by_owner(training: TrainingSet, events: Events, values: Any = 1.0) -> csr_array:
    """The sum of the events' values for each owner and item."""
    shape = len(training.actions.users), training.item_count
    return matrices.from_pairs(events.owners, events.items, shape, values)


@memoised
def chosen(training: TrainingSet) -> csr_array:
    """1 for each owner and each item that they own."""
    return csr_array(by_owner(training, owning(training)).sign())


@memoised
def owner_counts(training: TrainingSet) -> NDArray[np.int64]:
    return np.bincount(chosen(training).indices, minlength=training.item_count)


@memoised
def is_known(training: TrainingSet) -> NDArray[np.bool_]:
    """Which items anyone has done anything with."""
    return np.bincount(training.actions.events.items, minlength=training.item_count) > 0

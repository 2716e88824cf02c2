"""Hide some rows, and see what the signals of the others say about them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from whyrec.data.corpus import DISLIKED_BELOW
from whyrec.models.blend.build import build_signals
from whyrec.models.blend.learning import Examples
from whyrec.models.blend.settings import BlendSettings
from whyrec.models.blend.signals import Signals
from whyrec.models.training_data import TrainingData
from whyrec.ranking import Histories, metrics, random_split, time_split

# A small corpus gives few examples in a fold, and its folds are cheap, so it gets more of them.
RANDOM_PARTS, MOST_RANDOM_FOLDS = 8, 7
ROWS_FOR_ALL_FOLDS, MOST_USERS = 300_000, 20_000
# Users that one network learns from, which bounds the memory for their signals.
MOST_EXAMPLES = 14_000
TIME_FOLDS = ((0.87, 1.0), (0.78, 0.91), (0.69, 0.82))
_BLOCK = 512


class Fold(NamedTuple):
    goal: str
    """"else" for what else a user would like, and "next" for what they will want next."""
    known_rows: NDArray[np.bool_]
    held_out: Histories
    quota: int
    """How many examples it is to give at most."""


class Lesson(NamedTuple):
    """What one fold teaches."""

    names: list[str]
    examples: Examples
    user_facts: NDArray[np.float32]
    """Of a sample of the fold's known users, beside whether each has a held-out row."""
    came_back: NDArray[np.bool_]


def learn_from(
    fold: Fold,
    data: TrainingData,
    words: csr_array | None,
    settings: BlendSettings,
    rng: np.random.Generator,
    seed: int,
) -> Lesson:
    known = data.subset(fold.known_rows)
    rows = None if words is None else words[np.flatnonzero(fold.known_rows)]
    signals = build_signals(known, rows, settings, seed)
    users = np.flatnonzero(known.histories.lengths * (fold.goal == "next"))
    came_back = fold.held_out.lengths[users] > 0
    # Each kind is thinned by itself, so that a few who came back are never all missed.
    step = len(users) // MOST_USERS + 1
    users = np.r_[users[came_back][::step], users[~came_back][::step]]
    return Lesson(
        signals.names,
        _examples(signals, known, fold, settings, rng),
        signals.users(known.histories.take(users)).facts,
        fold.held_out.lengths[users] > 0,
    )


def _fold_count(data: TrainingData, most: int) -> int:
    return min(most, max(1, ROWS_FOR_ALL_FOLDS // max(len(data.row_items), 1)))


def random_folds(data: TrainingData, rng: np.random.Generator) -> Iterator[Fold]:
    histories, count = data.histories, _fold_count(data, MOST_RANDOM_FOLDS)
    parts = random_split(histories.owners, [1] * RANDOM_PARTS, rng)
    for part in range(RANDOM_PARTS - count, RANDOM_PARTS):
        users = rng.permutation(np.unique(histories.owners[parts == part]))[:MOST_USERS]
        if len(users):
            hidden = (parts == part) & np.isin(histories.owners, users)
            known = np.ones(len(data.row_items), bool)
            known[data.entry_rows[hidden]] = False
            yield Fold("else", known, histories.where(hidden), MOST_EXAMPLES // count)


def time_folds(data: TrainingData) -> Iterator[Fold]:
    count = _fold_count(data, len(TIME_FOLDS))
    for start, end in TIME_FOLDS[:count]:
        parts = time_split(data.row_days, (start, end - start, 1 - end))
        held_out = data.histories.where(parts[data.entry_rows] == 1)
        if len(held_out.items) and (data.row_users[parts == 0] >= 0).any():
            yield Fold("next", parts == 0, held_out, MOST_EXAMPLES // count)


def _examples(
    signals: Signals,
    known: TrainingData,
    fold: Fold,
    settings: BlendSettings,
    rng: np.random.Generator,
) -> Examples:
    """The shortlists that hold a held-out item, with their signals."""
    held_out = fold.held_out
    users = np.flatnonzero((held_out.lengths > 0) & (known.histories.lengths > 0))
    users = rng.permutation(users)[:MOST_USERS]
    # An item with no known row is in the catalogue only because it is held out, which would leak.
    reviewed = np.r_[np.bincount(known.row_items, minlength=known.item_count) > 0, False]
    most, size = min(fold.quota, len(users)), min(settings.shortlist, signals.item_count)
    values = np.empty((most, len(signals.names), size), np.float32)
    targets, padding = np.empty((2, most, size), np.float32)
    count = 0
    for block in np.array_split(users, len(users) // _BLOCK + 1):
        seen, hidden = known.histories.take(block), held_out.take(block)
        candidates, _ = signals.shortlists(signals.users(seen), seen, size)
        worth = np.where(hidden.ratings < DISLIKED_BELOW, settings.disliked_weight, 1)
        worth = worth / hidden.lengths[hidden.owners] ** 0.7
        # The networks are not to win back what a bad rating costs an item.
        worth *= np.exp(signals.arrays["bad_rating"][hidden.items])
        gains = metrics.gains(candidates, hidden, worth) * reviewed[candidates]
        useful = np.flatnonzero(gains.any(axis=1))[: most - count]
        rows, candidates = slice(count, count := count + len(useful)), candidates[useful]
        targets[rows], padding[rows] = gains[useful], np.where(reviewed[candidates], 0, -np.inf)
        signals.fill(signals.users(seen.take(useful)), candidates, values[rows])
        if count == most:
            break
    return Examples(values[:count], targets[:count], padding[:count])


def aligned(lesson: Lesson, names: list[str]) -> Lesson:
    """With the final model's signals. One that the fold lacked is 0."""
    if lesson.names == names:
        return lesson
    found = lesson.examples.values
    values = np.zeros((len(found), len(names), found.shape[2]), np.float32)
    for name in set(names) & set(lesson.names):
        values[:, names.index(name)] = found[:, lesson.names.index(name)]
    return lesson._replace(names=names, examples=lesson.examples._replace(values=values))

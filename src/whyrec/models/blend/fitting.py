"""Fit the mixing networks on rows hidden from the signals, then build the signals on all rows."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from whyrec import progress
from whyrec.data.corpus import DISLIKED_BELOW
from whyrec.models.base import Arrays
from whyrec.models.blend import content, goals, network
from whyrec.models.blend.build import build_signals, has_times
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
# All of a time fold's users choose from the same few trending items, so it holds less information.
NEXT_PENALTY = 5
# Where the weights start, and stay if there is too little data to say better.
GUESS = {
    "together": 0.5,
    "count": 0.3,
    "ease": 0.2,
    "text": 0.2,
    "attributes": 0.3,
    "links_to": 0.3,
    "popularity": 0.3,
    "mean_rating": 0.3,
}
SHARE_SAMPLE = 3000
_BLOCK = 256


class Fold(NamedTuple):
    goal: str
    """"else" for what else a user would like, and "next" for what they will want next."""
    known_rows: NDArray[np.bool_]
    held_out: Histories
    quota: int
    """How many examples it is to give at most."""


class Lesson(NamedTuple):
    """What one fold teaches."""

    goal: str
    names: list[str]
    examples: network.Examples
    user_facts: NDArray[np.float32]
    """Of a sample of the fold's known users, beside whether each has a held-out row."""
    came_back: NDArray[np.bool_]


def fit_blend(
    data: TrainingData, settings: BlendSettings, seed: int
) -> tuple[BlendSettings, Arrays, dict[str, Any]]:
    rng = np.random.default_rng(seed)
    timed = "time" not in settings.without and settings.next_share != 0 and has_times(data)
    folds = [*_random_folds(data, rng), *(_time_folds(data) if timed else ())]
    words = None if "text" in settings.without else content.review_words(data)
    lessons = []
    with progress.task("Learning from held-out reviews", len(folds) + 1) as advance:
        for fold in folds:
            lessons.append(_learn_from(fold, data, words, settings, rng, seed))
            advance(1)
        signals = build_signals(data, words, settings, seed)
        advance(1)

    guess = np.array([GUESS.get(name, 0) for name in signals.names], np.float32)
    arrays, networks, samples, sizes = dict(signals.arrays), [], [], {}
    for goal, penalty in (("else", 1), ("next", NEXT_PENALTY)):
        joined = _joined([each for each in lessons if each.goal == goal], signals, settings)
        if goal == "else" or len(joined.targets):
            step = len(joined.targets) // SHARE_SAMPLE + 1
            samples.append(network.Examples(*(array[::step].copy() for array in joined)))
            networks.append(network.train(joined, guess, penalty * settings.penalty, rng))
            arrays |= {f"{goal}.{name}": array for name, array in networks[-1]._asdict().items()}
            sizes[goal] = len(joined.targets)
    if "next" in sizes:
        ahead = [each for each in lessons if each.goal == "next"]
        arrays["return_weights"] = weights = goals.fit_returns(
            np.hstack([each.user_facts for each in ahead]),
            np.hstack([each.came_back for each in ahead]),
        )
        if settings.next_share is None:
            share = goals.choose_next_share(networks, samples, signals.names, weights)
            settings = settings.model_copy(update={"next_share": share})
    return settings, arrays, signals.notes | {"validation_users": sizes}


def _learn_from(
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
        fold.goal,
        signals.names,
        _examples(signals, known, fold, settings, rng),
        signals.query(known.histories.take(users)).facts,
        fold.held_out.lengths[users] > 0,
    )


def _fold_count(data: TrainingData, most: int) -> int:
    return min(most, max(1, ROWS_FOR_ALL_FOLDS // len(data.row_items)))


def _random_folds(data: TrainingData, rng: np.random.Generator) -> Iterator[Fold]:
    histories, count = data.histories, _fold_count(data, MOST_RANDOM_FOLDS)
    parts = random_split(histories.owners, [1] * RANDOM_PARTS, rng)
    for part in range(RANDOM_PARTS - count, RANDOM_PARTS):
        users = rng.permutation(np.unique(histories.owners[parts == part]))[:MOST_USERS]
        if len(users):
            hidden = (parts == part) & np.isin(histories.owners, users)
            known = np.ones(len(data.row_items), bool)
            known[data.entry_rows[hidden]] = False
            yield Fold("else", known, histories.where(hidden), MOST_EXAMPLES // count)


def _time_folds(data: TrainingData) -> Iterator[Fold]:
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
) -> network.Examples:
    """The shortlists that hold a held-out item, with their signals."""
    held_out, wanted = fold.held_out, fold.quota
    users = np.flatnonzero((held_out.lengths > 0) & (known.histories.lengths > 0))
    users = rng.permutation(users)[:MOST_USERS]
    # An item with no known row is in the catalogue only because it is held out, which would leak.
    reviewed = np.r_[np.bincount(known.row_items, minlength=known.item_count) > 0, False]
    blocks = []
    for block in np.array_split(users, len(users) // _BLOCK + 1):
        query, hidden = signals.query(known.histories.take(block)), held_out.take(block)
        candidates, _ = signals.shortlists(query, settings.shortlist)
        worth = (
            np.where(hidden.ratings < DISLIKED_BELOW, settings.disliked_weight, 1)
            / hidden.lengths[hidden.owners] ** 0.7
        )
        # The networks are not to win back what a bad rating costs an item.
        worth *= np.exp(signals.arrays["bad_rating"][hidden.items])
        targets = (metrics.gains(candidates, hidden, worth) * reviewed[candidates]).astype(
            np.float32
        )
        padding = np.where(reviewed[candidates], np.float32(0), np.float32(-np.inf))
        useful = targets.any(axis=1)
        blocks.append(
            (
                signals.values(query, candidates).transpose(1, 2, 0)[useful],
                targets[useful],
                padding[useful],
            )
        )
        if (wanted := wanted - int(useful.sum())) <= 0:
            break
    return network.Examples(*map(np.concatenate, zip(*blocks, strict=True)))


def _joined(lessons: list[Lesson], signals: Signals, settings: BlendSettings) -> network.Examples:
    """All folds' examples, with the final model's signals. One that a fold lacked is 0 there."""
    shape = (
        sum(len(each.examples.targets) for each in lessons),
        min(settings.shortlist, signals.item_count),
    )
    joined = network.Examples(
        np.zeros((*shape, len(signals.names)), np.float32),
        np.zeros(shape, np.float32),
        np.zeros(shape, np.float32),
    )
    first = 0
    for _, names, found, *_ in lessons:
        rows = slice(first, first := first + len(found.targets))
        joined.targets[rows], joined.padding[rows] = found.targets, found.padding
        if names == signals.names:
            joined.values[rows] = found.values
        else:
            for name in set(names) & set(signals.names):
                joined.values[rows, :, signals.names.index(name)] = found.values[
                    ..., names.index(name)
                ]
    return joined

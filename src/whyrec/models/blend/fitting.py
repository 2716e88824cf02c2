"""Fit the mixing networks on rows that are hidden from the signals, then build the signals on all."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyrec import progress
from whyrec.data.corpus import DISLIKED_BELOW
from whyrec.models.base import Arrays
from whyrec.models.blend import content, layout, network
from whyrec.models.blend.build import build_signals, has_times
from whyrec.models.blend.settings import BlendSettings
from whyrec.models.blend.signals import Signals, return_terms
from whyrec.models.training_data import TrainingData
from whyrec.ranking import Histories, metrics, random_split, time_split

# A small corpus gives few examples in a fold, and its folds are cheap, so it gets more of them.
RANDOM_PARTS, MOST_RANDOM_FOLDS = 8, 7
ROWS_FOR_ALL_FOLDS, MOST_USERS = 220_000, 20_000
TIME_FOLDS = ((0.85, 1.0), (0.72, 0.87))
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
_BLOCK = 256


class Fold(NamedTuple):
    goal: str
    """"else" for what else a user would like, and "next" for what they will want next."""
    known_rows: NDArray[np.bool_]
    held_out: Histories


def fit_blend(
    data: TrainingData, settings: BlendSettings, seed: int
) -> tuple[Arrays, dict[str, Any]]:
    rng = np.random.default_rng(seed)
    timed = "time" not in settings.without and settings.next_share > 0 and has_times(data)
    folds = [*_random_folds(data, rng), *(_time_folds(data) if timed else ())]
    words = None if "text" in settings.without else content.review_words(data)
    if settings.aspect_signals:
        data.read_spans()  # first, so that its progress shows by itself
    lessons: dict[str, list[tuple[list[str], network.Examples]]] = {"else": [], "next": []}
    returns = []
    with progress.task("Learning from held-out reviews", len(folds) + 2) as advance:
        for fold in folds:
            known = data.subset(fold.known_rows)
            rows = None if words is None else words[np.flatnonzero(fold.known_rows)]
            signals = build_signals(known, rows, settings, seed)
            lessons[fold.goal].append(
                (signals.names, examples(signals, known, fold.held_out, settings, rng))
            )
            if fold.goal == "next" and signals.dated:
                returns.append(_who_returned(signals, known.histories, fold.held_out))
            del signals, known, rows
            advance(1)
        signals = build_signals(data, words, settings, seed)
        advance(1)
        guess = np.array([GUESS.get(name, 0) for name in signals.names], np.float32)
        arrays, sizes = dict(signals.arrays), {}
        for goal, parts in lessons.items():
            if goal == "else" or any(len(found.targets) for _, found in parts):
                joined = _joined(parts, signals, settings)
                penalty = settings.penalty * (NEXT_PENALTY if goal == "next" else 1)
                fitted = network.train(joined, guess, penalty, rng)
                arrays |= {f"{goal}.{name}": array for name, array in fitted._asdict().items()}
                sizes[goal] = len(joined.targets)
        arrays["return_weights"] = _fit_returns(returns)
        advance(1)
    return arrays, signals.notes | {"validation_users": sizes}


def _fold_count(data: TrainingData, most: int) -> int:
    return min(most, max(1, ROWS_FOR_ALL_FOLDS // len(data.row_items)))


def _random_folds(data: TrainingData, rng: np.random.Generator) -> Iterator[Fold]:
    histories, count = data.histories, _fold_count(data, MOST_RANDOM_FOLDS)
    parts = random_split(histories.owners, [1] * RANDOM_PARTS, rng)
    for part in range(RANDOM_PARTS - count, RANDOM_PARTS):
        users = rng.permutation(np.unique(histories.owners[parts == part]))[: MOST_USERS // count]
        if len(users):
            hidden = (parts == part) & np.isin(histories.owners, users)
            known = np.ones(len(data.row_items), bool)
            known[data.entry_rows[hidden]] = False
            yield Fold("else", known, histories.where(hidden))


def _time_folds(data: TrainingData) -> Iterator[Fold]:
    for start, end in TIME_FOLDS[: _fold_count(data, len(TIME_FOLDS))]:
        parts = time_split(data.row_days, (start, end - start, 1 - end))
        held_out = data.histories.where(parts[data.entry_rows] == 1)
        if len(held_out.items) and (data.row_users[parts == 0] >= 0).any():
            yield Fold("next", parts == 0, held_out)


def examples(
    signals: Signals,
    known: TrainingData,
    held_out: Histories,
    settings: BlendSettings,
    rng: np.random.Generator,
) -> network.Examples:
    """The shortlists that hold a held-out item, with their signals."""
    users = np.flatnonzero((held_out.lengths > 0) & (known.histories.lengths > 0))
    users = np.sort(rng.permutation(users)[:MOST_USERS])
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
    return network.Examples(*map(np.concatenate, zip(*blocks, strict=True)))


def _joined(
    parts: list[tuple[list[str], network.Examples]], signals: Signals, settings: BlendSettings
) -> network.Examples:
    """All folds' examples, with the final model's signals. One that a fold lacked is 0 there."""
    shape = (
        sum(len(found.targets) for _, found in parts),
        min(settings.shortlist, signals.item_count),
    )
    joined = network.Examples(
        np.zeros((*shape, len(signals.names)), np.float32),
        np.zeros(shape, np.float32),
        np.zeros(shape, np.float32),
    )
    first = 0
    for names, found in parts:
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


def _who_returned(
    signals: Signals, known: Histories, held_out: Histories
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    users = np.flatnonzero(known.lengths)
    users = users[:: len(users) // MOST_USERS + 1]
    return return_terms(signals.query(known.take(users)).facts).T, held_out.lengths[users] > 0


def _fit_returns(
    returns: list[tuple[NDArray[np.float32], NDArray[np.bool_]]],
) -> NDArray[np.float32]:
    """Poisson regression for a user's chance of coming back, as a multiple of the average user's."""
    from sklearn.linear_model import PoissonRegressor

    if not any(came_back.any() for _, came_back in returns):
        return np.zeros(
            len(return_terms(np.zeros((len(layout.USER_FACTS), 1), np.float32))), np.float32
        )
    terms, came_back = map(np.concatenate, zip(*returns, strict=True))
    fitted = PoissonRegressor(
        alpha=2 / len(terms), fit_intercept=False, solver="newton-cholesky"
    ).fit(terms.astype(float), came_back / came_back.mean())
    return np.asarray(fitted.coef_, np.float32)

"""Score a model on rows set aside from its training data, and choose its settings by that."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from whyrec import progress
from whyrec.models.base import SettingsT
from whyrec.models.training_data import TrainingData
from whyrec.ranking import Histories, metrics, rank_all
from whyrec.ranking.topk import Scores

MOST_USERS = 20_000
RANDOM_SHARE, LATEST_SHARE = 0.2, 0.15
Fit = Callable[[TrainingData, SettingsT], Callable[[Histories], Scores]]
Slices = dict[str, tuple[TrainingData, Histories]]


def validate(
    score: Callable[[Histories], Scores],
    known: Histories,
    held_out: Histories,
    item_count: int,
    metric: Literal["ndcg", "recall"] = "ndcg",
    k: int = 20,
) -> float:
    """The mean over users who have both known and held-out items, or 0 if there are none."""
    each = _each_user(score, known, held_out, item_count, metric, k)
    return float(each.mean()) if len(each) else 0.0


def _each_user(
    score: Callable[[Histories], Scores],
    known: Histories,
    held_out: Histories,
    item_count: int,
    metric: Literal["ndcg", "recall"] = "ndcg",
    k: int = 20,
) -> NDArray[np.float64]:
    users = np.flatnonzero((held_out.lengths > 0) & (known.lengths > 0))
    if not len(users):
        return np.zeros(0)
    users = users[:: len(users) // MOST_USERS + 1]
    known, held_out = known.take(users), held_out.take(users)
    with progress.shown_by(None):
        lists = rank_all(score, known, item_count, k)
    measure = metrics.ndcg if metric == "ndcg" else metrics.recall
    return measure(metrics.gains(lists.items, held_out), held_out.lengths, k)


def slices(data: TrainingData, seed: int) -> Slices:
    """Training rows and held-out ones, by the kind of split that the data's goal calls for.

    It is `latest` where times allow, and else `random`. There is none if no user would have rows
    on both sides.
    """

    def is_usable(rest: TrainingData, held_out: Histories) -> bool:
        return bool((rest.histories.lengths * held_out.lengths).any())

    if data.goal == "next" and is_usable(*(latest := data.hold_out_latest(LATEST_SHARE))):
        return {"latest": latest}
    at_random = data.hold_out_at_random(RANDOM_SHARE, np.random.default_rng(seed))
    return {"random": at_random} if is_usable(*at_random) else {}


def choose_unset(
    settings: SettingsT,
    grid: Mapping[str, Sequence[object]],
    data: TrainingData | Slices,
    fit: Fit[SettingsT],
    seed: int,
) -> SettingsT:
    """Give each setting that is None a value from its ordered values in `grid`.

    This is a coordinate search. It starts in the middle of the grid, and steps on while that raises
    NDCG's geometric mean over the slices. `fit` gets a slice's training rows and complete settings,
    and returns the model's `score`.
    """
    names = [name for name in grid if getattr(settings, name) is None]
    if not names:
        return settings
    parts = slices(data, seed) if isinstance(data, TrainingData) else data

    def at(indices: tuple[int, ...]) -> SettingsT:
        values = {name: grid[name][index] for name, index in zip(names, indices, strict=True)}
        return settings.model_copy(update=values)

    @cache
    def objective(indices: tuple[int, ...]) -> float:
        total = 0.0
        for rest, held_out in parts.values():
            with progress.shown_by(None):
                ndcg = validate(fit(rest, at(indices)), rest.histories, held_out, rest.item_count)
            total += math.log(ndcg + 1e-6)
        advance(1)
        return total

    best, previous = tuple(len(grid[name]) // 2 for name in names), None
    with progress.task(f"Choosing {' and '.join(names)}") as advance:
        while best != previous:
            previous = best
            for axis, name in enumerate(names):
                for step in (1, -1):
                    while 0 <= best[axis] + step < len(grid[name]):
                        moved = (*best[:axis], best[axis] + step, *best[axis + 1 :])
                        if objective(moved) <= objective(best):
                            break
                        best = moved
    return at(best)


def is_surely_better(one: SettingsT, other: SettingsT, parts: Slices, fit: Fit[SettingsT]) -> bool:
    """Whether `one` loses on no slice, and gains over all by more than twice the standard error."""
    gains = []
    for rest, held_out in parts.values():
        ours, theirs = (
            _each_user(fit(rest, settings), rest.histories, held_out, rest.item_count)
            for settings in (one, other)
        )
        gains.append(ours - theirs)
    if not gains or any(each.sum() < 0 for each in gains):
        return False
    pooled = np.concatenate(gains)
    return bool(pooled.mean() > 2 * pooled.std() / math.sqrt(len(pooled)))

"""Which networks a corpus calls for, and which folds each is to learn from."""

from typing import NamedTuple

import numpy as np

from whyrec.models.base import Slot
from whyrec.models.blend import content, folds
from whyrec.models.blend.folds import Fold
from whyrec.models.blend.settings import BlendSettings
from whyrec.models.blend.training_set import TrainingSet
from whyrec.models.training_data import TrainingData

# With fewer returning customers than this in all time folds, random folds are added to them.
FEWEST_RETURNING = 200
# Time folds get a stronger penalty. Their users all choose among the same trending items, so their
# examples are far from independent.
TIME_PENALTY = 5


class Task(NamedTuple):
    """One network to train."""

    slot: Slot
    folds: list[Fold]
    penalty: float
    share: float = 1.0
    """Its part in the slot's mixture."""


def training_set_of(data: TrainingData, settings: BlendSettings, seed: int) -> TrainingSet:
    """The training set, with `next_share` resolved and the derived groups of signals added."""
    training = TrainingSet(data, settings, seed)
    share = settings.next_share
    if share is None:
        share = float(data.goal == "next" and "time" in training.has)
    training.settings = settings.model_copy(update={"next_share": share})
    derived = {
        "content": training.has & {"text", "titles", "attributes"},
        "links": content.has_links(training),
        # "hindsight" signals, such as demand at the time of a user's actions, suit only random
        # splits.
        "hindsight": share < 1,
    }
    training.has |= {name for name, is_there in derived.items() if is_there}
    return training


def tasks_for(training: TrainingSet, rng: np.random.Generator) -> list[Task]:
    penalty, is_timed = training.settings.penalty, "time" in training.has
    share = (training.settings.next_share or 0.0) * is_timed
    by_time = list(folds.time_folds(training)) if is_timed else []
    tasks = []
    if share > 0:
        returning = sum(fold.returning(training.actions.events.owners) for fold in by_time)
        more = [] if returning >= FEWEST_RETURNING else list(folds.random_folds(training, rng, 3))
        tasks.append(Task("new", by_time + more, TIME_PENALTY * penalty, share))
    if share < 1:
        at_random = list(folds.random_folds(training, rng, folds.RANDOM_PARTS - 1))
        tasks.append(Task("new", at_random, penalty, 1 - share))
    slots: dict[Slot, str] = {"again": "repeats", "together": "baskets"}
    if wanted := [slot for slot, group in slots.items() if group in training.has]:
        by_basket = by_time or list(folds.basket_folds(training, rng))
        tasks += [Task(slot, by_basket, penalty) for slot in wanted]
    return tasks

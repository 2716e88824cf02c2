"""Which networks a corpus calls for, and which folds each is to learn from."""

from typing import NamedTuple

import numpy as np

from whyrec.models.base import Slot
from whyrec.models.blend import content, folds
from whyrec.models.blend.evidence import Evidence
from whyrec.models.blend.folds import Fold
from whyrec.models.blend.settings import BlendSettings
from whyrec.models.training_data import TrainingData

# With fewer returning customers than this in all time folds, random folds are added to them.
FEWEST_RETURNING = 200
# The users of one time fold all choose among the same trending items, so it holds less information.
TIME_PENALTY = 5


class Task(NamedTuple):
    """One network to train."""

    slot: Slot
    folds: list[Fold]
    penalty: float
    share: float = 1.0
    """Its part in the slot's mixture."""


def evidence_of(data: TrainingData, settings: BlendSettings, seed: int) -> Evidence:
    """With `next_share` settled, and the groups that follow from the others."""
    evidence = Evidence(data, settings, seed)
    share = settings.next_share
    if share is None:
        share = float(data.goal == "next" and "time" in evidence.has)
    evidence.settings = settings.model_copy(update={"next_share": share})
    derived = {
        "content": evidence.has & {"text", "titles", "attributes"},
        "links": content.has_links(evidence),
        # Only a network that fills gaps in the past can use the demand at the time of a history.
        "hindsight": share < 1,
    }
    evidence.has |= {name for name, is_there in derived.items() if is_there}
    return evidence


def tasks_for(evidence: Evidence, rng: np.random.Generator) -> list[Task]:
    penalty, is_timed = evidence.settings.penalty, "time" in evidence.has
    share = (evidence.settings.next_share or 0.0) * is_timed
    by_time = list(folds.time_folds(evidence)) if is_timed else []
    tasks = []
    if share > 0:
        returning = sum(fold.returning(evidence.actions.events.owners) for fold in by_time)
        more = [] if returning >= FEWEST_RETURNING else list(folds.random_folds(evidence, rng, 3))
        tasks.append(Task("new", by_time + more, TIME_PENALTY * penalty, share))
    if share < 1:
        at_random = list(folds.random_folds(evidence, rng, folds.RANDOM_PARTS - 1))
        tasks.append(Task("new", at_random, penalty, 1 - share))
    slots: dict[Slot, str] = {"again": "repeats", "together": "baskets"}
    if wanted := [slot for slot, group in slots.items() if group in evidence.has]:
        by_basket = by_time or list(folds.basket_folds(evidence, rng))
        tasks += [Task(slot, by_basket, penalty) for slot in wanted]
    return tasks

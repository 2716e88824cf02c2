"""Score a model on rows that were set aside from its training data."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from whyrec import progress
from whyrec.ranking import Histories, metrics, rank_all
from whyrec.ranking.topk import Scores

MOST_USERS = 20_000


def validate(
    score: Callable[[Histories], Scores],
    known: Histories,
    held_out: Histories,
    item_count: int,
    metric: Literal["ndcg", "recall"] = "ndcg",
    k: int = 20,
) -> float:
    """The mean over users who have both known and held-out items, or 0 if there are none."""
    users = np.flatnonzero((held_out.lengths > 0) & (known.lengths > 0))
    if not len(users):
        return 0.0
    users = users[:: len(users) // MOST_USERS + 1]
    known, held_out = known.take(users), held_out.take(users)
    with progress.shown_by(None):
        lists = rank_all(score, known, item_count, k)
    measure = metrics.ndcg if metric == "ndcg" else metrics.recall
    return float(measure(metrics.gains(lists.items, held_out), held_out.lengths, k).mean())

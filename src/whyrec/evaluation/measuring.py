"""Every metric of one ranker, for each user, a block of users at a time."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from whyrec import progress
from whyrec.data.corpus import LIKED_FROM
from whyrec.evaluation.entrants import FittedEntrant
from whyrec.evaluation.holdout import Holdout
from whyrec.ranking import Histories, metrics
from whyrec.ranking.topk import BLOCK_SCORES, hide

PerUser = dict[str, NDArray[np.float64]]
USERS_AT_ONCE = 4096


def ranked_lists(ranker: FittedEntrant, holdout: Holdout, k: int) -> NDArray[np.int32]:
    """Each tested user's list, without their validation items."""
    lists = np.full((len(holdout.known), k), -1, np.int32)
    with progress.task(f"Ranking with {ranker.label}", len(lists)) as advance:
        for first in range(0, len(lists), USERS_AT_ONCE):
            stop = first + USERS_AT_ONCE
            withheld = holdout.withheld.between(first, stop)
            with progress.shown_by(None):
                longer = ranker.lists(
                    holdout.known.between(first, stop), k + int(withheld.lengths.max())
                )
            # The sort moves validation items to the end, and keeps the others' order.
            dropped = metrics.gains(longer, withheld) > 0
            order = np.argsort(dropped, axis=1, kind="stable")[:, :k]
            block = np.take_along_axis(np.where(dropped, -1, longer), order, axis=1)
            lists[first:stop, : block.shape[1]] = block
            advance(len(block))
    return lists


def list_metrics(
    lists: NDArray[np.int32], held_out: Histories, holdout: Holdout, ks: Sequence[int]
) -> tuple[PerUser, dict[str, float]]:
    """Metrics of each user's list, and of all the lists together."""
    hits = metrics.gains(lists, held_out)
    liked = held_out.where(held_out.ratings >= LIKED_FROM)
    liked_hits, liked_counts = metrics.gains(lists, liked), np.maximum(liked.lengths, 1)
    # NaN leaves a user with no well-rated test row out of the mean.
    likes_any = np.where(liked.lengths > 0, 1, np.nan)
    in_catalogue = (lists >= 0) & (lists < holdout.train.item_count)
    items = np.where(in_catalogue, lists, 0)
    rated = not np.isnan(holdout.train.row_ratings).all()
    per_user: PerUser = {}
    overall: dict[str, float] = {}
    for k in ks:
        listed, top = in_catalogue[:, :k], items[:, :k]
        found = {
            "ndcg": metrics.ndcg(hits, held_out.lengths, k),
            "recall": metrics.recall(hits, held_out.lengths, k),
            "precision": metrics.precision(hits, k),
            "hit_rate": metrics.hit_rate(hits, k),
            "mrr": metrics.reciprocal_rank(hits, k),
            "graded_ndcg": metrics.graded_ndcg(lists, held_out, k),
            "liked_ndcg": likes_any * metrics.ndcg(liked_hits, liked_counts, k),
            "liked_recall": likes_any * metrics.recall(liked_hits, liked_counts, k),
        }
        if holdout.allowed is None:
            found["popularity"] = _mean_where(listed, holdout.item_rows[top])
            if rated:
                found["mean_rating"] = _mean_where(listed, holdout.item_ratings[top])
        per_user |= {f"{name}@{k}": values for name, values in found.items()}
        shown = np.bincount(top[listed], minlength=holdout.train.item_count)
        shown = shown if holdout.allowed is None else shown[holdout.allowed]
        overall |= {f"coverage@{k}": float(np.mean(shown > 0)), f"gini@{k}": metrics.gini(shown)}
    return per_user, overall


def user_metrics(ranker: FittedEntrant, holdout: Holdout, ks: Sequence[int]) -> PerUser:
    """The metrics of each user's list, ranking every item."""
    return list_metrics(ranked_lists(ranker, holdout, max(ks)), holdout.held_out, holdout, ks)[0]


def score_metrics(ranker: FittedEntrant, holdout: Holdout) -> PerUser:
    """The metrics that need a score for every item."""
    if ranker.score is None:
        return {}
    count, allowed = holdout.train.item_count, holdout.allowed
    size = max(16, BLOCK_SCORES // count)
    blocks = defaultdict(list)
    with progress.task(f"Scoring with {ranker.label}", len(holdout.known)) as advance:
        for first in range(0, len(holdout.known), size):
            known, withheld, held_out = (
                histories.between(first, first + size)
                for histories in (holdout.known, holdout.withheld, holdout.held_out)
            )
            scores = hide(ranker.score(known), known, allowed, holdout.repeats)
            hide(scores, withheld.where(withheld.items < count))
            blocks["auc"].append(metrics.auc(scores, held_out))
            scored = held_out.where(held_out.items < count)
            blocks["order_ndcg"].append(
                metrics.order_ndcg(scores[scored.owners, scored.items], scored)
            )
            advance(len(known))
    return {name: np.concatenate(values) for name, values in blocks.items()}


def _mean_where(kept: NDArray[np.bool_], values: NDArray[np.number]) -> NDArray[np.float64]:
    return metrics.share(values.sum(axis=1, where=kept), kept.sum(axis=1))

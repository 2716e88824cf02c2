"""Many customers' lists at once, as a table."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from whyrec.data.corpus import positions
from whyrec.live.state import LiveState
from whyrec.models.scoring import SlotScorer
from whyrec.models.training_data import TrainingData
from whyrec.query.attributes import Mask
from whyrec.query.ranker import Ranker, slot_for
from whyrec.ranking import Histories, Lists, Repeats, rank_all


def all_lists(
    live: LiveState,
    ranker: Ranker,
    users: list[str] | None,
    k: int,
    allowed: Mask,
    repeats: Repeats,
) -> pl.DataFrame:
    """`user`, `item`, `rank` and `score`, in the order of the users' ids."""
    scorer, item_ids = ranker.scorer(slot_for(repeats)), live.snapshot.data.item_ids
    scorer.warm()
    tables = []
    for ids, histories in histories_now(live, users):
        for model, chosen in ((scorer, ~histories.is_empty), (ranker.fallback, histories.is_empty)):
            if chosen.any():
                some = histories if chosen.all() else histories.take(np.flatnonzero(chosen))
                lists = ranked(model, some, k, allowed, repeats)
                tables.append(_table(ids.filter(chosen), item_ids, lists))
    if not tables:
        nothing = Lists(np.empty((0, 1), np.int32), np.empty((0, 1), np.float32))
        return _table(item_ids.clear(), item_ids, nothing)
    table = pl.concat(tables)
    return table if table["user"].is_sorted() else table.sort("user", maintain_order=True)


def ranked(
    model: SlotScorer, histories: Histories, k: int, allowed: Mask, repeats: Repeats = "exclude"
) -> Lists:
    mask = None if allowed.all() else allowed
    return rank_all(model.score, histories, len(allowed), k, mask, model.shortlist, repeats)


def histories_now(
    live: LiveState, users: list[str] | None
) -> Iterator[tuple[pl.Series, Histories]]:
    """Ids and histories: of the customers who are as they were fitted, and then of the others."""
    data = live.snapshot.data
    changed, theirs = live.changed_customers()
    kept = ~data.user_ids.is_in(changed).to_numpy() & ~data.histories.is_empty
    if users is not None:
        kept &= data.user_ids.is_in(users).to_numpy()
    fitted = data.histories if kept.all() else data.histories.take(np.flatnonzero(kept))
    yield data.user_ids.filter(kept), fitted

    ids = theirs.user_ids if users is None else theirs.user_ids.filter(theirs.user_ids.is_in(users))
    if len(ids):
        wanted = pl.col("user").is_in(ids.implode()), pl.col("item").is_in(data.item_ids.implode())
        now = TrainingData(
            replace(
                theirs, reviews=theirs.reviews.filter(wanted), events=theirs.events.filter(wanted)
            )
        )
        now.user_ids, now.item_ids = ids, data.item_ids
        places = np.where(ids.is_in(live.erased_users()), -1, positions(ids, data.user_ids))
        yield ids, replace(now.histories, users=places.astype(np.int32), edited=True)


def _table(users: pl.Series, item_ids: pl.Series, lists: Lists) -> pl.DataFrame:
    count, k = lists.items.shape
    items = lists.items.ravel()
    table = pl.select(
        user=pl.lit(users).gather(np.arange(count, dtype=np.uint32).repeat(k)),
        item=pl.lit(item_ids).gather(np.maximum(items, 0).view(np.uint32)),
        rank=np.tile(np.arange(1, k + 1, dtype=np.int32), count),
        score=lists.scores.ravel(),
    )
    return table.filter(items >= 0)

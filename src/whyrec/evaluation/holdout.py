"""Training data, and the rows that were kept from it, in the integer ids that a model will use."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.data import Corpus, Source
from whyrec.data.corpus import positions
from whyrec.data.messages import counted
from whyrec.errors import InputError
from whyrec.evaluation import splitting
from whyrec.evaluation.splitting import LEAVE_ONE_OUT, TRAIN, Split
from whyrec.evaluation.tasks import check_task, split_orders
from whyrec.models.base import Slot
from whyrec.models.popular import mean_ratings
from whyrec.models.training_data import Goal, TrainingData
from whyrec.ranking import Histories, Repeats

_PAIR = ["user", "item"]
_GOALS: dict[str, Goal] = {
    "time": "next",
    LEAVE_ONE_OUT: "next",
    "random": "random",
    "items": "random",
}


class Holdout:
    """`known`, `withheld` and `held_out` each have a history for every user who is tested.

    Test items that are not in the training catalogue are numbered after its last item.
    """

    def __init__(
        self,
        train: TrainingData,
        test: pl.DataFrame,
        description: str,
        validation: pl.DataFrame | None = None,
        *,
        among_test_items: bool = False,
        task: Slot = "new",
        seed: int = 0,
    ) -> None:
        self.train, self.description, self.task = train, description, check_task(task)
        self.among_test_items = among_test_items
        self.repeats: Repeats = "include" if task == "again" else "exclude"
        self.tagging_seconds = 0.0
        self._time_tagging()
        if task != "new" and (train.goal != "next" or among_test_items):
            raise InputError(f"The task {task!r} needs a split by time, which keeps orders whole.")
        test = test.filter(splitting.is_review_or_purchase(test))
        validation = test.clear() if validation is None else validation
        validation = _first_of_pairs(validation.filter(splitting.is_review_or_purchase(validation)))
        if task == "together":
            carts, owned = split_orders(test, train.item_ids, seed)
            fresh = tested = owned
        else:
            fresh = owned = _first_of_pairs(test)
            if task == "new":
                earlier = pl.concat([train.corpus.pairs.select(_PAIR), validation.select(_PAIR)])
                fresh = owned.join(earlier, on=_PAIR, how="anti", maintain_order="left")
            tested = fresh.filter(positions(fresh["user"], train.user_ids) >= 0)
        if tested.is_empty():
            raise InputError(
                f"The split {description} leaves no test row whose user also has a training row, "
                "so there is nothing to measure."
            )
        self.user_ids = tested["user"].unique().sort()
        is_new = positions(tested["item"], train.item_ids) < 0
        self.item_ids = pl.concat([train.item_ids, tested["item"].filter(is_new).unique().sort()])
        if task == "together":
            visitors = np.full(len(self.user_ids), -1, np.int32)
            self.known = replace(self._histories(carts, visitors), edited=True)
        else:
            self.known = train.histories.take(positions(self.user_ids, train.user_ids))
        self.held_out = self._histories(tested, self.known.users)
        withheld = validation if task == "new" else validation.clear()
        self.withheld = self._histories(withheld, self.known.users)
        self.counts = {
            "train_rows": len(train.corpus.pairs),
            "validation_rows": len(validation),
            "test_rows": len(tested),
            "test_users": len(self.user_ids),
            "items": train.item_count if self.allowed is None else int(self.allowed.sum()),
            "new_users": fresh["user"].n_unique() - len(self.user_ids),
            "new_user_rows": len(fresh) - len(tested),
            "new_items": len(self.item_ids) - train.item_count,
            "new_item_rows": int(is_new.sum()),
            "anonymous_rows": 0 if task == "together" else test["user"].null_count(),
            "repeated_rows": len(owned) - len(fresh),
        }

    @classmethod
    def of(cls, split: Split, task: Slot = "new", seed: int = 0) -> Self:
        test = split.test
        if not (split.parts == TRAIN).any():
            raise InputError(f"The split {split.description} leaves no training rows.")
        train = split.data_of(split.parts == TRAIN)
        if by_items := split.method == "items":
            held = test.select("item").unique().sort("item")
            described = held.join(split.data.corpus.items, "item", "left", maintain_order="left")
            corpus = replace(train.corpus, items=pl.concat([train.corpus.items, described]))
            train = TrainingData(corpus, train.read_spans, train.wanted_aspects)
        train.goal = _GOALS.get(split.method) or splitting.goal_of(split.train, test)
        return cls(
            train,
            test,
            split.description,
            split.validation,
            among_test_items=by_items,
            task=task,
            seed=seed,
        )

    @cached_property
    def item_rows(self) -> NDArray[np.int64]:
        return np.bincount(self.train.row_items, minlength=self.train.item_count)

    @cached_property
    def item_ratings(self) -> NDArray[np.float32]:
        return mean_ratings(self.train)

    @property
    def allowed(self) -> NDArray[np.bool_] | None:
        """The items that are ranked. None means all."""
        return self.item_rows == 0 if self.among_test_items else None

    def notes(self, *, sampled: bool = False) -> list[str]:
        """How the rows that are not plain test rows were treated."""
        n, fate = self.counts, "Left out" if sampled else "Counted as misses"
        notes = {
            "new_users": f"Left out: {counted(n['new_users'], 'new user')} "
            f"({counted(n['new_user_rows'], 'test row')}), with no training row.",
            "new_items": f"{fate}: {counted(n['new_items'], 'new item')} "
            f"({counted(n['new_item_rows'], 'test row')}), with no training row.",
            "anonymous_rows": f"Left out: {counted(n['anonymous_rows'], 'test row')} with no user.",
            "repeated_rows": f"Left out: {counted(n['repeated_rows'], 'test row')} whose user and "
            "item also have a training row.",
            "validation_rows": f"Set aside: {counted(n['validation_rows'], 'validation row')}, "
            "neither learnt from nor ranked.",
        }
        return [note for name, note in notes.items() if n[name]]

    def _histories(self, rows: pl.DataFrame, fitted_users: NDArray[np.int32]) -> Histories:
        users = positions(rows["user"], self.user_ids)
        items = positions(rows["item"], self.item_ids)
        order = np.lexsort((items, users))
        order = order[(users[order] >= 0) & (items[order] >= 0)]
        starts = np.searchsorted(users[order], np.arange(len(self.user_ids) + 1))
        ratings = rows["rating"].cast(pl.Float32).to_numpy()[order]
        days = np.full(len(order), np.nan)
        return Histories(starts, items[order], ratings, days, fitted_users)

    def _time_tagging(self) -> None:
        """Tagging is done once for all models, so it is no part of the first one's fit time."""
        read_spans = self.train.read_spans

        def timed() -> pl.DataFrame:
            started = time.perf_counter()
            spans = read_spans()
            self.tagging_seconds += time.perf_counter() - started
            return spans

        self.train.read_spans = cache(timed)


def _first_of_pairs(rows: pl.DataFrame) -> pl.DataFrame:
    """One row for each known user and item, which is the review if there is one."""
    return rows.drop_nulls("user").unique(_PAIR, keep="first", maintain_order=True)


def make_holdout(
    reviews: splitting.Reviews | Split,
    split: str | None,
    ratios: Sequence[float] | None,
    test: Source | Corpus | None,
    min_reviews: int,
    seed: int,
    reading: dict[str, Any],
    task: Slot = "new",
) -> Holdout:
    """From the arguments that `evaluate` and `study` share."""
    if isinstance(reviews, Split):
        if split or ratios or test is not None or min_reviews > 1 or reading:
            raise InputError("These reviews are already split. Give those options to `split`.")
        return Holdout.of(reviews, task, seed)
    if test is None:
        made = splitting.split(
            reviews, split, ratios=ratios, min_reviews=min_reviews, seed=seed, **reading
        )
        return Holdout.of(made, task, seed)
    if split or ratios:
        raise InputError("--test gives the test rows, so it does not go with --split or --ratios.")
    data = splitting.read_training_data(reviews, min_reviews, **reading)
    test = splitting.read_test(test, data.corpus, reading.get("columns"), reading.get("date_order"))
    train = data.subset(np.ones(len(data.row_items), bool), same_ids=False)
    rows = splitting.all_rows(test)
    train.goal = splitting.goal_of(splitting.all_rows(train.corpus), rows)
    return Holdout(train, rows, "by a test file", task=task, seed=seed)

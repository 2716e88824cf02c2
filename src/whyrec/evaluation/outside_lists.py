"""Another system's lists, as an entrant."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.data import Source, read_table
from whyrec.data.corpus import positions
from whyrec.data.messages import counted
from whyrec.errors import InputError
from whyrec.evaluation.entrants import FittedEntrant
from whyrec.evaluation.holdout import Holdout
from whyrec.ranking import Histories


class OutsideLists:
    """A table of `user` and `item`, ordered by `rank`, by `score`, or as written."""

    def __init__(self, source: Source, label: str = "lists") -> None:
        self.label = label
        table = self._ordered(read_table(source, required=["user", "item"]))
        self.pairs = table.select("user", "item").drop_nulls().unique(maintain_order=True)

    def _ordered(self, table: pl.DataFrame) -> pl.DataFrame:
        by = next((name for name in ("rank", "score") if name in table.columns), None)
        if by is None:
            if numbers := [column.name for column in table if column.dtype.is_numeric()]:
                raise InputError(
                    f"{self.label} has no rank or score. If {numbers[0]!r} gives the order, rename "
                    "it. If the rows are in order, leave that column out."
                )
            return table
        order = table[by].cast(pl.Float64, strict=False).fill_nan(None)
        if order.null_count():
            row = order.is_null().arg_true()[0]
            raise InputError(
                f"In {self.label}, {by} must be a number, but data row {row + 1} has "
                f"{table[by][row]!r}."
            )
        return table.with_columns(order).sort(by, descending=by == "score", maintain_order=True)

    def ranker(self, holdout: Holdout, seed: int, device: str) -> FittedEntrant:
        train = holdout.train
        if holdout.task == "together":
            raise InputError(f"{self.label} has lists for users, so it cannot complete carts.")
        pairs = self.pairs.filter(positions(self.pairs["user"], holdout.user_ids) >= 0)
        if pairs.is_empty():
            raise InputError(
                f"No user in {self.label} is a test user, such as {holdout.user_ids[0]!r}."
            )
        if (positions(pairs["item"], holdout.item_ids) < 0).all():
            raise InputError(
                f"No item in {self.label}, such as {pairs['item'][0]!r}, is in the reviews, "
                f"which have ids such as {holdout.item_ids[0]!r}."
            )
        unlisted = len(holdout.user_ids) - pairs["user"].n_unique()
        owned = train.corpus.pairs if holdout.task == "new" else pairs.clear()
        unseen = pairs.join(owned, ["user", "item"], "anti", maintain_order="left")
        seen = len(pairs) - len(unseen)
        if holdout.allowed is not None:
            ranked = train.item_ids.filter(holdout.allowed)
            unseen = unseen.filter(positions(unseen["item"], ranked) >= 0)
        users = positions(unseen["user"], train.user_ids)
        items = positions(unseen["item"], holdout.item_ids)
        strangers = int(np.count_nonzero(items < 0))
        # An unknown item is a miss that keeps its place in the list.
        items = np.where(items < 0, len(holdout.item_ids), items)[np.argsort(users, kind="stable")]
        starts = np.r_[0, np.cumsum(np.bincount(users, minlength=train.user_count))]
        padded = np.append(items, -1).astype(np.int32)

        def lists(histories: Histories, k: int) -> NDArray[np.int32]:
            entries = starts[histories.users, None] + np.arange(k)
            return np.asarray(
                padded[np.where(entries < starts[histories.users + 1, None], entries, -1)]
            )

        on_own_items = (
            "naming the user's own training items, passed over. If that system leaves such items "
            "out, it had another split, and its scores here mean nothing"
        )
        notes = [
            f"{self.label}: {counted(count, noun)} {fate}."
            for count, noun, fate in [
                (unlisted, "test user", "with no list, scored 0"),
                (seen, "row", on_own_items),
                (strangers, "row", "naming unknown items, counted as misses"),
            ]
            if count
        ]
        return FittedEntrant(self.label, lists, None, notes=notes)

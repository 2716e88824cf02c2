"""The mentions table, indexed for the questions that a request asks of it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.explain.evidence import ItemEvidence, gather_evidence, is_quotable, quotability
from whyrec.models.training_data import TrainingData
from whyrec.text.features import Features

SUMMARISED_SENTENCES = 300


class Opinions:
    def __init__(self, features: Features, data: TrainingData) -> None:
        self.aspects = features.aspects
        self.names = features.aspect_names
        self._data = data
        self._mentions = features.mentions
        self._rows = features.mentions["row"].to_numpy()
        self._evidence: dict[int, ItemEvidence] = {}

    def mentions_of(self, items: Sequence[int]) -> pl.DataFrame:
        """The mentions of these items, with each review's `rating`."""
        order, starts = self._by_item
        chosen = np.concatenate([order[starts[item] : starts[item + 1]] for item in items])
        return self._mentions[chosen].with_columns(
            pl.Series("rating", self._data.row_ratings[self._rows[chosen]], nan_to_null=True)
        )

    def evidence(self, items: Sequence[int]) -> list[ItemEvidence]:
        if missing := [item for item in items if item not in self._evidence]:
            found = gather_evidence(self.mentions_of(missing))
            self._evidence |= {item: found.get(self._data.item_ids[item], {}) for item in missing}
        return [self._evidence[item] for item in items]

    def interests(self, user: int) -> list[str]:
        """The aspects that a user has written about, the most frequent first."""
        counts = self._user_counts[user].tolist() if user >= 0 else []
        return [
            self.names[i] for i in sorted(range(len(counts)), key=lambda i: -counts[i]) if counts[i]
        ]

    def summary(self, item: int, count: int) -> list[str]:
        from whyrec.text.summary import summarise

        opinions = self.mentions_of([item]).filter(is_quotable(), pl.col("sentiment") != 0)
        best = opinions.sort(quotability(), "quote", descending=[True, False])["quote"].unique(
            maintain_order=True
        )
        return summarise(
            best.head(min(SUMMARISED_SENTENCES, max(count, len(best) // 2))).to_list(), count
        )

    @cached_property
    def tallies(self) -> NDArray[np.float32]:
        """For each item and aspect: how many reviews praise it, and how many complain."""
        return np.stack(
            [
                self._count(self._data.row_items, self._data.item_count, pl.col("sentiment") == s)
                for s in (1, -1)
            ],
            axis=2,
        )

    @cached_property
    def _user_counts(self) -> NDArray[np.float32]:
        return self._count(self._data.row_users, self._data.user_count, pl.lit(True))

    def _count(
        self, owners: NDArray[np.int32], size: int, condition: pl.Expr
    ) -> NDArray[np.float32]:
        """Reviews that mention each aspect, for each user or item."""
        aspect = pl.col("aspect").cast(pl.Enum(self.names)).to_physical()
        pairs = (
            self._mentions.lazy()
            .filter(condition)
            .select("row", aspect)
            .drop_nulls()
            .unique()
            .collect()
        )
        owner = owners[pairs["row"].to_numpy()].astype(np.int64)
        cells = (owner * len(self.names) + pairs["aspect"].to_numpy())[owner >= 0]
        return (
            np.bincount(cells, minlength=size * len(self.names))
            .reshape(size, len(self.names))
            .astype(np.float32)
        )

    @cached_property
    def _by_item(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        items = self._data.row_items[self._rows]
        return np.argsort(items, kind="stable"), np.r_[
            0, np.cumsum(np.bincount(items, minlength=self._data.item_count))
        ]

"""A corpus as models see it: integer ids, and features that are read only if asked for."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.data.corpus import Corpus, positions
from whyrec.ranking import Histories, random_split
from whyrec.text.aspects import Aspect
from whyrec.text.features import Features, learn_features
from whyrec.text.spans import tag_reviews

MICROSECONDS_A_DAY = 86_400e6
Extractor = Callable[[pl.DataFrame, Sequence[Aspect] | None], pl.DataFrame]
"""From reviews and the wanted aspects, to spans."""


class TrainingData:
    """Arrays named `row_*` have a value for each row of `corpus.reviews`."""

    def __init__(
        self,
        corpus: Corpus,
        read_spans: Callable[[], pl.DataFrame] | None = None,
        wanted_aspects: Sequence[Aspect] | None = None,
        extractor: Extractor | None = None,
    ) -> None:
        self.corpus = corpus
        self.extractor = extractor
        """Learns from the reviews that it is given, so each subset runs it again."""
        if extractor is not None:
            read_spans = partial(extractor, corpus.reviews, wanted_aspects)
        self.read_spans = cache(read_spans or (lambda: tag_reviews(corpus.reviews)))
        self.wanted_aspects = wanted_aspects

    @cached_property
    def user_ids(self) -> pl.Series:
        return self.corpus.user_ids

    @cached_property
    def item_ids(self) -> pl.Series:
        return self.corpus.item_ids

    @property
    def user_count(self) -> int:
        return len(self.user_ids)

    @property
    def item_count(self) -> int:
        return len(self.item_ids)

    @cached_property
    def row_users(self) -> NDArray[np.int32]:
        """-1 for an anonymous review."""
        return positions(self.corpus.reviews["user"], self.user_ids)

    @cached_property
    def row_items(self) -> NDArray[np.int32]:
        return positions(self.corpus.reviews["item"], self.item_ids)

    @cached_property
    def row_ratings(self) -> NDArray[np.float32]:
        return self.corpus.reviews["rating"].cast(pl.Float32).to_numpy()

    @cached_property
    def row_days(self) -> NDArray[np.float32]:
        return (
            (self.corpus.reviews["time"].dt.epoch("us") / MICROSECONDS_A_DAY)
            .cast(pl.Float32)
            .to_numpy()
        )

    @cached_property
    def entry_rows(self) -> NDArray[np.int64]:
        """The corpus row of each entry of `histories`."""
        order = np.argsort((self.row_users.astype(np.int64) << 32) + self.row_items)
        return order[np.count_nonzero(self.row_users < 0) :]

    @cached_property
    def histories(self) -> Histories:
        """Every user's history, in the order of `user_ids`, each sorted by item."""
        rows = self.entry_rows
        lengths = np.bincount(self.row_users + 1, minlength=self.user_count + 1)[1:]
        columns = self.row_items[rows], self.row_ratings[rows], self.row_days[rows]
        return Histories(
            np.r_[0, lengths.cumsum()], *columns, np.arange(len(lengths), dtype=np.int32)
        )

    @cached_property
    def features(self) -> Features:
        return learn_features(self.read_spans(), self.corpus.reviews, self.wanted_aspects)

    @cached_property
    def aspect_mentions(self) -> pl.DataFrame:
        """Mentions of aspects, as integers: `row`, `user`, `item`, `aspect`, `sentiment`."""
        mentions = self.features.mentions.drop_nulls("aspect")
        rows = mentions["row"].to_numpy()
        names = pl.Series(self.features.aspect_names, dtype=pl.String)
        return mentions.select("row", "sentiment").with_columns(
            user=self.row_users[rows],
            item=self.row_items[rows],
            aspect=positions(mentions["aspect"], names),
        )

    def subset(self, rows: NDArray[np.bool_], *, same_ids: bool = True) -> Self:
        """Only these rows. Aspects and vocabularies are learnt again, from them alone.

        With `same_ids`, users and items keep their numbers even if they have no row left.
        Without, those with no row are dropped.
        """

        def kept_spans() -> pl.DataFrame:
            spans = self.read_spans()
            spans = spans.filter(rows[spans["row"].to_numpy()])
            return spans.with_columns(row=(np.cumsum(rows) - 1)[spans["row"].to_numpy()])

        part = type(self)(
            self.corpus.subset(rows, unreviewed_items=same_ids),
            kept_spans,
            self.wanted_aspects,
            self.extractor,
        )
        if same_ids:
            part.user_ids, part.item_ids = self.user_ids, self.item_ids
            part.row_users, part.row_items = self.row_users[rows], self.row_items[rows]
        return part

    def hold_out(self, entries: NDArray[np.bool_]) -> tuple[Self, Histories]:
        """Set aside these entries of `histories`. Gives the rest, and those entries."""
        rows = np.ones(len(self.corpus.reviews), bool)
        rows[self.entry_rows[entries]] = False
        return self.subset(rows), self.histories.where(entries)

    def hold_out_at_random(self, share: float, rng: np.random.Generator) -> tuple[Self, Histories]:
        return self.hold_out(random_split(self.histories.owners, (1 - share, share), rng) == 1)

"""A corpus as models see it: integer ids, and features that are read only if asked for."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.data.corpus import Corpus, positions
from whyrec.ranking import Events, Histories, random_split
from whyrec.ranking.histories import NO_EVENTS, PURCHASE, pair_keys
from whyrec.text.aspects import Aspect
from whyrec.text.features import Features, learn_features
from whyrec.text.spans import tag_reviews

MICROSECONDS_A_DAY = 86_400e6
Extractor = Callable[[pl.DataFrame, Sequence[Aspect] | None], pl.DataFrame]
"""From reviews and the wanted aspects, to spans."""
Goal = Literal["next", "random"]
"""What a model is to predict: what users choose next, or rows that were hidden at random."""


class TrainingData:
    """Arrays named `row_*` have a value for each row of `corpus.pairs`, whose first rows are the
    reviews. Arrays named `event_*` have one for each row of `corpus.events`.
    """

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
        self.goal: Goal = "next"
        """What models tune themselves for. Only an evaluation on a random split changes it."""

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
        """Each row's user, or -1 for an anonymous review."""
        return positions(self.corpus.pairs["user"], self.user_ids)

    @cached_property
    def row_items(self) -> NDArray[np.int32]:
        return positions(self.corpus.pairs["item"], self.item_ids)

    @cached_property
    def row_ratings(self) -> NDArray[np.float32]:
        return self.corpus.pairs["rating"].cast(pl.Float32).to_numpy()

    @cached_property
    def row_days(self) -> NDArray[np.float64]:
        return days_of(self.corpus.pairs["time"])

    @cached_property
    def event_users(self) -> NDArray[np.int32]:
        """Each event's user, or -1 for a guest."""
        return positions(self.corpus.events["user"], self.user_ids)

    @cached_property
    def event_items(self) -> NDArray[np.int32]:
        return positions(self.corpus.events["item"], self.item_ids)

    @cached_property
    def event_days(self) -> NDArray[np.float64]:
        return days_of(self.corpus.events["time"])

    @cached_property
    def events(self) -> Events:
        """Every event by user, the guests' first."""
        events = _events(self.corpus.events, self.event_users, self.event_items)
        return events.at(np.argsort(events.owners, kind="stable"))

    @cached_property
    def entry_rows(self) -> NDArray[np.int64]:
        """The row of `corpus.pairs` for each entry of `histories`."""
        order = np.argsort(pair_keys(self.row_users, self.row_items))
        return order[np.count_nonzero(self.row_users < 0) :]

    @cached_property
    def histories(self) -> Histories:
        """Every user's history, in the order of `user_ids`, each sorted by item."""
        rows = self.entry_rows
        lengths = np.bincount(self.row_users + 1, minlength=self.user_count + 1)[1:]
        return Histories(
            np.r_[0, lengths.cumsum()],
            self.row_items[rows],
            self.row_ratings[rows],
            self.row_days[rows],
            np.arange(len(lengths), dtype=np.int32),
            events=self.events.at(slice(int(self.events.starts(0)), None)),
        )

    def history_of(self, customer: Corpus, user: int = -1) -> Histories:
        """One history, from one customer's reviews and events. Unknown items are passed over."""
        places, owned = self.item_places, {}
        events = NO_EVENTS
        if not customer.events.is_empty():
            items = np.array([places.get(item, -1) for item in customer.events["item"].to_list()])
            events = _events(customer.events, np.zeros(len(items), np.int32), items).at(items >= 0)
            bought = events.at(events.kinds == PURCHASE)
            bought = bought.at(np.argsort(np.nan_to_num(bought.days, nan=-np.inf), kind="stable"))
            for item, day in zip(bought.items.tolist(), bought.days.tolist(), strict=True):
                owned[item] = np.nan, day
        if not (reviews := customer.reviews).is_empty():
            said = zip(reviews["rating"].to_numpy(), days_of(reviews["time"]), strict=True)
            owned |= dict(zip((places.get(i, -1) for i in reviews["item"]), said, strict=True))
        owned.pop(-1, None)
        in_order = sorted(owned)
        ratings, days = np.array([owned[item] for item in in_order]).reshape(-1, 2).T
        return Histories.of_one(in_order, ratings, days, user, events)

    @cached_property
    def item_places(self) -> dict[str, int]:
        return {item: place for place, item in enumerate(self.item_ids.to_list())}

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
        """Only these rows of `corpus.pairs`, and no event of the other pairs."""
        dropped = pair_keys(self.row_users, self.row_items)[~rows & (self.row_users >= 0)]
        events = ~np.isin(pair_keys(self.event_users, self.event_items), dropped)
        return self.select(rows[: len(self.corpus.reviews)], events, same_ids=same_ids)

    def until(self, day: float) -> Self:
        """What was known on this day, and whatever has no date."""
        reviews = self.row_days[: len(self.corpus.reviews)]
        return self.select(~(reviews > day), ~(self.event_days > day))

    def select(
        self, reviews: NDArray[np.bool_], events: NDArray[np.bool_], *, same_ids: bool = True
    ) -> Self:
        """Only these reviews and events. Aspects and vocabularies are learnt from them alone.

        With `same_ids`, users and items keep their numbers even if they have no row left.
        Without, those with no row are dropped.
        """

        def kept_spans() -> pl.DataFrame:
            spans = self.read_spans()
            spans = spans.filter(reviews[spans["row"].to_numpy()])
            return spans.with_columns(row=(np.cumsum(reviews) - 1)[spans["row"].to_numpy()])

        whole = self.corpus
        corpus = replace(
            whole, reviews=whole.reviews.filter(reviews), events=whole.events.filter(events)
        )
        if not same_ids:
            used = pl.concat([corpus.reviews["item"], corpus.events["item"]]).unique().implode()
            corpus = replace(corpus, items=whole.items.filter(pl.col("item").is_in(used)))
        part = type(self)(corpus, kept_spans, self.wanted_aspects, self.extractor)
        part.goal = self.goal
        if same_ids:
            part.user_ids, part.item_ids = self.user_ids, self.item_ids
            part.event_users, part.event_items = self.event_users[events], self.event_items[events]
        return part

    def hold_out(self, entries: NDArray[np.bool_]) -> tuple[Self, Histories]:
        """Set aside these entries of `histories`. Gives the rest, and those entries."""
        rows = np.ones(len(self.row_items), bool)
        rows[self.entry_rows[entries]] = False
        return self.subset(rows), self.histories.where(entries)

    def hold_out_at_random(self, share: float, rng: np.random.Generator) -> tuple[Self, Histories]:
        return self.hold_out(random_split(self.histories.owners, (1 - share, share), rng) == 1)

    def hold_out_latest(self, share: float) -> tuple[Self, Histories]:
        """Set aside the latest reviews and events. Gives the rest, and what is newly owned."""
        is_purchase = (self.corpus.events["event"] == "purchase").to_numpy()
        days = np.r_[self.row_days[: len(self.corpus.reviews)], self.event_days[is_purchase]]
        days = days[~np.isnan(days)]
        rest = self.until(np.quantile(days, 1 - share, method="lower") if len(days) else np.inf)
        now, then = (
            pair_keys(each.owners, each.items) for each in (self.histories, rest.histories)
        )
        return rest, replace(self.histories, events=NO_EVENTS).where(~np.isin(now, then))


def days_of(times: pl.Series) -> NDArray[np.float64]:
    """Days since 1970, or NaN."""
    return np.asarray(times.to_physical().to_numpy() / MICROSECONDS_A_DAY)


def _events(table: pl.DataFrame, owners: NDArray[np.integer], items: NDArray[np.integer]) -> Events:
    orders = np.full(len(table), -1)
    if table["order"].null_count() < len(table):
        # A hash numbers the orders as well as a sort of their ids would, in much less time.
        hashes = table["order"].hash().to_numpy()
        orders = np.where(table["order"].is_null(), -1, np.unique(hashes, return_inverse=True)[1])
    kinds, days = table["event"].to_physical().to_numpy(), days_of(table["time"])
    return Events.of(owners, items, kinds, days, orders, table["quantity"].to_numpy())

"""The mentions table, indexed for the questions that a request asks of it."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.data.corpus import REVIEW_SCHEMA
from whyrec.explain.evidence import ItemEvidence, gather_evidence
from whyrec.explain.judging import is_credible, is_quotable, quotability
from whyrec.recommender.catalogue import Catalogue
from whyrec.recommender.overlay import Overlay
from whyrec.recommender.posts import LONGEST_QUOTE, aspects_in, posted_mentions, posted_reviews
from whyrec.store.snapshot import Snapshot
from whyrec.text.aspects import Aspect

SUMMARISED_SENTENCES = 300
WARMED_ITEMS, WARMED_AT_ONCE = 10_000, 250
_may_lag = ContextVar("may_lag", default=False)


class Opinions:
    """It follows the overlay: what it remembers of an item is dropped when its reviews change."""

    def __init__(self, snapshot: Snapshot, catalogue: Catalogue, overlay: Overlay) -> None:
        self._snapshot = snapshot
        self._data = snapshot.data
        self._catalogue = catalogue
        self._overlay = overlay
        self._evidence: dict[int, tuple[int | None, ItemEvidence]] = {}
        self._gathering = threading.Lock()
        self._tallied: dict[int, int] = {}

    @property
    def aspects(self) -> list[Aspect]:
        return self._snapshot.read_aspects()

    @cached_property
    def names(self) -> list[str]:
        return [aspect.name for aspect in self.aspects]

    def mentions_of(self, items: Sequence[int]) -> pl.DataFrame:
        """The mentions of these items, with each review's `rating`."""
        ids = [self._catalogue.ids[item] for item in items]
        fitted = self._snapshot.scan_mentions().filter(pl.col("item").is_in(ids))
        mentions = self._standing(self._rated(fitted).collect())
        if posts := [post for item in items for post in self._overlay.posts_on(item)]:
            posted = posted_mentions(posts)
            authors = posted_reviews(posts).select("review", "user", "item", "rating")
            # Negative rows tell posted reviews from fitted ones.
            posted = posted.hstack(authors[posted["row"]]).with_columns(row=-1 - pl.col("row"))
            mentions = pl.concat(
                [mentions, posted.select(mentions.columns)], how="vertical_relaxed"
            )
        return mentions

    def reviews_of(self, items: Sequence[int]) -> pl.DataFrame:
        """The reviews of these items that still stand, with their text."""
        ids = [self._catalogue.ids[item] for item in items]
        standing = self._standing(self._reviews.filter(pl.col("item").is_in(ids))).drop("row")
        posts = [post for item in items for post in self._overlay.posts_on(item)]
        return pl.concat([standing, posted_reviews(posts)])

    def evidence(self, items: Sequence[int]) -> list[ItemEvidence]:
        if self._stale(items):
            # Threads that want the same item wait for the first, and do not repeat its work.
            with self._gathering:
                if stale := self._stale(items):
                    found, ids = gather_evidence(self._worth_judging([*stale])), self._catalogue.ids
                    self._evidence |= {
                        i: (when, found.get(ids[i], {})) for i, when in stale.items()
                    }
        return [self._evidence[item][1] for item in items]

    @staticmethod
    @contextmanager
    def as_last_gathered() -> Iterator[None]:
        """Inside this block, do not wait for the evidence of an item that has changed."""
        token = _may_lag.set(True)
        try:
            yield
        finally:
            _may_lag.reset(token)

    def warm(self) -> None:
        """Gather the most reviewed items' evidence now, and not in the requests that need it."""
        counts = np.array(self._catalogue.review_counts)
        items = np.sort(np.argsort(-counts, kind="stable")[:WARMED_ITEMS]).tolist()
        for first in range(0, len(items), WARMED_AT_ONCE):
            self.evidence(items[first : first + WARMED_AT_ONCE])
        _ = self.tallies, self._mentioned

    def refresh(self) -> None:
        """Gather again the evidence of items whose reviews have changed."""
        self.evidence(list(self._overlay.edited_items))

    def interests(self, user: str | None) -> list[str]:
        """The aspects that a user has written about, the most frequent first."""
        counts = self._mentioned[self._overlay.fitted_rows(user)].sum(axis=0).tolist()
        for post in self._overlay.posts_by(user).values():
            for aspect in aspects_in(post):
                counts[self.names.index(aspect)] += 1
        order = sorted(range(len(counts)), key=counts.__getitem__, reverse=True)
        return [self.names[aspect] for aspect in order if counts[aspect]]

    def summary(self, item: int, count: int) -> list[str]:
        from whyrec.text.summary import summarise

        opinions = self._verdicts_on([item]).filter(is_quotable())
        ranked = opinions.sort(quotability(), "quote", descending=[True, False])
        best = ranked["quote"].unique(maintain_order=True)
        enough = min(SUMMARISED_SENTENCES, max(count, len(best) // 2))
        return summarise(best.head(enough).to_list(), count)

    @property
    def tallies(self) -> NDArray[np.float32]:
        """For each fitted item and aspect: how many reviews praise it, and how many complain."""
        tallies = self._fitted_tallies
        edited = self._overlay.edited_items.copy().items() - self._tallied.items()
        items = [item for item, _ in edited if item < len(tallies)]
        for item, evidence in zip(items, self.evidence(items), strict=True):
            counts = {name: (e.tally.praise, e.tally.complaints) for name, e in evidence.items()}
            tallies[item] = np.reshape([counts.get(name, (0, 0)) for name in self.names], (-1, 2))
        self._tallied = self._tallied | dict(edited)
        return tallies

    def _stale(self, items: Sequence[int]) -> dict[int, int | None]:
        known, stamp = self._evidence, self._overlay.edited_items.get
        exact = not _may_lag.get()
        return {i: stamp(i) for i in items if i not in known or (exact and known[i][0] != stamp(i))}

    def _standing(self, fitted: pl.DataFrame) -> pl.DataFrame:
        return fitted.filter(~self._overlay.hidden[fitted["row"].to_numpy()])

    def _rated(self, mentions: pl.LazyFrame) -> pl.LazyFrame:
        ratings = self._data.corpus.reviews["rating"]
        return mentions.with_columns(rating=pl.lit(ratings).gather(pl.col("row")))

    def _verdicts_on(self, items: Sequence[int]) -> pl.DataFrame:
        short = pl.when(pl.col("quote").str.len_chars() <= LONGEST_QUOTE).then("quote")
        return self.mentions_of(items).filter(is_credible()).with_columns(short)

    def _worth_judging(self, items: list[int]) -> pl.DataFrame:
        """The items' mentions, without the fitted sentences that lost to ones which still stand.

        Judging sentences is the slow part, and a much reviewed item changes often.
        """
        mentions, ids = self._verdicts_on(items), self._catalogue.ids
        rows = [
            (ids[item], candidate.quote.text)
            for item in items
            if item in self._evidence
            for aspect in self._evidence[item][1].values()
            for candidate in aspect.praise + aspect.complaints
        ]
        if not rows:
            return mentions
        winners = pl.DataFrame(rows, ["item", "quote"], orient="row")
        won = pl.col("quote").is_in(winners["quote"].implode())
        gone = winners.join(mentions.filter(won), on=["item", "quote"], how="anti")
        settled = pl.col("item").is_in(list({*winners["item"]} - {*gone["item"]}))
        return mentions.with_columns(pl.when(won | ~settled | (pl.col("row") < 0)).then("quote"))

    @cached_property
    def _reviews(self) -> pl.DataFrame:
        return (
            self._snapshot.scan_reviews()
            .select(REVIEW_SCHEMA.names())
            .with_row_index("row")
            .collect()
        )

    @cached_property
    def _fitted_tallies(self) -> NDArray[np.float32]:
        tallies = np.zeros((self._data.item_count, len(self.names), 2), np.float32)
        credible = self._rated(self._snapshot.scan_mentions()).filter(is_credible())
        for side, sentiment in enumerate((1, -1)):
            rows, aspects = np.nonzero(self._marks(credible.filter(sentiment=sentiment)))
            np.add.at(tallies[:, :, side], (self._data.row_items[rows], aspects), 1)
        return tallies

    @cached_property
    def _mentioned(self) -> NDArray[np.bool_]:
        return self._marks(self._snapshot.scan_mentions())

    def _marks(self, mentions: pl.LazyFrame) -> NDArray[np.bool_]:
        """For each fitted row and aspect, whether one of these mentions joins them."""
        aspect = pl.col("aspect").cast(pl.Enum(self.names)).to_physical()
        rows, aspects = mentions.select("row", aspect).drop_nulls().collect()
        marks = np.zeros((len(self._data.row_items), len(self.names)), bool)
        marks[rows.to_numpy(), aspects.to_numpy()] = True
        return marks

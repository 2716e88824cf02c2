"""The mentions table, indexed for the questions that a request asks of it."""

import threading
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.explain.evidence import ItemEvidence, gather_evidence
from whyrec.explain.judging import is_credible, is_quotable, quotability
from whyrec.live.posts import LONGEST_QUOTE, posted_mentions
from whyrec.live.state import LiveState
from whyrec.query.catalogue import Catalogue
from whyrec.text.aspects import Aspect

SUMMARISED_SENTENCES = 300
WARMED_ITEMS, WARMED_AT_ONCE = 10_000, 250


class Opinions:
    """What it remembers of an item is dropped when that item's reviews change."""

    def __init__(self, live: LiveState, catalogue: Catalogue) -> None:
        self._live = live
        self._snapshot = live.snapshot
        self._data = live.snapshot.data
        self._catalogue = catalogue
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
        return self._live.mentions_of([self._catalogue.ids[item] for item in items])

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

    def warm(self) -> None:
        """Gather the most reviewed items' evidence now, and not in the requests that need it."""
        counts = np.array(self._catalogue.owner_counts)
        items = np.sort(np.argsort(-counts, kind="stable")[:WARMED_ITEMS]).tolist()
        for first in range(0, len(items), WARMED_AT_ONCE):
            self.evidence(items[first : first + WARMED_AT_ONCE])
        _ = self.tallies, self._mentioned

    def refresh(self) -> None:
        """Gather again what is remembered of the items whose reviews have changed."""
        self.evidence([item for item in self._changed if item in self._evidence])

    def interests(self, user: str | None) -> list[str]:
        """The aspects that a user has written about, the most frequent first."""
        rows, posts = self._live.reviews_by(user)
        counts = self._mentioned[rows].sum(axis=0).tolist()
        if posts:
            mentions = posted_mentions(posts, self.aspects).select("row", "aspect")
            for aspect in mentions.drop_nulls().unique()["aspect"]:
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
        edited = self._changed.items() - self._tallied.items()
        items = [item for item, _ in edited if item < len(tallies)]
        for item, evidence in zip(items, self.evidence(items), strict=True):
            counts = {name: (e.tally.praise, e.tally.complaints) for name, e in evidence.items()}
            tallies[item] = np.reshape([counts.get(name, (0, 0)) for name in self.names], (-1, 2))
        self._tallied = self._tallied | dict(edited)
        return tallies

    @property
    def _changed(self) -> dict[int, int]:
        places = self._catalogue.places
        return {places[i]: stamp for i, stamp in self._live.changed_items.items() if i in places}

    def _stale(self, items: Sequence[int]) -> dict[int, int | None]:
        stamps = {i: self._live.changed_items.get(self._catalogue.ids[i]) for i in items}
        known = self._evidence
        return {i: stamp for i, stamp in stamps.items() if i not in known or known[i][0] != stamp}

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

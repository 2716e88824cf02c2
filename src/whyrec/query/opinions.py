"""The mentions table, indexed for the questions that a request asks of it."""

import threading
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.data.corpus import positions
from whyrec.explain.aspect_words import AspectWords
from whyrec.explain.judging import tally
from whyrec.explain.moderation import Moderator
from whyrec.explain.paging import Period
from whyrec.explain.points import Points
from whyrec.explain.presenting import Setting
from whyrec.explain.product_verdicts import ProductVerdicts, gather_evidence
from whyrec.live.posts import posted_mentions
from whyrec.live.state import LiveState
from whyrec.query.catalogue import Catalogue
from whyrec.text.aspects import Aspect, keys_of

# Warming stops at this many reviews, of the most reviewed products. The others wait for a request.
WARMED_REVIEWS = 100_000
GATHERED_AT_ONCE = 250
REMEMBERED_READERS = 2_000


class Counts(NamedTuple):
    """Arrays with a row for each product. All but `reviews` have a column for each aspect."""

    reviews: NDArray[np.float32]
    praise: NDArray[np.float32]
    complaints: NDArray[np.float32]
    praise_weight: NDArray[np.float32]
    complaint_weight: NDArray[np.float32]


class Opinions:
    """What it remembers of an item is dropped when that item's reviews change."""

    def __init__(self, live: LiveState, catalogue: Catalogue) -> None:
        self._live, self._catalogue = live, catalogue
        self._snapshot, self._data = live.snapshot, live.snapshot.data
        self._evidence: dict[int, tuple[int | None, ProductVerdicts]] = {}
        self._points: dict[tuple[int, str], Points] = {}
        self._counts: tuple[dict[str, int], Counts] | None = None
        self._gathering, self._counting = threading.Lock(), threading.Lock()
        self._moderator = lru_cache(1)(Moderator)
        self._posted_aspects: dict[tuple[int, ...], list[str]] = {}

    @property
    def aspects(self) -> list[Aspect]:
        return self._snapshot.read_aspects()

    @cached_property
    def names(self) -> list[str]:
        return [aspect.name for aspect in self.aspects]

    @property
    def moderator(self) -> Moderator:
        return self._moderator(self._live.blocked_words, self._live.hidden_quotes)

    def evidence(self, items: Sequence[int]) -> list[ProductVerdicts]:
        if self._stale(items):
            # Threads that want the same item wait for the first, and do not repeat its work.
            with self._gathering:
                stale = list(self._stale(items).items())
                for first in range(0, len(stale), GATHERED_AT_ONCE):
                    batch = stale[first : first + GATHERED_AT_ONCE]
                    ids = [self._catalogue.ids[item] for item, _ in batch]
                    found = gather_evidence(self._live.mentions_of(ids), ids, self._aspect_words)
                    for (item, stamp), evidence in zip(batch, found, strict=True):
                        self._evidence[item] = stamp, evidence
        return [self._evidence[item][1] for item in items]

    def points(self, items: Sequence[int], language: str = "en") -> list[Points]:
        moderator, titles, every = self.moderator, self._catalogue.titles, []
        for item, evidence in zip(items, self.evidence(items), strict=True):
            points = self._points.get((item, language))
            setting = evidence, moderator, titles[item], language
            if points is None or points.setting != setting:
                points = self._points[item, language] = Points(Setting(*setting))
            every.append(points)
        return every

    def points_in(self, period: Period, item: int, language: str) -> Points:
        """An item's points, from the reviews of one period alone."""
        if not period:
            return self.points([item], language)[0]
        ids = [self._catalogue.ids[item]]
        [evidence] = gather_evidence(
            period.select(self._live.mentions_of(ids)), ids, self._aspect_words
        )
        return Points(Setting(evidence, self.moderator, self._catalogue.titles[item], language))

    def warm(self) -> None:
        """Prepare the most reviewed items' cards now, and not in the requests that need them."""
        reviews = self.counts.reviews
        order = np.argsort(-reviews, kind="stable")
        for points in self.points(
            sorted(order[reviews[order].cumsum() <= WARMED_REVIEWS].tolist())
        ):
            points.warm()
        _ = self._mentioned, self._owners_of_terms

    def refresh(self) -> None:
        """Prepare again what is remembered of the items whose reviews have changed."""
        changed = map(self._catalogue.places.get, self._live.changed_items)
        stale = self._stale(
            [item for item in changed if item is not None and item in self._evidence]
        )
        for points in self.points(list(stale)):
            points.warm()
        if self._counts is not None:
            _ = self.counts

    def interests(self, user: str | None) -> list[str]:
        """The aspects that a user has written about, the most frequent first."""
        rows, posts = self._live.reviews_by(user)
        counts = self._mentioned[rows].sum(axis=0).tolist()
        if posts:
            stamps = tuple(post.stamp for post in posts)
            if (aspects := self._posted_aspects.get(stamps)) is None:
                if len(self._posted_aspects) > REMEMBERED_READERS:
                    self._posted_aspects = {}
                mentions = posted_mentions(posts, self.aspects).select("row", "aspect").rows()
                aspects = self._posted_aspects[stamps] = [name for _, name in set(mentions) if name]
            for aspect in aspects:
                counts[self.names.index(aspect)] += 1
        order = sorted(range(len(counts)), key=counts.__getitem__, reverse=True)
        return [self.names[aspect] for aspect in order if counts[aspect]]

    def aspect_named(self, name: str) -> str | None:
        """The aspect with this name, or else the one that has it as a term: "cost" is price."""
        wanted, owners = name.strip().lower(), self._owners_of_terms
        if (aspect := owners.get(wanted) or owners.get(keys_of([wanted])[0])) is not None:
            return aspect
        changed = (self._catalogue.places.get(item) for item in self._live.changed_items)
        evidence = self.evidence([item for item in changed if item is not None])
        return next((each.terms[wanted] for each in evidence if wanted in each.terms), None)

    @property
    def counts(self) -> Counts:
        """Of every product as it stands now, those added since the fit included."""
        with self._counting:
            changed, size = self._live.changed_items, len(self._catalogue.ids)
            counted, counts = self._counts or ({}, self._fitted_counts())
            if counted is not changed or len(counts.reviews) < size:
                places = self._catalogue.places
                ids = [
                    i for i, _ in changed.items() - counted.items() if places.get(i, size) < size
                ]
                # These are copies, since another thread may be reading the last ones.
                counts = Counts(*(_lengthened(array, size) for array in counts))
                if ids:
                    self._count_again(counts, ids)
                counted = {item: changed[item] for item in [*counted, *ids]}
                self._counts = changed if len(counted) == len(changed) else counted, counts
            return counts

    def _fitted_counts(self) -> Counts:
        reviews, size = self._data.corpus.reviews, self._data.item_count
        arrays = np.zeros((4, size, len(self.names)), np.float32)
        items = self._data.row_items[: len(reviews)]
        counts = Counts(np.bincount(items, minlength=size).astype(np.float32), *arrays)
        rating = pl.lit(reviews["rating"]).gather(pl.col("row"))
        tallies = tally(
            self._snapshot.scan_mentions().with_columns(rating=rating), "item"
        ).collect()
        self._write(counts, positions(tallies["item"], self._data.item_ids), tallies)
        return counts

    def _count_again(self, counts: Counts, ids: list[str]) -> None:
        place_of = self._catalogue.places.__getitem__
        places = list(map(place_of, ids))
        for array in counts:
            array[places] = 0
        reviewed = self._live.reviews_of(ids, with_text=False)["item"]
        np.add.at(counts.reviews, np.fromiter(map(place_of, reviewed), np.int64), 1)
        judged = pl.concat(
            [evidence.judged for evidence in self.evidence(places)], how="vertical_relaxed"
        )
        tallies = tally(judged.lazy(), "item").collect()
        self._write(counts, np.fromiter(map(place_of, tallies["item"]), np.int32), tallies)

    def _write(self, counts: Counts, items: NDArray[np.int32], tallies: pl.DataFrame) -> None:
        aspects = positions(tallies["aspect"], pl.Series(self.names, dtype=pl.String))
        for name in Counts._fields[1:]:
            getattr(counts, name)[items, aspects] = tallies[name].to_numpy()

    def _stale(self, items: Sequence[int]) -> dict[int, int | None]:
        stamp_of, ids, known = self._live.changed_items.get, self._catalogue.ids, self._evidence
        return {
            i: stamp_of(ids[i]) for i in items if i not in known or known[i][0] != stamp_of(ids[i])
        }

    @cached_property
    def _aspect_words(self) -> AspectWords:
        return AspectWords(self.aspects)

    @cached_property
    def _owners_of_terms(self) -> dict[str, str]:
        """An aspect's own name comes first, then the terms that it lists, then those in reviews."""
        used = self._snapshot.scan_mentions().select(pl.col("term").str.to_lowercase(), "aspect")
        found = used.drop_nulls().group_by("term", "aspect").len().sort("len", "aspect").collect()
        listed = [(term, aspect.name) for aspect in reversed(self.aspects) for term in aspect.terms]
        named = [(name.lower(), name) for name in self.names]
        return dict([*found.select("term", "aspect").rows(), *listed, *named])

    @cached_property
    def _mentioned(self) -> NDArray[np.bool_]:
        """For each fitted review and aspect, whether the one mentions the other."""
        aspect = pl.col("aspect").cast(pl.Enum(self.names)).to_physical()
        rows, aspects = self._snapshot.scan_mentions().select("row", aspect).drop_nulls().collect()
        marks = np.zeros((len(self._data.corpus.reviews), len(self.names)), bool)
        marks[rows.to_numpy(), aspects.to_numpy()] = True
        return marks


def _lengthened(array: NDArray[np.float32], size: int) -> NDArray[np.float32]:
    return np.concatenate([array, np.zeros((size - len(array), *array.shape[1:]), array.dtype)])

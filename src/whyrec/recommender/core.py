"""The `Recommender`: a fitted model behind callers' ids, with filters and explanations."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from whyrec.errors import InputError
from whyrec.explain.quotes import choose_quotes
from whyrec.explain.results import ItemProfile, Recommendation, Recommendations
from whyrec.models.base import Part
from whyrec.ranking import Histories, Lists, rank_all, top_k
from whyrec.ranking.topk import hide
from whyrec.recommender import steering, versions
from whyrec.recommender.attributes import Mask
from whyrec.recommender.browsing import Listing, Overview, Rated, aspect_overviews, facets
from whyrec.recommender.catalogue import Id, id_text
from whyrec.recommender.filters import Where
from whyrec.recommender.live import LiveModel
from whyrec.recommender.ranker import REASONS_EXPLAINED, Ranker, Ranking


class Recommender(LiveModel):
    """Get one from `whyrec.fit` or `whyrec.load`. An id is a string, and `7` means `"7"`."""

    _on_sale: tuple[frozenset[str], Mask | None] | None = None
    """The unavailable items when the mask of all that may be recommended was made, and the mask."""

    def __repr__(self) -> str:
        size = f"{self.data.user_count:,} users and {self.data.item_count:,} items"
        return f"<whyrec.Recommender: {self.snapshot.recipe.model}, {size}>"

    @property
    def users(self) -> list[str]:
        """Everyone who has a history, sorted."""
        self.catch_up()
        fitted, edited = self.data.user_ids.to_list(), set(self.overlay.edited_users)
        if not edited:
            return fitted
        return sorted({*fitted} - edited | set(filter(self.overlay.is_known, edited)))

    @property
    def aspects(self) -> list[str]:
        return list(self.opinions.names)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the model into a new folder, or over an earlier model, whose posted reviews stay.

        If this model learnt from a review that has been deleted, a refit is saved in its place.
        """
        versions.save(self.snapshot, self.journal, Path(folder))

    def refit(self, *, device: str = "cpu") -> Self:
        """A new model with the same settings, of the reviews as they now stand.

        If this one has a folder, the new one is saved there.
        """
        if self.journal.folder is not None:
            return type(self)(*versions.refit_folder(self.journal.folder, device))
        snapshot = versions.refitted(self.snapshot, self.journal.since(), device)
        return type(self)(snapshot, self.journal)

    def warm(self) -> None:
        """Do now the work that the first requests would otherwise wait for."""
        for part in (self.model, self.overlay, self.opinions, self.catalogue.attributes):
            part.warm()
        for user in (None, self.data.user_ids[0]):
            self.recommend(user)
        self.recommend(liked=[self.catalogue.ids[0]])

    def recommend(
        self,
        user: Id | None = None,
        k: int = 10,
        *,
        liked: Sequence[Id] = (),
        disliked: Sequence[Id] = (),
        cares_about: Sequence[str] = (),
        avoids: Sequence[str] = (),
        where: Where | None = None,
        only: Iterable[Id] | None = None,
        exclude: Iterable[Id] = (),
        diversity: float = 0.0,
    ) -> Recommendations:
        """The best `k` items that the user has not seen, each with reasons and quotes.

        `liked` and `disliked` add to the user's history, or are all of a visitor's.
        `cares_about` and `avoids` name aspects or attribute values. `where`, `only` and `exclude`
        filter before the list is cut: `where` is as `{"brand": "Boss", "price": {"max": 20}}`, or
        as `["brand=Boss", "price<=20"]`. `diversity` goes from 0 to 1.
        """
        if not 0 <= diversity <= 1:
            raise InputError(f"diversity must be from 0 to 1, not {diversity}.")
        k = self._checked(k)
        ranking = self._rank(user, liked, disliked, cares_about, avoids)
        hide(ranking.scores[None], ranking.history, self.allowed(where, only, exclude))
        if ranking.disliked:
            ranking.scores[ranking.disliked] = -np.inf
        if diversity:
            strength = diversity * steering.spread(ranking.scores)
            penalty = steering.diversify(ranking.scores, k, strength, self._ranker.closeness)
            ranking.push([(Part("variety"), penalty)], 1)
        best = self._ranker.best(ranking, k)
        return Recommendations(ranking.user, ranking.model is self.model, best)

    def similar(
        self,
        item: Id,
        k: int = 10,
        *,
        where: Where | None = None,
        only: Iterable[Id] | None = None,
        exclude: Iterable[Id] = (),
    ) -> Recommendations:
        """Up to `k` items that are like this one, the nearest first, with a score of at most 1."""
        self.catch_up()
        ranking = self._ranker.for_item(self.catalogue.place(item))
        hide(ranking.scores[None], ranking.history, self.allowed(where, only, exclude))
        return Recommendations(None, False, self._ranker.best(ranking, self._checked(k)))

    def explain(
        self, user: Id | None, item: Id, *, liked: Sequence[Id] = (), disliked: Sequence[Id] = ()
    ) -> Recommendation:
        """Why this item scores as it does for this user, on every aspect that its reviews cover."""
        ranking = self._rank(user, liked, disliked)
        if (place := self.catalogue.place(item)) >= self.data.item_count:
            raise InputError(f"The item {id_text(item)!r} is new, and has no score until a refit.")
        score = float(ranking.scores[place])
        [scores] = hide(ranking.scores[None], ranking.history, self.allowed())
        scores[ranking.disliked] = -np.inf
        [found] = self._ranker.explained(
            ranking, [place], [score], REASONS_EXPLAINED, len(self.opinions.names)
        )
        ahead = np.count_nonzero(scores[:place] >= score) + np.count_nonzero(scores[place:] > score)
        return replace(found, rank=int(ahead) + 1 if np.isfinite(scores[place]) else None)

    def item(self, item: Id, *, sentences: int = 3) -> ItemProfile:
        """An item's aspects, pros and cons, and a summary of its reviews in so many `sentences`."""
        self.catch_up()
        place = self.catalogue.place(item := id_text(item))
        [evidence] = self.opinions.evidence([place])
        tallies, quotes = choose_quotes(evidence, [], len(evidence))
        ratings = self.overlay.ratings_of(place)
        return ItemProfile(
            item=item,
            title=self.catalogue.titles[place],
            available=item not in self.catalogue.unavailable,
            reviews=len(ratings),
            rating=None if np.isnan(ratings).all() else round(float(np.nanmean(ratings)), 2),
            attributes=self.catalogue.attributes.of(item),
            aspects=tallies,
            pros=[quote for quote in quotes if quote.sentiment > 0],
            cons=[quote for quote in quotes if quote.sentiment < 0],
            summary=self.opinions.summary(place, sentences) if sentences > 0 else [],
        )

    def search(self, query: str, k: int = 10) -> list[Listing]:
        """Items with every word of `query` in their title or id, the most reviewed first."""
        self.catch_up()
        ids, titles = self.catalogue.ids, self.catalogue.titles
        places = self.catalogue.search(query, k)
        return [
            Listing(ids[i], titles[i], ids[i] not in self.catalogue.unavailable) for i in places
        ]

    def history(self, user: Id) -> list[Rated]:
        """What a user has reviewed or ordered."""
        self.catch_up()
        ids, titles = self.catalogue.ids, self.catalogue.titles
        ratings = self.overlay.ratings_by(id_text(user))
        return [Rated(ids[place], titles[place], rating) for place, rating in ratings.items()]

    def overview(self) -> Overview:
        """What customers praise and complain of across the catalogue, and how to filter it."""
        self.catch_up()
        return Overview(
            model=self.snapshot.recipe.model,
            version=self.snapshot.version,
            reviews=int(np.count_nonzero(~self.overlay.is_order)),
            users=self.data.user_count,
            items=self.data.item_count,
            aspects=aspect_overviews(self.catalogue, self.opinions),
            facets=facets(self.catalogue.attributes),
        )

    def recommend_all(
        self,
        k: int = 10,
        *,
        users: Iterable[Id] | None = None,
        where: Where | None = None,
        only: Iterable[Id] | None = None,
        exclude: Iterable[Id] = (),
    ) -> pl.DataFrame:
        """Every user's list, or those of `users`: `user`, `item`, `rank` and `score`.

        It has no explanations. Ids that have no history are left out.
        """
        self.catch_up()
        k, allowed = self._checked(k), self.allowed(where, only, exclude)
        with ThreadPoolExecutor(1) as pool:  # one needs the GIL, and the other hardly does
            warming = pool.submit(self.model.warm)
            ids, histories = self.data.user_ids, self.data.histories
            warming.result()
        edited = set(self.overlay.edited_users)
        if edited or users is not None:
            chosen = ~ids.is_in(list(edited))
            if users is not None:
                chosen &= ids.is_in(wanted := _listed(users))
                edited.intersection_update(wanted)
            ids, histories = ids.filter(chosen), histories.take(chosen.arg_true().to_numpy())
        table = self._table(ids, self.lists(histories, k, allowed))
        if names := sorted(filter(self.overlay.is_known, edited)):
            lists = []
            for history in map(self.overlay.history, names):
                model = self.model if len(history.items) else self._ranker.fallback
                lists.append(top_k(hide(model.score(history), history, allowed), k))
            stacked = Lists(*map(np.concatenate, zip(*lists, strict=True)))
            table = table.merge_sorted(self._table(pl.Series(names), stacked), "user")
        return table

    def lists(self, histories: Histories, k: int, allowed: Mask | None) -> Lists:
        return rank_all(
            self.model.score, histories, self.data.item_count, k, allowed, self.model.shortlist
        )

    def allowed(
        self,
        where: Where | None = None,
        only: Iterable[Id] | None = None,
        exclude: Iterable[Id] = (),
    ) -> Mask | None:
        """Which of the fitted items may be recommended. None means all."""
        unavailable = self.catalogue.unavailable
        if self._on_sale is None or self._on_sale[0] is not unavailable:
            reviewed = np.array(self.catalogue.review_counts) > 0
            scored = reviewed | self.model.scores_unreviewed_items
            mask = scored & ~self.catalogue.mask(unavailable)
            self._on_sale = unavailable, None if mask.all() else mask
        masks = [] if self._on_sale[1] is None else [self._on_sale[1]]
        if where:
            masks.append(self.catalogue.attributes.matching(where))
        if only is not None:
            masks.append(self.catalogue.mask(_listed(only)))
        if excluded := _listed(exclude):
            masks.append(~self.catalogue.mask(excluded))
        return np.logical_and.reduce(masks) if masks else None

    @cached_property
    def _ranker(self) -> Ranker:
        return Ranker(self.snapshot, self.catalogue, self.overlay, self.opinions)

    def _rank(
        self,
        user: Id | None,
        liked: Sequence[Id],
        disliked: Sequence[Id],
        cares_about: Sequence[str] = (),
        avoids: Sequence[str] = (),
    ) -> Ranking:
        self.catch_up()
        named = map(_listed, (liked, disliked, cares_about, avoids))
        return self._ranker.for_user(None if user is None else id_text(user), *named)

    def _checked(self, k: int) -> int:
        if k < 1:
            raise InputError(f"k must be at least 1, not {k}.")
        return min(k, self.data.item_count)

    def _table(self, users: pl.Series, lists: Lists) -> pl.DataFrame:
        count, k = lists.items.shape
        items = lists.items.ravel()
        table = pl.select(
            user=pl.lit(users).gather(np.arange(count, dtype=np.uint32).repeat(k)),
            item=pl.lit(self.data.item_ids).gather(np.maximum(items, 0).view(np.uint32)),
            rank=np.tile(np.arange(1, k + 1, dtype=np.int32), count),
            score=lists.scores.ravel(),
        )
        return table.filter(items >= 0)


def _listed(values: Id | Iterable[Id]) -> list[str]:
    """A bare id means a list of one, not a list of its letters."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [id_text(values)]
    return list(dict.fromkeys(map(id_text, values)))

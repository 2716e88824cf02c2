"""The `Recommender`: a fitted model behind callers' ids, with filters, fallback and explanations."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.errors import InputError
from whyrec.explain.quotes import choose_quotes
from whyrec.explain.reasons import Wording, reasons_for
from whyrec.explain.results import ItemProfile, Recommendation, Recommendations
from whyrec.models.base import Contributions, Model, Part
from whyrec.models.popular import well_liked
from whyrec.ranking import Histories, Lists, rank_all, top_k
from whyrec.ranking.topk import Scores, hide
from whyrec.recommender import steering
from whyrec.recommender.catalogue import Catalogue, Id, Mask, Where
from whyrec.recommender.opinions import Opinions
from whyrec.store.snapshot import Snapshot, save_snapshot

REASONS_SHOWN, REASONS_EXPLAINED = 3, 8
ASPECTS_SHOWN = 3


@dataclass(slots=True)
class _Ranking:
    """One request's scores, and all that is needed to explain them."""

    user: str | None
    history: Histories
    model: Model[Any] | None
    scores: Scores
    pushes: list[steering.Push]
    interests: list[str]
    disliked: list[int] = field(default_factory=list)

    def push(self, pushes: Iterable[steering.Push], unit: float) -> None:
        for part, values in pushes:
            self.pushes.append((part, scaled := values * np.float32(unit)))
            self.scores += scaled


class Recommender:
    """Get one from `whyrec.fit` or `whyrec.load`. An id is a string, and `7` means `"7"`."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.model = snapshot.model
        self.data = snapshot.data
        self.catalogue = Catalogue(self.data.item_ids, self.data.corpus)

    def __repr__(self) -> str:
        size = f"{self.data.user_count:,} users and {self.data.item_count:,} items"
        return f"<whyrec.Recommender: {self.snapshot.recipe.model}, {size}>"

    @property
    def users(self) -> list[str]:
        return self.data.user_ids.to_list()

    @property
    def aspects(self) -> list[str]:
        return list(self.opinions.names)

    @cached_property
    def opinions(self) -> Opinions:
        return Opinions(self.snapshot.read_features(), self.data)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the model into a new folder, or over an earlier model."""
        save_snapshot(self.snapshot, Path(folder))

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
        filter before the list is cut. `diversity` goes from 0 to 1.
        """
        if not 0 <= diversity <= 1:
            raise InputError(f"diversity must be from 0 to 1, not {diversity}.")
        k = self._checked(k)
        ranking = self._rank(
            user, _listed(liked), _listed(disliked), _listed(cares_about), _listed(avoids)
        )
        hide(ranking.scores[None], ranking.history, self.allowed(where, only, exclude))
        ranking.scores[ranking.disliked] = -np.inf
        if diversity:
            penalty = steering.diversify(
                ranking.scores, k, diversity * steering.spread(ranking.scores), self._closeness
            )
            ranking.push([(Part("variety"), penalty)], 1)
        return Recommendations(ranking.user, ranking.model is self.model, self._best(ranking, k))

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
        history = Histories.of_one([place := self.catalogue.place(item)])
        [near] = self._closeness(history.items)
        scores = hide(
            np.where(near > 0, near, -np.inf)[None], history, self.allowed(where, only, exclude)
        )
        interests = list(self.opinions.evidence([place])[0])
        ranking = _Ranking(
            None, history, None, scores[0], [(Part("alike", place), near)], interests
        )
        return Recommendations(None, False, self._best(ranking, self._checked(k)))

    def explain(
        self, user: Id | None, item: Id, *, liked: Sequence[Id] = (), disliked: Sequence[Id] = ()
    ) -> Recommendation:
        """Why this item scores as it does for this user, on every aspect that its reviews cover."""
        place = self.catalogue.place(item)
        ranking = self._rank(user, _listed(liked), _listed(disliked), [], [])
        score = float(ranking.scores[place])
        [scores] = hide(ranking.scores[None], ranking.history, self.allowed())
        [found] = self._explained(
            ranking, [place], [score], REASONS_EXPLAINED, len(self.opinions.names)
        )
        ahead = np.count_nonzero(scores[:place] >= score) + np.count_nonzero(scores[place:] > score)
        return replace(found, rank=int(ahead) + 1 if np.isfinite(scores[place]) else None)

    def item(self, item: Id, *, sentences: int = 3) -> ItemProfile:
        """An item's aspects, pros and cons, and a summary of its reviews in so many `sentences`."""
        place = self.catalogue.place(item)
        [evidence] = self.opinions.evidence([place])
        tallies, quotes = choose_quotes(evidence, [], len(evidence))
        ratings = self.data.row_ratings[self.data.row_items == place]
        return ItemProfile(
            item=str(item),
            title=self.catalogue.titles[place],
            reviews=len(ratings),
            rating=None if np.isnan(ratings).all() else round(float(np.nanmean(ratings)), 2),
            attributes=self.catalogue.attributes(place),
            aspects=tallies,
            pros=[quote for quote in quotes if quote.sentiment > 0],
            cons=[quote for quote in quotes if quote.sentiment < 0],
            summary=self.opinions.summary(place, sentences) if sentences > 0 else [],
        )

    def recommend_all(
        self,
        k: int = 10,
        *,
        where: Where | None = None,
        only: Iterable[Id] | None = None,
        exclude: Iterable[Id] = (),
    ) -> pl.DataFrame:
        """Every user's list, without explanations: `user`, `item`, `rank` and `score`."""
        lists = self.lists(
            self.data.histories, self._checked(k), self.allowed(where, only, exclude)
        )
        users, ranks = np.nonzero(lists.items >= 0)
        return pl.DataFrame(
            {
                "user": self.data.user_ids.gather(users),
                "item": self.data.item_ids.gather(lists.items[users, ranks]),
                "rank": (ranks + 1).astype(np.int32),
                "score": lists.scores[users, ranks],
            }
        )

    def lists(self, histories: Histories, k: int, allowed: Mask | None) -> Lists:
        return rank_all(self.model.score, histories, self.data.item_count, k, allowed)

    def allowed(
        self,
        where: Where | None = None,
        only: Iterable[Id] | None = None,
        exclude: Iterable[Id] = (),
    ) -> Mask | None:
        """Which items may be recommended. None means all."""
        masks = [] if self._scorable.all() else [self._scorable]
        if where:
            masks.append(self.catalogue.matching(where))
        if only is not None:
            masks.append(self.catalogue.mask(_listed(only)))
        if excluded := _listed(exclude):
            masks.append(~self.catalogue.mask(excluded))
        return np.logical_and.reduce(masks) if masks else None

    def history(self, user: str | None) -> Histories:
        place = self._user_places.get(user, -1)
        return self.data.histories.between(place, place + 1) if place >= 0 else Histories.of_one([])

    @cached_property
    def _user_places(self) -> dict[str | None, int]:
        return {user: place for place, user in enumerate(self.data.user_ids.to_list())}

    @cached_property
    def _scorable(self) -> Mask:
        reviewed = np.bincount(self.data.row_items, minlength=self.data.item_count) > 0
        return reviewed | self.model.scores_unreviewed_items

    @cached_property
    def _fallback(self) -> Model[Any]:
        return well_liked(self.data)

    def _checked(self, k: int) -> int:
        if k < 1:
            raise InputError(f"k must be at least 1, not {k}.")
        return min(k, self.data.item_count)

    def _closeness(self, items: NDArray[np.int32]) -> Scores:
        return steering.closeness(self.model.likeness(items), items)

    def _rank(
        self,
        user: Id | None,
        liked: list[str],
        disliked: list[str],
        cares_about: list[str],
        avoids: list[str],
    ) -> _Ranking:
        user = None if user is None else str(user)
        history = self.history(user)
        shunned = np.array([*map(self.catalogue.place, disliked)], np.int32)
        if liked or disliked:
            if both := set(liked) & set(disliked):
                raise InputError(f"The item {min(both)!r} is both liked and disliked.")
            history = history.revised(
                [*map(self.catalogue.place, liked)], 5.0, removed=shunned.tolist()
            )
        model = self.model if len(history.items) else self._fallback
        steered = [
            aspect
            for name in cares_about + avoids
            if (aspect := steering.aspect_named(name, self.opinions))
        ]
        interests = steered + self.opinions.interests(int(history.users[0]))
        ranking = _Ranking(
            user, history, model, model.score(history)[0], [], interests, shunned.tolist()
        )
        if disliked or cares_about or avoids:
            pushes = steering.dislikes(self._closeness(shunned), shunned)
            pushes += steering.preferences(cares_about, avoids, self.catalogue, self.opinions)
            ranking.push(pushes, steering.spread(hide(ranking.scores[None].copy(), history)[0]))
        return ranking

    def _best(self, ranking: _Ranking, k: int) -> list[Recommendation]:
        [items], [scores] = top_k(ranking.scores[None], k)
        count = np.count_nonzero(items >= 0)
        return self._explained(
            ranking, items[:count].tolist(), scores[:count].tolist(), REASONS_SHOWN, ASPECTS_SHOWN
        )

    def _explained(
        self,
        ranking: _Ranking,
        items: list[int],
        scores: list[float],
        reason_count: int,
        aspect_count: int,
    ) -> list[Recommendation]:
        if not items:
            return []
        history, catalogue, chosen = ranking.history, self.catalogue, np.array(items, np.int32)
        parts = [part for part, _ in ranking.pushes]
        columns = [values[chosen, None] for _, values in ranking.pushes]
        if ranking.model is not None:
            own = ranking.model.contributions(history, chosen)
            parts, columns = [*own.parts, *parts], [own.values, *columns]
        ratings = dict(zip(history.items.tolist(), history.ratings.tolist(), strict=True))
        wording = Wording(
            catalogue.ids.__getitem__,
            catalogue.name,
            catalogue.shared,
            ratings | dict.fromkeys(ranking.disliked, 1.0),
        )
        reasons = reasons_for(
            items, scores, Contributions(parts, np.hstack(columns)), wording, reason_count
        )
        explained = []
        for item, score, why, evidence in zip(
            items, scores, reasons, self.opinions.evidence(items), strict=True
        ):
            if ranking.model is not None:
                why += [
                    wording.reason(part, 0.0, item) for part in ranking.model.remarks(history, item)
                ]
            tallies, quotes = choose_quotes(evidence, ranking.interests, aspect_count, ranking.user)
            explained.append(
                Recommendation(
                    catalogue.ids[item],
                    catalogue.titles[item],
                    len(explained) + 1,
                    score,
                    why,
                    tallies,
                    quotes,
                )
            )
        return explained


def _listed(values: Id | Iterable[Id]) -> list[str]:
    """A bare id means a list of one, not a list of its letters."""
    return [str(values)] if isinstance(values, str | int) else list(dict.fromkeys(map(str, values)))

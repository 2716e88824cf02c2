"""One request, from a history to scores, and from scores to explained items."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyrec.errors import InputError
from whyrec.explain.quotes import choose_quotes
from whyrec.explain.reasons import reasons_for
from whyrec.explain.results import Recommendation
from whyrec.explain.sentences import topic_quotes
from whyrec.explain.wording import Wording
from whyrec.models.base import Contributions, Model, Part
from whyrec.models.popular import well_liked
from whyrec.ranking import Histories, top_k
from whyrec.ranking.topk import Scores, hide
from whyrec.recommender import steering
from whyrec.recommender.catalogue import Catalogue
from whyrec.recommender.opinions import Opinions
from whyrec.recommender.overlay import Overlay
from whyrec.store.snapshot import Snapshot

REASONS_SHOWN, REASONS_EXPLAINED = 3, 8
ASPECTS_SHOWN = 3


@dataclass(slots=True)
class Ranking:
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


class Ranker:
    def __init__(
        self, snapshot: Snapshot, catalogue: Catalogue, overlay: Overlay, opinions: Opinions
    ) -> None:
        self._model = snapshot.model
        self._data = snapshot.data
        self._catalogue = catalogue
        self._overlay = overlay
        self._opinions = opinions

    @cached_property
    def fallback(self) -> Model[Any]:
        return well_liked(self._data)

    def closeness(self, items: NDArray[np.int32]) -> Scores:
        return steering.closeness(self._model.likeness(items), items)

    def for_user(
        self,
        user: str | None,
        liked: list[str],
        disliked: list[str],
        cares_about: list[str],
        avoids: list[str],
    ) -> Ranking:
        history, shunned = self._overlay.history(user), self._fitted_places(disliked)
        if liked or disliked:
            if both := set(liked) & set(disliked):
                raise InputError(f"The item {min(both)!r} is both liked and disliked.")
            history = history.revised(self._fitted_places(liked), 5.0, removed=shunned)
        model = self._model if len(history.items) else self.fallback
        named = (steering.aspect_named(name, self._opinions) for name in cares_about + avoids)
        interests = [*filter(None, named), *self._opinions.interests(user)]
        ranking = Ranking(user, history, model, model.score(history)[0], [], interests, shunned)
        if shunned or cares_about or avoids:
            places = np.array(shunned, np.int32)
            pushes = steering.dislikes(self.closeness(places), places) if shunned else []
            pushes += steering.preferences(cares_about, avoids, self._catalogue, self._opinions)
            ranking.push(pushes, steering.spread(hide(ranking.scores[None].copy(), history)[0]))
        return ranking

    def for_item(self, item: int) -> Ranking:
        history = Histories.of_one([item] if item < self._data.item_count else [])
        near = np.zeros(self._data.item_count, np.float32)
        if len(history.items):
            [near] = self.closeness(history.items)
        interests = list(self._opinions.evidence([item])[0])
        scores = np.where(near > 0, near, -np.inf)
        return Ranking(None, history, None, scores, [(Part("alike", item), near)], interests)

    def best(self, ranking: Ranking, k: int) -> list[Recommendation]:
        [items], [scores] = (part.tolist() for part in top_k(ranking.scores[None], k))
        count = k - items.count(-1)
        return self.explained(ranking, items[:count], scores[:count], REASONS_SHOWN, ASPECTS_SHOWN)

    def explained(
        self,
        ranking: Ranking,
        items: list[int],
        scores: list[float],
        reason_count: int,
        aspect_count: int,
    ) -> list[Recommendation]:
        if not items:
            return []
        history, model, catalogue = ranking.history, ranking.model, self._catalogue
        ratings = dict(zip(history.items.tolist(), history.ratings.tolist(), strict=True))
        ratings |= dict.fromkeys(ranking.disliked, 1.0)
        wording = Wording(
            catalogue.ids.__getitem__, catalogue.name, catalogue.attributes.shared, ratings
        )
        reasons = reasons_for(items, scores, _contributions(ranking, items), wording, reason_count)
        evidence = self._opinions.evidence(items)
        on_topics = {}
        if model is not None and (topics := model.topics(history)):
            reviews, mentions = self._opinions.reviews_of(items), self._opinions.mentions_of(items)
            on_topics = topic_quotes(topics, reviews, mentions, ranking.user)
        explained = []
        for i, item in enumerate(items):
            if model is not None and (remarks := model.remarks(history, item)):
                reasons[i] += [wording.reason(part, 0.0, item) for part in remarks]
            said = on_topics.get(catalogue.ids[item]) or choose_quotes(
                evidence[i], ranking.interests, aspect_count, ranking.user
            )
            names = catalogue.ids[item], catalogue.titles[item]
            explained.append(Recommendation(*names, i + 1, scores[i], reasons[i], *said))
        return explained

    def _fitted_places(self, items: list[str]) -> list[int]:
        """An item that was added since the fit is passed over: the model knows nothing of it."""
        return [i for i in map(self._catalogue.place, items) if i < self._data.item_count]


def _contributions(ranking: Ranking, items: list[int]) -> Contributions:
    chosen = np.array(items, np.int32)
    every = [Contributions([part], values[chosen, None]) for part, values in ranking.pushes]
    if ranking.model is not None:
        every.insert(0, ranking.model.contributions(ranking.history, chosen))
    if len(every) == 1:
        return every[0]
    parts = [part for each in every for part in each.parts]
    return Contributions(parts, np.hstack([each.values for each in every]))

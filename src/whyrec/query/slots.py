"""The lists that a shop's pages show, from a ranking and a request's filters."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from whyrec.errors import InputError
from whyrec.explain.results import Recommendation, Recommendations
from whyrec.query.cards import Cards
from whyrec.query.catalogue import Catalogue, Id, id_texts
from whyrec.query.filters import Where
from whyrec.query.ranker import Ranker, Ranking
from whyrec.ranking import Repeats, top_k
from whyrec.ranking.topk import hide


@dataclass(frozen=True)
class Page:
    """Which part of a list is wanted."""

    k: int
    offset: int = 0

    def __post_init__(self) -> None:
        if self.k < 1:
            raise InputError(f"k must be at least 1, not {self.k}.")
        if self.offset < 0:
            raise InputError(f"offset must be 0 or more, not {self.offset}.")


@dataclass(frozen=True)
class Filters:
    where: Where | None = None
    only: Iterable[Id] | None = None
    exclude: Iterable[Id] = ()


class Slots:
    def __init__(self, catalogue: Catalogue, ranker: Ranker, cards: Cards) -> None:
        self._catalogue, self._ranker, self._cards = catalogue, ranker, cards

    def best(
        self,
        ranking: Ranking,
        page: Page,
        filters: Filters,
        repeats: Repeats = "exclude",
        diversity: float = 0.0,
    ) -> Recommendations:
        self._hide(ranking, filters, repeats)
        count = min(page.offset + page.k, len(ranking.scores))
        self._ranker.diversify(ranking, count, diversity)
        [items], [scores] = (part.tolist() for part in top_k(ranking.scores[None], count))
        shown = slice(page.offset, count - items.count(-1))
        cards = self._cards.explained(ranking, items[shown], scores[shown])
        return _listed(ranking, cards, page.offset)

    def reranked(self, ranking: Ranking, items: Iterable[Id], filters: Filters) -> Recommendations:
        """Items that the model does not know come last, in the order given."""
        catalogue, products = self._catalogue, self._products
        wanted, excluded = products(items), products(filters.exclude)
        only = None if filters.only is None else products(filters.only)
        passing = self._ranker.filtered(filters.where, only, excluded)
        fitted = catalogue.fitted_places(wanted)
        places = sorted((i for i in fitted if passing[i]), key=lambda i: -ranking.scores[i])
        scores = ranking.scores[places].tolist()
        cards = self._cards.explained(ranking, places, scores)
        if not filters.where:
            left_out = {*excluded, *catalogue.unavailable, *(catalogue.ids[i] for i in fitted)}
            kept = set(wanted if only is None else only) - left_out
            lowest = min([0.0, *scores])
            cards += [
                self._cards.unscored(item, lowest, ranking.language)
                for item in wanted
                if item in kept
            ]
        return _listed(ranking, cards, 0)

    def explanation(self, ranking: Ranking, item: Id) -> Recommendation:
        if (place := self._catalogue.place(item)) >= len(ranking.scores):
            name = self._catalogue.ids[place]
            raise InputError(f"The item {name!r} is new, and has no score until a refit.")
        score = float(ranking.scores[place])
        self._hide(ranking, Filters(), "exclude")
        scores = ranking.scores
        [card] = self._cards.explained(ranking, [place], [score], in_full=True)
        ahead = np.count_nonzero(scores[:place] >= score) + np.count_nonzero(scores[place:] > score)
        return replace(card, rank=int(ahead) + 1 if np.isfinite(scores[place]) else None)

    def _hide(self, ranking: Ranking, filters: Filters, repeats: Repeats) -> None:
        allowed = self._ranker.allowed(filters.where, filters.only, filters.exclude)
        hide(ranking.scores[None], ranking.history, allowed, repeats)
        if unwanted := ranking.disliked + ranking.cart:
            ranking.scores[unwanted] = -np.inf

    def _products(self, items: Iterable[Id]) -> list[str]:
        return list(dict.fromkeys(map(self._catalogue.product, id_texts(items))))


def _listed(ranking: Ranking, cards: list[Recommendation], offset: int) -> Recommendations:
    for rank, card in enumerate(cards, offset + 1):
        card.rank = rank
    return Recommendations(ranking.user, ranking.personalised, cards)

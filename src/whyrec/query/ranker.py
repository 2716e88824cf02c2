"""One request, from a history or a cart to a score for every item."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from whyrec.errors import InputError
from whyrec.live.state import LiveState
from whyrec.models.base import Contributions, Model, Part, Slot
from whyrec.models.popular import well_liked
from whyrec.models.scoring import SlotScorer
from whyrec.query import steering
from whyrec.query.attributes import Mask
from whyrec.query.catalogue import Catalogue, Id, id_texts
from whyrec.query.filters import Where
from whyrec.query.opinions import Opinions
from whyrec.ranking import Histories, Repeats
from whyrec.ranking.topk import Scores

# In completing a cart, the customer's own taste counts for this much beside the cart.
TASTE_IN_CART = 0.2


class Source(NamedTuple):
    """A model's scores for a history, as one term of a ranking."""

    model: SlotScorer
    history: Histories
    weight: float = 1.0


@dataclass(slots=True)
class Ranking:
    """One request's scores, and all that is needed to explain them."""

    user: str | None
    history: Histories
    """The customer's, or for `similar` the one item."""
    sources: list[Source]
    scores: Scores
    interests: list[str]
    personalised: bool = False
    pushes: list[steering.Push] = field(default_factory=list)
    disliked: list[int] = field(default_factory=list)
    cart: list[int] = field(default_factory=list)
    language: str = "en"
    """The reader's."""

    def push(self, pushes: Iterable[steering.Push], unit: float) -> None:
        for part, values in pushes:
            self.pushes.append((part, scaled := values * np.float32(unit)))
            self.scores += scaled

    def contributions(self, items: list[int]) -> Contributions:
        chosen, every = np.array(items, np.int32), []
        for model, history, weight in self.sources:
            parts, values = model.contributions(history, chosen)
            every.append(Contributions(parts, values if weight == 1 else values * weight))
        every += [Contributions([part], values[chosen, None]) for part, values in self.pushes]
        if len(every) == 1:
            return every[0]
        parts = [part for each in every for part in each.parts]
        return Contributions(parts, np.hstack([each.values for each in every]))


class Ranker:
    def __init__(self, live: LiveState, catalogue: Catalogue, opinions: Opinions) -> None:
        self._live, self._catalogue, self._opinions = live, catalogue, opinions
        self._model, self._data = live.snapshot.model, live.snapshot.data
        self._scorers: dict[Slot, SlotScorer] = {}

    @cached_property
    def fallback(self) -> Model[Any]:
        """The model for a visitor of whom nothing is known."""
        return well_liked(self._data)

    def scorer(self, slot: Slot) -> SlotScorer:
        if slot not in self._scorers:
            self._scorers[slot] = self._model.for_slot(slot)
        return self._scorers[slot]

    def closeness(self, items: NDArray[np.int32]) -> Scores:
        return steering.closeness(self._model.likeness(items), items)

    def allowed(
        self,
        where: Where | None = None,
        only: Iterable[Id] | None = None,
        exclude: Iterable[Id] = (),
    ) -> Mask:
        """Which of the fitted products may be recommended."""
        return self._scored & self.filtered(where, only, exclude)

    def filtered(
        self, where: Where | None, only: Iterable[Id] | None, exclude: Iterable[Id]
    ) -> Mask:
        """Which of the fitted products are on sale, and pass a request's filters."""
        catalogue = self._catalogue
        mask = catalogue.offers.on_sale
        if where:
            mask = mask & catalogue.offers.matching(where)
        if only is not None:
            mask = mask & catalogue.mask(id_texts(only))
        if excluded := id_texts(exclude):
            mask = mask & ~catalogue.mask(excluded)
        return mask

    def for_user(
        self,
        user: str | None,
        slot: Slot = "new",
        liked: Iterable[Id] = (),
        disliked: Iterable[Id] = (),
    ) -> Ranking:
        history = self._live.history(user)
        loved, shunned = self._fitted_places(liked), self._fitted_places(disliked)
        if loved or shunned:
            if both := set(loved) & set(shunned):
                item = self._catalogue.ids[min(both)]
                raise InputError(f"The item {item!r} is both liked and disliked.")
            history = history.revised(loved, 5.0, removed=shunned)
        ranking = self._of_history(user, history, slot)
        ranking.scores, ranking.disliked = ranking.sources[0].model.score(history)[0], shunned
        return ranking

    def unscored(self, user: str, history: Histories, slot: Slot, language: str) -> Ranking:
        """Enough to explain a list that has been ranked already."""
        ranking = self._of_history(user, history, slot)
        ranking.language = language
        return ranking

    def named_and_free(self, preferences: list[str]) -> tuple[list[str], list[str]]:
        """Those that name an aspect or an attribute's value, and the rest, which are free text."""
        named = [name for name in preferences if self._part_named(name) is not None]
        return named, [name for name in preferences if name not in named]

    def steer(self, ranking: Ranking, cares_about: list[str], avoids: list[str]) -> None:
        """Apply the request's dislikes, and the preferences that `named_and_free` found named."""
        if not (ranking.disliked or cares_about or avoids):
            return
        wishes = [(name, 1) for name in cares_about] + [(name, -1) for name in avoids]
        wanted = [(part, sign) for name, sign in wishes if (part := self._part_named(name))]
        ranking.interests = [
            *(part.aspect for part, _ in wanted if part.aspect),
            *ranking.interests,
        ]
        places = np.array(ranking.disliked, np.int32)
        pushes = steering.dislikes(self.closeness(places), places) if len(places) else []
        pushes += [steering.preference(*each, self._catalogue, self._opinions) for each in wanted]
        ranking.push(pushes, steering.spread_of_unowned(ranking.scores, ranking.history))

    def diversify(self, ranking: Ranking, count: int, diversity: float) -> None:
        if not 0 <= diversity <= 1:
            raise InputError(f"diversity must be from 0 to 1, not {diversity}.")
        if diversity:
            strength = diversity * steering.spread(ranking.scores)
            penalty = steering.diversify(ranking.scores, count, strength, self.closeness)
            ranking.push([(Part("variety"), penalty)], 1)

    def for_cart(self, items: Iterable[Id], user: str | None) -> Ranking:
        """With no known item in the cart, this is the customer's own list."""
        ranking = self.for_user(user, "again")
        if not (cart := self._catalogue.fitted_places(id_texts(items))):
            return ranking
        model, basket = self.scorer("together"), Histories.of_one(cart)
        scores, sources = model.score(basket)[0], [Source(model, basket)]
        if ranking.personalised:
            unit = steering.spread_of_unowned(scores, basket) / steering.spread(ranking.scores)
            sources.append(ranking.sources[0]._replace(weight=TASTE_IN_CART * unit))
            scores += ranking.scores * np.float32(TASTE_IN_CART * unit)
        ranking.scores, ranking.sources, ranking.cart = scores, sources, cart
        ranking.personalised = True
        return ranking

    def for_item(self, item: int) -> Ranking:
        history = Histories.of_one([item] if item < self._data.item_count else [])
        near = np.zeros(self._data.item_count, np.float32)
        if len(history.items):
            [near] = self.closeness(history.items)
        interests = list(self._opinions.evidence([item])[0].tallies)
        scores = np.where(near > 0, near, -np.inf)
        return Ranking(None, history, [], scores, interests, pushes=[(Part("alike", item), near)])

    def _part_named(self, name: str) -> Part | None:
        """The aspect or the attribute's value that a preference names, if any."""
        aspect, is_value = (
            self._opinions.aspect_named(name),
            self._catalogue.attributes.having(name).any(),
        )
        # An attribute's value, such as the tag "Combat", comes before an aspect's mere term.
        if aspect is not None and (aspect.lower() == name.lower() or not is_value):
            return Part("cares_about", aspect=aspect)
        return Part("wanted_attribute", attribute=name) if is_value else None

    def _of_history(self, user: str | None, history: Histories, slot: Slot) -> Ranking:
        personalised = not history.is_empty[0]
        sources = [Source(self.scorer(slot) if personalised else self.fallback, history)]
        scores, interests = np.empty(0, np.float32), self._opinions.interests(user)
        return Ranking(user, history, sources, scores, interests, personalised)

    @cached_property
    def _scored(self) -> Mask:
        """The products whose scores mean anything to this model."""
        is_owned = np.array(self._catalogue.owner_counts) > 0
        return is_owned | self._model.scores_unreviewed_items

    def _fitted_places(self, items: Iterable[Id]) -> list[int]:
        """An item that was added since the fit is passed over: the model knows nothing of it."""
        places = dict.fromkeys(map(self._catalogue.place, id_texts(items)))
        return [place for place in places if place < self._data.item_count]


def slot_for(repeats: Repeats) -> Slot:
    if repeats not in get_args(Repeats):
        raise InputError(f"repeats is exclude, include or only, not {repeats!r}.")
    return "new" if repeats == "exclude" else "again"

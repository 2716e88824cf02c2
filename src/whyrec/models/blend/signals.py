"""Every signal, declared once: its name, builder, reason and starting weight.

To add one, write its builder and add a line to `DECLARED`. A saved model lists its own signals, so
a new line changes no saved model.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple, get_args

from whyrec.models.base import Slot
from whyrec.models.blend import aspects, choices, content, demand, sources
from whyrec.models.blend.sources import Sources, Values
from whyrec.models.blend.training_set import TrainingSet

Form = Literal[
    "table", "user_table", "vectors", "period_vectors", "own_fact", "item_fact", "user_fact"
]
"""How a signal is found for a candidate. A scorer holds its signals in this order."""


class Weighting(NamedTuple):
    weigh: Callable[[Sources], Values]
    needs: str = ""
    is_fixed: bool = False
    """Its signals keep their starting weights, and no network sees them."""
    reason: str | None = None
    """The reason of its signals, in place of their table's."""


WEIGHTINGS = {
    "whole": Weighting(sources.whole),
    "recent": Weighting(sources.recent, "time"),
    "fresh": Weighting(sources.fresh, "time"),
    "last": Weighting(sources.last, "time"),
    "browsed": Weighting(sources.browsed, "browsing"),
    "lukewarm": Weighting(sources.lukewarm, "ratings"),
    "disliked": Weighting(sources.disliked, is_fixed=True, reason="disliked_item"),
}


@dataclass(frozen=True)
class Declaration:
    form: Form
    name: str
    build: Callable[[Any], Any]
    """From `Sources` for an own fact or a user fact, and from `TrainingSet` for the others."""
    reason: str
    """The kind of `Part` that it becomes."""
    needs: str = ""
    """The groups that the corpus must have, with spaces between."""
    start: float | Mapping[str, float] = 0.0
    """Its starting weight. A table or vectors give one signal for each weighting named here."""
    slots: tuple[Slot, ...] = ("new", "again", "together")
    shortlist: float = 0.0
    """A table's weight in drawing up the shortlist."""
    likeness: float = 0.0
    """A table's weight in how alike two items are."""
    is_fixed: bool = False
    """It keeps its starting weight, and no network sees it."""
    opposite: str | None = None
    """An item fact's reason for the items that are below the average on it."""


class Signal(NamedTuple):
    """One input of the networks, as a saved model lists it."""

    form: Form
    source: str
    """The name of its declaration."""
    weighting: str | None
    reason: str
    start: float
    is_fixed: bool
    opposite: str | None

    @property
    def name(self) -> str:
        return (
            self.source if self.weighting in (None, "whole") else f"{self.source}:{self.weighting}"
        )


table, user_table = partial(Declaration, "table"), partial(Declaration, "user_table")
vectors, period_vectors = partial(Declaration, "vectors"), partial(Declaration, "period_vectors")
item_fact, own_fact = partial(Declaration, "item_fact"), partial(Declaration, "own_fact")
user_fact = partial(Declaration, "user_fact", reason="other")
repeat_fact = partial(own_fact, reason="repeat", slots=("again",))


def _sharpened(likeness: Callable[[TrainingSet], Any]) -> Callable[[TrainingSet], Any]:
    return lambda training: likeness(training).power(3)


def _then_together(likeness: Callable[[TrainingSet], Any]) -> Callable[[TrainingSet], Any]:
    return lambda training: choices.then_together(training, likeness(training))


_PERSONAL: tuple[Slot, ...] = ("new", "again")
# fmt: off
DECLARED = [
    table("ease", choices.ease, "similar_item", shortlist=1,
          start={"whole": 0.2, "recent": 0, "fresh": 0, "last": 0, "browsed": 0}),
    table("plain_ease", choices.plain_ease, "similar_item", "hindsight", start={"whole": 0}),
    table("count", choices.count, "similar_item", shortlist=0.3, start={"whole": 0.3}),
    table("together", choices.together, "similar_item", shortlist=1,
          start={"whole": 0.5, "recent": 0, "fresh": 0, "last": 0, "browsed": 0, "lukewarm": 0,
                 "disliked": -1.5}),
    table("two_steps", choices.two_steps, "similar_item", shortlist=0.7,
          start={"whole": 0, "recent": 0, "fresh": 0, "last": 0, "disliked": -1.5}),
    table("lately_together", choices.lately_together, "similar_item", "time", shortlist=0.5,
          start={"whole": 0, "recent": 0}),
    table("same_day", choices.same_day, "similar_item", "time", shortlist=0.3,
          start={"whole": 0, "recent": 0, "last": 0}),
    table("soon_after", choices.soon_after, "similar_item", "time", shortlist=0.3, slots=_PERSONAL,
          start={"whole": 0, "recent": 0, "last": 0}),
    table("then_next", choices.then_next, "similar_item", "time", shortlist=0.3, slots=_PERSONAL,
          start={"recent": 0, "last": 0}),
    table("same_order", choices.same_order, "similar_item", "baskets", shortlist=0.7,
          start={"whole": 0.2, "recent": 0}),
    table("order_ease", choices.order_ease, "similar_item", "baskets", shortlist=0.7,
          start={"whole": 0.2, "recent": 0}),
    table("browsed_together", choices.browsed_together, "similar_item", "browsing", shortlist=0.5,
          start={"whole": 0.2, "browsed": 0}),
    table("text", _sharpened(content.review_likeness), "similar_reviews", "text", shortlist=0.7,
          likeness=1, start={"whole": 0.2, "recent": 0, "fresh": 0, "last": 0}),
    table("text_then_together", _then_together(content.review_likeness), "similar_reviews", "text",
          shortlist=0.4, start={"whole": 0, "recent": 0}),
    table("titles", _sharpened(content.title_likeness), "similar_title", "titles", shortlist=0.4,
          likeness=0.5, start={"whole": 0.2, "recent": 0, "browsed": 0}),
    table("attributes", _sharpened(content.attribute_likeness), "shared_attribute", "attributes",
          shortlist=0.5, likeness=1,
          start={"whole": 0.3, "recent": 0, "last": 0, "browsed": 0, "lukewarm": 0,
                 "disliked": -1.5}),
    table("attributes_then_together", _then_together(content.attribute_likeness), "related_item",
          "attributes", shortlist=0.3, start={"whole": 0, "recent": 0, "last": 0}),
    table("links_to", content.links_to, "linked_item", "links", shortlist=1, likeness=0.5,
          start={"whole": 0.3, "recent": 0}),
    table("linked_from", content.linked_from, "linked_item", "links", shortlist=0.5,
          likeness=0.5, start={"whole": 0}),
    table("two_links", content.two_links, "related_item", "links", shortlist=0.7,
          start={"whole": 0}),
    table("same_aspect", aspects.same_aspect, "similar_item", "aspects", start={"whole": 0}),

    user_table("own_words", content.own_words, "your_words", "text", slots=_PERSONAL),
    user_table("liked_terms", aspects.liked_terms, "your_praise", "aspects", slots=_PERSONAL),
    user_table("aspect_fit", aspects.aspect_fit, "aspect_fit", "aspects", slots=_PERSONAL),

    vectors("broad_taste", choices.broad_taste, "similar_item", "factors",
            start={"whole": 0, "recent": 0, "disliked": -2}),
    vectors("fine_taste", choices.fine_taste, "similar_item", "factors",
            start={"whole": 0, "recent": 0, "last": 0, "browsed": 0}),
    vectors("taste_and_content", choices.taste_and_content, "similar_item", "factors content",
            start={"whole": 0, "recent": 0, "last": 0}),
    vectors("title_meaning", content.title_meaning, "similar_title", "titles",
            start={"whole": 0, "recent": 0}),
    period_vectors("same_period", demand.activity_by_period, "same_period", "time hindsight",
                   slots=("new",), start={"whole": 0}),

    repeat_fact("owned", sources.is_owned, start=-1.5),
    repeat_fact("times_ordered", sources.times_ordered, start=4),
    repeat_fact("share_of_orders", sources.share_of_orders, needs="repeats"),
    repeat_fact("quantity", sources.quantity, needs="repeats"),
    repeat_fact("last_orders", partial(sources.orders_decayed, factor=0.5), needs="repeats time"),
    repeat_fact("recent_orders", partial(sources.orders_decayed, factor=0.9), needs="repeats time"),
    repeat_fact("bought_lately", partial(sources.days_decayed, gaps=1), needs="repeats time"),
    repeat_fact("bought_recently", partial(sources.days_decayed, gaps=6), needs="repeats time"),
    repeat_fact("orders_since", sources.orders_since, needs="repeats time"),
    repeat_fact("time_since_last", sources.time_since_last, needs="repeats time"),
    repeat_fact("time_since_first", sources.time_since_first, needs="repeats time"),
    repeat_fact("overdue", sources.overdue, needs="repeats time"),
    own_fact("viewed", partial(sources.times_browsed, carted=False, lately=False), "viewed",
             "browsing", 0.5, _PERSONAL),
    own_fact("viewed_lately", partial(sources.times_browsed, carted=False, lately=True), "viewed",
             "browsing time", 0, _PERSONAL),
    own_fact("carted", partial(sources.times_browsed, carted=True, lately=False), "carted",
             "browsing", 1, _PERSONAL),
    own_fact("carted_lately", partial(sources.times_browsed, carted=True, lately=True), "carted",
             "browsing time", 0, _PERSONAL),

    item_fact("popularity", demand.popularity, "popular", start=0.3, opposite="niche"),
    item_fact("buyers_activity", demand.buyers_activity, "popular"),
    item_fact("trend_now", partial(demand.trend, half_life=0.004), "trending", "time"),
    item_fact("trend_short", partial(demand.trend, half_life=0.015), "trending", "time"),
    item_fact("trend_medium", partial(demand.trend, half_life=0.06), "trending", "time",
              opposite="quiet"),
    item_fact("trend_long", partial(demand.trend, half_life=0.2), "trending", "time"),
    item_fact("trend_by_basket", partial(demand.trend_by_basket, half_life=0.04), "trending",
              "time"),
    item_fact("trend_among_returning", partial(demand.trend_among_returning, half_life=0.04),
              "trending", "time"),
    item_fact("browsing_trend", demand.browsing_trend, "trending", "time browsing"),
    item_fact("age", demand.age, "trending", "time"),
    item_fact("quiet_for", demand.quiet_for, "trending", "time"),
    item_fact("repeat_rate", demand.repeat_rate, "popular", "repeats"),
    item_fact("mean_rating", demand.mean_rating, "rating", "ratings", 0.3, opposite="low_rating"),
    item_fact("stars_short", demand.stars_short, "rating", "ratings", -2, is_fixed=True),

    user_fact("length", sources.length),
    user_fact("mainstream", sources.mainstream),
    user_fact("idle_for", sources.idle_for, needs="time", slots=_PERSONAL),
    user_fact("known_for", sources.known_for, needs="time", slots=_PERSONAL),
    user_fact("basket_count", sources.basket_count, needs="time", slots=_PERSONAL),
    user_fact("likes_new", sources.likes_new, needs="time"),
    user_fact("loyalty", sources.loyalty, needs="repeats", slots=_PERSONAL),
    user_fact("browsing_count", sources.browsing_count, needs="browsing", slots=_PERSONAL),
    # Its weights are the networks' biases, and it must stay last.
    user_fact("constant", sources.constant),
]
# fmt: on


def declared_for(groups: set[str]) -> list[Declaration]:
    """The declarations that a corpus with these groups can use."""
    return [each for each in DECLARED if groups.issuperset(each.needs.split())]


def signals_for(groups: set[str], slot: Slot) -> list[Signal]:
    found = []
    for each in declared_for(groups):
        if slot not in each.slots:
            continue
        plain = Signal(each.form, each.name, None, each.reason, 0, each.is_fixed, each.opposite)
        if not isinstance(each.start, Mapping):
            found.append(plain._replace(start=each.start))
            continue
        for name, start in each.start.items():
            _, needs, is_fixed, reason = WEIGHTINGS[name]
            # A cart has no times and no ratings, so it has only one weighting.
            if groups.issuperset(needs.split()) and (slot != "together" or name == "whole"):
                weighted = plain._replace(weighting=name, start=start, is_fixed=is_fixed)
                found.append(weighted._replace(reason=reason or each.reason))
    return sorted(found, key=lambda signal: get_args(Form).index(signal.form))

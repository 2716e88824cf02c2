"""From scores to cards: recommendations with their reasons and quotes, and items' profiles."""

from collections import defaultdict
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from whyrec.data.corpus import EVENT_KINDS
from whyrec.explain.headlines import Facts, Headline, Headlines, short_title
from whyrec.explain.judging import is_counted
from whyrec.explain.languages import messages
from whyrec.explain.paging import Period
from whyrec.explain.points import Points, Said
from whyrec.explain.reasons import reasons_for
from whyrec.explain.results import ItemProfile, Quote, Reason, Recommendation
from whyrec.explain.sentences import topic_quotes
from whyrec.explain.summaries import summary_of
from whyrec.explain.wording import Wording
from whyrec.live.state import LiveState
from whyrec.models.base import Contributions, Part
from whyrec.query.catalogue import Catalogue
from whyrec.query.opinions import Opinions
from whyrec.query.ranker import Ranking
from whyrec.ranking.histories import PURCHASE, Events

REASONS_SHOWN, REASONS_EXPLAINED = 3, 8
_UNNAMED = Part("taste")


class Cards:
    def __init__(self, live: LiveState, catalogue: Catalogue, opinions: Opinions) -> None:
        self._live, self._catalogue, self._opinions = live, catalogue, opinions
        self._known_facts: WeakKeyDictionary[Points, Facts] = WeakKeyDictionary()

    def explained(
        self, ranking: Ranking, items: list[int], scores: list[float], *, in_full: bool = False
    ) -> list[Recommendation]:
        """A card for each of these fitted items. The caller gives them their ranks."""
        if not items:
            return []
        catalogue, wording = self._catalogue, self._wording(ranking)
        contributions = ranking.contributions(items)
        reason_count = REASONS_EXPLAINED if in_full else REASONS_SHOWN
        parts = [part if self._may_name(part) else _UNNAMED for part in contributions.parts]
        reasons = reasons_for(
            items, scores, contributions._replace(parts=parts), wording, reason_count
        )
        for model, history, _ in ranking.sources[:1]:
            for own, item in zip(reasons, items, strict=True):
                remarks = filter(self._may_name, model.remarks(history, item))
                own += [wording.reason(part, 0.0, item) for part in remarks]
        headlines = self._headlines(ranking, items, contributions, wording)
        cards = []
        for i, said in enumerate(self._said(ranking, items, in_full)):
            item, (headline, source) = items[i], headlines[i]
            card = Recommendation(
                item=catalogue.ids[item],
                title=catalogue.titles[item],
                rank=None,
                score=scores[i],
                reasons=reasons[i],
                aspects=said.aspects,
                quotes=said.quotes,
                headline=headline,
                headline_item=None if source is None else catalogue.ids[source],
                points=said.points,
            )
            card.url, card.image, card.price = catalogue.links(item)
            cards.append(card)
        return cards

    def brief(
        self, ranking: Ranking, items: list[int], contributions: Contributions
    ) -> tuple[list[str], list[list[Quote]]]:
        """Only what a shopper reads of each card: its headline and its quotes."""
        headlines = self._headlines(ranking, items, contributions, self._wording(ranking))
        said = self._said(ranking, items, in_full=False)
        return [headline.text for headline in headlines], [each.quotes for each in said]

    def unscored(self, item: str, score: float, language: str = "en") -> Recommendation:
        """The card for an item that the model does not know, which `rerank` puts last."""
        said, place = messages(language), self._catalogue.find(item)
        reason = Reason("unknown", score, said["reasons"]["unknown"][0] + ".")
        card = Recommendation(item, self._catalogue.title_of(item), None, score, [reason], [], [])
        card.headline = (
            said["headlines"]["look"].format(title=card.title or said["words"]["this"]) + "."
        )
        if place is not None:
            card.url, card.image, card.price = self._catalogue.links(place)
            card.aspects, card.quotes, card.points = self._opinions.points([place], language)[
                0
            ].card()
        return card

    def profile(
        self, place: int, sentences: int, period: Period | None = None, language: str = "en"
    ) -> ItemProfile:
        catalogue, period = self._catalogue, period or Period()
        item, links = catalogue.ids[place], catalogue.links(place)
        points = self._opinions.points_in(period, place, language)
        said = points.page()
        ratings = period.select(self._live.reviews_of([item], with_text=False))["rating"]
        rating = round(float(ratings.sum()) / ratings.count(), 2) if ratings.count() else None
        attributes = catalogue.attributes.of(item)
        if links.price is not None and "price" in self._live.catalogue.public_attributes:
            attributes["price"] = links.price
        return ItemProfile(
            item=item,
            title=catalogue.titles[place],
            available=item not in catalogue.unavailable,
            reviews=len(ratings),
            rating=rating,
            attributes=attributes,
            aspects=said.aspects,
            pros=[quote for quote in said.quotes if quote.sentiment > 0],
            cons=[quote for quote in said.quotes if quote.sentiment < 0],
            summary=summary_of(said.points, sentences, rating),
            points=said.points,
            mentioned=list(points.evidence.mentioned),
            **links._asdict(),
        )

    def _said(self, ranking: Ranking, items: list[int], in_full: bool) -> list[Said]:
        choose = Points.page if in_full else Points.card
        every = self._opinions.points(items, ranking.language)
        said = [choose(points, ranking.interests, ranking.user) for points in every]
        for model, history, _ in ranking.sources[:1]:
            topics, moderator = model.topics(history), self._opinions.moderator
            if topics := {
                label: topics[label] for label in topics if moderator.allows_sentence(label)
            }:
                ids = [self._catalogue.ids[item] for item in items]
                reviews, mentions = self._live.reviews_of(ids), self._live.mentions_of(ids)
                counted = mentions.filter(is_counted())
                found = topic_quotes(topics, reviews, counted, ranking.user, moderator)
                said = [
                    Said(*found[item], own.points) if item in found else own
                    for item, own in zip(ids, said, strict=True)
                ]
        return said

    def _may_name(self, part: Part) -> bool:
        """A graph model's paths and entities may be made of reviewers' words."""
        if part.attribute is None:
            return True
        allows, having = self._opinions.moderator.allows_sentence, self._catalogue.attributes.having
        name = part.attribute.rpartition(" (")[0]  # An entity's label ends with its relation.
        is_public = having(part.attribute).any() or having(name).any() or allows(name)
        return is_public and (part.aspect is None or allows(part.aspect))

    def _headlines(
        self, ranking: Ranking, items: list[int], contributions: Contributions, wording: Wording
    ) -> list[Headline]:
        headlines = Headlines(
            wording,
            lambda wanted: self._facts(wanted, wording.language),
            self._catalogue.attributes.telling_values,
            _purchase_days(ranking.history.events, items),
            self._praise_for,
        )
        return headlines.write(items, contributions)

    def _facts(self, items: list[int], language: str) -> list[Facts]:
        known, facts = self._known_facts, []
        for item, points in zip(items, self._opinions.points(items, language), strict=True):
            if (own := known.get(points)) is None:
                # These numbers are the fit's, so they are not given once the reviews have changed.
                is_changed = self._catalogue.ids[item] in self._live.changed_items
                standing = () if is_changed else self._standings[item]
                praised = {praise.key: praise for praise in points.praised}
                own = known[points] = Facts(short_title(points.setting.title), praised, *standing)
            facts.append(own)
        return facts

    def _praise_for(self, item: int, part: Part) -> int:
        tally = self._opinions.evidence([item])[0].tallies.get(part.aspect or "")
        return tally.praise if tally and tally.praise > tally.complaints else 0

    @cached_property
    def _standings(self) -> list[tuple[int, int, float]]:
        """Each fitted product's customers, ratings and mean rating."""
        data = self._live.snapshot.data
        rated = ~np.isnan(data.row_ratings)
        counts, sums = (
            np.bincount(data.row_items[rated], weights, data.item_count)
            for weights in (None, data.row_ratings[rated])
        )
        means = (sums / np.maximum(counts, 1)).tolist()
        return list(zip(self._catalogue.owner_counts, counts.tolist(), means, strict=True))

    def _wording(self, ranking: Ranking) -> Wording:
        history, catalogue = ranking.history, self._catalogue
        ratings = dict(zip(history.items.tolist(), history.ratings.tolist(), strict=True))
        ratings |= dict.fromkeys(ranking.disliked, 1.0)
        # The strongest tie to each item is written last, and so is the one that stays.
        events = set(zip(history.events.kinds.tolist(), history.events.items.tolist(), strict=True))
        ties = {item: EVENT_KINDS[kind] for kind, item in sorted(events, reverse=True)}
        ties |= dict.fromkeys(ranking.cart, "in_cart")
        names = catalogue.ids.__getitem__, catalogue.name, catalogue.attributes.shared
        return Wording(*names, ratings, ties, ranking.language)


def _purchase_days(events: Events, items: list[int]) -> dict[int, list[float]]:
    """When each of these items was bought, once for each order. NaN where that is unknown."""
    if not len(events.items):
        return {}
    wanted: NDArray[np.bool_] = (events.kinds == PURCHASE) & np.isin(events.items, items)
    bought = events.at(wanted)
    orders: dict[int, dict[object, float]] = defaultdict(dict)
    rows = zip(bought.items.tolist(), bought.orders.tolist(), bought.days.tolist(), strict=True)
    for item, order, day in rows:
        orders[item][order if order >= 0 else (day,)] = day
    return {item: list(days.values()) for item, days in orders.items()}

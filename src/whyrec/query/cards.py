"""From scores to cards: recommendations with their reasons and quotes, and items' profiles."""

from whyrec.data.corpus import EVENT_KINDS
from whyrec.explain.quotes import choose_quotes
from whyrec.explain.reasons import reasons_for
from whyrec.explain.results import ItemProfile, Reason, Recommendation
from whyrec.explain.sentences import topic_quotes
from whyrec.explain.wording import Wording
from whyrec.live.state import LiveState
from whyrec.query.catalogue import Catalogue
from whyrec.query.opinions import Opinions
from whyrec.query.ranker import Ranking

REASONS_SHOWN, REASONS_EXPLAINED = 3, 8
ASPECTS_SHOWN = 3


class Cards:
    def __init__(self, live: LiveState, catalogue: Catalogue, opinions: Opinions) -> None:
        self._live, self._catalogue, self._opinions = live, catalogue, opinions

    def explained(
        self, ranking: Ranking, items: list[int], scores: list[float], *, in_full: bool = False
    ) -> list[Recommendation]:
        """A card for each of these fitted items. The caller gives them their ranks."""
        if not items:
            return []
        catalogue, wording = self._catalogue, self._wording(ranking)
        reason_count = REASONS_EXPLAINED if in_full else REASONS_SHOWN
        aspect_count = len(self._opinions.names) if in_full else ASPECTS_SHOWN
        reasons = reasons_for(items, scores, ranking.contributions(items), wording, reason_count)
        evidence, on_topics = self._opinions.evidence(items), {}
        for model, history, _ in ranking.sources[:1]:
            if topics := model.topics(history):
                ids = [catalogue.ids[item] for item in items]
                reviews, mentions = self._live.reviews_of(ids), self._live.mentions_of(ids)
                on_topics = topic_quotes(topics, reviews, mentions, ranking.user)
            for own, item in zip(reasons, items, strict=True):
                own += [wording.reason(part, 0.0, item) for part in model.remarks(history, item)]
        cards = []
        for i, item in enumerate(items):
            said = on_topics.get(catalogue.ids[item]) or choose_quotes(
                evidence[i], ranking.interests, aspect_count, ranking.user
            )
            names, links = (catalogue.ids[item], catalogue.titles[item]), catalogue.links(item)
            cards.append(
                Recommendation(*names, None, scores[i], reasons[i], *said, **links._asdict())
            )
        return cards

    def unscored(self, item: str, score: float) -> Recommendation:
        """The card for an item that the model does not know, which `rerank` puts last."""
        reason = Reason("unknown", score, "It is too new to be ranked, so it keeps its order.")
        place = self._catalogue.find(item)
        links = {} if place is None else self._catalogue.links(place)._asdict()
        title = self._catalogue.title_of(item)
        return Recommendation(item, title, None, score, [reason], [], [], **links)

    def profile(self, place: int, sentences: int) -> ItemProfile:
        catalogue = self._catalogue
        item, links = catalogue.ids[place], catalogue.links(place)
        [evidence] = self._opinions.evidence([place])
        tallies, quotes = choose_quotes(evidence, [], len(evidence))
        ratings = self._live.reviews_of([item], with_text=False)["rating"]
        return ItemProfile(
            item=item,
            title=catalogue.titles[place],
            available=item not in catalogue.unavailable,
            reviews=len(ratings),
            rating=round(ratings.sum() / ratings.count(), 2) if ratings.count() else None,
            attributes=catalogue.attributes.of(item),
            aspects=tallies,
            pros=[quote for quote in quotes if quote.sentiment > 0],
            cons=[quote for quote in quotes if quote.sentiment < 0],
            summary=self._opinions.summary(place, sentences) if sentences > 0 else [],
            **links._asdict(),
        )

    def _wording(self, ranking: Ranking) -> Wording:
        history, catalogue = ranking.history, self._catalogue
        ratings = dict(zip(history.items.tolist(), history.ratings.tolist(), strict=True))
        ratings |= dict.fromkeys(ranking.disliked, 1.0)
        # The strongest tie to each item is written last, and so is the one that stays.
        events = sorted(
            zip(history.events.kinds.tolist(), history.events.items.tolist(), strict=True)
        )
        ties = {item: EVENT_KINDS[kind] for kind, item in reversed(events)}
        ties |= dict.fromkeys(ranking.cart, "in_cart")
        shared = catalogue.attributes.shared
        return Wording(catalogue.ids.__getitem__, catalogue.name, shared, ratings, ties=ties)

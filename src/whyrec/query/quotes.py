"""Find the sentences behind any count: of a point, of an item's aspect, or of the whole shop's."""

from collections.abc import Iterable
from functools import lru_cache

import polars as pl

from whyrec.errors import InputError
from whyrec.explain.judging import judge
from whyrec.explain.moderation import Moderator
from whyrec.explain.paging import Period, QuoteList
from whyrec.explain.points import Points
from whyrec.explain.presenting import PresentedTopic
from whyrec.explain.results import Point, Quote
from whyrec.explain.topics import Topic
from whyrec.explain.verdicts import Verdict, verdicts_in
from whyrec.explain.vocabulary import stems_of
from whyrec.live.state import LiveState
from whyrec.query.catalogue import Catalogue
from whyrec.query.opinions import Opinions

# Every sentence must be moderated before the first page can say how many there are.
MOST_SHOP_WIDE = 30_000
REMEMBERED_LISTS = 16


class Quotes:
    def __init__(self, live: LiveState, catalogue: Catalogue, opinions: Opinions) -> None:
        self._live, self._catalogue, self._opinions = live, catalogue, opinions
        self._remembered = lru_cache(REMEMBERED_LISTS)(self._of_shop)

    def matching(
        self,
        item: int | None,
        aspect: str | None,
        point: str | Point | None,
        sentiment: int | None,
        period: Period,
        language: str,
    ) -> QuoteList:
        """The best first, and those in `language` before the others."""
        if sentiment not in (None, 1, -1):
            raise InputError(f"sentiment is 1 for praise or -1 for complaints, not {sentiment!r}.")
        if item is not None:
            points = self._opinions.points_in(period, item, language)
            key = point.key if isinstance(point, Point) else point
            return self._of_item(points, aspect, key, sentiment, language)
        if aspect is None or point is not None:
            raise InputError("Name an item, or else an aspect and no point.")
        state = max(self._live.changed_items.values(), default=0), self._opinions.moderator
        return self._remembered(self._aspect(aspect), sentiment, period, language, *state)

    def _of_item(
        self, points: Points, aspect: str | None, key: str | None, side: int | None, language: str
    ) -> QuoteList:
        topics = points.evidence.topics
        if key is not None:
            labelled = (t for t in topics if _is_labelled(points.presented(t), key))
            topics = [t for t in topics if t.public_key == key] or list(labelled)
        if aspect is not None and aspect not in self._opinions.names:
            # A quote on no shop-wide aspect is headed by its point's feature.
            if own := [t for t in topics if t.aspect is None and _is_named(t, aspect, points)]:
                topics, aspect = own, None
            else:
                aspect = self._aspect(aspect)
        topic_at = {i: t for t in topics for i in (*t.praise.places, *t.complaints.places)}
        places = sorted(topic_at)
        found = [
            (
                verdict,
                aspect or points.presented(topic_at[place]).heading,
                topic_at[place].public_key,
            )
            for place, verdict in zip(
                places, verdicts_in(points.evidence.judged[places]), strict=True
            )
            if aspect in (None, verdict.aspect) and side in (None, verdict.sentiment)
        ]
        allowed = (v.quoted(*under) for v, *under in found if points.setting.allows(v))
        return _listed(allowed, [verdict for verdict, *_ in found], language)

    def _of_shop(
        self,
        aspect: str,
        side: int | None,
        period: Period,
        language: str,
        _last_change: int,
        moderator: Moderator,
    ) -> QuoteList:
        counts, column = self._opinions.counts, self._opinions.names.index(aspect)
        [places] = (counts.praise[:, column] + counts.complaints[:, column]).nonzero()
        mentions = self._live.mentions_of([self._catalogue.ids[place] for place in places])
        sides = pl.col("sentiment").is_in([side] if side else [1, -1])
        judged = judge(period.select(mentions.filter(sides, aspect=aspect)), by_item=False)
        if len(judged) > MOST_SHOP_WIDE:
            raise InputError(
                f"The shop has {len(judged):,} such sentences, and at most {MOST_SHOP_WIDE:,} can "
                "be listed at once. Name an item, a sentiment or a period."
            )
        verdicts, titles = verdicts_in(judged), map(self._catalogue.title_of, judged["item"])
        titled = zip(verdicts, titles, strict=True)
        allowed = (v.quoted(aspect) for v, title in titled if v.is_allowed(moderator, title))
        return _listed(allowed, verdicts, language)

    def _aspect(self, name: str) -> str:
        if (aspect := self._opinions.aspect_named(name)) is None:
            known = ", ".join(self._opinions.names) or "none"
            raise InputError(f"There is no aspect or feature {name!r}. The aspects are: {known}.")
        return aspect


def _is_labelled(topic: PresentedTopic, label: str) -> bool:
    return label.lower() in {each.lower() for each in (topic.label, topic.fault_label) if each}


def _is_named(topic: Topic, name: str, points: Points) -> bool:
    return topic.key == " ".join(stems_of(name, None)) or points.presented(topic).heading == name


def _listed(quotes: Iterable[Quote], counted: list[Verdict], language: str) -> QuoteList:
    """A sentence with two terms on one side is listed once."""
    distinct: dict[object, Quote] = {}
    for quote in quotes:
        distinct.setdefault((quote.review_id, quote.text, quote.sentiment), quote)
    ordered = sorted(distinct.values(), key=lambda quote: quote.language not in (language, None))
    return QuoteList(ordered, len({verdict.review_id for verdict in counted}))

"""A product's topics as a shopper sees them: labelled, quoted and chosen for a card or a page."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from whyrec.explain.evidence import VERDICTS_AT_ONCE, Evidence
from whyrec.explain.judging import SURE
from whyrec.explain.labels import capitalised, label_of
from whyrec.explain.languages import messages
from whyrec.explain.moderation import Moderator
from whyrec.explain.results import Point, Quote, Tally
from whyrec.explain.topics import OVERALL, Side, Topic
from whyrec.explain.verdicts import Verdict

CARD_POINTS, PAGE_POINTS = 3, 12
INTERESTS_SERVED = 2
FAULTS_ON_A_PAGE = 6
PRAISED_FEATURES = 8
# A label takes a side only where this share of the topic's reviews are on it.
AGREEMENT = 2 / 3
# The share of two sentences' words that makes one a copy of the other.
NEAR_COPY = 0.6


class Said(NamedTuple):
    """What a card or a page shows of the reviews."""

    aspects: list[Tally]
    quotes: list[Quote]
    points: list[Point]


class Praised(NamedTuple):
    key: str
    feature: str
    reviews: int


class _Quoted:
    """The sentences of one card so far."""

    def __init__(self, reader: str | None) -> None:
        self.authors: set[str | None] = set()
        self._reader = reader
        self._words: list[set[str]] = []

    def takes(self, verdict: Verdict) -> bool:
        """False for the reader's own sentence, and for a near copy of one that was taken."""
        if self._reader is not None and verdict.user == self._reader:
            return False
        words = set(re.findall(r"\w+", (verdict.quote or "").lower()))
        if any(len(words & other) >= NEAR_COPY * len(words | other) for other in self._words):
            return False
        self._words.append(words)
        self.authors.add(verdict.user)
        return True


class Points:
    """One product's, in one language. Labels and quotes are found when first needed, and kept."""

    def __init__(
        self, evidence: Evidence, moderator: Moderator, title: str | None, language: str = "en"
    ) -> None:
        self.evidence, self.moderator, self.title = evidence, moderator, title
        self._language = language
        self._labels: dict[str, str | None] = {}
        self._features: dict[str, str | None] = {}
        self._best: dict[int, list[Verdict]] = {}
        self._cards: dict[tuple[str, ...], tuple[Said, set[str | None]]] = {}

    def card(self, interests: Sequence[str] = (), reader: str | None = None) -> Said:
        """Three points: on the reader's `interests`, then the weightiest, with the main fault."""
        served = tuple([name for name in interests if name in self._leading][:INTERESTS_SERVED])
        if served not in self._cards:
            self._cards[served] = self._card(served, quoted := _Quoted(None)), quoted.authors
        said, authors = self._cards[served]
        if reader is not None and reader in authors:
            said = self._card(served, _Quoted(reader))
        return Said(said.aspects.copy(), said.quotes.copy(), said.points.copy())

    def page(self, interests: Sequence[str] = (), reader: str | None = None) -> Said:
        """The weightiest points, the main faults, and the first point of every aspect."""
        tallies = self.evidence.tallies
        wanted = [
            *islice(self._showable(self.evidence.topics), PAGE_POINTS),
            *islice(self._showable(self._faults), FAULTS_ON_A_PAGE),
            *self._showable(self._leading.values()),
        ]
        keys = {topic.key for topic in wanted}
        topics = [topic for topic in self.evidence.topics if topic.key in keys]
        points = self._points(topics, _Quoted(reader), strays=True)
        ordered = {name: tallies[name] for name in interests if name in tallies} | tallies
        return Said(list(ordered.values()), [q for point in points for q in point.quotes], points)

    @cached_property
    def praised(self) -> list[Praised]:
        """Features that several reviews praise and few fault, the most praised first."""
        titled = set(re.findall(r"\w+", (self.title or "").lower()))
        topics = (
            topic
            for topic in sorted(self.evidence.topics, key=lambda t: -t.praise.reviews)
            if topic.praise.reviews >= max(2, 3 * topic.complaints.reviews) and not topic.is_whole
        )
        named = (Praised(t.key, self.feature(t) or "", t.praise.reviews) for t in topics)
        particular = (p for p in named if not titled.issuperset(p.feature.lower().split()))
        return list(islice(particular, PRAISED_FEATURES))

    def feature(self, topic: Topic) -> str | None:
        """The topic's noun, if a shopper may see it."""
        if topic.key not in self._features:
            noun = topic.feature(self._language) or ""
            uses = (
                v
                for v in self._verdicts(*_sides(topic))
                if v.term and v.term.lower() == noun.lower()
            )
            is_safe = noun and any(map(self._allows_term, uses))
            self._features[topic.key] = noun if is_safe else None
        return self._features[topic.key]

    def heading(self, topic: Topic) -> str:
        return topic.aspect or self.feature(topic) or (self._label(topic) or OVERALL).lower()

    def labelled(self, label: str) -> list[Topic]:
        return [t for t in self.evidence.topics if (self._label(t) or "").lower() == label.lower()]

    def warm(self) -> None:
        _ = self.card(), self.praised
        for topic in self._leading.values():
            self._label(topic)
            for side in _sides(topic):
                next(self._quotable(side), None)

    def _card(self, interests: Sequence[str], quoted: _Quoted) -> Said:
        asked = [self._leading[name] for name in interests]
        rest = sorted(self.evidence.topics, key=lambda topic: topic.is_whole or topic.reviews < 2)
        chosen: dict[str, Topic] = {}
        for topic in self._showable(chain((t for t in asked if t.reviews > 1), rest)):
            chosen[topic.key] = topic
            if len(chosen) == CARD_POINTS:
                break
        topics = list(chosen.values())
        if (fault := self._main_fault) is not None and fault.key not in chosen:
            topics = [*topics[: CARD_POINTS - 1], fault]
        points = self._points(topics, quoted, strays=False)
        quotes = [quote for point in points for quote in point.quotes]
        names = dict.fromkeys(topic.aspect for topic in topics)
        tallies = [self.evidence.tallies[name] for name in names if name is not None]
        for each in tallies:
            # An aspect's count of complaints is never shown without one of them.
            if each.complaints > 1 and not any(
                q.sentiment < 0 and q.aspect == each.aspect for q in quotes
            ):
                faults = (t for t in self._faults if t.aspect == each.aspect)
                found = (self._quote(topic, topic.complaints, quoted) for topic in faults)
                quotes += islice(filter(None, found), 1)
        return Said(tallies, quotes, points)

    def _points(self, topics: Sequence[Topic], quoted: _Quoted, *, strays: bool) -> list[Point]:
        """`strays` also quotes a lone complaint against much praise."""
        fault, complaints = self._main_fault, {}
        # Complaints choose first, so that a sentence with both is never lost to the praise.
        for topic in sorted(topics, key=lambda topic: topic is not fault):
            if strays or topic is fault or topic.complaints.reviews >= min(2, topic.praise.reviews):
                complaints[topic.key] = self._quote(topic, topic.complaints, quoted)
        points = []
        for topic in topics:
            is_stray = not strays and topic.praise.reviews < min(2, topic.complaints.reviews)
            praise = None if is_stray else self._quote(topic, topic.praise, quoted)
            quotes = [quote for quote in (praise, complaints.get(topic.key)) if quote]
            counts = topic.praise.reviews, topic.complaints.reviews
            about = topic.aspect, self.feature(topic), topic is fault
            points.append(
                Point(topic.public_key, self._label(topic) or "", *counts, quotes, *about)
            )
        return points

    def _quote(self, topic: Topic, side: Side, quoted: _Quoted) -> Quote | None:
        best = next(filter(quoted.takes, self._quotable(side)), None)
        return None if best is None else best.quoted(self.heading(topic), topic.public_key)

    def _quotable(self, side: Side) -> Iterator[Verdict]:
        """A verdict that no other review bears out must be a sure one."""
        least = SURE if side.reviews < 2 else 0
        return (v for v in self._verdicts(side) if v.certainty >= least and self.allows(v))

    def _showable(self, topics: Iterable[Topic]) -> Iterator[Topic]:
        for topic in topics:
            is_sure = topic.reviews > 1 or next(self._verdicts(*_sides(topic))).certainty >= SURE
            if is_sure and self._label(topic):
                yield topic

    def _label(self, topic: Topic) -> str | None:
        if topic.key not in self._labels:
            side, label = max(_sides(topic), key=lambda side: side.reviews), None
            if side.reviews >= AGREEMENT * topic.reviews:
                verdicts = list(islice(self._verdicts(side), VERDICTS_AT_ONCE))
                own = [v for v in verdicts if v.language == verdicts[0].language]
                label = label_of(own, topic.feature(own[0].language), self.allows)
            if label is None and topic.key == OVERALL:
                label = messages(self._language)["words"]["overall"]
            label = label or self.feature(topic) or topic.aspect
            self._labels[topic.key] = label and capitalised(label)
        return self._labels[topic.key]

    def _verdicts(self, *sides: Side) -> Iterator[Verdict]:
        """The best first, and among the first few those in the reader's language."""
        for side in sides:
            if side.places:
                places = self._preferring_language(side.places)
                if places[0] not in self._best:
                    self._best[places[0]] = list(self.evidence.verdicts(places[:VERDICTS_AT_ONCE]))
                yield from self._best[places[0]]
                yield from self.evidence.verdicts(places[VERDICTS_AT_ONCE:])

    def _preferring_language(self, places: list[int]) -> list[int]:
        foreign = self._foreign
        return sorted(places, key=foreign.__contains__) if foreign else places

    def allows(self, verdict: Verdict) -> bool:
        return verdict.is_allowed(self.moderator, self.title)

    def _allows_term(self, verdict: Verdict) -> bool:
        """Of a sentence that is withheld, no more than one plain word is shown."""
        term = verdict.term or ""
        is_plain = verdict.quote is None or (
            term.isalpha() and (term.islower() or verdict.start == 0 or verdict.language == "de")
        )
        return verdict.is_allowed(self.moderator, self.title, term) and (
            is_plain or self.allows(verdict)
        )

    @cached_property
    def _foreign(self) -> frozenset[int]:
        return frozenset((self.evidence.judged["language"] != self._language).arg_true())

    @cached_property
    def _leading(self) -> dict[str, Topic]:
        """Each aspect's weightiest topic."""
        return {topic.aspect: topic for topic in reversed(self.evidence.topics) if topic.aspect}

    @cached_property
    def _faults(self) -> list[Topic]:
        """The gravest first. Praise of the same feature softens one, and a vague one comes late."""

        def gravity(topic: Topic) -> float:
            share = topic.complaints.reviews / topic.reviews
            return topic.complaints.weight * (1 + share) * (0.2 if topic.is_whole else 1)

        return sorted(
            (t for t in self.evidence.topics if t.complaints.reviews), key=gravity, reverse=True
        )

    @cached_property
    def _main_fault(self) -> Topic | None:
        """One remark in a contented review is no fault of the product's."""
        for topic in self._showable(self._faults):
            if topic.complaints.reviews > 1:
                return topic
            lone = next(self._verdicts(topic.complaints))
            if lone.certainty >= SURE and (lone.rating or 0) < 4:
                return topic
        return None


def summary_of(points: Sequence[Point], count: int, rating: float | None) -> list[str]:
    """Up to `count` of the points' quotes. It opens on the side that most reviewers take."""
    praise, complaints = (
        sum(getattr(p, side) for p in points) for side in ("praise", "complaints")
    )
    opening = 1 if (praise >= complaints if rating is None else rating >= 3) else -1
    leading = [
        quote
        for point in points
        for quote in point.quotes
        if quote.sentiment == (1 if point.praise > point.complaints else -1)
    ]
    first = [quote for quote in leading if quote.sentiment == opening][:1]
    first = first or [q for point in points for q in point.quotes if q.sentiment == opening][:1]
    fault = [q for point in points if point.main_fault for q in point.quotes if q.sentiment < 0]
    texts = list(dict.fromkeys(quote.text for quote in [*first, *leading]))
    if count > 1 and fault and fault[0].text not in texts[:count]:
        texts.insert(count - 1, fault[0].text)
    return texts[: max(count, 0)]


def _sides(topic: Topic) -> tuple[Side, Side]:
    return topic.praise, topic.complaints

"""Choose a product's points, and a quote on each side of them, for a card or for its page."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from whyrec.data.corpus import DISLIKED_BELOW
from whyrec.explain.judging import LIKELY_FAULT, SURE_PRAISE
from whyrec.explain.praised import Praised, praised_features
from whyrec.explain.presenting import Candidate, PresentedTopic, Setting, one_of_each_kind
from whyrec.explain.results import Point, Quote, Tally
from whyrec.explain.topics import Side, Topic

CARD_POINTS, PAGE_POINTS = 3, 12
INTERESTS_SERVED = 2
FAULTS_ON_A_PAGE = 8
# A page quotes so many further complaints on the product as a whole.
MISCELLANEOUS = 4
# The share of two sentences' words that makes one a copy of the other.
NEAR_COPY = 0.6
# More complaints than this bear each other out, so one is quoted even if none is a sure one.
FEW_COMPLAINTS = 3
# The `certainty` that the main fault's quote needs, as a last resort, where it has that many.
REPEATED_FAULT = 0.3


class Said(NamedTuple):
    """What a card or a page shows of the reviews."""

    aspects: list[Tally]
    quotes: list[Quote]
    points: list[Point]


class _Quoted:
    """The sentences of one card so far."""

    def __init__(self, reader: str | None) -> None:
        self.authors: list[str | None] = []
        self._reader = reader
        self._words: list[int] = []

    def take(self, candidates: Iterable[Candidate]) -> Quote | None:
        """The first that is neither the reader's own nor a near copy of one that was taken."""
        for quote, author, words in candidates:
            if self._reader is not None and author == self._reader:
                continue
            for other in self._words:
                if (words & other).bit_count() >= NEAR_COPY * (words | other).bit_count():
                    break
            else:
                self._words.append(words)
                self.authors.append(author)
                return quote
        return None


class Points:
    """One product's, in one language."""

    def __init__(self, setting: Setting) -> None:
        self.setting, self.evidence = setting, setting.evidence
        self._presented: dict[str, PresentedTopic] = {}
        self._chosen: dict[tuple[str, ...], tuple[PresentedTopic, ...]] = {}
        self._cards: dict[tuple[PresentedTopic, ...], tuple[Said, list[str | None]]] = {}

    def card(self, interests: Sequence[str] = (), reader: str | None = None) -> Said:
        """Three points: on the reader's `interests`, then the weightiest, with the main fault."""
        asked = tuple([name for name in interests if name in self._leading][:INTERESTS_SERVED])
        if (shown := self._chosen.get(asked)) is None:
            shown = self._chosen[asked] = self._choose(asked)
        if shown not in self._cards:
            self._cards[shown] = self._card(shown, quoted := _Quoted(None)), quoted.authors
        said, authors = self._cards[shown]
        if reader is not None and reader in authors:
            return self._card(shown, _Quoted(reader))
        return Said(said.aspects.copy(), said.quotes.copy(), said.points.copy())

    def page(self, interests: Sequence[str] = (), reader: str | None = None) -> Said:
        """The weightiest points, the gravest faults, and the first point of every aspect."""
        topics, tallies = self.evidence.topics, self.evidence.tallies
        wanted = [
            *islice(self._showable(topics), PAGE_POINTS),
            *islice(self._showable(filter(self._is_borne_out, self._faults)), FAULTS_ON_A_PAGE),
            *self._showable(self._leading.values()),
            *self._showable(topic for topic in topics if topic.is_whole),
            *filter(None, [self._main_fault]),
        ]
        keys = {each.topic.key for each in wanted}
        shown = [self.presented(topic) for topic in topics if topic.key in keys]
        # "Flimsy case" is a verdict on the case and on durability, and is worth reading once.
        first = {each.label: each for each in reversed(shown)}
        shown = [each for each in shown if each is first[each.label] or each is self._main_fault]
        points = self._points(shown, _Quoted(reader), is_page=True)
        ordered = {name: tallies[name] for name in interests if name in tallies} | tallies
        return Said(list(ordered.values()), [q for point in points for q in point.quotes], points)

    @cached_property
    def praised(self) -> list[Praised]:
        return praised_features(self.evidence.topics, self.presented, self._titled)

    def presented(self, topic: Topic) -> PresentedTopic:
        if topic.key not in self._presented:
            self._presented.setdefault(topic.key, PresentedTopic(topic, self.setting))
        return self._presented[topic.key]

    def warm(self) -> None:
        """Moderate what any reader's card is likely to quote."""
        _ = self.card(), self.praised
        for name in self._leading:
            self.card([name])

    def _choose(self, interests: Sequence[str]) -> tuple[PresentedTopic, ...]:
        asked = list(self._showable(self._leading[name] for name in interests))
        kinds, fault = {each.topic.kind for each in asked}, self._main_fault
        if fault is not None:
            kinds.add(fault.topic.kind)
        others = [
            each for each in self._weightiest if each is fault or each.topic.kind not in kinds
        ]
        shown = tuple(dict.fromkeys([*asked, *others]))[:CARD_POINTS]
        return shown if fault is None or fault in shown else (*shown[: CARD_POINTS - 1], fault)

    def _card(self, shown: Sequence[PresentedTopic], quoted: _Quoted) -> Said:
        points = self._points(shown, quoted, is_page=False)
        quotes = [quote for point in points for quote in point.quotes]
        names = dict.fromkeys(point.aspect for point in points)
        tallies = [self.evidence.tallies[name] for name in names if name is not None]
        faulted = {quote.aspect for quote in quotes if quote.sentiment < 0}
        for name in [t.aspect for t in tallies if t.complaints > 1 and t.aspect not in faulted]:
            # These complaints are under other points, and their count should not stand alone.
            others = [self.presented(topic) for topic in self._faults if topic.aspect == name]
            is_many = self.evidence.tallies[name].complaints > FEW_COMPLAINTS
            sure = self.evidence.sure_complaint
            standards = [(sure, True), *[(LIKELY_FAULT, True), (LIKELY_FAULT, False)] * is_many]
            found = (
                quoted.take(each.candidates(each.topic.complaints, needed, plain=plain))
                for needed, plain in standards
                for each in others
            )
            quotes += islice(filter(None, found), 1)
        return Said(tallies, quotes, points)

    def _points(
        self, shown: Sequence[PresentedTopic], quoted: _Quoted, *, is_page: bool
    ) -> list[Point]:
        """A page also quotes less plain words, and a lone review that goes against several."""
        fault, complaints, points = self._main_fault, {}, []
        # Complaints choose first, so that a sentence with both is never lost to the praise.
        for each in sorted(shown, key=lambda each: each is not fault):
            own, other = each.topic.complaints, each.topic.praise
            if is_page or each is fault or own.reviews >= min(2, other.reviews):
                complaints[each] = self._quote(each, own, quoted, plain=not is_page)
        for each in shown:
            own, other = each.topic.praise, each.topic.complaints
            is_wanted = is_page or own.reviews >= min(2, other.reviews)
            both = (
                self._quote(each, own, quoted, plain=not is_page) if is_wanted else None,
                complaints.get(each),
            )
            about = each.topic.aspect, each.feature, each is fault
            label = each.fault_label if each is fault else each.label
            counted = label or "", own.reviews, other.reviews
            quotes = [quote for quote in both if quote]
            if is_page and each.topic.is_whole:
                # Its complaints are on many things, none of which has a point of its own.
                more = (
                    quoted.take(each.candidates(other, self.evidence.sure_complaint))
                    for _ in range(MISCELLANEOUS)
                )
                quotes += filter(None, more)
            points.append(Point(each.key, *counted, quotes, *about))
        return points

    def _quote(
        self, each: PresentedTopic, side: Side, quoted: _Quoted, *, plain: bool
    ) -> Quote | None:
        """The main fault is quoted even if no sentence on it is a sure or a plain one."""
        needed = self._needed(each.topic, side)
        found = [each.candidates(side, needed, plain=True)]
        if not plain:
            found.append(each.candidates(side, needed))
        if each is self._main_fault and side is each.topic.complaints:
            found.append(each.candidates(side, LIKELY_FAULT, plain=True))
            found.append(each.candidates(side, needed))
            is_many = side.on_topic > FEW_COMPLAINTS
            found.append(each.candidates(side, REPEATED_FAULT if is_many else LIKELY_FAULT))
        return quoted.take(chain(*found))

    def _showable(self, topics: Iterable[Topic]) -> Iterator[PresentedTopic]:
        attested = (topic for topic in topics if topic.reviews > 1 or self._is_sure(topic))
        return (each for each in map(self.presented, attested) if each.label)

    def _needed(self, topic: Topic, side: Side) -> float:
        """The certainty that a quote on this side needs."""
        return SURE_PRAISE if side is topic.praise else self.evidence.sure_complaint

    def _is_sure(self, topic: Topic, *sides: Side) -> bool:
        """Whether either side, or one that is given, has a verdict that is sure enough to quote."""
        certainties = self.evidence.certainties
        return any(
            certainties[place] >= self._needed(topic, side)
            for side in sides or (topic.praise, topic.complaints)
            for place in side.places[: side.on_topic]
        )

    def _is_quotable(self, each: PresentedTopic) -> bool:
        """Whether the side that more reviews take has a sentence that may be shown."""
        side = max(each.topic.complaints, each.topic.praise, key=lambda side: side.reviews)
        return any(each.candidates(side, self._needed(each.topic, side), plain=True))

    def _is_own(self, topic: Topic) -> bool:
        """A noun that is no aspect may be a name, the title, or another thing of the buyer's."""
        noun = None if topic.is_whole or topic.quality else topic.feature(None)
        if noun is None:
            return not topic.is_name
        is_titled = self._titled.issuperset(noun.lower().split())
        return (topic.is_part or topic.reviews == 1) and not (topic.is_name or is_titled)

    @cached_property
    def _titled(self) -> set[str]:
        return set(re.findall(r"\w+", (self.setting.title or "").lower()))

    def _is_borne_out(self, fault: Topic) -> bool:
        """By a sure verdict, or by the number of complaints on one thing."""
        is_repeated = fault.complaints.on_topic > FEW_COMPLAINTS and not fault.is_whole
        return is_repeated or self._is_sure(fault, fault.complaints)

    @cached_property
    def _weightiest(self) -> list[PresentedTopic]:
        """Features that several reviews judge come first, and then the product as a whole."""

        def tier(topic: Topic) -> int:
            is_vague = not (topic.features or topic.quality)
            is_thin = is_vague and topic.reviews <= FEW_COMPLAINTS
            return 2 + is_vague if topic.reviews < 2 else topic.is_whole or is_thin

        topics = sorted(self.evidence.topics, key=tier)
        sure = (t for t in topics if self._is_own(t) and self._is_sure(t))
        quotable = filter(self._is_quotable, self._showable(sure))
        return list(islice(one_of_each_kind(quotable), CARD_POINTS))

    @cached_property
    def _leading(self) -> dict[str, Topic]:
        """Each aspect's weightiest topic, if several reviews make it."""
        return {t.aspect: t for t in reversed(self.evidence.topics) if t.aspect and t.reviews > 1}

    @cached_property
    def _faults(self) -> list[Topic]:
        """The gravest first. Praise of the same feature softens one, and a vague one comes late."""

        def gravity(topic: Topic) -> float:
            share = topic.complaints.reviews / topic.reviews
            return topic.complaints.weight * (1 + share) * _particularity(topic)

        faults = (topic for topic in self.evidence.topics if topic.complaints.reviews)
        return sorted(faults, key=gravity, reverse=True)

    @cached_property
    def _main_fault(self) -> PresentedTopic | None:
        def is_fault(topic: Topic) -> bool:
            complaints = topic.complaints
            if topic.is_name or not self._is_borne_out(topic):
                return False
            # One remark is a fault only if its review is not a contented or a middling one.
            lone = self.evidence.verdict(complaints.places[0])
            return complaints.reviews > 1 or (lone.rating or 0) < DISLIKED_BELOW

        def is_readable(each: PresentedTopic) -> bool:
            """One remark, or a medley of them, is worth a shopper's alarm only if it is quoted."""
            complaints, is_whole = each.topic.complaints, each.topic.is_whole
            is_repeated = complaints.reviews > 1 and not is_whole
            return is_repeated or any(each.candidates(complaints, LIKELY_FAULT, plain=is_whole))

        faults = self._showable(filter(is_fault, self._faults))
        return next((each for each in faults if each.fault_label and is_readable(each)), None)


def _particularity(fault: Topic) -> float:
    """How much a complaint counts, beside one that names a feature."""
    if fault.is_whole or fault.is_name:
        return 0.1
    return 1 if fault.features or fault.quality else 0.8 if fault.reviews > 1 else 0.4

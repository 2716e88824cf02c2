"""One topic as a shopper may see it. Moderation is slow, so each part waits until needed."""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from whyrec.explain.grouping import OVERALL
from whyrec.explain.judging import LIKELY_FAULT
from whyrec.explain.labels import capitalised, label_of
from whyrec.explain.languages import messages
from whyrec.explain.moderation import Moderator
from whyrec.explain.product_verdicts import ProductVerdicts
from whyrec.explain.results import Quote
from whyrec.explain.topics import Side, Topic
from whyrec.explain.verdicts import Verdict
from whyrec.explain.vocabulary import listed, stems_of
from whyrec.text.glossary import aspect_label

# A label takes a side only where this share of the topic's reviews are on it.
AGREEMENT = 0.7
# A label is drawn from this many of a side's best sentences.
LABEL_SAMPLE = 16
_WORD_BITS = 512
_WORD = re.compile(rb"\w+")


class Setting(NamedTuple):
    """All that a product's points depend on."""

    evidence: ProductVerdicts
    moderator: Moderator
    title: str | None
    language: str

    def allows(self, verdict: Verdict) -> bool:
        return verdict.is_allowed(self.moderator, self.title)


class Candidate(NamedTuple):
    quote: Quote
    user: str | None
    words: int
    """A bit for each word, which is quicker to compare than a set and a tenth of its size."""


class PresentedTopic:
    def __init__(self, topic: Topic, setting: Setting) -> None:
        self.topic, self._setting = topic, setting
        self.key = topic.public_key
        self._ordered: dict[bool, Sequence[int]] = {}
        self._candidates: dict[int, Candidate | None] = {}

    @cached_property
    def label(self) -> str | None:
        """None if no words for it may be shown."""
        topic, label = self.topic, None
        side = max(topic.praise, topic.complaints, key=lambda side: side.reviews)
        if side.reviews >= AGREEMENT * topic.reviews:
            likely = self._places(side, LIKELY_FAULT)
            verdicts = list(map(self._setting.evidence.verdict, islice(likely, LABEL_SAMPLE)))
            if own := [verdict for verdict in verdicts if verdict.language == verdicts[0].language]:
                noun = topic.feature(own[0].language)
                is_lone = side.reviews == 1
                label = label_of(
                    own, noun, self._setting.allows, is_whole=topic.is_whole, is_lone=is_lone
                )
        return label or self.plain_label

    @cached_property
    def feature(self) -> str | None:
        """Its noun, if it has one that may be shown."""
        if (noun := self.topic.feature(self._setting.language)) is None:
            return None
        if self.topic.is_whole:
            language = next(code for code, each in self.topic.features.items() if each == noun)
            moderator, title = self._setting.moderator, self._setting.title
            is_safe = moderator.allows_sentence(noun, language=language, item_title=title)
            return noun if is_safe and listed("names").isdisjoint(noun.lower().split()) else None
        places = chain(self.topic.praise.places, self.topic.complaints.places)
        verdicts = map(self._setting.evidence.verdict, places)
        said = noun.lower().split()
        uses = (v for v in verdicts if (v.term or "").lower().split()[-len(said) :] == said)
        return noun if any(map(self._allows_term, uses)) else None

    @cached_property
    def name(self) -> str | None:
        """Its noun, or else the aspect that it is known to be, in the reader's language."""
        quality = self.topic.quality
        return self.feature or (quality and aspect_label(quality, self._setting.language))

    @cached_property
    def heading(self) -> str:
        if self.topic.is_whole:
            return OVERALL
        named = self.topic.aspect or self.feature or self.topic.quality
        return named or (self.label or OVERALL).lower()

    @property
    def fault_label(self) -> str | None:
        """Its label as a product's main fault, which praise must not head."""
        is_praised = self.topic.praise.reviews > self.topic.complaints.reviews
        return self.plain_label if is_praised else self.label

    @property
    def plain_label(self) -> str | None:
        """One that takes no side."""
        if not self.topic.is_whole:
            return self.name and capitalised(self.name)
        words = messages(self._setting.language)["words"]
        label = words["overall_of"].format(feature=self.feature) if self.feature else None
        return capitalised(label or words["overall"])

    def candidates(
        self, side: Side, least_certainty: float, *, plain: bool = False
    ) -> Iterator[Candidate]:
        """The sentences that may be quoted, the best first. `plain` is as `is_plain`."""
        # Where the label is the only heading, a sentence must use its words to be under it.
        needed = 0 if self.topic.is_whole or self.name else _word_bits(self._label_words)
        for place in self._places(side, least_certainty):
            if plain and not self._setting.evidence.are_plain[place]:
                continue
            if place not in self._candidates:
                self._candidates[place] = self._candidate(self._setting.evidence.verdict(place))
            candidate = self._candidates[place]
            if candidate is not None and not needed & ~candidate.words:
                yield candidate

    def _places(self, side: Side, least_certainty: float) -> Iterator[int]:
        evidence, is_praise = self._setting.evidence, side is self.topic.praise
        if (ordered := self._ordered.get(is_praise)) is None:
            known = side.places[: side.on_topic]
            ordered = self._ordered[is_praise] = evidence.in_language_first(
                known, self._setting.language
            )
        return (place for place in ordered if evidence.certainties[place] >= least_certainty)

    def _candidate(self, verdict: Verdict) -> Candidate | None:
        if not self._setting.allows(verdict):
            return None
        return Candidate(
            verdict.quoted(self.heading, self.key), verdict.user, _word_bits(verdict.quote)
        )

    @property
    def _label_words(self) -> str:
        """Those of the label that say what it is about."""
        language = self._setting.evidence.verdict(self.topic.best_place).language
        return " ".join(
            word for word in (self.label or "").split() if stems_of(word.lower(), language)
        )

    def _allows_term(self, verdict: Verdict) -> bool:
        """Of a sentence that is withheld, no more than one plain word is shown."""
        term, moderator = verdict.term or "", self._setting.moderator
        is_no_name = term.islower() or verdict.start == 0 or verdict.language == "de"
        if verdict.quote is None or (term.isalpha() and is_no_name):
            return verdict.is_allowed(moderator, None, term) or self._setting.allows(verdict)
        return self._setting.allows(verdict)


def one_of_each_kind(topics: Iterable[PresentedTopic]) -> Iterator[PresentedTopic]:
    met = set()
    for each in topics:
        if each.topic.kind not in met:
            met.add(each.topic.kind)
            yield each


def _word_bits(text: str | None) -> int:
    bits = 0
    for word in _WORD.findall((text or "").lower().encode()):
        bits |= 1 << zlib.crc32(word) % _WORD_BITS
    return bits

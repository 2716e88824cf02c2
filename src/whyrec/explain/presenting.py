"""One topic as a shopper may see it. Moderation is slow, so each part waits until needed."""

import re
import zlib
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import chain, islice
from typing import NamedTuple

from whyrec.explain.labels import SUPPORT, capitalised, label_of
from whyrec.explain.languages import messages
from whyrec.explain.moderation import Moderator
from whyrec.explain.product_verdicts import ProductVerdicts
from whyrec.explain.results import Quote
from whyrec.explain.topics import OVERALL, Side, Topic
from whyrec.explain.verdicts import Verdict
from whyrec.text.aspects import common_aspects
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
    is_on_topic: bool


class PresentedTopic:
    def __init__(self, topic: Topic, setting: Setting) -> None:
        self.topic, self._setting = topic, setting
        self.key = topic.public_key
        self._candidates: dict[int, Candidate | None] = {}

    @cached_property
    def label(self) -> str | None:
        """None if no words for it may be shown."""
        topic, label = self.topic, None
        side = max(topic.praise, topic.complaints, key=lambda side: side.reviews)
        if side.reviews >= AGREEMENT * topic.reviews:
            verdicts = list(islice(self._verdicts(side), LABEL_SAMPLE))
            own = [verdict for verdict in verdicts if verdict.language == verdicts[0].language]
            # Beside a verdict with no detail, a word that recurs is the product's own name.
            support = SUPPORT / 2 if topic.key == OVERALL else SUPPORT
            label = label_of(own, topic.feature(own[0].language), self._setting.allows, support)
        return label or self._plain_label

    @cached_property
    def feature(self) -> str | None:
        """Its noun, if it has one that may be shown."""
        if (noun := self.topic.feature(self._setting.language)) is None:
            return None
        verdicts = chain(self._verdicts(self.topic.praise), self._verdicts(self.topic.complaints))
        uses = (v for v in verdicts if (v.term or "").lower().split() == noun.lower().split())
        return noun if any(map(self._allows_term, uses)) else None

    @cached_property
    def heading(self) -> str:
        named = self.topic.aspect or self.feature
        return named or (OVERALL if self.topic.is_whole else (self.label or OVERALL).lower())

    @property
    def fault_label(self) -> str | None:
        """Its label as a product's main fault, which praise must not head."""
        if self.topic.praise.reviews > self.topic.complaints.reviews:
            return self._plain_label or self.label
        return self.label

    @property
    def _plain_label(self) -> str | None:
        language, aspect = self._setting.language, self.topic.aspect
        if self.topic.key == OVERALL:
            return str(messages(language)["words"]["overall"])
        name = self.feature or (aspect and aspect_label(aspect, language))
        return capitalised(name) if name else None

    def candidates(
        self, side: Side, least_certainty: float, *, any_words: bool = False
    ) -> Iterator[Candidate]:
        """The sentences that may be quoted, the best first.

        `any_words` lets in those that have none of their aspect's own words.
        """
        evidence = self._setting.evidence
        for place in evidence.in_language_first(side.places, self._setting.language):
            if evidence.certainties[place] >= least_certainty:
                if place not in self._candidates:
                    self._candidates[place] = self._candidate(evidence.verdict(place))
                candidate = self._candidates[place]
                if candidate is not None and (candidate.is_on_topic or any_words):
                    yield candidate

    def _candidate(self, verdict: Verdict) -> Candidate | None:
        if not self._setting.allows(verdict):
            return None
        quote, words = verdict.quoted(self.heading, self.key), 0
        for word in _WORD.findall(quote.text.lower().encode()):
            words |= 1 << zlib.crc32(word) % _WORD_BITS
        return Candidate(quote, verdict.user, words, _bears_out_aspect(verdict))

    def _verdicts(self, side: Side) -> Iterator[Verdict]:
        evidence = self._setting.evidence
        return map(
            evidence.verdict, evidence.in_language_first(side.places, self._setting.language)
        )

    def _allows_term(self, verdict: Verdict) -> bool:
        """Of a sentence that is withheld, no more than one plain word is shown."""
        term, moderator = verdict.term or "", self._setting.moderator
        is_no_name = term.islower() or verdict.start == 0 or verdict.language == "de"
        if verdict.quote is None or (term.isalpha() and is_no_name):
            return verdict.is_allowed(moderator, None, term) or self._setting.allows(verdict)
        return self._setting.allows(verdict)


def _bears_out_aspect(verdict: Verdict) -> bool:
    """False where only the likeness of vectors ties an English verdict to a common aspect."""
    if verdict.term or verdict.language != "en" or verdict.aspect is None:
        return True
    words = _words_of_aspect(verdict.aspect)
    return not words or any(word in (verdict.quote or "").lower() for word in words)


@cache
def _words_of_aspect(name: str) -> list[str]:
    aspects = [aspect for aspect in common_aspects() if aspect.name == name]
    return [word for aspect in aspects for word in (*aspect.terms, *aspect.cues)]

"""A request's free text: how it moves the ranking, and what it adds to each card."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from whyrec.errors import InputError
from whyrec.explain.languages import messages
from whyrec.explain.results import Recommendations
from whyrec.models.base import Part
from whyrec.query import steering
from whyrec.query.asking import Asking
from whyrec.query.ranker import Ranking
from whyrec.search.index import Floats, Ints, Mask, ReviewIndex
from whyrec.search.kinds import Kinds
from whyrec.search.limits import MAX_WISHES, checked
from whyrec.search.matching import match, with_paraphrases
from whyrec.search.needs import Evidence, listing_scores
from whyrec.search.phrases import Phrase, language_of, phrase_of, wishes_in

# What the best product gains for one wish, in units of `steering.spread`. A visitor has no taste
# to weigh against their need, and `cares_about` only tilts a list.
CUSTOMER_NEED, VISITOR_NEED, PREFERENCE = 4.0, 60.0, 1.0
# A listing that says the whole wish counts this much, where the best reviews count 1.
LISTING_WEIGHT = 0.6
# A listing speaks of a wish from this score, which is that of 60% of its words.
LISTED = 0.36
# The verdicts on an aspect that a wish implies count this much, and meet it from this score.
ASPECT_WEIGHT, PRAISED = 0.8, 0.2


@dataclass(frozen=True)
class Wish:
    """The arrays are over the fitted products."""

    evidence: Evidence
    scores: Floats
    """1 for the best product. Above 0 only where something speaks for the wish."""
    is_needed: bool
    aspect: str | None
    """The shop's aspect that it asks for, as "never leaks" asks for waterproofing."""

    @property
    def phrase(self) -> Phrase:
        return self.evidence.matches.phrase


class FreeText:
    def __init__(
        self,
        asking: Asking,
        item_count: int,
        need: str | None,
        cares_about: Sequence[str],
        avoids: Sequence[str],
    ) -> None:
        """`cares_about` and `avoids` have the names that are neither aspects nor attributes."""
        self._asking, self._item_count = asking, item_count
        need = None if need is None else checked(need, "need")
        preferred = [checked(text, "preference") for text in (*cares_about, *avoids)]
        self._reviews, self._listings = asking.reviews, asking.listings
        written = [] if need is None else wishes_in(need, self._reviews)
        if len(written) + len(preferred) > MAX_WISHES:
            raise InputError(f"A request may have at most {MAX_WISHES} wishes in free text.")
        needed, self._of_kind = self._without_kinds(written)
        weighed = {phrase.text: self._weighed(phrase, is_needed=True) for phrase in needed}
        self._wishes = [wish for wish in weighed.values() if wish]
        self._unmatched = [text for text, wish in weighed.items() if not wish]
        self._has_need = need is not None
        for number, text in enumerate(preferred):
            phrase = phrase_of(text, language_of(text, self._reviews), is_wish=True)
            wanted = phrase if number < len(cares_about) else phrase.denied()
            if not (wish := self._weighed(wanted, is_needed=False)):
                raise InputError(
                    f"{text!r} is neither an attribute of any item nor an aspect, "
                    "and no review or description speaks of it."
                )
            self._wishes.append(wish)

    def steer(self, ranking: Ranking) -> None:
        """Add each wish to the scores, and take out the products that meet none of a need's."""
        unit = steering.spread_of_unowned(ranking.scores, ranking.history)
        need_weight = CUSTOMER_NEED if ranking.personalised else VISITOR_NEED
        for wish in self._wishes:
            weight = need_weight if wish.is_needed else PREFERENCE
            ranking.push([(Part("need", aspect=wish.phrase.text), wish.scores)], weight * unit)
        implied = [wish.aspect for wish in self._wishes if wish.aspect]
        ranking.interests = [*dict.fromkeys(implied + ranking.interests)]
        if self._has_need:
            ranking.scores[~self._meeting_need()] = -np.inf

    def shown_on(self, listed: Recommendations, language: str) -> Recommendations:
        """Each card opens with every wish's count, and its best quote for and against."""
        listed.unmatched = self._unmatched
        quoter = self._asking.quoter(self._reviews, listed.user)
        wording = messages(language)["headlines"]["need"]
        headlines: set[str] = set()
        for card in listed:
            if (item := self._reviews.item_places.get(card.item)) is None:
                continue
            tallies = [(wish.evidence, wish.evidence.tally(item)) for wish in self._wishes]
            told = [(each, tally) for each, tally in tallies if tally.praise or tally.complaints]
            quotes = [
                quote
                for evidence, _ in told
                for side in (1, -1)
                for quote in evidence.quotes(item, side, quoter)
            ]
            names, texts = {tally.aspect for _, tally in told}, {quote.text for quote in quotes}
            others = [tally for tally in card.aspects if tally.aspect not in names]
            card.aspects = [tally for _, tally in told] + others
            card.quotes = quotes + [quote for quote in card.quotes if quote.text not in texts]
            card.points = [
                replace(point, quotes=[quote for quote in point.quotes if quote.text not in texts])
                for point in card.points
            ]
            # One reviewer is no headline, and no two cards have the same one.
            for evidence, tally in told:
                headline = wording.format(aspect=tally.aspect, count=tally.praise) + "."
                is_clear = tally.praise > max(tally.complaints, 1) and evidence.says_it_whole(item)
                if is_clear and headline not in headlines:
                    card.headline, card.headline_item = headline, None
                    headlines.add(headline)
                    break
        return listed

    def _without_kinds(self, wishes: list[Phrase]) -> tuple[list[Phrase], Mask | None]:
        """What the wishes ask of a product, and the products of the kinds that they name."""
        split = [Kinds(self._reviews, self._listings).in_wish(wish) for wish in wishes]
        phrases = [phrase for _, qualities in split for phrase in qualities]
        if not (items := set[str]().union(*(of_kind for of_kind, _ in split))):
            return phrases, None
        of_kind = self._by_product(self._listings.mask_of(items), self._listings)
        return phrases, of_kind > 0

    def _meeting_need(self) -> Mask:
        """A wish for something outranks a wish against something, which silence may also meet."""
        needed = [wish for wish in self._wishes if wish.is_needed]
        wanted = [wish for wish in needed if not wish.phrase.negated]
        if self._of_kind is not None and not wanted:
            # The kind is then the only thing wished for, and silence on the rest will do.
            return np.asarray(np.all([self._of_kind, *(w.scores >= 0 for w in needed)], axis=0))
        meeting = np.zeros(self._item_count, bool)
        for wish in wanted or needed:
            is_vouched_for = wish.scores > 0
            # Few reviewers say "no zombies" of a game that has none.
            silence_will_do = wish.phrase.negated and not (
                wish.evidence.matches.is_desirable and is_vouched_for.any()
            )
            meeting |= wish.scores >= 0 if silence_will_do else is_vouched_for
        return meeting

    def _weighed(self, phrase: Phrase, *, is_needed: bool) -> Wish | None:
        """None if nothing speaks of it."""
        if not phrase.words:
            return None
        matches = with_paraphrases(self._reviews, match(self._reviews, phrase))
        evidence = Evidence(self._reviews, matches)
        eligible = self._of_kind if is_needed and self._of_kind is not None else np.True_
        agreeing, denying, scores = (
            self._by_product(values, self._reviews) * eligible
            for values in (*evidence.counts, evidence.scores)
        )
        listed = np.zeros(self._item_count, np.float32)
        if len(self._listings.review_of):
            found = listing_scores(self._listings, match(self._listings, phrase))
            listed = self._by_product(found, self._listings) * eligible
        # "Not light" does not ask for praise of the weight.
        aspect = self._asking.aspect_implied_by(phrase) if matches.is_desirable else None
        praised = np.zeros(self._item_count, np.float32)
        if aspect is not None:
            praised = self._asking.praise_of(aspect)[: self._item_count] * eligible
        is_met = (agreeing > 0) | (listed >= LISTED) | (praised >= PRAISED)
        is_denied = (denying > 0) | (listed <= -LISTED) | (praised <= -PRAISED)
        if not (is_met | is_denied).any():
            return None
        # Reviews that only come near the wish must not outweigh a listing that states it.
        nearness = matches.coverage.max(initial=0)
        scores = nearness * scores / max(float(np.abs(scores).max()), 1)
        scores += LISTING_WEIGHT * listed + ASPECT_WEIGHT * praised
        is_met &= (2 * agreeing >= denying) | (praised >= PRAISED)
        scores = np.where(is_met, np.maximum(scores, 0.01), np.minimum(scores, -0.01) * is_denied)
        return Wish(evidence, scores / np.abs(scores).max(), is_needed, aspect)

    def _by_product(self, values: Floats | Ints | Mask, index: ReviewIndex) -> Floats:
        """Values for an index's items, moved to the places of the fitted products."""
        places = self._asking.places(index)
        known = places >= 0
        by_product = np.zeros(self._item_count, np.float32)
        by_product[places[known]] = values[known]
        return by_product

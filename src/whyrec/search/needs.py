"""How well each product meets one wish, by what its reviewers and its listing say."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyrec.explain.results import Quote, Tally
from whyrec.search.index import Floats, Ints, Mask, ReviewIndex
from whyrec.search.matches import Matches
from whyrec.search.quoting import Quoter

# A sentence's weight is its coverage to this power, so that a whole match outweighs many halves.
SHARPNESS, VERDICT_SHARPNESS = 4, 1.5
# Rates are taken as if each product also had this many times the median number of reviews.
PRIOR_REVIEWS = 1.4
# Shares of praise, and mean stars, start from this many reviews that are like the shop's.
PRIOR_VERDICTS = 4
# The products that lead on a subject lift those whose reviews are like theirs.
LEADERS, LEADERS_WEIGHT = 16, 2.2
# Where every product's reviews speak of a subject, as of "clean rooms", the verdicts decide.
# Their weight is halved at this unevenness, and is least for a theme, such as "zombies".
VERDICT_WEIGHT, LEAST_VERDICT_WEIGHT, UNEVEN = 1.4, 0.05, 0.22
# One sentence seldom says all of a wish of this many words. A product that scores this share of
# the best one's score meets it all the same, by its sentences that have this much of it.
LONG_WISH, PROMISING, PARTIAL_COVERAGE = 3, 0.5, 0.3
# With less of a question than this, a sentence counts only if it has some match for each word.
MOST_COVERAGE = 0.75
# How much the stars of the reviews that speak of it count, beside their verdicts on it.
STARS_WEIGHT = 2.5
SENTENCES_TRIED = 8


@dataclass(frozen=True, eq=False)
class Evidence:
    """What reviews say of a wish. The arrays of products follow `index.item_ids`."""

    index: ReviewIndex
    matches: Matches

    @cached_property
    def scores(self) -> Floats:
        """0 for a product whose reviews do not speak of it, and below 0 where they deny it."""
        matches, agrees = self.matches, self._agrees
        # It is near 1 for a quality that every product has more or less of, and 0 for a theme.
        evenness = 1 / (1 + (self._unevenness / UNEVEN) ** 2)
        is_judged = matches.phrase.asks_for_quality or matches.phrase.negated
        # "The zombies are dull" still tells that a game has zombies.
        dissent = 0 if is_judged else (1 - evenness) * ~matches.is_negated
        subject = self._subject(np.maximum(agrees, dissent, dtype=np.float32))
        subject += LEADERS_WEIGHT * self._likeness_to_leaders(subject)
        if matches.phrase.negated:
            subject -= self._log_lift(self._totals(self._weights * ~agrees))
        weight = LEAST_VERDICT_WEIGHT + VERDICT_WEIGHT * evenness
        if is_judged:
            weight = max(weight, VERDICT_WEIGHT / 2)
        return np.asarray(subject + weight * self._verdict(agrees))

    @cached_property
    def counts(self) -> tuple[Ints, Ints]:
        """How many of each product's reviews speak for the wish, and how many against."""
        counted = self.is_counted
        agreeing = self.index.count_reviews(self.matches.sentences[counted & self._agrees])
        return agreeing, self.index.count_reviews(self.matches.sentences[counted & self._denies])

    def tally(self, item: int) -> Tally:
        return Tally(self.matches.phrase.text, *(int(side[item]) for side in self.counts))

    def says_it_whole(self, item: int) -> bool:
        """Whether a product's count is of sentences that have the wish, and not just a part."""
        return bool(self._on_topic_counts[item])

    def quotes(self, item: int, side: int, quoter: Quoter, count: int = 1) -> list[Quote]:
        """The best sentences for the wish if `side` is 1, and against it if -1."""
        order, keys = self._quotable
        key = 2 * item + (side > 0)
        first, stop = keys.searchsorted(key), keys.searchsorted(key + 1)
        columns = order[first:stop][: SENTENCES_TRIED * count]
        sides = np.full(len(columns), side)
        found = quoter.quotes(self.matches.sentences[columns], sides, self.matches.phrase.text)
        return [quote for _, quote in zip(range(count), found, strict=False)]

    @cached_property
    def is_counted(self) -> Mask:
        """Which matches are counted and quoted."""
        matches, on_topic = self.matches, self.matches.is_on_topic
        if not matches.phrase.is_wish:
            # "The servers are busy" has half of "dead servers", and does not say it.
            has_each_word = matches.likeness[: len(matches.weights)].min(axis=0) >= PARTIAL_COVERAGE
            return np.asarray(on_topic & (has_each_word | (matches.coverage >= MOST_COVERAGE)))
        if matches.phrase.negated or len(matches.weights) < LONG_WISH or not on_topic.any():
            return on_topic
        items = self.index.item_of[self._reviews]
        lacking = self.scores >= PROMISING * self.scores.max()
        lacking[items[on_topic]] = False
        is_partial = self._agrees & (matches.coverage >= PARTIAL_COVERAGE)
        return np.asarray(on_topic | (lacking[items] & is_partial))

    @cached_property
    def _on_topic_counts(self) -> Ints:
        return self.index.count_reviews(self.matches.sentences[self.matches.is_on_topic])

    @cached_property
    def _agrees(self) -> Mask:
        """A review with few stars does not speak for a thing just by naming it."""
        matches = self.matches
        agrees = matches.stance > 0
        if matches.is_desirable and not matches.phrase.negated:
            agrees &= (matches.sentiment > 0) | (self.index.relative_stars[self._reviews] > -0.5)
        return agrees

    @cached_property
    def _denies(self) -> Mask:
        """A bare negation beside one word of several, or beside a synonym, proves little."""
        matches = self.matches
        is_plain = (matches.sentiment != 0) | matches.phrase.negated
        if not matches.phrase.asks_for_quality:
            is_plain |= matches.coverage > 0.99
        return np.asarray((matches.stance < 0) & is_plain)

    @cached_property
    def _quotable(self) -> tuple[Ints, Ints]:
        """The matches that count, by product and side with the best first; and those keys."""
        matches = self.matches
        columns = np.flatnonzero(self.is_counted & (self._agrees | self._denies))
        starts, ends = self.index.places_of(matches.sentences[columns])
        length = (ends - starts).astype(np.float32)
        merit = (
            matches.coverage[columns]
            + 0.25 * (matches.sentiment[columns] != 0)
            + 0.1 * matches.stance[columns] * self.index.relative_stars[self._reviews[columns]]
            - np.maximum(30 - length, 0) / 100
            - np.maximum(length - 110, 0) / 400
        )
        keys = 2 * self.index.item_of[self._reviews[columns]] + self._agrees[columns]
        order = np.argsort(keys - 1 / (1 + np.exp(-merit.clip(-10, 10).astype(np.float64))))
        return columns[order], keys[order]

    @cached_property
    def _unevenness(self) -> float:
        """The squared coefficient of variation of the products' rates, less what chance gives.

        It is near 0 for what is discussed of every product, and large for "zombies".
        """
        totals, sizes = self._totals(self._weights), self.index.item_sizes
        expected = sizes * totals.sum() / max(sizes.sum(), 1)
        by_chance = (self._by_review(self._weights) ** 2).sum()
        excess = ((totals - expected) ** 2).sum() - by_chance
        return float(max(excess, 0) / max((expected**2).sum(), 1e-9))

    def _subject(self, support: Floats) -> Floats:
        """How much more than others a product's reviews say the whole wish, and each word."""
        matches = self.matches
        whole = self._log_lift(self._totals(self._weights * support * matches.prominence))
        by_word = sum(
            weight * self._log_lift(self._totals(likeness * support))
            for weight, likeness in zip(matches.weights, matches.likeness, strict=False)
        )
        return np.asarray((whole + by_word) / 2)

    def _likeness_to_leaders(self, subject: Floats) -> Floats:
        """Pseudo-relevance feedback, scaled by how far the leaders stand out."""
        vectors = self.index.item_vectors
        if not vectors.size:
            return np.zeros_like(subject)
        ranked = np.argsort(-subject)
        leaders, runner_up = ranked[:LEADERS], ranked[LEADERS]
        centre = (subject[leaders] - subject[runner_up]) @ vectors[leaders]
        lead = subject[ranked[LEADERS // 2]] - subject[ranked[len(ranked) // 2]]
        likeness = vectors @ centre / max(float(np.linalg.norm(centre)), 1e-9)
        return np.asarray(lead * likeness * (subject > 0))

    def _verdict(self, agrees: Mask) -> Floats:
        """How much better than the shop's the verdicts are, as log odds. 0 with no evidence."""
        matches = self.matches
        # A verdict on the keyboard bears on "a comfortable keyboard", so half a match counts more.
        relevance = matches.coverage**VERDICT_SHARPNESS
        weights = relevance * np.where(matches.sentiment != 0, np.float32(1), np.float32(0.5))
        pleased, displeased = self._totals(weights * agrees), self._totals(weights * ~agrees)
        usual = (pleased.sum() + 1) / (pleased.sum() + displeased.sum() + 2)
        odds = np.log1p(pleased / (PRIOR_VERDICTS * usual)) - np.log1p(
            displeased / (PRIOR_VERDICTS * (1 - usual) + 0.5)
        )
        if not matches.is_desirable:
            return np.asarray(odds)
        # The stars of the reviews on the subject, held towards those of all the product's reviews.
        index, reviews = self.index, self._reviews[self._review_starts]
        on_subject = self._by_review(relevance)
        items, size = index.item_of[reviews], len(index.item_ids)
        on_it = np.bincount(items, on_subject, size)
        total = np.bincount(items, on_subject * index.relative_stars[reviews], size)
        stars = (total + 2 * PRIOR_VERDICTS * index.item_relative_stars) / (
            on_it + 2 * PRIOR_VERDICTS
        )
        return np.asarray(odds + STARS_WEIGHT * stars * on_it / (on_it + 0.5))

    def _log_lift(self, totals: Floats) -> Floats:
        """The log of one more than each product's rate over the mean rate."""
        sizes = self.index.item_sizes
        rates = totals / (sizes + PRIOR_REVIEWS * self.index.usual_review_count)
        return np.asarray(np.log1p(rates / max(float(rates.sum()) / (len(rates) or 1), 1e-9)))

    def _totals(self, weights: Floats) -> Floats:
        """Each product's sum over its reviews, where a review counts as its best sentence."""
        items = self.index.item_of[self._reviews[self._review_starts]]
        totals = np.bincount(items, self._by_review(weights), len(self.index.item_ids))
        return np.asarray(totals, np.float64)

    def _by_review(self, weights: Floats) -> Floats:
        return np.asarray(np.maximum.reduceat(weights, self._review_starts))

    @cached_property
    def _weights(self) -> Floats:
        return self.matches.coverage**SHARPNESS

    @cached_property
    def _reviews(self) -> Ints:
        return self.index.review_of[self.matches.sentences]

    @cached_property
    def _review_starts(self) -> Ints:
        return np.flatnonzero(np.diff(self._reviews, prepend=-1))


def listing_scores(listings: ReviewIndex, matches: Matches) -> Floats:
    """From 1 where a product's listing says the whole wish, to -1 where it denies it."""
    items, size = listings.item_of[listings.review_of[matches.sentences]], len(listings.item_ids)
    sides = []
    for side in (matches.stance > 0, matches.stance < 0):
        # A listing is short, so its words count together wherever in it they stand.
        best = np.zeros((len(matches.weights), size), np.float32)
        for row, likeness in zip(best, matches.likeness, strict=False):
            np.maximum.at(row, items, likeness * side)
        sides.append((matches.weights @ best) ** 2)
    return np.asarray(np.where(sides[0] >= sides[1], sides[0], -sides[1]))

"""Kinds of product, such as the "jacket" in a need or the "tents" in a question."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from whyrec.search.index import Ints, ReviewIndex
from whyrec.search.matching import match
from whyrec.search.phrases import (
    Phrase,
    head_of,
    opens_with_which,
    phrase_of,
    split_at_head,
)
from whyrec.search.synonyms import TRANSLATION
from whyrec.search.words import stem_of
from whyrec.text.vectors import embed

# A product whose title and category do not name a kind is of it if this share of its reviews do.
REVIEW_SHARE = 0.2
# A title's main noun is a kind if this share of the catalogue has it, or if this share of the
# reviews that use it are of those products. Neither holds of the "Story" in "Cave Story".
CATALOGUE_SHARE, CONCENTRATION = 0.03, 0.5
LABELS_READ, SAME_WORD_COSINE = 30, 0.8


@dataclass(frozen=True)
class Kinds:
    """Products are given by their ids."""

    reviews: ReviewIndex
    listings: ReviewIndex

    def in_wish(self, wish: Phrase) -> tuple[set[str], list[Phrase]]:
        """The products of the kind that a wish names, if it names one, and what it asks of them.

        "A light jacket that never leaks" gives the jackets, "light" and "never leaks".
        """
        if (parts := split_at_head(wish, self.reviews)) is None:
            return set(), [wish]
        kind, qualities = parts
        labels = self._labels(kind)
        if not len(headed := self._headed_by(kind, labels)):
            return set(), [wish]
        labelled, counts = self._owners(labels), self._review_counts(kind)
        is_labelled = self.reviews.item_ids.is_in(labelled.implode()).to_numpy()
        is_kind = (
            # A listing opens with its title, so a later label is a category.
            self.listings.places_of(headed)[0].any()
            or len(labelled) > max(1, CATALOGUE_SHARE * len(self.listings.item_ids))
            or counts[is_labelled].sum() >= CONCENTRATION * counts.sum()
        )
        if not is_kind:
            return set(), [wish]
        return {*labelled, *self._often_called(counts)}, qualities or [wish]

    def in_question(self, question: Phrase) -> tuple[set[str], Phrase]:
        """The products that a question's first word names, if any, and what it asks of them."""
        first, *rest = question.words
        if not rest or first.negated:
            return set(), question
        kind = phrase_of(first.text, question.language, is_wish=True)
        items = self._after_which(kind) if opens_with_which(question) else self.in_wish(kind)[0]
        return items, replace(question, words=tuple(rest)) if items else question

    def _after_which(self, kind: Phrase) -> set[str]:
        """A word after "which" is a kind, unless the categories show it to be a part, as "zips"."""
        labelled = self._owners(self._labels(kind))
        has_categories = self.listings.reviews["title"].str.contains("\n.").any()
        if labelled.is_empty() and has_categories:
            return set()
        return {*labelled, *self._often_called(self._review_counts(kind))}

    def _labels(self, kind: Phrase) -> Ints:
        """The titles and categories that have a kind's words, as sentences of the listings."""
        if not len(self.listings.review_of):
            return np.arange(0)
        sentences = _naming(self.listings, kind)
        titles = self.listings.reviews["title"].gather(self.listings.review_of[sentences])
        starts, _ = self.listings.places_of(sentences)
        return sentences[starts < titles.str.len_chars().fill_null(0).to_numpy()]

    def _headed_by(self, kind: Phrase, labels: Ints) -> Ints:
        """Some labels whose main noun is the kind's, as "jacket" is that of "Waterproof Jacket"."""
        labels = np.random.default_rng(0).permutation(labels)[:LABELS_READ]
        language = next(iter(self.listings.segments[0].languages), "en")
        stems = [_stem_of_head(text, language) for text in self.listings.texts_of(labels)]
        own = [head_of(kind.text, kind.language), _stem_of_head(kind.text, kind.language)]
        return np.asarray(labels[(embed(stems) @ embed(own).T).max(axis=1) >= SAME_WORD_COSINE])

    def _owners(self, labels: Ints) -> pl.Series:
        places = np.unique(self.listings.item_of[self.listings.review_of[labels]])
        return self.listings.item_ids.gather(places)

    def _review_counts(self, kind: Phrase) -> Ints:
        return self.reviews.count_reviews(_naming(self.reviews, kind))

    def _often_called(self, counts: Ints) -> pl.Series:
        return self.reviews.item_ids.filter(counts > REVIEW_SHARE * self.reviews.review_counts)


def _stem_of_head(text: str, language: str) -> str:
    return stem_of(head_of(text, language), language)


def _naming(index: ReviewIndex, kind: Phrase) -> Ints:
    matches = match(index, kind)
    return np.asarray(matches.sentences[matches.coverage >= TRANSLATION])

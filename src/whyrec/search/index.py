"""The index of the reviews as they now stand: a fit's segment, and small ones for later posts."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.data.corpus import REVIEW_SCHEMA, positions
from whyrec.search.indexing import index_reviews
from whyrec.search.segment import Segment
from whyrec.text.sentences import plain_text

Ints = NDArray[np.integer]
Floats = NDArray[np.floating]
Mask = NDArray[np.bool_]

# A review that differs in any of these is indexed again.
_CONTENT = ["review_id", "user", "item", "rating", "time", "title", "text"]


@dataclass(frozen=True, eq=False)
class ReviewIndex:
    """It never changes, so a request sees one state of the shop. `updated` makes the next one.

    Reviews and sentences are numbered through the segments, in order.
    """

    segments: tuple[Segment, ...]
    reviews: pl.DataFrame
    """`REVIEW_SCHEMA`, with those that have since been deleted or replaced."""
    is_current: Mask
    """False for those."""
    item_ids: pl.Series
    item_of: Ints
    """Each review's place in `item_ids`."""
    review_of: Ints
    """Each sentence's review."""

    @classmethod
    def of(cls, reviews: pl.DataFrame, segment: Segment) -> Self:
        """`segment` is what `index_reviews` made of these reviews."""
        item_ids = reviews["item"].unique().sort()
        return cls(
            (segment,),
            reviews.select(REVIEW_SCHEMA.names()),
            np.ones(len(reviews), bool),
            item_ids,
            positions(reviews["item"], item_ids),
            segment.sentences.reviews,
        )

    def updated(
        self, items: Collection[str], reviews: pl.DataFrame, mentions: pl.DataFrame
    ) -> Self:
        """The index in which `items` have just these reviews. Only the new ones are read.

        `mentions` names its reviews by `review_id`.
        """
        rows = np.flatnonzero(self.is_current & self.mask_of(items)[self.item_of])
        indexed = self.reviews[rows].select(*_CONTENT, row=rows)
        is_current = self.is_current.copy()
        is_current[indexed.join(reviews, _CONTENT, "anti", nulls_equal=True)["row"].to_numpy()] = (
            False
        )
        new = reviews.join(indexed, _CONTENT, "anti", nulls_equal=True, maintain_order="left")
        segments, review_of = self.segments, self.review_of
        if not new.is_empty():
            numbered = new.select("review_id").with_row_index("row")
            their_mentions = mentions.drop("row", strict=False).join(
                numbered, "review_id", maintain_order="left"
            )
            segments += (index_reviews(new, their_mentions, with_item_vectors=False),)
            review_of = np.r_[review_of, segments[-1].sentences.reviews + len(self.reviews)]
        item_ids = pl.concat([self.item_ids, new["item"]]).unique(maintain_order=True)
        return type(self)(
            segments,
            pl.concat([self.reviews, new.select(REVIEW_SCHEMA.names())], rechunk=False),
            np.r_[is_current, np.ones(len(new), bool)],
            item_ids,
            np.r_[self.item_of, positions(new["item"], item_ids)],
            review_of,
        )

    def numbered_segments(self) -> Iterator[tuple[int, Segment]]:
        """Each segment, after the number of its first sentence."""
        first = 0
        for segment in self.segments:
            yield first, segment
            first += len(segment.sentences.reviews)

    @cached_property
    def item_places(self) -> dict[str, int]:
        return {item: place for place, item in enumerate(self.item_ids.to_list())}

    @cached_property
    def written(self) -> Mask:
        """Which reviews are current and have words."""
        return self.is_current & (np.diff(self._first_sentences) > 0)

    @cached_property
    def review_counts(self) -> Ints:
        """How many of each item's reviews are current and have words."""
        return np.bincount(self.item_of[self.written], minlength=len(self.item_ids))

    @cached_property
    def relative_stars(self) -> Floats:
        """Each review's stars less the shop's mean, halved. It is 0 where there are none."""
        stars = self.reviews["rating"]
        return np.asarray(((stars - stars.filter(self.is_current).mean()) / 2).fill_null(0))

    @cached_property
    def usual_review_count(self) -> float:
        """The median, among the items that have any."""
        counts = self.review_counts[self.review_counts > 0]
        return float(np.median(counts)) if len(counts) else 1.0

    @cached_property
    def item_sizes(self) -> Floats:
        """The geometric mean of an item's number of reviews and their length in usual reviews."""
        lengths = np.diff(self._first_sentences) * self.written
        usual = max(lengths.sum(), 1) / max(self.written.sum(), 1)
        in_reviews = np.bincount(self.item_of, lengths, len(self.item_ids)) / usual
        return np.asarray(np.sqrt(self.review_counts * in_reviews))

    @cached_property
    def item_relative_stars(self) -> Floats:
        """Each item's mean of `relative_stars`, held towards 0 as if by five more reviews."""
        items, size = self.item_of[self.is_current], len(self.item_ids)
        totals = np.bincount(items, self.relative_stars[self.is_current], size)
        return np.asarray(totals / (np.bincount(items, minlength=size) + 5))

    @cached_property
    def item_vectors(self) -> Floats:
        """As fitted. An item that had no review then has zeros."""
        fitted = self.segments[0].item_vectors
        return np.pad(fitted, [(0, len(self.item_ids) - len(fitted)), (0, 0)])

    def mask_of(self, items: Collection[str]) -> Mask:
        """Which of `item_ids` are among these."""
        mask = np.zeros(len(self.item_ids), bool)
        mask[[self.item_places[item] for item in items if item in self.item_places]] = True
        return mask

    def count_reviews(self, sentences: Ints) -> Ints:
        """For each item, how many reviews these sentences are in. They must be in order."""
        reviews = self.review_of[sentences]
        distinct = reviews[np.diff(reviews, prepend=-1) != 0]
        return np.bincount(self.item_of[distinct], minlength=len(self.item_ids))

    def tones_of(self, segment: Segment, terms: Ints) -> Floats:
        """How reviewers feel when they use these terms of a segment, from -1 to 1."""
        moods, counts = segment.tallies[:, terms]
        # A post is too little to tell a word's tone by, so the fit's reviews count too.
        if segment is not (fitted := self.segments[0]):
            for place, stem in enumerate(segment.terms["stem"].gather(terms).to_list()):
                if (term := fitted.numbers.get(stem)) is not None:
                    moods[place] += fitted.tallies[0, term]
                    counts[place] += fitted.tallies[1, term]
        # Where most sentences are praise, even "bugs" is often near some, so the scale is shifted.
        tones = np.interp(moods / (counts + 0.5), [-1, self._usual_tone / 2, 1], [-1, 0, 1])
        return np.asarray(tones, np.float32)

    def sentences_of(self, item: int, limit: int) -> Ints:
        """Up to `limit` of an item's sentences."""
        reviews = np.flatnonzero(self.written & (self.item_of == item))[:limit]
        firsts = self._first_sentences
        runs = [np.arange(firsts[review], firsts[review + 1]) for review in reviews]
        return np.concatenate([np.arange(0), *runs])[:limit]

    def places_of(self, sentences: Ints) -> tuple[Ints, Ints]:
        """Where these sentences start and end, in their reviews' plain text."""
        starts, ends = np.zeros((2, len(sentences)), np.int32)
        for first, segment in self.numbered_segments():
            own = (sentences >= first) & (sentences < first + len(segment.sentences.starts))
            starts[own] = segment.sentences.starts[sentences[own] - first]
            ends[own] = segment.sentences.ends[sentences[own] - first]
        return starts, ends

    def texts_of(self, sentences: Ints) -> list[str]:
        reviews = self.review_of[sentences]
        titles, texts = (self.reviews[name].gather(reviews).to_list() for name in ("title", "text"))
        starts, ends = self.places_of(sentences)
        plain: dict[int, str] = {}
        for review, title, text in zip(reviews.tolist(), titles, texts, strict=True):
            if review not in plain:
                plain[review] = plain_text(title, text)
        places = zip(reviews.tolist(), starts.tolist(), ends.tolist(), strict=True)
        return [plain[review][start:end] for review, start, end in places]

    def text_of(self, sentence: int, title: str | None, text: str | None) -> str:
        """One sentence, given its review's title and text."""
        for first, segment in self.numbered_segments():
            if sentence - first < len(starts := segment.sentences.starts):
                start, end = starts[sentence - first], segment.sentences.ends[sentence - first]
                return plain_text(title, text)[start:end]
        raise IndexError(sentence)

    @cached_property
    def _usual_tone(self) -> float:
        mood, count = self.segments[0].tallies.sum(axis=1)
        return max(float(mood / (count + 1)), 0)

    @cached_property
    def _first_sentences(self) -> Ints:
        return np.cumsum(np.bincount(self.review_of + 1, minlength=len(self.reviews) + 1))

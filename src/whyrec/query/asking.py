"""Questions and trends, asked of a live model's reviews."""

import threading
from functools import cached_property, lru_cache

import polars as pl

from whyrec.data import Corpus
from whyrec.data.corpus import positions
from whyrec.explain.paging import Period
from whyrec.live.state import LiveState
from whyrec.query import steering
from whyrec.query.catalogue import Catalogue, Id
from whyrec.query.opinions import Opinions
from whyrec.search import questions
from whyrec.search.encoder import encode
from whyrec.search.index import Floats, Ints, ReviewIndex
from whyrec.search.indexing import index_reviews
from whyrec.search.limits import checked
from whyrec.search.listings import index_listings
from whyrec.search.live_index import LiveIndex
from whyrec.search.phrases import Phrase, language_of, phrase_of
from whyrec.search.quoting import Quoter
from whyrec.search.results import Answer, Trends
from whyrec.search.segment import Segment
from whyrec.search.trends import find_trends


class Asking:
    """It holds the indexes of the reviews and of the listings. It is safe in threads."""

    def __init__(self, live: LiveState, catalogue: Catalogue, opinions: Opinions) -> None:
        self._live, self._catalogue, self._opinions = live, catalogue, opinions
        self._reviews = LiveIndex(self._fitted_index, self._standing)
        self._listings: tuple[Corpus, ReviewIndex] | None = None
        self._listing_lock = threading.Lock()
        self.places = lru_cache(4)(self._places)
        """Each of an index's items' place among the fitted products, or -1."""

    @property
    def reviews(self) -> ReviewIndex:
        return self._reviews.current(lambda: self._live.changed_items)

    @property
    def listings(self) -> ReviewIndex:
        with self._listing_lock:
            corpus = self._live.catalogue
            if self._listings is None or self._listings[0] is not corpus:
                self._listings = (
                    corpus,
                    index_listings(corpus, self._listings and self._listings[1]),
                )
            return self._listings[1]

    def quoter(self, index: ReviewIndex, reader: str | None = None) -> Quoter:
        return Quoter(index, self._opinions.moderator, self._catalogue.title_of, reader)

    def aspect_implied_by(self, wish: Phrase) -> str | None:
        """The aspect whose name, or one of whose cues, has just the wish's words."""
        return self._implied_aspects.get(wish.stems)

    def praise_of(self, aspect: str) -> Floats:
        """How far each product's reviews speak for it on an aspect, from -1 to 1."""
        return steering.earned(self._opinions.counts, self._opinions.names.index(aspect), 1)

    def ask(self, question: str, item: Id | None, k: int) -> Answer:
        text, product = checked(question, "question"), self._product(item)
        index = self.reviews
        phrase = phrase_of(text, language_of(text, index))
        if product is not None:
            return questions.answer(index, phrase, product, k, self.quoter(index))
        on_sale = ~index.mask_of(self._catalogue.unavailable)
        return questions.answer_for_shop(
            index, self.listings, phrase, on_sale, k, self.quoter(index)
        )

    def trends(self, period: Period, item: Id | None, k: int) -> Trends:
        product, index = self._product(item), self.reviews
        items = ~index.mask_of([]) if product is None else index.mask_of([product])
        return find_trends(index, period.since, period.until, items, k, self.quoter(index))

    def warm(self) -> None:
        for index in (self.reviews, self.listings):
            _ = index.segments[0].vectors, index.segments[0].numbers
        if len(self.reviews.review_of):
            language_of("This loads the language detector.", self.reviews)
            encode("This loads the encoder.")

    @cached_property
    def _implied_aspects(self) -> dict[frozenset[str], str]:
        return {
            phrase_of(words, "en").stems: aspect.name
            for aspect in reversed(self._live.snapshot.read_aspects())
            for words in (aspect.name, *aspect.cues)
            if aspect.name in self._opinions.names
        }

    def _product(self, item: Id | None) -> str | None:
        return None if item is None else self._catalogue.ids[self._catalogue.place(item)]

    def _fitted_index(self) -> ReviewIndex:
        snapshot = self._live.snapshot
        reviews = self._live.fitted.every_review()
        segment = Segment.from_files(snapshot.search_files())
        segment = segment or index_reviews(reviews, snapshot.scan_mentions().collect())
        return ReviewIndex.of(reviews, segment)

    def _standing(self, items: list[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
        return self._live.reviews_of(items), self._live.mentions_of(items)

    def _places(self, index: ReviewIndex) -> Ints:
        return positions(index.item_ids, self._live.snapshot.data.item_ids)

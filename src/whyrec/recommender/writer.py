"""A caller's changes to a model: checked, given the catalogue's ids, and stored."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from whyrec.data import read_corpus
from whyrec.data.corpus import REVIEW_SCHEMA
from whyrec.data.identity import author_key, digest
from whyrec.data.values.ratings import FIVE_STARS, Scale
from whyrec.errors import InputError, WhyrecWarning
from whyrec.live import batches, rows, writing
from whyrec.live.item_changes import store_item_changes
from whyrec.live.posts import tag_posts
from whyrec.live.state import LiveState
from whyrec.query.catalogue import Catalogue, Id, id_text, user_text
from whyrec.store.changes import Change

LONGEST_BLOCKED_WORD = 100
_ROWS = (Mapping, list, tuple, Iterator)


class ChangeWriter:
    def __init__(self, live: LiveState, catalogue: Catalogue, done: Callable[[], None]) -> None:
        self._live, self._catalogue, self._done = live, catalogue, done

    def add_reviews(self, reviews: Any) -> int:
        if not isinstance(reviews, _ROWS):
            corpus = read_corpus(reviews, rating_scale=self._scale, partial=True)
            return self._store(batches.of_corpus(corpus))
        return self._store(batches.of_reviews(_checked(reviews, rows.PostedReview), self._scale))

    def add_events(self, events: Any) -> int:
        if not isinstance(events, _ROWS):
            return self._store(batches.of_corpus(read_corpus(interactions=events, partial=True)))
        return self._store(batches.of_events(_checked(events, rows.PostedEvent)))

    def update_items(self, items: "rows.Rows[rows.ItemChange]") -> int:
        changes = rows.validate_rows(items, rows.ItemChange)
        for change in changes:
            if change.item not in self._catalogue.places:
                change.item = change.item.strip()
        store_item_changes(self._live, changes)
        self._done()
        return len(changes)

    def delete_review(
        self, user: Id | None, item: Id | None, review_id: str | None, row: int | None
    ) -> int:
        if row is not None:
            raise InputError(
                "A quote's review number is a row of one export, and could delete another "
                "customer's review. Give the quote's review_id."
            )
        if review_id is not None and user is None and item is None:
            review = writing.author_of(self._live, id_text(review_id))
        elif review_id is None and user is not None and item not in (None, ""):
            review = author_key(user_text(user)), self._catalogue.product(id_text(item))
        else:
            raise InputError("Name a review by its user and item, or else by its review_id.")
        count = 0 if review is None else writing.delete_review(self._live, *review)
        self._done()
        return count

    def delete_user(self, user: Id) -> int:
        count = writing.erase_customer(self._live, user_text(user))
        self._done()
        return count

    def hide_quote(self, review_id: str, text: str, hidden: bool) -> None:
        if writing.author_of(self._live, review_id) is None:
            raise InputError(f"There is no review with the id {review_id!r}.")
        self._record([Change("hidden_quote", 0, review_id, str(digest(text.strip())), hidden)])

    def block_words(self, words: Sequence[str], blocked: bool) -> None:
        tidy = [" ".join(word.lower().split()) for word in words]
        if not all(0 < len(word) <= LONGEST_BLOCKED_WORD for word in tidy):
            raise InputError(f"A blocked word has from 1 to {LONGEST_BLOCKED_WORD} characters.")
        self._record([Change("blocked_word", key=word, body=blocked) for word in tidy])

    def warm(self) -> None:
        """Load the tagger."""
        sample = pl.DataFrame([{"user": "a", "item": "b", "text": "It is good."}], REVIEW_SCHEMA)
        tag_posts(sample, self._live.snapshot.read_aspects())

    @property
    def _scale(self) -> Scale:
        low, high = self._live.snapshot.data.corpus.report.get("rating_scale") or FIVE_STARS
        return low, high

    def _store(self, batch: batches.PostedBatch) -> int:
        given = {item for table in batch for item in table["item"].unique()}
        products = {item: self._catalogue.product(item) for item in given}
        product = pl.col("item").replace_strict(products, default=None, return_dtype=pl.String)
        batch = batches.PostedBatch(*(table.with_columns(product) for table in batch))
        count = writing.store_batch(self._live, batch, self._catalogue.unknown(products.values()))
        self._done()
        return count

    def _record(self, changes: list[Change]) -> None:
        self._live.journal.record(changes)
        self._done()


def _checked(given: Any, kind: type[rows.PostedRow]) -> list[rows.PostedRow]:
    """Validate posted rows. Rows from the server are valid already, and are passed through."""
    listed = [given] if isinstance(given, Mapping) else list(given)
    checked = rows.validate_rows(listed, kind)
    if not all(isinstance(row, kind) for row in listed) and (
        unused := rows.ignored_fields(checked)
    ):
        message = f"These fields are not used: {', '.join(unused)}."
        warnings.warn(message, WhyrecWarning, stacklevel=4)
    return checked

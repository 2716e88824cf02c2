"""Finding a few customers' or items' rows in the tables of a fit."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.data.corpus import EVENT_SCHEMA, Corpus
from whyrec.data.identity import author_key
from whyrec.ranking.histories import ranges
from whyrec.store.snapshot import Snapshot


class FittedRows:
    """The reviews that it gives have a `row` column: their place in the whole table."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._data = snapshot.data
        self._corpus = snapshot.data.corpus

    @cached_property
    def user_places(self) -> dict[str | None, int]:
        return {user: place for place, user in enumerate(self._data.user_ids.to_list())}

    @cached_property
    def has_names(self) -> bool:
        """Whether any review holds its own author's name."""
        return bool((self._corpus.reviews["name_offsets"].list.len() > 0).any())

    def keys_of(self, user: str) -> list[int]:
        """The keys under which the journal may hold this customer's changes."""
        return [author_key(each) for each in (user, *self._spellings.get(user, ()))]

    def users_with_keys(self, keys: Collection[int]) -> list[str]:
        if not keys:
            return []
        places = np.flatnonzero(np.isin(self._user_keys, np.fromiter(keys, np.int64)))
        spelt = (user for user in self._spellings if any(k in keys for k in self.keys_of(user)))
        return list({*self._data.user_ids.gather(places), *spelt})

    def review_rows(self, user: str | None) -> NDArray[np.int64]:
        return self._reviews_by_user.rows(self._places([user]))

    def of_users(self, users: Sequence[str], *, with_text: bool = True) -> Corpus:
        places = self._places(users)
        reviews = self._reviews(with_text)[self._reviews_by_user.rows(places)]
        events = self._events[self._events_by_user.rows(places)]
        return self._part(reviews, events, users)

    def of_items(self, items: Collection[str], *, with_text: bool = True) -> Corpus:
        """These products' reviews, as a corpus with no events."""
        known = self._data.item_places
        places = {known[item] for item in items if item in known}
        reviews = self._reviews(with_text)[np.sort(self._reviews_by_item.rows(list(places)))]
        return self._part(reviews, self._events.clear(), reviews["user"].to_list())

    def every_review(self) -> pl.DataFrame:
        """The reviews, without `row`. Their text is decoded once for all callers."""
        return self._with_text.drop("row")

    def warm(self) -> None:
        _ = self.user_places, self._reviews_by_user, self._events_by_user, self._with_text
        _ = self._data.histories, self._spellings, self._without_text
        _ = self._data.item_places, self._reviews_by_item

    def _part(self, reviews: pl.DataFrame, events: pl.DataFrame, users: Sequence[str]) -> Corpus:
        theirs = {
            name: table.filter(pl.col("user").is_in(users))
            for name in ("cancelled", "spellings")
            if not (table := getattr(self._corpus, name)).is_empty()
        }
        return replace(self._corpus, reviews=reviews, events=events, **theirs)

    def _places(self, users: Sequence[str | None]) -> list[int]:
        return [self.user_places[user] for user in users if user in self.user_places]

    def _reviews(self, with_text: bool) -> pl.DataFrame:
        return self._with_text if with_text else self._without_text

    @cached_property
    def _with_text(self) -> pl.DataFrame:
        return with_rows(self._snapshot.scan_reviews().collect())

    @cached_property
    def _without_text(self) -> pl.DataFrame:
        return with_rows(self._corpus.reviews.drop("title", "text", strict=False))

    @cached_property
    def _events(self) -> pl.DataFrame:
        return self._corpus.events.select(EVENT_SCHEMA.names())

    @cached_property
    def _reviews_by_user(self) -> "_GroupedRows":
        users = self._data.row_users[: len(self._corpus.reviews)]
        return _GroupedRows(users, self._data.user_count)

    @cached_property
    def _reviews_by_item(self) -> "_GroupedRows":
        items = self._data.row_items[: len(self._corpus.reviews)]
        return _GroupedRows(items, self._data.item_count)

    @cached_property
    def _events_by_user(self) -> "_GroupedRows":
        return _GroupedRows(self._data.event_users, self._data.user_count)

    @cached_property
    def _user_keys(self) -> NDArray[np.int64]:
        return np.fromiter(map(author_key, self._data.user_ids.to_list()), np.int64)

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings = defaultdict(list)
        for user, written in self._corpus.spellings.iter_rows():
            spellings[user].append(written)
        return dict(spellings)


class _GroupedRows:
    """A table's row numbers for each user, or for each item. Rows of the owner -1 are left out."""

    def __init__(self, owners: NDArray[np.int32], owner_count: int) -> None:
        self._order = np.argsort(owners, kind="stable")
        self._starts = np.cumsum(np.bincount(owners + 1, minlength=owner_count + 1))

    def rows(self, places: Sequence[int]) -> NDArray[np.int64]:
        if len(places) == 1:
            return self._order[self._starts[places[0]] : self._starts[places[0] + 1]]
        chosen = np.array(places, np.int64)
        firsts = self._starts[chosen]
        return self._order[ranges(firsts, self._starts[chosen + 1] - firsts)[1]]


def with_rows(reviews: pl.DataFrame) -> pl.DataFrame:
    return reviews.with_columns(row=pl.int_range(pl.len()))

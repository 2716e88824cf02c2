"""The reviews as they stand now: the fitted ones, less the deleted, plus the posted."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.models.training_data import MICROSECONDS_A_DAY
from whyrec.ranking import Histories
from whyrec.recommender.catalogue import Catalogue
from whyrec.recommender.folding import newest_time, touched_rows
from whyrec.recommender.posts import regroup
from whyrec.store.journal import EVERY_ITEM, Change, owner_key
from whyrec.store.snapshot import Snapshot

_OPINION = ("rating", "title", "text")


class Overlay:
    """One thread at a time may `apply`, while any number read."""

    def __init__(self, snapshot: Snapshot, catalogue: Catalogue) -> None:
        self._snapshot = snapshot
        self._data = snapshot.data
        self._catalogue = catalogue
        self.hidden = np.zeros(len(self._data.corpus.reviews), bool)
        """Which fitted rows are deleted or replaced."""
        self.edited_users: dict[str, int] = {}
        self.edited_items: dict[int, int] = {}
        """For each user or item whose reviews have changed, the stamp of the last change."""
        self.last_deletion = 0
        self._by_owner: dict[int, dict[int, Change]] = defaultdict(dict)
        self._by_item: dict[int, dict[int, Change]] = defaultdict(dict)

    @cached_property
    def user_places(self) -> dict[str | None, int]:
        return {user: place for place, user in enumerate(self._data.user_ids.to_list())}

    def posts_by(self, user: str | None) -> dict[int, Change]:
        """By their items' places."""
        if user is None or user not in self.edited_users:
            return {}
        return dict(self._by_owner.get(owner_key(user), {}))

    def posts_on(self, item: int) -> list[Change]:
        return list(self._by_item.get(item, {}).values())

    def fitted_rows(self, user: str | None) -> NDArray[np.int64]:
        """A user's rows of the fitted corpus that still stand."""
        place, starts = self.user_places.get(user, -1), self._data.histories.starts
        rows = self._data.entry_rows[starts[place] : starts[place + 1] if place >= 0 else 0]
        return rows[~self.hidden[rows]] if user in self.edited_users else rows

    def history(self, user: str | None) -> Histories:
        """Of the items that the model knows."""
        data, place = self._data, self.user_places.get(user, -1)
        if place >= 0 and user not in self.edited_users:
            return data.histories.between(place, place + 1)
        rows = self.fitted_rows(user)
        posts = {i: post.body for i, post in self.posts_by(user).items() if i < data.item_count}
        times = [self._newest if post["time"] is None else post["time"] for post in posts.values()]
        return Histories.of_one(
            [*data.row_items[rows], *posts],
            [*data.row_ratings[rows], *(post["rating"] for post in posts.values())],
            [*data.row_days[rows], *(np.array(times, float) / MICROSECONDS_A_DAY)],
            # What the model learnt of a user goes when the last of their fitted reviews does.
            user=place if len(rows) else -1,
        )

    def ratings_by(self, user: str) -> dict[int, float | None]:
        rows = self.fitted_rows(user)
        fitted = zip(
            self._data.row_items[rows].tolist(), self._data.row_ratings[rows].tolist(), strict=True
        )
        return {item: None if np.isnan(rating) else rating for item, rating in fitted} | {
            item: post.body["rating"] for item, post in self.posts_by(user).items()
        }

    def ratings_of(self, item: int) -> NDArray[np.float32]:
        """One for each of an item's reviews, NaN where it has no stars."""
        standing = (self._data.row_items == item) & ~self.hidden & ~self.is_order
        posts = [post.body for post in self.posts_on(item)]
        posted = [post["rating"] for post in posts if any(post[name] for name in _OPINION)]
        return np.array([*self._data.row_ratings[standing], *posted], np.float32)

    @cached_property
    def is_order(self) -> NDArray[np.bool_]:
        """The fitted rows that came from no reviews file, and hold no opinion."""
        blank = pl.all_horizontal(pl.col("review", *_OPINION).is_null())
        return self._snapshot.scan_reviews().select(blank).collect().to_series().to_numpy()

    def is_known(self, user: str) -> bool:
        return bool(len(self.fitted_rows(user)) or self.posts_by(user))

    def apply(self, changes: Sequence[Change]) -> None:
        regroup([c for c in changes if c.kind == "review"], self._snapshot.read_aspects())
        strangers = []
        for change in changes:
            if change.kind == "review":
                self._post(change)
            elif change.kind == "deletion":
                self.last_deletion = change.stamp
                self._drop_posts(change)
                if (user := self._fitted_user(change.owner)) is not None:
                    self._hide_rows_of(user, change)
                elif change.item != EVERY_ITEM:
                    strangers.append(change)
        if strangers and self._data.corpus.reviews["user"].has_nulls():
            self._hide_anonymous(strangers)

    def warm(self) -> None:
        _ = self.user_places, self._owner_keys, self._newest, self._data.histories, self.is_order

    def _post(self, post: Change) -> None:
        user, item = post.body["user"], self._catalogue.add(post.item)
        self._by_owner[post.owner][item] = self._by_item[item][post.owner] = post
        self.edited_users[user] = post.stamp
        self._hide_rows_of(user, post)
        self.edited_items[item] = post.stamp

    def _drop_posts(self, deletion: Change) -> None:
        posts = self._by_owner.get(deletion.owner, {})
        for item in [i for i, post in posts.items() if deletion.item in (post.item, EVERY_ITEM)]:
            self.edited_users[posts.pop(item).body["user"]] = deletion.stamp
            del self._by_item[item][deletion.owner]
            self.edited_items[item] = deletion.stamp

    def _hide_rows_of(self, user: str, change: Change) -> None:
        rows = self.fitted_rows(user)
        if change.item != EVERY_ITEM:
            rows = rows[self._data.row_items[rows] == self._catalogue.places.get(change.item, -1)]
        if len(rows):
            self.edited_users[user] = change.stamp
            self._hide(rows, change.stamp)

    def _hide_anonymous(self, deletions: Sequence[Change]) -> None:
        reviews = self._snapshot.scan_reviews().with_row_index("place")
        of_their_items = pl.col("item").is_in([deletion.item for deletion in deletions])
        anonymous = reviews.filter(pl.col("user").is_null(), of_their_items).collect()
        deleted = touched_rows(anonymous.lazy(), deletions)
        self._hide(anonymous["place"].to_numpy()[deleted], deletions[-1].stamp)

    def _hide(self, rows: NDArray[np.integer], stamp: int) -> None:
        self.hidden[rows] = True
        self.edited_items |= dict.fromkeys(self._data.row_items[rows].tolist(), stamp)

    def _fitted_user(self, owner: int) -> str | None:
        places = np.flatnonzero(self._owner_keys == owner)
        return self._data.user_ids[int(places[0])] if len(places) else None

    @cached_property
    def _owner_keys(self) -> NDArray[np.int64]:
        return np.fromiter(map(owner_key, self._data.user_ids.to_list()), np.int64)

    @cached_property
    def _newest(self) -> int | None:
        return newest_time(self._data.corpus.reviews)

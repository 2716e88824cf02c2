"""A fitted model, kept up to date with its journal. `Recommender` adds the questions to this."""

import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import polars as pl

from whyrec.data import Source, read_corpus
from whyrec.data.values.ratings import FIVE_STARS, Scale
from whyrec.errors import InputError, WhyrecWarning
from whyrec.recommender.catalogue import Catalogue, Id, id_text
from whyrec.recommender.exports import values_replaced
from whyrec.recommender.folding import anonymous_key
from whyrec.recommender.opinions import Opinions
from whyrec.recommender.overlay import Overlay
from whyrec.recommender.posts import tag_posts
from whyrec.store.journal import EVERY_ITEM, Change, Journal, owner_key
from whyrec.store.snapshot import Snapshot

if TYPE_CHECKING:
    from whyrec.recommender.rows import ItemChange, PostedReview, Rows

MOST_ATTRIBUTES = 500


class LiveModel:
    """A loaded model writes each change to its folder, and sees those of other processes.

    One that was just fitted, with no `out`, keeps them in memory until `save`. Safe in threads.
    """

    def __init__(self, snapshot: Snapshot, journal: Journal | None = None) -> None:
        self.snapshot = snapshot
        self.model = snapshot.model
        self.data = snapshot.data
        self.journal = journal or Journal()
        self.catalogue = Catalogue(self.data)
        self.overlay = Overlay(snapshot, self.catalogue)
        self.opinions = Opinions(snapshot, self.catalogue, self.overlay)
        self._stamp = snapshot.folded
        self._lock = threading.Lock()
        # No fit takes these in, however old they are.
        self.catalogue.apply(self.journal.of_items("availability"))
        self.catch_up()

    def catch_up(self) -> int:
        """Take in the journal's new changes. Gives the stamp of the latest."""
        with self._lock:
            if changes := self.journal.since(self._stamp):
                self.catalogue.apply(changes)
                self.overlay.apply(changes)
                self._stamp = changes[-1].stamp
            return self._stamp

    def changed_since(self, stamp: int, user: str | None, items: Iterable[int]) -> bool:
        """Whether a list of these items, made for this user at `stamp`, may now differ."""
        users, edited = self.overlay.edited_users, self.overlay.edited_items
        return stamp != self._stamp and (
            max(self.catalogue.edited, users.get(user or "", 0)) > stamp
            or any(edited.get(item, 0) > stamp for item in items)
        )

    def add_reviews(self, reviews: Iterable[Mapping[str, Any]] | Source) -> int:
        """Store reviews: a list of rows with `user` and `item`, or a table. Gives how many.

        Each replaces any earlier review of its pair, and counts from the next call on.
        """
        from whyrec.recommender import rows

        given: Any = reviews
        if not isinstance(given, Mapping | list | tuple | Iterator):
            return self._post(read_corpus(given, rating_scale=self._scale).reviews)
        checked = rows.checked(given, rows.PostedReview)
        if ignored := rows.ignored_fields(checked):
            message = f"These fields of the reviews are not used: {', '.join(ignored)}."
            warnings.warn(message, WhyrecWarning, stacklevel=2)
        return self.add_checked(checked)

    def add_checked(self, reviews: "Sequence[PostedReview]") -> int:
        from whyrec.recommender.rows import table_of

        return self._post(table_of(reviews, self._scale))

    def delete_review(
        self, user: Id | None = None, item: Id | None = None, *, review: int | None = None
    ) -> int:
        """Delete a user's review of an item, or the one that a quote's `review` number names.

        Gives how many there were. No later fit into this model's folder brings it back.
        """
        self.catch_up()
        if review is not None and user is None and item is None:
            return self._delete_numbered(review)
        if review is not None or user is None or item is None or item == EVERY_ITEM:
            raise InputError("Name a review by its user and item, or else by its number.")
        user, item = id_text(user), id_text(item)
        existed = self.catalogue.places.get(item) in self.overlay.ratings_by(user)
        self._record([Change("deletion", owner_key(user), item)])
        return int(existed)

    def delete_user(self, user: Id) -> int:
        """Delete all of a user's reviews and orders, as `delete_review` does. Gives how many."""
        self.catch_up()
        count = len(self.overlay.ratings_by(user := id_text(user)))
        self._record([Change("deletion", owner_key(user), EVERY_ITEM)])
        return count

    def update_items(self, items: "Rows[ItemChange]") -> int:
        """Add or change items: rows of `item`, `title`, `description`, `attributes`, `available`.

        Fields that a row leaves out stay as they are. A new item is ranked after the next refit.
        """
        from whyrec.recommender import rows

        self.catch_up()
        edits, marks, given = [], [], rows.checked(items, rows.ItemChange)
        for row in given:
            fields = row.model_dump(include={"title", "description"}, exclude_unset=True)
            fields.update(self.catalogue.attribute(*pair) for pair in row.attributes.items())
            if fields or row.item not in self.catalogue.places:
                edits.append(Change("item", 0, row.item, fields))
            if row.available is not None:
                marks.append(Change("availability", 0, row.item, row.available))
        known = self.catalogue.attributes.schema
        new = {name for edit in edits for name in edit.body if name not in known}
        if new and len(known) + len(new) > MOST_ATTRIBUTES:
            raise InputError(f"That would give the items more than {MOST_ATTRIBUTES} attributes.")
        replaced = values_replaced(edits, self.data.corpus.items, self.journal) if edits else []
        self._record([*replaced, *edits, *marks])
        return len(given)

    @property
    def _scale(self) -> Scale:
        low, high = self.data.corpus.report.get("rating_scale", FIVE_STARS)
        return low, high

    def _delete_numbered(self, review: int) -> int:
        found = self.snapshot.scan_reviews().with_row_index("row").filter(review=review).collect()
        if found.is_empty() or self.overlay.hidden[found["row"][0]]:
            return 0
        author, item, title, text = found.select("user", "item", "title", "text").row(0)
        owner = anonymous_key(title, text) if author is None else owner_key(author)
        self._record([Change("deletion", owner, item)])
        return 1

    def _post(self, reviews: pl.DataFrame) -> int:
        from whyrec.recommender.rows import one_for_each_pair

        posts = tag_posts(one_for_each_pair(reviews), self.opinions.aspects)
        self._record(posts)
        return len(posts)

    def _record(self, changes: list[Change]) -> None:
        if changes:
            self.journal.record(changes)
            self.catch_up()

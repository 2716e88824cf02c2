"""A fitted model's tables as they stand now, a few rows at a time."""

import threading
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.data.corpus import EVENT_SCHEMA, REVIEW_SCHEMA, Corpus
from whyrec.data.identity import author_key
from whyrec.data.values.names import name_words
from whyrec.live.fitted import FittedRows
from whyrec.live.merge import merge, newest_time
from whyrec.live.merge_items import merge_items, targets_of
from whyrec.live.posts import standing_spans
from whyrec.ranking import Histories
from whyrec.store.changes import REVIEW_KINDS, Change, Kind
from whyrec.store.journal import Journal
from whyrec.store.snapshot import Snapshot

REMEMBERED_CUSTOMERS = 2_000
_FOLLOWED: tuple[Kind, ...] = ("touched", "erasure", "item")
# A fit does not copy these changes into the model, so all of them are read from the journal.
_SETTINGS: tuple[Kind, ...] = ("hidden_quote", "blocked_word")
_FAR_FUTURE = 2**62
_NO_REVIEWS = REVIEW_SCHEMA.to_frame().drop("title", "text")


class Merged(NamedTuple):
    """Part of the shop. A fitted review has its `row` in the fit, and a posted one its `stamp`."""

    corpus: Corpus
    changes: Sequence[Change]


class LiveState:
    """Safe in threads. It sees what other processes write to the folder.

    Reviews and events stay in the journal until a request needs them, so neither loading nor
    memory grows with what has been posted.
    """

    def __init__(self, snapshot: Snapshot, journal: Journal) -> None:
        self.snapshot, self.journal = snapshot, journal
        self.fitted = FittedRows(snapshot)
        self.catalogue = snapshot.data.corpus
        """Its items, variants, aliases and graph are today's. A change gives a new object."""
        self.changed_items: dict[str, int] = {}
        """For each product whose reviews may differ from the fit's, the stamp of the last change.
        A change gives a new object."""
        self.blocked_words: frozenset[str] = frozenset()
        self.hidden_quotes: frozenset[tuple[str, int]] = frozenset()
        """Each is a review's id, and the `digest` of one of its sentences."""
        self._erasures: list[Change] = []
        self._stamp = snapshot.merged_until
        self._lock = threading.Lock()
        self._changed: tuple[int, list[str], Corpus] = (
            snapshot.merged_until,
            [],
            replace(self.catalogue, reviews=_NO_REVIEWS, events=EVENT_SCHEMA.to_frame()),
        )
        self._changed_lock = threading.Lock()
        self._remembered = lru_cache(REMEMBERED_CUSTOMERS)(self._merge_customer)
        self._apply_settings(journal.since(0, _SETTINGS))
        self.catch_up()

    def catch_up(self) -> int:
        """Take in the journal's new changes. Gives the stamp of the latest."""
        with self._lock:
            if (last := self.journal.last_stamp()) > self._stamp:
                changes = self.journal.since(self._stamp, _FOLLOWED + _SETTINGS)
                self._apply_settings(changes)
                self._apply(changes)
                self._stamp = last
            return self._stamp

    def history(self, user: str | None) -> Histories:
        """A customer's history, limited to the items that the model knows."""
        if user is not None and (stamp := self._last_change_of(user)):
            return self._remembered(user, stamp)[1]
        if (place := self.fitted.user_places.get(user, -1)) < 0:
            return Histories.of_one([])
        return self.snapshot.data.histories.between(place, place + 1)

    def customer(self, user: str) -> Corpus:
        """One customer's reviews and events."""
        return self._remembered(user, self._last_change_of(user))[0].corpus

    def reviews_by(self, user: str | None) -> tuple[NDArray[np.int64], list[Change]]:
        """A customer's reviews that stand: their rows in the fit, and their posts."""
        if user is None or not (stamp := self._last_change_of(user)):
            return self.fitted.review_rows(user), []
        (corpus, changes), _ = self._remembered(user, stamp)
        stamps = set(corpus.reviews.get_column("stamp", default=pl.Series()))
        posts = [change for change in changes if change.kind == "review" and change.stamp in stamps]
        return corpus.reviews["row"].drop_nulls().to_numpy(), posts

    def changed_customers(self) -> tuple[list[str], Corpus]:
        """Everyone whose history may differ from the fit's, and their reviews and events.

        The reviews have no title or text. Each call merges only those who changed since the last.
        """
        with self._changed_lock:
            stamp, users, corpus = self._changed
            if changes := self.journal.since(stamp):
                if owners := {change.owner for change in changes if change.owner}:
                    users, corpus = self._with_customers_merged_again(users, corpus, owners)
                self._changed = changes[-1].stamp, users, corpus
            return users, corpus

    def erased_users(self) -> list[str]:
        """The fitted customers who have been erased since."""
        return self.fitted.users_with_keys({erasure.owner for erasure in self._erasures})

    def is_erased(self, user: str) -> bool:
        """Whether a customer was erased, and has done nothing since."""
        changes = self.journal.of_owners(self.fitted.keys_of(user))
        return bool(changes) and changes[-1].kind == "erasure"

    def purchases(self) -> pl.DataFrame:
        """Every purchase. One that was posted with no time has the time of its arrival."""
        changes = self.journal.since(
            self.snapshot.merged_until, ["event", "cancellation", "erasure"]
        )
        fitted = replace(self.snapshot.data.corpus, reviews=REVIEW_SCHEMA.to_frame())
        merged = merge(fitted, changes, exported_at=self.snapshot.exported_at, newest=_FAR_FUTURE)
        return merged.events.filter(pl.col("event") == "purchase")

    def reviews_of(self, items: Collection[str], *, with_text: bool = True) -> pl.DataFrame:
        """These products' reviews, with `row`, which is negative for one posted since the fit."""
        reviews = self._merge_items(items, with_text).corpus.reviews
        columns = pl.selectors.by_name(*REVIEW_SCHEMA, "row", "undated", require_all=False)
        return reviews.with_columns(_own_rows()).select(columns)

    def mentions_of(self, items: Collection[str]) -> pl.DataFrame:
        """These products' mentions, each with its review's ids, rating, time and `name_words`."""
        corpus, changes = self._merge_items(items, self.fitted.has_names)
        reviews = corpus.reviews
        fitted = self.snapshot.scan_mentions().filter(pl.col("item").is_in(list(items))).collect()
        spans = standing_spans(reviews, fitted, changes, self.snapshot.read_aspects())
        names = name_words(reviews) if "text" in reviews else pl.lit(None, pl.List(pl.String))
        about = reviews.with_columns(_own_rows(), name_words=names).select(
            "row", "review", "review_id", "user", "item", "rating", "time", "name_words"
        )
        return spans.drop("row").hstack(about[spans["row"]])

    def warm(self) -> None:
        self.fitted.warm()
        _ = self._newest

    def _apply_settings(self, changes: Sequence[Change]) -> None:
        if quotes := {(c.item, int(c.key)): c.body for c in changes if c.kind == "hidden_quote"}:
            self.hidden_quotes = _switched(self.hidden_quotes, quotes)
        if words := {c.key: c.body for c in changes if c.kind == "blocked_word"}:
            self.blocked_words = _switched(self.blocked_words, words)

    def _apply(self, changes: Sequence[Change]) -> None:
        if edits := [change for change in changes if change.kind == "item"]:
            self.catalogue = merge_items(self.catalogue, edits, self.snapshot.exported_at)
        touched = [change for change in changes if change.kind == "touched"]
        products = targets_of(self.catalogue, [change.item for change in touched])
        changed = {products.get(c.item, [c.item])[0]: c.stamp for c in touched}
        if erasures := [change for change in changes if change.kind == "erasure"]:
            self._erasures = [*self._erasures, *erasures]
            users = self.fitted.users_with_keys({erasure.owner for erasure in erasures})
            reviewed = self.fitted.of_users(users, with_text=False).reviews["item"]
            changed |= dict.fromkeys(reviewed, changes[-1].stamp)
        if changed:
            self.changed_items = self.changed_items | changed

    def _last_change_of(self, user: str) -> int:
        """The stamp of this customer's latest change, or 0 if they have none since the fit."""
        if self._stamp <= self.snapshot.merged_until:
            return 0
        last = max(map(self.journal.last_stamp, self.fitted.keys_of(user)))
        return last if last > self.snapshot.merged_until else 0

    def _merge_customer(self, user: str, _stamp: int) -> tuple[Merged, Histories]:
        changes = self.journal.of_owners(self.fitted.keys_of(user), self.snapshot.merged_until)
        with_text = any(change.kind == "review" for change in changes)
        merged = self._merge(self.fitted.of_users([user], with_text=with_text), changes)
        # What the model learnt of a customer goes when they are erased.
        is_erased = any(change.kind == "erasure" for change in changes)
        place = -1 if is_erased else self.fitted.user_places.get(user, -1)
        return merged, self.snapshot.data.history_of(merged.corpus, place)

    def _with_customers_merged_again(
        self, users: list[str], corpus: Corpus, owners: set[int]
    ) -> tuple[list[str], Corpus]:
        """Replace the rows of the customers with these keys by their current ones."""
        fitted = set(self.fitted.users_with_keys(owners))
        keys = owners.union(*map(self.fitted.keys_of, fitted))
        changes = self.journal.of_owners(keys, self.snapshot.merged_until)
        current = fitted | {c.body["user"] for c in changes if c.kind in ("review", "event")}
        merged = self._merge(self.fitted.of_users(sorted(current)), changes).corpus
        kept = [user for user in users if author_key(user) not in keys]
        is_kept = pl.col("user").is_in(kept)
        reviews = [corpus.reviews.filter(is_kept), merged.reviews.drop("title", "text")]
        return sorted({*kept, *current}), replace(
            corpus,
            reviews=pl.concat(reviews, how="diagonal_relaxed"),
            events=pl.concat([corpus.events.filter(is_kept), merged.events]),
        )

    def _merge_items(self, items: Collection[str], with_text: bool) -> Merged:
        changes = []
        if changed := [item for item in items if item in self.changed_items]:
            aliases = self.catalogue.aliases.filter(pl.col("item").is_in(changed))["alias"]
            kinds: list[Kind] = [*REVIEW_KINDS, "replaced"]
            changes = self.journal.of_items({*changed, *aliases}, self.snapshot.merged_until, kinds)
            changes = sorted([*changes, *self._erasures], key=lambda change: change.stamp)
        return self._merge(
            self.fitted.of_items(items, with_text=with_text or bool(changes)), changes
        )

    def _merge(self, fitted: Corpus, changes: Sequence[Change]) -> Merged:
        if changes:
            exported_at = self.snapshot.exported_at
            fitted = merge(fitted, changes, exported_at=exported_at, newest=self._newest)
        return Merged(fitted, changes)

    @cached_property
    def _newest(self) -> int | None:
        return newest_time(self.snapshot.data.corpus)


def _own_rows() -> pl.Expr:
    """Posted reviews have no row in the fit, and get negative ones."""
    return pl.col("row").fill_null(-1 - pl.int_range(pl.len()))


def _switched(members: frozenset[Any], switches: dict[Any, bool]) -> frozenset[Any]:
    return members.difference(switches).union(name for name, is_on in switches.items() if is_on)

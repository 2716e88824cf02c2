"""Posts and deletions, made into the journal's changes."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from whyrec.data.identity import author_key, review_id, review_ids
from whyrec.live.batches import PostedBatch
from whyrec.live.merge_reviews import fingerprints
from whyrec.live.posts import posted_reviews, tag_posts
from whyrec.live.state import LiveState
from whyrec.store.changes import DELETION_KINDS, Change, Kind


def store_batch(live: LiveState, batch: PostedBatch, new_items: Sequence[str]) -> int:
    """Gives how many reviews and events were taken. The batch's item ids must be products'."""
    reviews = batch.reviews.with_columns(review_ids(batch.reviews))
    posts = tag_posts(reviews, live.snapshot.read_aspects()) if len(reviews) else []
    verdicts = [
        Change("moderation", author_key(user), item, body=status)
        for user, item, status in batch.statuses.iter_rows()
    ]
    deletions = _Deletions(live, {*reviews["user"], *batch.statuses["user"], *batch.events["user"]})
    posts = [
        post
        for post, mark in zip(posts, fingerprints(reviews), strict=True)
        if deletions.allow(post, mark)
    ]
    events = [event for event in _event_changes(batch.events) if deletions.allow(event)]
    changes = [
        *_replaced_by(live, posts),
        *posts,
        *(verdict for verdict in verdicts if deletions.allow(verdict)),
        *(event for event in events if event.kind == "event"),
    ]
    items = {change.item for change in changes}.intersection(new_items)
    refunds = [event for event in events if event.kind == "cancellation"]
    changes += [each for refund in refunds for each in _cancellations(live, refund, changes)]
    if changes:
        live.journal.record([*changes, *(Change("touched", item=item) for item in items)])
    return len(posts) + len(events)


def delete_review(live: LiveState, owner: int, item: str) -> int:
    """Delete a customer's review of a product, and return how many were deleted."""
    standing = live.reviews_of([item]).filter(review_id=review_id(owner, item))
    earlier = [change for change in live.journal.of_owners([owner]) if change.item == item]
    live.journal.record([Change("deletion", owner, item, body=_said(standing, earlier))])
    return len(standing)


def author_of(live: LiveState, wanted: str) -> tuple[int, str] | None:
    """The author's key and the product of the review with this id, if the model holds it."""
    for post in live.journal.of_review(wanted):
        return post.owner, post.item
    fitted = live.snapshot.scan_reviews().filter(review_id=wanted).collect()
    for item, *author in fitted.select("item", "user", "title", "text").iter_rows():
        return author_key(*author), item
    return None


def erase_customer(live: LiveState, user: str) -> int:
    """Erase a customer, and return how many reviews and events they had."""
    customer = live.customer(user)
    fitted = live.fitted.of_users([user]).reviews
    said = _said(fitted, live.journal.of_owners(live.fitted.keys_of(user)))
    live.journal.record([Change("erasure", author_key(user), body=said)])
    return len(customer.reviews) + len(customer.events)


def _said(reviews: pl.DataFrame, changes: Sequence[Change]) -> list[str]:
    """The fingerprints of every version of these reviews, by which to refuse a retry of one."""
    said = {*fingerprints(reviews)}
    said.update(fingerprints(posted_reviews([c for c in changes if c.kind == "review"])))
    said.update(change.key for change in changes if change.kind == "replaced")
    said.update(mark for c in changes if c.kind in DELETION_KINDS for mark in c.body)
    return sorted(said)


class _Deletions:
    """What some customers have had deleted, which a late or repeated post must not bring back."""

    def __init__(self, live: LiveState, users: set[str | None]) -> None:
        keys = {key: user for user in users if user for key in live.fitted.keys_of(user)}
        self._said: set[str] = set()
        self._erased_at: dict[int, int] = {}
        self._gone: set[int] = set()
        for change in live.journal.of_owners(keys, kinds=DELETION_KINDS):
            self._said.update(change.body)
            if change.kind == "erasure":
                user = keys[change.owner]
                self._erased_at[author_key(user)] = change.stamp
                if live.is_erased(user):
                    self._gone.add(author_key(user))

    def allow(self, change: Change, fingerprint: str | None = None) -> bool:
        """An erased customer returns by something dated later, or by a review that is new."""
        if fingerprint in self._said:
            return False
        if change.owner not in self._erased_at:
            return True
        if change.kind != "moderation" and change.body["time"] is not None:
            return bool(change.body["time"] > self._erased_at[change.owner])
        return change.kind == "review" or change.owner not in self._gone


def _replaced_by(live: LiveState, posts: Sequence[Change]) -> Iterator[Change]:
    """Notes of the reviews that stood until these posts, so that `merge` knows them again."""
    by_id = {post.body["review_id"]: post for post in posts}
    if by_id:
        standing = live.reviews_of({post.item for post in posts})
        rivals = standing.filter(pl.col("review_id").is_in(list(by_id)))
        for review, mark in zip(rivals["review_id"], fingerprints(rivals), strict=True):
            yield Change("replaced", by_id[review].owner, by_id[review].item, mark)


def _event_changes(events: pl.DataFrame) -> list[Change]:
    """The lines of one order for one product, such as two sizes, are one event."""
    merged: dict[tuple[Any, ...], Change] = {}
    for body in events.with_columns(pl.col("time").dt.epoch("us")).iter_rows(named=True):
        item, user = body.pop("item"), body["user"]
        kind: Kind = "cancellation" if body["event"] == "cancelled" else "event"
        told_by = next((name for name in ("order", "id") if body[name] is not None), "time")
        key = f"{body['event']} {told_by} {body[told_by]}"
        change = Change(kind, 0 if user is None else author_key(user), item, key, body)
        first = merged.setdefault(change[:4], change).body
        if first is not body and told_by == "order" and first["quantity"] and body["quantity"]:
            first["quantity"] += body["quantity"]
    return list(merged.values())


def _cancellations(live: LiveState, refund: Change, batch: Sequence[Change]) -> Iterator[Change]:
    """A refund takes back the purchase of its order, or else the latest, unless it is partial."""
    user, order, returned = (refund.body[name] for name in ("user", "order", "quantity"))
    purchases = [c.body for c in batch if c[:3] == ("event", refund.owner, refund.item)]
    if user is not None:
        known = live.customer(user).events.filter(item=refund.item).sort("time")
        purchases = known.with_columns(pl.col("time").dt.epoch("us")).to_dicts() + purchases
    purchases = [p for p in purchases if p["event"] == "purchase" and order in (None, p["order"])]
    unknown = {"user": user, "event": "purchase", "order": order}
    target = purchases[-1] if purchases else unknown
    if returned and abs(returned) < (target.get("quantity") or 0):
        return
    if order is not None:
        yield refund._replace(body=unknown)
    elif purchases:
        yield refund._replace(
            body=unknown | {name: target[name] for name in ("order", "id", "time")}
        )
        # A purchase that was posted with no time is matched as undated, not by its assumed time.
        yield refund._replace(key=f"{refund.key} undated", body=unknown)

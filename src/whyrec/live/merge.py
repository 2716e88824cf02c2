"""The one rule by which an export and the journal become a shop's tables.

Serving calls `merge` on one customer's rows or a few items' rows, and a fit calls it on all rows.

1. Erasure and deletion win over everything.
2. Then the shop's moderation, from either source.
3. Then the later time. Between equal or missing times, what arrived later.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from whyrec.data.corpus import Corpus
from whyrec.data.identity import author_key, review_id
from whyrec.live.merge_events import merge_events
from whyrec.live.merge_items import merge_items
from whyrec.live.merge_reviews import merge_reviews
from whyrec.store.changes import Change, Kind


def merge(
    export: Corpus, changes: Sequence[Change], *, exported_at: int, newest: int | None
) -> Corpus:
    """The export's tables with the changes made. Its reviews come first, in their own order.

    `exported_at` is the stamp of the last change that arrived before the export did. `newest` is
    the whole export's `newest_time`, which dates the posts that have no time. In the result, a
    review that came from a change has that change's `stamp`, and any other has none.
    """
    export = merge_items(export, [c for c in changes if c.kind == "item"], exported_at)
    changes = _with_current_ids(export, changes)
    erased = {change.owner: change.stamp for change in changes if change.kind == "erasure"}
    export = _without_customers(export, erased)
    standing: defaultdict[Kind, list[Change]] = defaultdict(list)
    for change in changes:
        if change.stamp > erased.get(change.owner, 0):
            standing[change.kind].append(change)
    reviews, withheld = merge_reviews(export, standing, exported_at, newest)
    events = merge_events(export, standing, exported_at, newest)
    return replace(export, reviews=reviews, withheld=withheld, events=events)


def newest_time(corpus: Corpus) -> int | None:
    """In microseconds since 1970. A few mistyped dates far in the future do not move it."""
    times = pl.concat([corpus.reviews["time"], corpus.events["time"]])
    newest = times.dt.epoch("us").quantile(0.999, "higher")
    return None if newest is None else int(newest)


def _with_current_ids(export: Corpus, changes: Sequence[Change]) -> list[Change]:
    """A change may name a variant that was pooled since, or spell its customer the old way."""
    products: dict[str, str] = {}
    if changes and not export.aliases.is_empty():
        named = pl.col("alias").is_in(list({change.item for change in changes}))
        products = dict(export.aliases.filter(named).select("alias", "item").iter_rows())
    owners = {author_key(old): author_key(user) for user, old in export.spellings.iter_rows()}
    current = []
    for change in changes:
        owner, item = owners.get(change.owner, change.owner), products.get(change.item, change.item)
        if (owner, item) != (change.owner, change.item):
            change = change._replace(owner=owner, item=item)
            if change.kind == "review":
                change.body.update(item=item, review_id=review_id(owner, item))
        current.append(change)
    return current


def _without_customers(export: Corpus, erased: Mapping[int, int]) -> Corpus:
    if not erased:
        return export
    named = {*export.user_ids, *export.cancelled["user"].drop_nulls(), *export.spellings["user"]}
    users = [user for user in named if author_key(user) in erased]
    stays = ~pl.col("user").is_in(users).fill_null(False)
    return replace(
        export,
        reviews=export.reviews.filter(stays),
        events=export.events.filter(stays),
        cancelled=export.cancelled.filter(stays),
        spellings=export.spellings.filter(stays),
    )

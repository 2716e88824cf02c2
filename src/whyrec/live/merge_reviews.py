"""The reviews' part of `merge`."""

from collections.abc import Mapping, Sequence

import polars as pl

from whyrec.data.corpus import Corpus
from whyrec.data.identity import digest, review_id
from whyrec.live.posts import posted_reviews
from whyrec.store.changes import Change, Kind

ByKind = Mapping[Kind, Sequence[Change]]


def merge_reviews(
    export: Corpus, changes: ByKind, exported_at: int, newest: int | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The reviews that stand, and the ids of those that the shop holds back."""
    reviews, withheld = export.reviews, export.withheld
    deleted = {_id_of(change): change.stamp for change in changes["deletion"]}
    if deleted:
        reviews = reviews.filter(~pl.col("review_id").is_in(list(deleted)))
    if changes["moderation"]:
        withheld = _moderated(export, changes["moderation"], exported_at)
    posts = [p for p in changes["review"] if p.stamp > deleted.get(p.body["review_id"], 0)]
    if posts:
        replaced = {change.key for change in changes["replaced"]}
        reviews = _with_posts(reviews, posts, replaced, exported_at, newest)
    if not withheld.is_empty():
        reviews = reviews.filter(~pl.col("review_id").is_in(withheld["review_id"].implode()))
    return reviews, withheld


def fingerprints(reviews: pl.DataFrame) -> list[str]:
    """A hash of what each review says, by which to know the same version of it again."""
    said = reviews.select(
        "review_id", pl.col("rating").round(2), _given_time(reviews), "title", "text"
    )
    return [str(digest(repr(row))) for row in said.iter_rows()]


def _id_of(change: Change) -> str:
    return review_id(change.owner, change.item)


def _moderated(export: Corpus, verdicts: Sequence[Change], exported_at: int) -> pl.DataFrame:
    withheld = set(export.withheld["review_id"])
    published = set(export.reviews["review_id"]) if exported_at else set()
    for review, verdict in {_id_of(verdict): verdict for verdict in verdicts}.items():
        export_is_later = verdict.stamp <= exported_at
        if verdict.body == "published":
            if not export_is_later:
                withheld.discard(review)
        # A review that was only waiting is approved by a later export that publishes it.
        elif verdict.body == "rejected" or not (export_is_later and review in published):
            withheld.add(review)
    return pl.DataFrame({"review_id": sorted(withheld)}, {"review_id": pl.String})


def _with_posts(
    reviews: pl.DataFrame,
    posts: Sequence[Change],
    replaced: set[str],
    exported_at: int,
    newest: int | None,
) -> pl.DataFrame:
    posted = posted_reviews(posts).with_columns(stamp=pl.Series([post.stamp for post in posts]))
    rivals = reviews.filter(pl.col("review_id").is_in(posted["review_id"].implode()))
    # If a later export repeats a review that a post has replaced, the post still wins.
    names = zip(fingerprints(rivals), rivals["review_id"], strict=True)
    rival_arrivals = [exported_at if replaced.isdisjoint(each) else 0 for each in names]
    versions = [
        *zip(rival_arrivals, _ids_and_times(rivals), [None] * len(rivals), strict=True),
        *zip(posted["stamp"], _ids_and_times(posted), posted["stamp"], strict=True),
    ]
    winners: dict[str, tuple[int | None, int | None]] = {}
    for _, (review, time), stamp in sorted(versions, key=lambda v: (v[0], v[2] is None)):
        standing_time, _ = winners.get(review, (None, None))
        if time is None or standing_time is None or time >= standing_time:
            winners[review] = time, stamp
    won = {review: stamp for review, (_, stamp) in winners.items() if stamp is not None}
    posted = posted.filter(pl.col("stamp").is_in(list(won.values()))).with_columns(
        pl.col("time").fill_null(assumed_time(newest)), undated=pl.col("time").is_null()
    )
    kept = reviews.filter(~pl.col("review_id").is_in(list(won)))
    return pl.concat([kept, posted], how="diagonal_relaxed")


def assumed_time(newest: int | None) -> pl.Expr:
    """The time for a post that has none: when it arrived, or the end of an export that is older."""
    arrival = pl.lit(None) if newest is None else pl.col("stamp").clip(upper_bound=newest)
    return arrival.cast(pl.Datetime("us"))


def _given_time(reviews: pl.DataFrame) -> pl.Expr:
    """In microseconds. It is null where an earlier merge had to assume the time."""
    time = pl.col("time").dt.epoch("us")
    return pl.when(pl.col("undated").ne_missing(True)).then(time) if "undated" in reviews else time


def _ids_and_times(reviews: pl.DataFrame) -> list[tuple[str, int | None]]:
    return reviews.select("review_id", _given_time(reviews)).rows()

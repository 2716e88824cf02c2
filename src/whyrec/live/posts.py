"""Posted reviews as the journal holds them: tagged already, so that no reader needs the tagger."""

import json
import zlib
from collections.abc import Sequence
from typing import Any

import polars as pl

from whyrec.data.corpus import REVIEW_SCHEMA, conform
from whyrec.data.identity import author_key
from whyrec.store.changes import Change
from whyrec.text.aspects import Aspect
from whyrec.text.features import to_mentions
from whyrec.text.spans import SPAN_SCHEMA, tag_reviews

# A longer sentence is not worth quoting, and would be copied for each of its many spans.
LONGEST_QUOTE = 1_000
_PACKED = [name for name in SPAN_SCHEMA if name not in ("row", "quote")]


def tag_posts(reviews: pl.DataFrame, aspects: Sequence[Aspect]) -> list[Change]:
    """Tag rows of `REVIEW_SCHEMA`, and give the bodies that the journal stores for them."""
    columns = reviews.select(REVIEW_SCHEMA.names()).drop("review")
    bodies = columns.with_columns(pl.col("time").dt.epoch("us")).to_dicts()
    for body in bodies:
        body["columns"] = _PACKED
    # The journal keeps the spans, so the cache need not hold a trace of a posted review.
    _pack(tag_reviews(reviews, cached=False), bodies, "spans")
    posts = [
        Change("review", author_key(body["user"]), body["item"], str(body["time"]), body)
        for body in bodies
    ]
    _regroup(posts, aspects)
    return posts


def posted_reviews(posts: Sequence[Change]) -> pl.DataFrame:
    return table_of([post.body for post in posts], REVIEW_SCHEMA)


def table_of(bodies: Sequence[dict[str, Any]], schema: pl.Schema) -> pl.DataFrame:
    """The bodies of changes, whose times are in microseconds, as rows of a table."""
    return pl.DataFrame(
        [
            pl.Series(name, [body.get(name) for body in bodies], kind)
            for name, kind in schema.items()
        ]
    )


def posted_mentions(posts: Sequence[Change], aspects: Sequence[Aspect]) -> pl.DataFrame:
    """Their mentions under these aspects, as `SPAN_SCHEMA`. `row` is a place in `posts`."""
    _regroup(posts, aspects)
    return _unpacked(posts, "mentions")


def standing_spans(
    reviews: pl.DataFrame,
    fitted: pl.DataFrame,
    changes: Sequence[Change],
    aspects: Sequence[Aspect],
) -> pl.DataFrame:
    """The mentions of merged `reviews`, as `SPAN_SCHEMA`, with `row` as a place in `reviews`.

    `fitted` has the mentions of the reviews that have a `row`. The rest came from `changes`.
    """
    places = reviews.select("row", place=pl.int_range(pl.len()))
    spans = conform(fitted, SPAN_SCHEMA).join(places, on="row", maintain_order="left")
    spans = conform(spans.with_columns(row="place"), SPAN_SCHEMA)
    if "stamp" not in reviews:
        return spans
    posted = reviews.select("stamp", place=pl.int_range(pl.len())).drop_nulls()
    by_stamp = {change.stamp: change for change in changes if change.kind == "review"}
    mentions = posted_mentions([by_stamp[stamp] for stamp in posted["stamp"]], aspects)
    return pl.concat([spans, mentions.with_columns(row=posted["place"].gather(mentions["row"]))])


def _regroup(posts: Sequence[Change], aspects: Sequence[Aspect]) -> None:
    """Put these posts' mentions under `aspects`, unless they are there already."""
    grouping = zlib.crc32(json.dumps([vars(aspect) for aspect in aspects]).encode())
    if stale := [post for post in posts if post.body.get("grouping") != grouping]:
        mentions = to_mentions(_unpacked(stale, "spans"), posted_reviews(stale), aspects)
        _pack(conform(mentions, SPAN_SCHEMA), [post.body for post in stale], "mentions")
        for post in stale:
            post.body["grouping"] = grouping


def _pack(table: pl.DataFrame, bodies: Sequence[dict[str, Any]], name: str) -> None:
    """Store each review's rows in its body, with a number in place of each sentence."""
    numbers = [{s: i for i, s in enumerate(body.get("sentences", ()))} for body in bodies]
    rows: list[list[list[Any]]] = [[] for _ in bodies]
    quote = pl.when(pl.col("quote").str.len_chars() <= LONGEST_QUOTE).then("quote")
    for span in table.with_columns(quote).iter_rows(named=True):
        row = span["row"]
        sentence = numbers[row].setdefault(span["quote"], len(numbers[row]))
        rows[row].append([sentence, *map(span.get, bodies[row]["columns"])])
    for body, sentences, packed in zip(bodies, numbers, rows, strict=True):
        body |= {"sentences": list(sentences), name: packed}


def _unpacked(posts: Sequence[Change], name: str) -> pl.DataFrame:
    spans = [
        {"row": row, "quote": post.body["sentences"][sentence]}
        | dict(zip(post.body["columns"], values, strict=True))
        for row, post in enumerate(posts)
        for sentence, *values in post.body[name]
    ]
    return table_of(spans, SPAN_SCHEMA)

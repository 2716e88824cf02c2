"""Posted reviews as the journal holds them: tagged already, so that no reader needs the tagger."""

import json
import zlib
from collections.abc import Sequence
from typing import Any

import polars as pl

from whyrec.data.corpus import REVIEW_SCHEMA
from whyrec.store.journal import Change, owner_key
from whyrec.text.aspects import Aspect
from whyrec.text.features import to_mentions
from whyrec.text.spans import SPAN_SCHEMA, conform, tag_reviews

# A longer sentence is not worth quoting, and would be copied for each of its many spans.
LONGEST_QUOTE = 1_000
_PACKED = ("term", "aspect", "sentiment", "start", "end", "confidence", "stretch")


def tag_posts(reviews: pl.DataFrame, aspects: Sequence[Aspect]) -> list[Change]:
    bodies = reviews.drop("review").with_columns(pl.col("time").dt.epoch("us")).to_dicts()
    # The journal keeps the spans, so the cache need never hold a trace of a posted review.
    _pack(tag_reviews(reviews, cached=False), bodies, "spans")
    posts = [Change("review", owner_key(body["user"]), body["item"], body) for body in bodies]
    regroup(posts, aspects)
    return posts


def posted_reviews(posts: Sequence[Change]) -> pl.DataFrame:
    table = pl.DataFrame([post.body for post in posts], {**REVIEW_SCHEMA, "time": pl.Int64()})
    return table.with_columns(pl.col("time").cast(REVIEW_SCHEMA["time"]))


def regroup(posts: Sequence[Change], aspects: Sequence[Aspect]) -> None:
    """Put these posts' mentions under `aspects`, unless they are there already."""
    grouping = _fingerprint(aspects) if posts else 0
    if stale := [post for post in posts if post.body.get("grouping") != grouping]:
        mentions = conform(to_mentions(posted_spans(stale), posted_reviews(stale), aspects))
        _pack(mentions, [post.body for post in stale], "mentions")
        for post in stale:
            post.body["grouping"] = grouping


def posted_spans(posts: Sequence[Change]) -> pl.DataFrame:
    """`SPAN_SCHEMA`, in which `row` is a place in `posts`."""
    return _unpacked(posts, "spans")


def posted_mentions(posts: Sequence[Change]) -> pl.DataFrame:
    """As `posted_spans`, under the aspects of the last `regroup`."""
    return _unpacked(posts, "mentions")


def aspects_in(post: Change) -> set[str]:
    return {aspect for _, _, aspect, *_ in post.body["mentions"] if aspect is not None}


def _pack(table: pl.DataFrame, bodies: Sequence[dict[str, Any]], name: str) -> None:
    """Store each review's rows in its body, with a number in place of each sentence."""
    numbers = [{s: i for i, s in enumerate(body.get("sentences", ()))} for body in bodies]
    rows: list[list[list[Any]]] = [[] for _ in bodies]
    quote = pl.when(pl.col("quote").str.len_chars() <= LONGEST_QUOTE).then("quote")
    for row, sentence, *rest in table.select("row", quote, *_PACKED).iter_rows():
        rows[row].append([numbers[row].setdefault(sentence, len(numbers[row])), *rest])
    for body, sentences, packed in zip(bodies, numbers, rows, strict=True):
        body |= {"sentences": list(sentences), name: packed}


def _unpacked(posts: Sequence[Change], name: str) -> pl.DataFrame:
    rows = [
        (row, post.body["sentences"][sentence], *rest)
        for row, post in enumerate(posts)
        for sentence, *rest in post.body[name]
    ]
    schema = {column: SPAN_SCHEMA[column] for column in ("row", "quote", *_PACKED)}
    return conform(pl.DataFrame(rows, schema, orient="row"))


def _fingerprint(aspects: Sequence[Aspect]) -> int:
    return zlib.crc32(json.dumps([vars(aspect) for aspect in aspects]).encode())

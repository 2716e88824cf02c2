"""A corpus and a journal's changes, made into the corpus that the next fit learns from."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.data import Corpus, attribute_edges
from whyrec.data.values.cells import cell_text
from whyrec.models.training_data import TrainingData
from whyrec.recommender.posts import posted_mentions, posted_reviews, posted_spans, regroup
from whyrec.store.journal import EVERY_ITEM, Change, owner_key
from whyrec.text.spans import conform


def anonymous_key(title: str | None, text: str | None) -> int:
    """An anonymous review has no pair to be known by, so its words stand in for its author."""
    return owner_key(f"\0{title}\0{text}")


def touched_rows(reviews: pl.LazyFrame, changes: Sequence[Change]) -> NDArray[np.bool_]:
    """The rows that these changes delete or replace."""
    subjects = {(change.owner, change.item) for change in changes if change.owner}
    pairs = reviews.select("user", "item").with_row_index("row").collect()
    touched = np.zeros(len(pairs), bool)
    if not subjects:
        return touched
    owners = {owner for owner, _ in subjects}
    users = [user for user in pairs["user"].drop_nulls().unique() if owner_key(user) in owners]
    for row, user, item in pairs.filter(pl.col("user").is_in(users)).iter_rows():
        key = owner_key(user)
        touched[row] = (key, item) in subjects or (key, EVERY_ITEM) in subjects
    if pairs["user"].has_nulls():
        deleted_from = [change.item for change in changes if change.kind == "deletion"]
        anonymous = (
            reviews.with_row_index("row")
            .filter(pl.col("user").is_null(), pl.col("item").is_in(deleted_from))
            .select("row", "item", "title", "text")
        )
        for row, item, title, text in anonymous.collect().iter_rows():
            touched[row] = (anonymous_key(title, text), item) in subjects
    return touched


def newest_time(reviews: pl.DataFrame) -> int | None:
    """In microseconds since 1970. A few mistyped dates far in the future do not move it."""
    newest = reviews["time"].dt.epoch("us").quantile(0.999, "higher")
    return None if newest is None else int(newest)


def with_changes(data: TrainingData, changes: Sequence[Change], own_mentions: bool) -> TrainingData:
    """Add the posted reviews and changed items to data that has lost its `touched_rows`."""
    if not changes:
        return data
    posts = [change for change in changes if change.kind == "review"]
    old = data.corpus.reviews
    newest = pl.lit(newest_time(old), pl.Int64).cast(pl.Datetime("us"))
    new = posted_reviews(posts).with_columns(pl.col("time").fill_null(newest))
    corpus = replace(data.corpus, reviews=pl.concat([old, new], how="diagonal_relaxed"))
    corpus = with_items(corpus, {c.item: c.body for c in changes if c.kind == "item"})
    after_old = pl.col("row") + len(old)
    if not own_mentions:
        tagged = posted_spans(posts).with_columns(after_old)
        return TrainingData(
            corpus, lambda: pl.concat([data.read_spans(), tagged]), data.wanted_aspects
        )
    # The caller's mentions settle the aspects, and the posted reviews' go under those.
    features = data.features
    regroup(posts, features.aspects)
    spans = pl.concat([conform(features.mentions), posted_mentions(posts).with_columns(after_old)])
    return TrainingData(corpus, lambda: spans, features.aspects or None)


def with_items(corpus: Corpus, edits: Mapping[str, Mapping[str, Any]]) -> Corpus:
    """The corpus with these items added, or these fields of theirs changed."""
    if not edits:
        return corpus
    items = with_edits(corpus.items, edits)
    given = corpus.graph.join(
        attribute_edges(corpus.items), on=corpus.graph.columns, how="anti", maintain_order="left"
    )
    graph = pl.concat([attribute_edges(items), given]).unique(maintain_order=True)
    return replace(corpus, items=items, graph=graph)


def with_edits(old: pl.DataFrame, edits: Mapping[str, Mapping[str, Any]]) -> pl.DataFrame:
    is_edited = pl.col("item").is_in(list(edits))
    before = {row["item"]: row for row in old.filter(is_edited).iter_rows(named=True)}
    rows = [{**before.get(item, {}), **fields, "item": item} for item, fields in edits.items()]
    names = dict.fromkeys([*old.columns, *(name for row in rows for name in row)])
    edited = pl.DataFrame(
        [_column(name, [row.get(name) for row in rows], old.schema.get(name)) for name in names]
    )
    return pl.concat([old.filter(~is_edited), edited], how="diagonal")


def _column(name: str, values: list[Any], kind: pl.DataType | None) -> pl.Series:
    """The values in the type that the attribute has, or else in the plainest that holds them."""
    kinds = {type(value) for value in values if value is not None}
    if kind is None:
        kind = pl.Float64() if kinds == {float} else pl.List(str) if list in kinds else pl.String()
    if kind == pl.List:
        lists = [v if v is None or isinstance(v, list) else [cell_text(v)] for v in values]
        return pl.Series(name, lists, kind)
    texts = [", ".join(value) if isinstance(value, list) else cell_text(value) for value in values]
    return pl.Series(name, texts, pl.String).cast(kind, strict=False)

"""The second stage of reading: spans become mentions of named aspects."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

import polars as pl

from whyrec.text.aspects import (
    NOT_ASPECTS,
    Aspect,
    common_aspects,
    find_cues,
    key_of,
    match_terms,
    owners_of_cues,
    owners_of_terms,
)
from whyrec.text.spans import SPAN_SCHEMA

MENTION_COLUMNS = [
    "review",
    "user",
    "item",
    "term",
    "aspect",
    "sentiment",
    "quote",
    "start",
    "end",
    "confidence",
    "opinion_start",
    "opinion_end",
    "relevance",
    "language",
]
SPANS_AT_ONCE = 200_000
Frame = TypeVar("Frame", pl.DataFrame, pl.LazyFrame)


@dataclass(frozen=True, eq=False)
class Features:
    """What a corpus's reviews say."""

    aspects: list[Aspect]
    mentions: pl.DataFrame
    """`MENTION_COLUMNS`, and `row`: the review's place in the corpus."""

    @property
    def aspect_names(self) -> list[str]:
        return [aspect.name for aspect in self.aspects]


def with_mention_columns(mentions: Frame) -> Frame:
    """Stored mentions, with nulls for the columns that an earlier release did not write."""
    present = mentions.collect_schema()
    return mentions.with_columns(
        pl.lit(None, SPAN_SCHEMA[name]).alias(name)
        for name in MENTION_COLUMNS
        if name in SPAN_SCHEMA and name not in present
    )


def learn_features(
    spans: pl.DataFrame, reviews: pl.DataFrame, wanted: Sequence[Aspect] | None = None
) -> Features:
    aspects = learn_aspects(spans, wanted)
    return Features(aspects, to_mentions(spans, reviews, aspects))


def learn_aspects(spans: pl.DataFrame, wanted: Sequence[Aspect] | None = None) -> list[Aspect]:
    """The `wanted` aspects, or else those that the spans name, or else ones found in them."""
    if spans.is_empty():
        return list(wanted or [])
    from whyrec.text.discovery import complete, discover

    counts = spans["aspect"].drop_nulls().value_counts()
    named = counts.sort("count", "aspect", descending=[True, False])["aspect"]
    wanted = wanted or [Aspect(name) for name in named]
    return complete(wanted) if wanted else discover(spans)


def to_mentions(
    spans: pl.DataFrame, reviews: pl.DataFrame, aspects: Sequence[Aspect]
) -> pl.DataFrame:
    """The mentions table. A review's mentions depend only on its own spans and on `aspects`."""
    # An extractor that names aspects has the last word, also on terms that it left without one.
    term_aspects = None if spans["aspect"].count() else _group_terms(spans["term"], aspects)
    parts = []
    for part in _in_slices(spans):
        explicit = _explicit(part.filter(pl.col("stretch").is_null()), aspects, term_aspects)
        implied = _implied(part.filter(pl.col("stretch").is_not_null()), aspects).join(
            explicit.filter(pl.col("sentiment") != 0),
            on=["row", "quote", "aspect"],
            how="anti",
            maintain_order="left",
        )
        mentions = pl.concat([explicit, implied]).sort("row", maintain_order=True)
        authors = reviews.select(pl.col("review", "user", "item").gather(mentions["row"]))
        parts.append(mentions.hstack(authors).select(*MENTION_COLUMNS, "row"))
    return pl.concat(parts)


def _in_slices(spans: pl.DataFrame) -> list[pl.DataFrame]:
    """Cut between reviews. A join on quotes copies them, so the whole would double memory."""
    if not spans["row"].is_sorted():
        spans = spans.sort("row", maintain_order=True)
    rows = spans["row"]
    cuts = rows.search_sorted(rows.gather_every(SPANS_AT_ONCE, offset=SPANS_AT_ONCE), "left")
    return [spans[first:stop] for first, stop in pairwise([0, *cuts, len(spans)])]


def _group_terms(terms: pl.Series, aspects: Sequence[Aspect]) -> pl.DataFrame:
    """Each distinct `term`, with its `aspect` or null."""
    distinct = terms.drop_nulls().unique().to_frame()
    if distinct.is_empty() or not aspects:
        return distinct.with_columns(aspect=pl.lit(None, pl.String))
    distinct = distinct.with_columns(key=key_of(pl.col("term")))
    keys = distinct["key"].unique().sort()
    # Common aspects that were not chosen still claim their terms, or "soundtrack" would be sound.
    unchosen = dict.fromkeys([*owners_of_terms(common_aspects()), *NOT_ASPECTS.split()])
    names = match_terms(keys.to_list(), unchosen | owners_of_terms(aspects))
    matched = pl.DataFrame([keys, pl.Series("aspect", names, pl.String)])
    return distinct.join(matched, on="key").drop("key")


def _explicit(
    terms: pl.DataFrame, aspects: Sequence[Aspect], term_aspects: pl.DataFrame | None
) -> pl.DataFrame:
    if term_aspects is None:
        is_chosen = pl.col("aspect").is_in([aspect.name for aspect in aspects])
        return terms.with_columns(pl.when(is_chosen).then("aspect"))
    grouped = terms.drop("aspect").join(term_aspects, on="term", how="left", maintain_order="left")
    return grouped.select(terms.columns)


def _implied(stretches: pl.DataFrame, aspects: Sequence[Aspect]) -> pl.DataFrame:
    owners = owners_of_cues(aspects)
    if not owners or stretches.is_empty():
        return stretches.clear()
    # Other aspects' cues are searched for too, so that "feels cheap" is not taken for price.
    cues = [*owners, *owners_of_cues(common_aspects())]
    return (
        find_cues(stretches, cues)
        .with_columns(aspect=pl.col("cue").replace_strict(owners, default=None))
        .drop_nulls("aspect")
        .unique(["row", "quote", "aspect", "sentiment"], keep="first", maintain_order=True)
        .drop("cue")
    )

"""The second stage of reading: spans become mentions of named aspects."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from whyrec.text.aspects import (
    NOT_ASPECTS,
    Aspect,
    common_aspects,
    find_cues,
    match_opinions,
    match_terms,
    owners_of_cues,
    owners_of_terms,
    with_english_keys,
)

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


@dataclass(frozen=True, eq=False)
class Features:
    """What a corpus's reviews say."""

    aspects: list[Aspect]
    mentions: pl.DataFrame
    """`MENTION_COLUMNS`, and `row`: the review's place in the corpus."""

    @property
    def aspect_names(self) -> list[str]:
        return [aspect.name for aspect in self.aspects]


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
    # If the extractor names aspects itself, they are used as given, and no other term gets one.
    term_aspects = None if spans["aspect"].count() else _group_terms(spans, aspects)
    parts = []
    for part in _in_slices(spans):
        explicit = _explicit(part.filter(pl.col("stretch").is_null()), aspects, term_aspects)
        implied = _implied(part.filter(pl.col("stretch").is_not_null()), explicit, aspects)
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


def _group_terms(spans: pl.DataFrame, aspects: Sequence[Aspect]) -> pl.DataFrame:
    """Each distinct `term` and `language`, with its `aspect` or null."""
    distinct = spans.select("term", "language").drop_nulls("term").unique()
    if distinct.is_empty() or not aspects:
        return distinct.with_columns(aspect=pl.lit(None, pl.String))
    chosen = owners_of_terms(aspects)
    # An aspect that lists a word in its own language takes it before any translation can.
    key = pl.when(pl.col("key").is_in(list(chosen))).then("key").otherwise("english")
    distinct = with_english_keys(distinct).select("term", "language", key)
    keys = distinct["key"].unique().sort()
    # Common aspects that were not chosen still claim their terms, or "soundtrack" would be sound.
    unchosen = dict.fromkeys([*owners_of_terms(common_aspects()), *NOT_ASPECTS.split()])
    names = match_terms(keys.to_list(), unchosen | chosen)
    matched = pl.DataFrame([keys, pl.Series("aspect", names, pl.String)])
    return distinct.join(matched, on="key").drop("key")


def _explicit(
    terms: pl.DataFrame, aspects: Sequence[Aspect], term_aspects: pl.DataFrame | None
) -> pl.DataFrame:
    if term_aspects is None:
        is_chosen = pl.col("aspect").is_in([aspect.name for aspect in aspects])
        return terms.with_columns(pl.when(is_chosen).then("aspect"))
    grouped = terms.drop("aspect").join(
        term_aspects, on=["term", "language"], how="left", nulls_equal=True, maintain_order="left"
    )
    return grouped.select(terms.columns)


def _implied(
    opinions: pl.DataFrame, terms: pl.DataFrame, aspects: Sequence[Aspect]
) -> pl.DataFrame:
    """Mentions with no term: each aspect that a cue implies, and each opinion that no term took."""
    if opinions.is_empty():
        return opinions
    # Other aspects' cues are searched for too, so that "feels cheap" is not taken for price.
    owners = dict.fromkeys(owners_of_cues(common_aspects())) | owners_of_cues(aspects)
    opinions = opinions.with_row_index("place")
    aspect = pl.col("cue").replace_strict(owners, default=None, return_dtype=pl.String)
    cued = find_cues(opinions, owners).with_columns(aspect=aspect).drop("cue")
    named = cued.drop_nulls("aspect")

    # Spans from before the tagger marked opinions have none, and count only through their cues.
    free = opinions.drop_nulls("opinion_start").filter(
        ~pl.col("place").is_in(named["place"].implode())
    )
    free = free.join(terms, on=["row", "quote", "opinion_start"], how="anti")
    words = pl.col("quote").str.slice(
        "opinion_start", pl.col("opinion_end") - pl.col("opinion_start")
    )
    free = free.with_columns(words=words.str.to_lowercase())
    distinct = free["words"].drop_nulls().unique().sort()
    meant = dict(zip(distinct, match_opinions(distinct.to_list(), owners), strict=True))
    by_meaning = pl.col("words").replace_strict(meant, default=None, return_dtype=pl.String)
    has_no_cue = ~pl.col("place").is_in(cued["place"].implode())
    free = free.with_columns(aspect=pl.when(has_no_cue).then(by_meaning)).drop("words")

    # One sentence gives an aspect one verdict of each side, and a term's comes first.
    verdict = ["row", "quote", "aspect", "sentiment"]
    return (
        pl.concat([named, free])
        .sort("place", maintain_order=True)
        .filter(pl.col("aspect").is_null() | pl.struct(verdict).is_first_distinct())
        .join(terms, on=verdict, how="anti", maintain_order="left")
        .drop("place")
    )

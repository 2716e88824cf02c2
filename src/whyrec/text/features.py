"""The second stage of reading: spans become mentions of named aspects."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from whyrec.text.aspects import (
    NOT_ASPECTS,
    Aspect,
    common_aspects,
    find_cues,
    key_of,
    match_terms,
    owners_of_terms,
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
]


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
    explicit = spans.filter(pl.col("stretch").is_null())
    names = [aspect.name for aspect in aspects]
    if spans["aspect"].is_not_null().any():
        # An extractor that names aspects has the last word, also on terms that it left without one.
        explicit = explicit.with_columns(pl.when(pl.col("aspect").is_in(names)).then("aspect"))
    elif names and len(explicit):
        explicit = _group_terms(explicit, aspects)
    implied = _implied(spans.filter(pl.col("stretch").is_not_null()), aspects).join(
        explicit.filter(pl.col("sentiment") != 0),
        on=["row", "quote", "aspect"],
        how="anti",
        maintain_order="left",
    )
    mentions = pl.concat([explicit, implied]).sort("row", maintain_order=True)
    authors = reviews.select(pl.col("review", "user", "item").gather(mentions["row"]))
    return mentions.hstack(authors).select(*MENTION_COLUMNS, "row")


def _group_terms(spans: pl.DataFrame, aspects: Sequence[Aspect]) -> pl.DataFrame:
    terms = spans.select("term").drop_nulls().unique().with_columns(key=key_of(pl.col("term")))
    keys = terms["key"].unique().sort()
    # Common aspects that were not chosen still claim their terms, or "soundtrack" would be sound.
    owners = dict.fromkeys(
        [*owners_of_terms(common_aspects()), *NOT_ASPECTS.split()]
    ) | owners_of_terms(aspects)
    matched = pl.DataFrame(
        {"key": keys, "aspect": match_terms(keys.to_list(), owners)},
        {"key": pl.String, "aspect": pl.String},
    )
    table = terms.join(matched, on="key").drop("key")
    return (
        spans.drop("aspect")
        .join(table, on="term", how="left", maintain_order="left")
        .select(spans.columns)
    )


def _implied(stretches: pl.DataFrame, aspects: Sequence[Aspect]) -> pl.DataFrame:
    owners = {cue: aspect.name for aspect in reversed(aspects) for cue in aspect.cues}
    if not owners or stretches.is_empty():
        return stretches.clear()
    # Other aspects' cues are searched for too, so that "feels cheap" is not taken for price.
    cues = [*owners, *(cue for aspect in common_aspects() for cue in aspect.cues)]
    return (
        find_cues(stretches, cues)
        .with_columns(aspect=pl.col("cue").replace_strict(owners, default=None))
        .drop_nulls("aspect")
        .unique(["row", "quote", "aspect", "sentiment"], keep="first", maintain_order=True)
        .drop("cue")
    )

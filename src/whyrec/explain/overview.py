"""A corpus's aspects at a glance: their terms, counts and examples."""

from typing import Any

import polars as pl

from whyrec.explain.judging import is_quotable, quotability
from whyrec.text.features import Features

TERMS_SHOWN = 10


def describe_aspects(features: Features) -> list[dict[str, Any]]:
    """For each aspect: counts of reviews, its terms, and an example of praise and of complaint."""
    described = []
    for name in features.aspect_names:
        mentions = features.mentions.filter(aspect=name).with_columns(
            rating=pl.lit(None, pl.Float32)
        )
        praise, complaints = (mentions.filter(sentiment=side) for side in (1, -1))
        terms = mentions["term"].drop_nulls().str.to_lowercase().value_counts()
        examples = [
            side.filter(is_quotable())
            .top_k(1, by=[quotability(), "quote"])
            .select("aspect", "sentiment", "review", pl.col("quote").alias("text"), "start", "end")
            for side in (praise, complaints)
        ]
        described.append(
            {
                "aspect": name,
                "reviews": mentions["row"].n_unique(),
                "praise": praise["row"].n_unique(),
                "complaints": complaints["row"].n_unique(),
                "terms": dict(
                    terms.sort("count", "term", descending=[True, False])
                    .head(TERMS_SHOWN)
                    .iter_rows()
                ),
                "examples": pl.concat(examples).to_dicts(),
            }
        )
    return described

"""A corpus's aspects at a glance: their terms, counts and examples."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import polars as pl

from whyrec.data.values.names import name_words
from whyrec.explain.judging import judge, tally
from whyrec.explain.moderation import Moderator
from whyrec.explain.verdicts import verdicts_in

TERMS_SHOWN = 10
EXAMPLES_TRIED = 1_000


def with_reviews(mentions: pl.DataFrame, reviews: pl.DataFrame) -> pl.DataFrame:
    """A corpus's mentions, each with what judging and moderation need of its review."""
    about = reviews.select("review_id", "rating", "time", name_words=name_words(reviews))
    return mentions.hstack(about[mentions["row"]])


def describe_aspects(
    names: Sequence[str], mentions: pl.DataFrame, moderator: Moderator
) -> list[dict[str, Any]]:
    """For each aspect: counts of reviews, its terms, and an example of praise and of complaint."""
    counts = tally(mentions.lazy()).select("aspect", "praise", "complaints").collect()
    counted = counts.rows_by_key("aspect", unique=True)
    described = []
    for name in names:
        own = mentions.filter(aspect=name)
        judged, examples = judge(own, by_item=False), []
        for side in (1, -1):
            verdicts = verdicts_in(judged.filter(sentiment=side).head(EXAMPLES_TRIED))
            allowed = (verdict for verdict in verdicts if verdict.is_allowed(moderator, None))
            examples += [verdict.quoted(name).to_dict() for verdict in islice(allowed, 1)]
        praise, complaints = counted.get(name, (0, 0))
        described.append(
            {
                "aspect": name,
                "reviews": own["row"].n_unique(),
                "praise": praise,
                "complaints": complaints,
                "terms": _commonest_terms(own, moderator),
                "examples": examples,
            }
        )
    return described


def _commonest_terms(mentions: pl.DataFrame, moderator: Moderator) -> dict[str, int]:
    terms = (
        mentions.drop_nulls("term")
        .group_by(spelling=pl.col("term").str.to_lowercase())
        .agg(pl.col("term", "name_words", "language").first(), count=pl.len())
        .sort("count", "spelling", descending=[True, False])
        .head(10 * TERMS_SHOWN)
    )
    shown = terms.filter(moderator.allows(terms.rename({"term": "quote"}))).head(TERMS_SHOWN)
    return dict(shown.select("spelling", "count").iter_rows())

"""Prompt 1's many names to a short list of aspects. The paper does this step by hand."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from whyrec.text.aspects import Aspect, key_of, words_of
from whyrec.text.discovery import DEFAULT_COUNT, complete
from whyrec.text.vectors import embed

FREQUENT_NAMES = 300
LONGEST_NAME = 40
SAME_MEANING = 0.7
# A name is shown to users and goes into Prompt 2, so it may only be a few plain words.
_NAME = r"^\p{L}{2,24}( \p{L}{1,24}){0,3}$"
_FILLER = r"^((the|overall|product|item|general) )+| (of the (product|item)|perspective)$"
# Verdicts on the whole product, which nearly every review has.
_NOT_AN_ASPECT = (
    r"\b(overall|satisfaction|recommend\w*|opinion|impression|sentiment|rating|conclusion|summary"
    r"|review|perspective|expectation|pro|con|note|other|etc|answer)\b"
    r"|^(product|item|((user|customer|personal) )?experience)$"
)
# From Table 5 of the paper.
_PAPER_ASPECTS = frozenset(
    [
        "appearance",
        "comfort",
        "convenience",
        "creativity",
        "design",
        "durability",
        "ease of use",
        "fit",
        "functionality",
        "price",
        "quality",
        "relevance",
        "satisfaction",
        "size",
        "style",
        "support",
        "usefulness",
    ]
)


def merge_names(
    named: Iterable[list[str]], count: int = DEFAULT_COUNT, *, as_in_paper: bool = False
) -> list[str]:
    """`named` has a list for each review. Gives the aspects that most reviews have, in order.

    With `as_in_paper`, the paper's own aspects are never merged with each other. They include
    "satisfaction", which is otherwise dropped because it tells a shopper nothing.
    """
    is_satisfaction = pl.col("name").str.contains(r"\bsatisfaction\b") & as_in_paper
    names = (
        pl.DataFrame(
            [(n, _encodable(name)) for n, names in enumerate(named) for name in names],
            {"review": pl.Int64, "name": pl.String},
            orient="row",
        )
        .filter(pl.col("name").str.len_chars() <= LONGEST_NAME)
        # "Price/value" and "size and fit" go by their first part.
        .with_columns(pl.col("name").str.replace(r"(?is)\s*([/(&,]|\band\b).*", ""))
        .with_columns(words_of(pl.col("name")).str.replace_all(_FILLER, ""))
        .filter(pl.col("name").str.contains(_NAME))
        .with_columns(name=pl.when(is_satisfaction).then(pl.lit("satisfaction")).otherwise("name"))
        .with_columns(key=key_of(pl.col("name")))
        .filter(is_satisfaction | ~pl.col("key").str.contains(_NOT_AN_ASPECT))
    )
    frequent = (
        names.group_by("key")
        .agg(pl.col("name").mode().min(), pl.col("review").unique())
        .sort(pl.col("review").list.len(), "key", descending=[True, False])
        .head(FREQUENT_NAMES)
    )
    if frequent.is_empty():
        return []
    leaders = _leaders(frequent["name"].to_list(), _PAPER_ASPECTS if as_in_paper else frozenset())
    groups = frequent.group_by(leader=pl.Series(leaders)).agg(
        pl.col("name").first(), reviews=pl.col("review").explode().n_unique()
    )
    return groups.sort("reviews", "leader", descending=[True, False])["name"].head(count).to_list()


def _encodable(name: str) -> str:
    """JSON can spell half of a surrogate pair, which is no text."""
    return name.encode(errors="ignore").decode()


def _leaders(names: list[str], distinct: frozenset[str]) -> list[int]:
    """Each name joins the most frequent one that means the same, or else leads a group."""
    vectors = embed(names)
    # Names that stand for one well-known aspect, such as "cost" and "price", get the same terms.
    meanings = [aspect.terms for aspect in complete([Aspect(name) for name in names])]

    def same(a: int, b: int) -> bool:
        if names[a] in distinct and names[b] in distinct:
            return False
        if meanings[a] and meanings[b]:
            return meanings[a] == meanings[b]
        return bool(np.dot(vectors[a], vectors[b]) >= SAME_MEANING)

    leaders: list[int] = []
    for name in range(len(names)):
        leaders.append(next((led for led in sorted(set(leaders)) if same(led, name)), name))
    return leaders

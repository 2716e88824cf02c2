"""What reviewers say of each item: counts of praise and complaints, and quotable sentences."""

import sys
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from whyrec.explain.results import Quote, Tally

CANDIDATES = 6
# How sure the tagger must be of a verdict, and of one that goes against its review's stars.
SURE, SURE_AGAINST_STARS = 0.6, 0.85

_text = pl.col("quote")
# Sentences that could identify their author, or that send the reader elsewhere, are never quoted.
_PERSONAL = r"(?i)\S@\w+\.\w|https?://|www\.|\bmy name is\b|\b\d{3}[-. ]\d{3}[-. ]\d{4}\b"
# Likely to be about another product, or about something that did not happen.
_ELSEWHERE = (
    r"(?i)\b(than|unlike|compared|previous|other|others|another|old|older|used to|if|unless|would"
    r"|might|hope|hopefully|expect|expected|expecting|wanted|needed|looking for|reviews?|reviewers?"
    r"|some people|most|usually|without|worried|afraid|thought|tired of|before|instead of)\b"
)
# Leans on the sentence before it.
_LEANING = (
    r"(?i)^(and|but|or|so|also|then|however|though|that|which|because|plus|otherwise|again|still"
    r"|yet|even|both|either|he|she|those|not to mention|besides|instead|except|additionally"
    r"|aside from|other than that|edit|update)\b"
)
_FLAWS = {
    r"^[^\p{Lu}]": 0.15,
    r"^[^\p{L}\p{N}]": 0.25,
    r"[^.!]$": 0.2,
    r"(\?|:|,|\.\.\.?|…)$": 0.5,
    _LEANING: 0.3,
    _ELSEWHERE: 0.3,
    r"(?i)\b(but|although|though|however|despite|while)\b": 0.1,
    r"\p{Lu}{4,} \p{Lu}{3,}|!!|\.\.|[*_=|#\[\]☐☑♥]|  |[a-z][.,][A-Za-z]{2}|\bi\b": 0.15,
    r"(?i)\b(fuck\w*|shit\w*|crap\w*|bitch\w*|ass|damn\w*)\b": 0.6,
}


class Candidate(NamedTuple):
    quote: Quote
    user: str | None
    words: frozenset[str]


@dataclass(slots=True)
class AspectEvidence:
    tally: Tally
    praise: list[Candidate] = field(default_factory=list)
    """The best first, as are the `complaints`."""
    complaints: list[Candidate] = field(default_factory=list)


ItemEvidence = dict[str, AspectEvidence]


def is_quotable() -> pl.Expr:
    author = pl.col("user").str.to_lowercase()
    # An id such as "7" is also a number, and does not identify anyone in a sentence.
    names_author = (author.str.len_chars() > 3) & _text.str.to_lowercase().str.contains(
        author, literal=True
    )
    return _text.is_not_null() & ~_text.str.contains(_PERSONAL) & ~names_author.fill_null(False)


def is_credible() -> pl.Expr:
    """Whether a mention counts as praise or a complaint of this item.

    A complaint in a five-star review is often about something else that its author once owned.
    """
    confidence = pl.col("confidence").fill_null(1)
    against_stars = ((pl.col("rating") - 3) * pl.col("sentiment") <= -2).fill_null(False)
    doubtful = _text.str.contains(_ELSEWHERE).fill_null(False) | (confidence < SURE_AGAINST_STARS)
    return (pl.col("sentiment") != 0) & (confidence >= SURE) & ~(against_stars & doubtful)


def quotability() -> pl.Expr:
    """Higher for a sentence that is surely about this item, and reads well by itself."""
    length = _text.str.len_chars().cast(pl.Float64)
    unbalanced = (_text.str.count_matches(r"[()]") | _text.str.count_matches('"')) % 2 == 1
    traits = [
        *((_text.str.contains(pattern), -cost) for pattern, cost in _FLAWS.items()),
        (unbalanced, -0.3),
        (pl.col("term").is_not_null(), 0.05),
        (_text.str.to_lowercase().str.contains(pl.col("aspect"), literal=True), 0.12),
    ]
    # A verdict that goes against its own review's stars is more often misread.
    agreement = ((pl.col("rating") - 4) * pl.col("sentiment")).clip(-1, 1)
    return pl.sum_horizontal(
        1.5 * pl.col("confidence").fill_null(0.9),
        0.12 * agreement,
        ((length - 45) / 60).clip(upper_bound=0),
        ((130 - length) / 200).clip(upper_bound=0),
        *(trait.cast(pl.Float64) * worth for trait, worth in traits),
    )


def gather_evidence(mentions: pl.DataFrame) -> dict[str, ItemEvidence]:
    """Each item's aspects, the most discussed first. `mentions` also has each review's `rating`."""
    opinions = mentions.lazy().filter(pl.col("aspect").is_not_null(), is_credible())
    praise, complaints = (
        pl.col("row").filter(pl.col("sentiment") == s).n_unique() for s in (1, -1)
    )
    tallies = (
        opinions.group_by("item", "aspect")
        .agg(praise=praise, complaints=complaints)
        .sort(pl.col("praise") + pl.col("complaints"), "aspect", descending=[True, False])
    )
    best = (
        opinions.filter(is_quotable())
        .sort(quotability(), "quote", descending=[True, False], maintain_order=True)
        .unique(["item", "aspect", "sentiment", "row"], keep="first", maintain_order=True)
        .filter(pl.int_range(pl.len()).over("item", "aspect", "sentiment") < CANDIDATES)
        .select("item", "user", "aspect", "sentiment", "review", "quote", "start", "end")
    )
    evidence: dict[str, ItemEvidence] = {}
    for item, aspect, *counts in tallies.collect().iter_rows():
        evidence.setdefault(item, {})[aspect] = AspectEvidence(Tally(aspect, *counts))
    for item, user, *columns in best.collect().iter_rows():
        quote = Quote(*columns)
        found = evidence[item][quote.aspect]
        words = frozenset(sys.intern(word.strip(".,!?")) for word in quote.text.lower().split())
        (found.praise if quote.sentiment > 0 else found.complaints).append(
            Candidate(quote, user, words)
        )
    return evidence

"""What reviewers say of each item: counts of praise and complaints, and quotable sentences."""

import zlib
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from whyrec.explain.judging import is_credible, is_quotable, quotability
from whyrec.explain.results import Quote, Tally

CANDIDATES = 6
_WORD_BITS = 512


class Candidate(NamedTuple):
    quote: Quote
    user: str | None
    words: int
    """A bit for each word, which is quicker to compare than a set and a tenth of its size."""


@dataclass(slots=True)
class AspectEvidence:
    tally: Tally
    is_thin: bool
    """Whether it rests on one stray remark, which says little."""
    praise: list[Candidate] = field(default_factory=list)
    """The best first, as are the `complaints`."""
    complaints: list[Candidate] = field(default_factory=list)


ItemEvidence = dict[str, AspectEvidence]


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
        found = AspectEvidence(Tally(aspect, *counts), is_thin=sum(counts) < 2)
        evidence.setdefault(item, {})[aspect] = found
    for item, user, *columns in best.collect().iter_rows():
        quote = Quote(*columns)
        found = evidence[item][quote.aspect]
        side = found.praise if quote.sentiment > 0 else found.complaints
        side.append(Candidate(quote, user, _word_bits(quote.text)))
    return evidence


def _word_bits(sentence: str) -> int:
    bits = 0
    for word in sentence.lower().encode().split():
        bits |= 1 << zlib.crc32(word.strip(b".,!?")) % _WORD_BITS
    return bits

"""What reviewers say of each product: its counted verdicts, by topic and by aspect."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from whyrec.explain.judging import judge, tally
from whyrec.explain.results import Tally
from whyrec.explain.topics import Topic, grouping_columns, topics_of
from whyrec.explain.verdicts import Verdict, verdicts_in

VERDICTS_AT_ONCE = 24


@dataclass(eq=False)
class Evidence:
    """One product's. Nothing here depends on moderation, or on who reads it."""

    judged: pl.DataFrame
    """Its counted mentions, the best to quote first."""
    tallies: dict[str, Tally] = field(default_factory=dict)
    """By aspect, the most discussed first."""
    mentioned: list[str] = field(default_factory=list)

    @cached_property
    def topics(self) -> list[Topic]:
        return topics_of(self.judged)

    @cached_property
    def terms(self) -> dict[str, str]:
        """The aspect of each term, in lower case."""
        return dict(
            self.judged.select(pl.col("term").str.to_lowercase(), "aspect").drop_nulls().rows()
        )

    def verdicts(self, places: Sequence[int]) -> Iterator[Verdict]:
        """These rows of `judged`. Most callers stop at one of the first few."""
        for first in range(0, len(places), VERDICTS_AT_ONCE):
            yield from verdicts_in(self.judged[places[first : first + VERDICTS_AT_ONCE]])


def gather_evidence(mentions: pl.DataFrame, items: Sequence[str]) -> list[Evidence]:
    """For each of `items`. `mentions` also has each review's columns, and its `name_words`."""
    judged = judge(mentions).with_columns(**grouping_columns())
    evidence = {item: Evidence(judged.clear()) for item in items}
    first = 0
    for run in judged["item"].rle():
        evidence[run["value"]].judged = judged.slice(first, run["len"])
        first += run["len"]
    tallies = tally(judged.lazy(), "item").select("item", "aspect", "praise", "complaints")
    for item, aspect, *counts in sorted(
        tallies.collect().rows(), key=lambda r: (-sum(r[2:]), r[1])
    ):
        evidence[item].tallies[aspect] = Tally(aspect, *counts)
    for item, aspect in sorted(mentions.select("item", "aspect").drop_nulls().unique().rows()):
        evidence[item].mentioned.append(aspect)
    return [evidence[item] for item in items]

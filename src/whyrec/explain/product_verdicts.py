"""What reviewers say of each product: its counted verdicts, by topic and by aspect."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.explain.aspect_words import AspectWords
from whyrec.explain.grouping import grouping_columns
from whyrec.explain.judging import SURE_COMPLAINT_BOUNDS, SURE_COMPLAINTS, judge, tally
from whyrec.explain.results import Tally
from whyrec.explain.subjects import PointedAt, pointing_phrases
from whyrec.explain.topics import Topic, topics_of
from whyrec.explain.verdicts import Verdict


@dataclass(eq=False)
class ProductVerdicts:
    """One product's. Nothing here depends on moderation, or on who reads it."""

    judged: pl.DataFrame
    """Its counted mentions, the best to quote first."""
    aspect_words: AspectWords
    pointed_at: PointedAt = field(default_factory=PointedAt)
    tallies: dict[str, Tally] = field(default_factory=dict)
    """By aspect, the most discussed first."""
    mentioned: list[str] = field(default_factory=list)

    @cached_property
    def topics(self) -> list[Topic]:
        return topics_of(self.judged, self.pointed_at, self.aspect_words)

    @cached_property
    def terms(self) -> dict[str, str]:
        """The aspect of each term, in lower case."""
        return dict(
            self.judged.select(pl.col("term").str.to_lowercase(), "aspect").drop_nulls().rows()
        )

    @cached_property
    def certainties(self) -> NDArray[np.float64]:
        return self.judged["certainty"].to_numpy()

    @cached_property
    def are_plain(self) -> NDArray[np.bool_]:
        return self.judged["is_plain"].to_numpy()

    @cached_property
    def sure_complaint(self) -> float:
        """The certainty that a complaint needs to be quoted."""
        complaints = self.judged["sentiment"].to_numpy() < 0
        # The mentions of one sentence often share a certainty.
        surest = np.unique(self.certainties[complaints])[-SURE_COMPLAINTS:]
        last = surest[0] if len(surest) == SURE_COMPLAINTS else 0
        return float(np.clip(last, *SURE_COMPLAINT_BOUNDS))

    def verdict(self, place: int) -> Verdict:
        """A row of `judged`, whose first columns are a verdict's fields."""
        return Verdict._make(self.judged.row(place)[: len(Verdict._fields)])

    def in_language_first(self, places: Sequence[int], language: str) -> Sequence[int]:
        languages = self._languages
        return (
            sorted(places, key=lambda place: languages[place] != language) if languages else places
        )

    @cached_property
    def _languages(self) -> list[str | None]:
        """Each row's, or nothing where they are all the same."""
        languages = self.judged["language"].to_list()
        return languages if len(set(languages)) > 1 else []


def gather_evidence(
    mentions: pl.DataFrame, items: Sequence[str], words: AspectWords
) -> list[ProductVerdicts]:
    """For each of `items`. `mentions` also has each review's columns, and its `name_words`."""
    judged = judge(mentions).select(
        *Verdict._fields,
        "item",
        "row",
        "confidence",
        "relevance",
        "is_plain",
        **grouping_columns(words),
    )
    evidence = {item: ProductVerdicts(judged.clear(), words) for item in items}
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
    sentences = mentions.filter(pl.col("quote").ne_missing(pl.col("quote").shift()))
    phrases = sentences.select("item", "language", pointing_phrases()).explode("quote")
    for (item,), own in phrases.drop_nulls("quote").group_by("item"):
        evidence[item].pointed_at = PointedAt(own.select("quote", "language").rows())
    return [evidence[item] for item in items]

"""One counted mention, as plain values."""

from datetime import datetime
from typing import NamedTuple

import polars as pl

from whyrec.explain.moderation import Moderator
from whyrec.explain.results import Quote


class Verdict(NamedTuple):
    """The fields are columns of what `judge` gives."""

    quote: str | None
    review_id: str | None
    user: str | None
    name_words: list[str] | None
    language: str | None
    review: int | None
    rating: float | None
    time: datetime | None
    aspect: str | None
    sentiment: int
    certainty: float
    term: str | None
    start: int | None
    end: int | None
    opinion_start: int | None
    opinion_end: int | None

    def is_allowed(self, moderator: Moderator, title: str | None, part: str | None = None) -> bool:
        """Whether a shopper may see the sentence, or else just this `part` of it."""
        about = self.review_id, self.user, self.name_words, self.language
        return moderator.allows_sentence(part or self.quote, *about, title)

    def quoted(self, heading: str, point: str | None = None) -> Quote:
        return Quote(
            aspect=heading,
            sentiment=self.sentiment,
            review=self.review,
            text=self.quote or "",
            start=self.start,
            end=self.end,
            review_id=self.review_id,
            point=point,
            rating=None if self.rating is None else round(self.rating, 2),
            date=None if self.time is None else self.time.date().isoformat(),
            language=self.language,
        )


def verdicts_in(judged: pl.DataFrame) -> list[Verdict]:
    return list(map(Verdict._make, judged.select(Verdict._fields).rows()))

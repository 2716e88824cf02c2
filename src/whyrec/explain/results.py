"""What a `Recommender` returns. `to_dict` gives the document of `--json` and HTTP."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any


@dataclass(slots=True)
class Document:
    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(slots=True)
class Reason(Document):
    """One part of a score, in words."""

    kind: str
    contribution: float
    text: str
    item: str | None = None
    """The item in the user's history that it comes from."""
    aspect: str | None = None


@dataclass(slots=True)
class Quote(Document):
    """A reviewer's sentence, exactly as written."""

    aspect: str
    sentiment: int
    review: int | None
    text: str
    start: int | None = None
    """With `end`, the place of the term in `text`. Null where the aspect is only implied."""
    end: int | None = None
    review_id: str | None = None
    """The same in every export, unlike `review`, which is a row of the last one."""


@dataclass(slots=True)
class Tally(Document):
    """How many reviews of an item praise an aspect, and how many complain of it."""

    aspect: str
    praise: int
    complaints: int


@dataclass(slots=True)
class Recommendation(Document):
    item: str
    title: str | None
    rank: int | None
    """From 1. Null in the explanation of an item that the user has seen."""
    score: float
    reasons: list[Reason]
    """Their contributions sum to the score."""
    aspects: list[Tally]
    quotes: list[Quote]
    headline: str | None = None
    """One sentence for the shopper."""
    url: str | None = None
    image: str | None = None
    price: float | None = None


@dataclass(slots=True)
class Recommendations(Document):
    """A ranked list, which can be iterated and indexed."""

    user: str | None
    personalised: bool
    recommendations: list[Recommendation]

    def __iter__(self) -> Iterator[Recommendation]:
        return iter(self.recommendations)

    def __len__(self) -> int:
        return len(self.recommendations)

    def __getitem__(self, index: int) -> Recommendation:
        return self.recommendations[index]


@dataclass(slots=True)
class ItemProfile(Document):
    """What reviewers say of one item."""

    item: str
    title: str | None
    available: bool
    reviews: int
    """Orders, which have neither stars nor words, are not counted."""
    rating: float | None
    """The mean, from 1 to 5."""
    attributes: dict[str, Any]
    aspects: list[Tally]
    pros: list[Quote]
    cons: list[Quote]
    summary: list[str]
    url: str | None = None
    image: str | None = None
    price: float | None = None

"""What a `Recommender` returns. `to_dict` gives the document of `--json` and HTTP."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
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
    """The shop-wide aspect that it speaks of, or else its point's feature."""
    sentiment: int
    review: int | None
    text: str
    start: int | None = None
    """With `end`, the place of the term in `text`. Null where the aspect is only implied."""
    end: int | None = None
    review_id: str | None = None
    """The same in every export, unlike `review`, which is a row of the last one."""
    point: str | None = None
    """The `key` of the point that it is counted under."""
    rating: float | None = None
    date: str | None = None
    """The review's day, as 2026-03-01."""
    language: str | None = None


@dataclass(slots=True)
class QuotePage(Document):
    """Some of the sentences behind a count. It can be iterated and indexed."""

    item: str | None
    quotes: list[Quote]
    total: int
    """How many sentences there are on all pages."""
    reviews: int
    """How many reviews the count holds."""
    withheld: int
    """How many of those reviews have no sentence that may be shown."""
    offset: int

    def __iter__(self) -> Iterator[Quote]:
        return iter(self.quotes)

    def __len__(self) -> int:
        return len(self.quotes)

    def __getitem__(self, index: int) -> Quote:
        return self.quotes[index]


@dataclass(slots=True)
class Point(Document):
    """What one product's reviewers say of one of its features."""

    key: str
    """What `quotes` takes as `point`."""
    label: str
    """In reviewers' words. It gives a verdict only where most of them agree."""
    praise: int
    complaints: int
    quotes: list[Quote]
    aspect: str | None = None
    feature: str | None = None
    """The noun that it is about. A point such as "Fell apart" has none."""
    main_fault: bool = False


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
    headline_item: str | None = None
    """The item of the customer's that the headline credits."""
    points: list[Point] = field(default_factory=list)
    url: str | None = None
    image: str | None = None
    price: float | None = None


@dataclass(slots=True)
class Recommendations(Document):
    """A ranked list, which can be iterated and indexed."""

    user: str | None
    personalised: bool
    recommendations: list[Recommendation]
    unmatched: list[str] = field(default_factory=list)
    """The parts of a need that no review, title or description speaks of."""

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
    points: list[Point] = field(default_factory=list)
    mentioned: list[str] = field(default_factory=list)
    """The aspects that any review touches on, with or without a clear verdict."""
    url: str | None = None
    image: str | None = None
    price: float | None = None

"""What `ask` and `trends` return. `to_dict` gives the document of `--json` and HTTP."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from whyrec.explain.results import Document, Quote


@dataclass(slots=True)
class ProductAnswer(Document):
    """A product of which reviewers say what was asked."""

    item: str
    title: str | None
    reviews: int
    """How many of its reviews say so."""
    contrary: int
    """How many say the opposite."""
    total: int
    """How many of its reviews have text."""
    quotes: list[Quote]


@dataclass(slots=True)
class Answer(Document):
    question: str
    item: str | None
    answered: bool = False
    reviews: int = 0
    """How many reviews speak to the question."""
    praise: int = 0
    """How many of them are pleased about it. Those that are neither here nor in `complaints`
    state a fact, or say both."""
    complaints: int = 0
    quotes: list[Quote] = field(default_factory=list)
    """The best first. Where `answered` is false, they are only the nearest sentences."""
    products: list[ProductAnswer] = field(default_factory=list)
    """For a question about no one item: the products of which it is said most."""


@dataclass(slots=True)
class Share(Document):
    """How many reviews have text, and how many of them make a complaint."""

    reviews: int
    complaints: int


@dataclass(slots=True)
class PlotPoint(Share):
    """One period of a trend's plot."""

    start: str
    """Its first day, as 2026-03-01."""


@dataclass(slots=True)
class Trend(Document):
    """A complaint about one product, whose share of reviews has changed."""

    item: str
    title: str | None
    point: str | None
    """Reviewers' words for it, or an aspect. Null for complaints of any kind."""
    direction: Literal["worse", "better"]
    before: Share
    after: Share
    p_value: float
    """By Fisher's exact test, one-sided, before the correction for the number of tests."""
    series: list[PlotPoint]
    quotes: list[Quote]


@dataclass(slots=True)
class Trends(Document):
    """The changes, the surest first. It can be iterated and indexed."""

    since: str | None
    """Null only if no date was given and no review has one."""
    until: str | None
    first: str | None
    """With `last`, the days of the earliest and the latest review."""
    last: str | None
    products_compared: int
    """How many have enough reviews on both sides of `since`."""
    changes: list[Trend]

    def __iter__(self) -> Iterator[Trend]:
        return iter(self.changes)

    def __len__(self) -> int:
        return len(self.changes)

    def __getitem__(self, index: int) -> Trend:
        return self.changes[index]

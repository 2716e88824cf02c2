"""The `Corpus`: reviews, items and a graph, clean and ready for any model."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

REVIEW_SCHEMA = pl.Schema(
    {
        "review": pl.Int64(),
        "user": pl.String(),
        "item": pl.String(),
        "rating": pl.Float32(),
        "time": pl.Datetime("us"),
        "title": pl.String(),
        "text": pl.String(),
    }
)
ITEM_SCHEMA = pl.Schema({"item": pl.String(), "title": pl.String(), "description": pl.String()})
GRAPH_SCHEMA = pl.Schema({"head": pl.String(), "relation": pl.String(), "tail": pl.String()})
NAME_SCHEMA = pl.Schema({"entity": pl.String(), "name": pl.String()})

# Ratings are on a scale of 1 to 5, whatever scale the input used.
DISLIKED_BELOW = 2.5
LIKED_FROM = 3.5


@dataclass(frozen=True, eq=False)
class Corpus:
    """Everything that a model may learn from."""

    reviews: pl.DataFrame
    """`REVIEW_SCHEMA`, then any columns that the caller asked to keep.

    There is one row for each (user, item) pair. `review` is the data row in the input, from 0,
    and is null for an order or a posted review. `user` is null for an anonymous review. Times are
    UTC. `title` and `text` are as given, markup included, and null where empty.
    """

    items: pl.DataFrame = field(default_factory=ITEM_SCHEMA.to_frame)
    """`ITEM_SCHEMA`, then one column for each attribute: a string, a list of them or a float."""

    graph: pl.DataFrame = field(default_factory=GRAPH_SCHEMA.to_frame)
    """Triples from the attributes and from a graph file. A node with an item's id is that item,
    unless it is the tail of an attribute's edge: the year "1995" is not the item "1995"."""

    entity_names: pl.DataFrame = field(default_factory=NAME_SCHEMA.to_frame)
    """Readable names for graph nodes whose ids are opaque."""

    report: dict[str, Any] = field(default_factory=dict)
    """What the reader understood, as JSON values."""

    @cached_property
    def user_ids(self) -> pl.Series:
        """Sorted. A user's place here is the integer id that models see."""
        return self.reviews["user"].drop_nulls().unique().sort()

    @cached_property
    def item_ids(self) -> pl.Series:
        """The sorted catalogue: every item that has a review or a row in the items table."""
        return pl.concat([self.reviews["item"], self.items["item"]]).unique().sort()

    @property
    def attributes(self) -> list[str]:
        return [name for name in self.items.columns if name not in ITEM_SCHEMA]

    def subset(self, rows: NDArray[np.bool_], *, unreviewed_items: bool = True) -> Self:
        """The corpus with only these rows of `reviews`."""
        reviews = self.reviews.filter(rows)
        items = self.items
        if not unreviewed_items:
            items = items.join(reviews, on="item", how="semi", maintain_order="left")
        return replace(self, reviews=reviews, items=items)


def positions(ids: pl.Series, known: pl.Series) -> NDArray[np.int32]:
    """Each id's place in `known`, or -1."""
    return (
        ids.cast(pl.Enum(known), strict=False).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    )

"""The `Corpus`: a shop's reviews, events and catalogue, clean and ready for any model."""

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
        "review_id": pl.String(),
        "name_offsets": pl.List(pl.Int32()),
    }
)
EVENT_KINDS = ("purchase", "cart", "view", "click")
EVENT_SCHEMA = pl.Schema(
    {
        "user": pl.String(),
        "item": pl.String(),
        "event": pl.Enum(EVENT_KINDS),
        "time": pl.Datetime("us"),
        "order": pl.String(),
        "quantity": pl.Float32(),
        "id": pl.String(),
    }
)
ITEM_SCHEMA = pl.Schema(
    {
        "item": pl.String(),
        "title": pl.String(),
        "description": pl.String(),
        "url": pl.String(),
        "image": pl.String(),
        "published": pl.Boolean(),
        "available": pl.Boolean(),
    }
)
VARIANT_SCHEMA = pl.Schema(
    {
        "variant": pl.String(),
        "item": pl.String(),
        "published": pl.Boolean(),
        "available": pl.Boolean(),
    }
)
ALIAS_SCHEMA = pl.Schema({"alias": pl.String(), "item": pl.String(), "variant": pl.String()})
WITHHELD_SCHEMA = pl.Schema({"review_id": pl.String(), "user": pl.String(), "item": pl.String()})
SPELLING_SCHEMA = pl.Schema({"user": pl.String(), "written": pl.String()})
GRAPH_SCHEMA = pl.Schema({"head": pl.String(), "relation": pl.String(), "tail": pl.String()})
NAME_SCHEMA = pl.Schema({"entity": pl.String(), "name": pl.String()})

# Ratings are on a scale of 1 to 5, whatever scale the input used.
DISLIKED_BELOW = 2.5
LIKED_FROM = 3.5


@dataclass(frozen=True, eq=False)
class Corpus:
    """Everything that a model may learn from. Every `item` is a product, never a variant."""

    reviews: pl.DataFrame = field(default_factory=REVIEW_SCHEMA.to_frame)
    """`REVIEW_SCHEMA`, then any columns that the caller asked to keep.

    There is one row for each customer and product, with stars or words. `review` is the data row
    in the input, from 0, and is null for a posted review. `review_id` is the same in every export.
    `user` is null for an anonymous review. Times are UTC. `title` and `text` are as given, markup
    included, and null where empty. `name_offsets` says where a word of the reviewer's name starts,
    in the title and text joined by a line break, so that no name need be stored.
    """

    items: pl.DataFrame = field(default_factory=ITEM_SCHEMA.to_frame)
    """`ITEM_SCHEMA`, then one column for each attribute: a string, a list of them or a float.

    `published` is false for a draft, archived or hidden product, and `available` for one that is
    out of stock. Null means yes. A product with variants also needs one of them to be both.
    """

    graph: pl.DataFrame = field(default_factory=GRAPH_SCHEMA.to_frame)
    """Triples from the attributes and from a graph file. A node with an item's id is that item,
    unless it is the tail of an attribute's edge: the year "1995" is not the item "1995"."""

    entity_names: pl.DataFrame = field(default_factory=NAME_SCHEMA.to_frame)
    """Readable names for graph nodes whose ids are opaque."""

    report: dict[str, Any] = field(default_factory=dict)
    """What the reader understood, as JSON values."""

    events: pl.DataFrame = field(default_factory=EVENT_SCHEMA.to_frame)
    """`EVENT_SCHEMA`, then any kept columns. `user` is null for a guest, whose `order` is still
    a basket. `id` is the source's own id for the event, if it has one."""

    variants: pl.DataFrame = field(default_factory=VARIANT_SCHEMA.to_frame)
    """`VARIANT_SCHEMA`, then the attributes that variants have of their own. Where one is null,
    the variant has its product's value."""

    aliases: pl.DataFrame = field(default_factory=ALIAS_SCHEMA.to_frame)
    """Every id, SKU and handle in the items file, each once, products' own ids included.
    `variant` is null where the alias names a whole product."""

    public_attributes: tuple[str, ...] = ()
    """The attributes that a shopper may see."""

    withheld: pl.DataFrame = field(default_factory=WITHHELD_SCHEMA.to_frame)
    """The reviews that the export holds, and the shop has not published."""

    cancelled: pl.DataFrame = field(default_factory=EVENT_SCHEMA.to_frame)
    """The purchases that the export marks as cancelled or refunded. They are not in `events`."""

    spellings: pl.DataFrame = field(default_factory=SPELLING_SCHEMA.to_frame)
    """Each user id that the export wrote otherwise, such as an e-mail address with capitals.
    Format 1 remembers an erased customer by their id as it was written."""

    @cached_property
    def user_ids(self) -> pl.Series:
        """Sorted. A user's place here is the integer id that models see."""
        return _distinct(self.reviews["user"], self.events["user"])

    @cached_property
    def item_ids(self) -> pl.Series:
        """The sorted catalogue: every item with a review, an event or a row in the items table."""
        return _distinct(self.reviews["item"], self.events["item"], self.items["item"])

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """What customers own: the reviews, then the last purchase of each unreviewed pair."""
        purchases = self.events.filter(pl.col("event") == "purchase", pl.col("user").is_not_null())
        if purchases.is_empty():
            return self.reviews
        pair = ["user", "item"]
        latest = pl.col("time").to_physical().fill_null(np.iinfo(np.int64).min)
        bought = (
            purchases.lazy()
            .drop("event", "order", "quantity", "id")
            .group_by(pair, maintain_order=True)
            .agg(pl.all().get(latest.arg_max()))
            .join(self.reviews.lazy(), on=pair, how="anti", maintain_order="left")
        )
        return pl.concat([self.reviews, bought.collect()], how="diagonal_relaxed")

    @property
    def attributes(self) -> list[str]:
        return [name for name in self.items.columns if name not in ITEM_SCHEMA]

    def subset(self, rows: NDArray[np.bool_], *, unreviewed_items: bool = True) -> Self:
        """The corpus with only these rows of `pairs`, and no event of the other pairs."""
        reviews, events, items = self.reviews, self.events, self.items
        if not events.is_empty():
            dropped = self.pairs.filter(~rows).select("user", "item")
            events = events.join(dropped, on=["user", "item"], how="anti", maintain_order="left")
        reviews = reviews.filter(rows[: len(reviews)])
        if not unreviewed_items:
            used = _distinct(reviews["item"], events["item"])
            items = items.filter(pl.col("item").is_in(used.implode()))
        return replace(self, reviews=reviews, events=events, items=items)


def conform(table: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """The schema's columns of a table. A missing column, or a value of another type, is null."""
    missing = {name: pl.lit(None) for name in schema if name not in table}
    return table.with_columns(**missing).select(schema.names()).cast(schema, strict=False)


def _distinct(*ids: pl.Series) -> pl.Series:
    return pl.concat([each.unique() for each in ids]).drop_nulls().unique().sort()


def positions(ids: pl.Series, known: pl.Series) -> NDArray[np.int32]:
    """Each id's place in `known`, or -1."""
    return (
        ids.cast(pl.Enum(known), strict=False).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    )

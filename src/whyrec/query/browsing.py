"""Looking around a shop: finding items and customers, and a customer's history."""

from dataclasses import dataclass

import polars as pl

from whyrec.data import Corpus
from whyrec.explain.results import Document
from whyrec.live.state import LiveState
from whyrec.query.catalogue import Catalogue


@dataclass(slots=True)
class Listing(Document):
    item: str
    title: str | None
    available: bool


@dataclass(slots=True)
class Rated(Document):
    """A product that a customer has reviewed or bought."""

    item: str
    title: str | None
    rating: float | None
    purchases: int = 0
    date: str | None = None
    """Of the review or the last purchase, whichever is later, as 2024-01-31."""


@dataclass(slots=True)
class Customer(Document):
    user: str
    reviews: int
    orders: int
    """Their purchases: an order of three products counts three times."""


def listings(catalogue: Catalogue, query: str, count: int, offset: int) -> list[Listing]:
    ids, titles, unavailable = catalogue.ids, catalogue.titles, catalogue.unavailable
    places = catalogue.search(query, offset + count)[offset:]
    return [Listing(ids[i], titles[i], ids[i] not in unavailable) for i in places]


def history_of(live: LiveState, catalogue: Catalogue, user: str) -> list[Rated]:
    customer = live.customer(user)
    purchases = customer.events.filter(event="purchase").select("item", "time", bought=pl.lit(1))
    rows = pl.concat([customer.reviews.select("item", "time", "rating"), purchases], how="diagonal")
    owned = rows.group_by("item").agg(
        pl.max("rating"), pl.sum("bought"), pl.max("time").dt.to_string("%F")
    )
    return [
        Rated(item, catalogue.title_of(item), *rest) for item, *rest in owned.sort("item").rows()
    ]


def activity(live: LiveState) -> pl.DataFrame:
    """Each `user` who has any review or event, with their counts of `reviews` and `orders`."""
    changed, theirs = live.changed_customers()
    fitted = _counts(live.snapshot.data.corpus).filter(~pl.col("user").is_in(changed))
    return pl.concat([fitted, _counts(theirs)]).sort("user")


def customers(live: LiveState, query: str, count: int, offset: int) -> list[Customer]:
    """Those whose id holds `query`, the most active first."""
    matches = pl.col("user").str.to_lowercase().str.contains(query.strip().lower(), literal=True)
    found = activity(live).filter(matches)
    ranked = found.sort(pl.col("reviews") + pl.col("orders"), descending=True, maintain_order=True)
    return [Customer(*row) for row in ranked.slice(offset, count).rows()]


def _counts(corpus: Corpus) -> pl.DataFrame:
    rows = pl.concat(
        [
            corpus.reviews.lazy().select("user", reviews=True, orders=False),
            corpus.events.lazy().select(
                "user", reviews=False, orders=pl.col("event") == "purchase"
            ),
        ]
    )
    return rows.drop_nulls("user").group_by("user").sum().collect()

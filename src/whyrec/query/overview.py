"""The whole shop at a glance: what is praised and faulted most, and what can be filtered."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from whyrec.explain.results import Document
from whyrec.live.state import LiveState
from whyrec.query.attributes import Attributes
from whyrec.query.catalogue import Catalogue
from whyrec.query.opinions import Opinions

ITEMS_NAMED = 5
PRIOR_REVIEWS = 10
VALUES_LISTED = 200


@dataclass(slots=True)
class ItemTally(Document):
    item: str
    title: str | None
    praise: int
    complaints: int


@dataclass(slots=True)
class AspectOverview(Document):
    aspect: str
    praise: int
    complaints: int
    most_praised: list[ItemTally]
    most_faulted: list[ItemTally]


@dataclass(slots=True)
class Facet(Document):
    """An attribute to filter by: its commonest values, or its range if it is a number."""

    attribute: str
    values: list[str]
    min: float | None = None
    max: float | None = None


@dataclass(slots=True)
class Overview(Document):
    """The counts of reviews, users and items are those of the last fit."""

    model: str
    version: int | None
    reviews: int
    users: int
    items: int
    aspects: list[AspectOverview]
    facets: list[Facet]


def aspect_overviews(catalogue: Catalogue, opinions: Opinions) -> list[AspectOverview]:
    """The most discussed first."""
    overviews = []
    for name, counts in zip(opinions.names, opinions.tallies.swapaxes(0, 1), strict=True):
        praise, complaints = counts.sum(axis=0, dtype=np.int64).tolist()
        extremes = []
        for side in counts.T:
            # By share, or a best seller tops both lists. The added reviews hold back lone remarks.
            strength = side / (counts.sum(axis=1) + PRIOR_REVIEWS)
            best = np.argsort(-strength, kind="stable")[:ITEMS_NAMED].tolist()
            extremes.append(
                [
                    ItemTally(catalogue.ids[i], catalogue.titles[i], *map(int, counts[i]))
                    for i in best
                    if side[i]
                ]
            )
        overviews.append(AspectOverview(name, praise, complaints, *extremes))
    return sorted(overviews, key=lambda aspect: -aspect.praise - aspect.complaints)


def facets(attributes: Attributes) -> list[Facet]:
    found = []
    for name in attributes.public:
        values = attributes.table[name]
        if values.dtype.is_numeric():
            low, high = values.to_frame().select(low=pl.min(name), high=pl.max(name)).row(0)
            found.append(Facet(name, [], low, high))
        else:
            counts = attributes.edges.filter(relation=name).group_by("value").len()
            common = counts.sort("len", "value", descending=[True, False]).head(VALUES_LISTED)
            found.append(Facet(name, sorted(common["value"], key=str.lower)))
    return found


def overview(live: LiveState, catalogue: Catalogue, opinions: Opinions) -> Overview:
    snapshot = live.snapshot
    return Overview(
        model=snapshot.recipe.model,
        version=snapshot.version,
        reviews=len(snapshot.data.corpus.reviews),
        users=snapshot.data.user_count,
        items=snapshot.data.item_count,
        aspects=aspect_overviews(catalogue, opinions),
        facets=facets(catalogue.attributes),
    )

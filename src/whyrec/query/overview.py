"""The whole shop at a glance: what is praised and faulted most, and what can be filtered."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from whyrec.explain.results import Document
from whyrec.live.state import LiveState
from whyrec.query.attributes import Attributes
from whyrec.query.catalogue import Catalogue
from whyrec.query.opinions import Opinions

ITEMS_NAMED = 50
PRIOR_REVIEWS = 10
VALUES_LISTED = 2_000


@dataclass(slots=True)
class ItemTally(Document):
    item: str
    title: str | None
    praise: int
    complaints: int
    share: float
    """The reviews on this list's side, over all its reviews and `PRIOR_REVIEWS` more."""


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
    total: int = 0
    """How many values there are, listed or not."""


@dataclass(slots=True)
class Overview(Document):
    """The count of users is that of the last fit. All else is as it stands now."""

    model: str
    version: int | None
    reviews: int
    users: int
    items: int
    aspects: list[AspectOverview]
    facets: list[Facet]


def aspect_overviews(catalogue: Catalogue, opinions: Opinions) -> list[AspectOverview]:
    """The most discussed first."""
    overviews, counts = [], opinions.counts
    for column, name in enumerate(opinions.names):
        sides = np.stack([counts.praise[:, column], counts.complaints[:, column]]).astype(np.int64)
        extremes = []
        for side in sides:
            # By share, or a best seller tops both lists. The added reviews hold back lone remarks.
            shares = side / (counts.reviews + PRIOR_REVIEWS)
            best = np.argsort(-shares, kind="stable")[: min(ITEMS_NAMED, np.count_nonzero(side))]
            rows = zip(best.tolist(), sides.T[best].tolist(), shares[best].tolist(), strict=True)
            extremes.append(
                [
                    ItemTally(catalogue.ids[i], catalogue.titles[i], praise, complaints, share)
                    for i, (praise, complaints), share in rows
                ]
            )
        praise, complaints = sides.sum(axis=1).tolist()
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
            found.append(Facet(name, sorted(common["value"], key=str.lower), total=len(counts)))
    return found


def overview(live: LiveState, catalogue: Catalogue, opinions: Opinions) -> Overview:
    snapshot = live.snapshot
    return Overview(
        model=snapshot.recipe.model,
        version=snapshot.version,
        reviews=int(opinions.counts.reviews.sum(dtype=np.int64)),
        users=snapshot.data.user_count,
        items=len(catalogue.ids),
        aspects=aspect_overviews(catalogue, opinions),
        facets=facets(catalogue.attributes),
    )

"""Work out every signal that a corpus can give, and pack them into arrays."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, eye_array, vstack

from whyrec.models.base import Arrays
from whyrec.models.blend import content, layout, matrices
from whyrec.models.blend.kernels import Table
from whyrec.models.blend.settings import BlendSettings
from whyrec.models.blend.signals import LEAST_TERM, Signals
from whyrec.models.blend.timing import Timeline
from whyrec.models.ease_solver import ease_by_groups, ease_weights, heaviest_columns
from whyrec.models.neighbours import exact_product, parts_of, product, strongest
from whyrec.models.popular import mean_ratings
from whyrec.models.training_data import TrainingData

BROAD_RANK, FINE_RANK, CONTENT_RANK = 16, 80, 64
# Entries in a table's row, by the number of items. At 12,000 items, 170 rank about 1% better than
# 50, and every entry costs time in each list.
ROW_LENGTHS = {10_000: 200, 20_000: 50, 40_000: 50, 80_000: 25}
# The table of users' own words has at most about this many entries, or this many in a row.
USER_TABLE_ENTRIES, SHORTEST_USER_ROW = 2_000_000, 25
# Below this mean rating an item loses score, whatever the fitted weights say.
BADLY_RATED = 2.8
# Beyond `dense_items`, EASE is solved in groups of at most so many similar items.
EASE_GROUP = 1600

Vectors = NDArray[np.floating]


@dataclass
class _Found:
    """Signals by name, as they are worked out."""

    row_length: int
    tables: dict[str, csr_array] = field(default_factory=dict)
    item_vectors: dict[str, Vectors] = field(default_factory=dict)
    user_vectors: list[Vectors] = field(default_factory=list)
    item_facts: dict[str, Vectors] = field(default_factory=dict)
    profiles: list[csr_array] = field(default_factory=list)
    """Unit vectors of items' text and attributes."""
    arrays: Arrays = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=lambda: {"weightings": [""]})

    def add_profile(self, name: str, profile: csr_array) -> None:
        similarity = matrices.row_products(profile, self.row_length)
        nearest = matrices.nearest_share(similarity)
        self.tables[name] = similarity.power(3)
        self.tables[f"{name}_then_together"] = product(
            nearest, strongest(self.tables["together"], 50), self.row_length
        )
        self.profiles.append(profile)


def build_signals(
    data: TrainingData, words: csr_array | None, settings: BlendSettings, seed: int
) -> Signals:
    """`words` is `content.review_words` for these rows, or None to leave text out."""
    usual = np.interp(data.item_count, [*ROW_LENGTHS], [*ROW_LENGTHS.values()])
    found = _Found(settings.neighbours or int(usual))
    chosen = data.histories.matrix(data.item_count)
    _add_choices(found, data, chosen)
    if words is not None:
        _add_text(found, data, words)
    if "attributes" not in settings.without and len(data.corpus.graph):
        _add_graph(found, data)
    if settings.aspect_signals and len(data.aspect_mentions):
        _add_aspects(found, data)
    if "time" not in settings.without and has_times(data):
        _add_times(found, Timeline(data))
    found.arrays["bad_rating"] = np.zeros(data.item_count, np.float32)
    if "ratings" not in settings.without and not np.isnan(data.row_ratings).all():
        ratings = mean_ratings(data)
        found.item_facts["mean_rating"] = ratings - np.nanmean(data.row_ratings)
        found.arrays["bad_rating"] = 2 * np.minimum(ratings - BADLY_RATED, 0)
        found.notes["weightings"].append("low-rated ")
    factors = _factors(chosen, found.profiles, seed)
    if "factors" not in settings.without:
        found.item_vectors |= factors
    tastes = factors.get("taste_and_content", factors["fine_taste"])
    _add_ease(found, chosen, tastes, settings.dense_items)
    return _pack(found, data)


def has_times(data: TrainingData) -> bool:
    days = data.row_days[~np.isnan(data.row_days)]
    return len(days) > 1 and bool(days.min() < days.max())


def _add_choices(found: _Found, data: TrainingData, chosen: csr_array) -> None:
    found.tables["count"] = matrices.row_products(matrices.flipped(chosen), found.row_length)
    found.tables["together"] = matrices.row_products(
        matrices.flipped(matrices.by_degree(chosen)), found.row_length
    )
    near = strongest(found.tables["together"], 50)
    found.tables["two_steps"] = product(near, near, found.row_length)
    # An item with no review is scored as if it had one: validation can say nothing about it.
    found.item_facts["popularity"] = np.log1p(
        np.maximum(np.bincount(data.row_items, minlength=data.item_count), 1)
    )
    activity = np.log(np.maximum(data.histories.lengths, 1))
    found.item_facts["buyers_activity"] = (chosen.T @ (activity - activity.mean())) / (
        chosen.sum(axis=0) + 1
    )


def _add_text(found: _Found, data: TrainingData, words: csr_array) -> None:
    items, users = content.text_profiles(data, words)
    if items.nnz:
        found.add_profile("text", items)
        length = max(SHORTEST_USER_ROW, USER_TABLE_ENTRIES // data.user_count)
        length = min(length, 2 * found.row_length)
        found.tables["own_words"] = product(users, matrices.flipped(items), length, diagonal=True)


def _add_graph(found: _Found, data: TrainingData) -> None:
    profiles, links = content.graph_profiles(data)
    if profiles.nnz:
        found.add_profile("attributes", profiles)
    if links.nnz:
        for name, directed in (("links_to", links), ("linked_from", matrices.flipped(links))):
            found.tables[name] = strongest(
                matrices.by_degree(directed, 0.5, 0.25), found.row_length
            )
        near = strongest(matrices.by_degree(csr_array(links + links.T)), 50)
        found.tables["two_links"] = product(near, near, found.row_length)


def _add_aspects(found: _Found, data: TrainingData) -> None:
    found.tables["same_aspect"] = content.same_aspect(data, found.row_length)
    found.tables["liked_terms"] = content.liked_terms(data, found.row_length)
    interests, discussed, praised = content.aspect_profiles(data)
    found.item_vectors |= {"aspects_discussed": discussed, "aspects_praised": praised}
    found.user_vectors += [interests, interests]


def _add_times(found: _Found, timeline: Timeline) -> None:
    found.tables |= timeline.sequences(found.row_length)
    found.item_facts |= timeline.item_facts()
    found.item_vectors["same_period"] = timeline.activity()
    found.arrays["period_edges"] = timeline.period_edges
    found.notes |= {"present": timeline.present, "median_age": timeline.median_age}
    found.notes["weightings"].append("recent ")


def _add_ease(found: _Found, chosen: csr_array, tastes: Vectors, dense_items: int) -> None:
    """EASE twice: as it is, and where busy users count less and words and attributes
    count as further users.
    """
    lengths, counts = np.maximum(chosen.sum(axis=1), 1), np.maximum(chosen.sum(axis=0), 1)
    damped = matrices.scaled(chosen, rows=(lengths / lengths.mean()) ** -0.35)
    penalty = 24 * float(np.sqrt(counts @ counts / counts.sum()))
    enriched = csr_array(vstack([damped, *(0.5 * penalty**0.5 * p.T for p in found.profiles)]))
    most_chosen, length = heaviest_columns(chosen, dense_items), 2 * found.row_length
    found.tables["plain_ease"] = ease_weights(chosen, penalty / 1.5, most_chosen, length)
    found.tables["ease"] = ease_weights(enriched, penalty, most_chosen, length)
    if len(most_chosen) < len(tastes):
        groups = matrices.similar_groups(tastes, min(EASE_GROUP, dense_items))
        grouped = ease_by_groups(enriched, penalty, groups, length)
        solved = np.isin(np.arange(len(tastes)), most_chosen)
        grouped.data[solved.repeat(np.diff(grouped.indptr)) & solved[grouped.indices]] = 0
        found.tables["ease"] = strongest(found.tables["ease"] + grouped, length)


def _factors(chosen: csr_array, profiles: list[csr_array], seed: int) -> dict[str, Vectors]:
    graph = matrices.by_degree(chosen)
    vectors, strengths = matrices.column_factors(graph, FINE_RANK + 1, seed)
    # The first direction is only popularity.
    factors = {
        "broad_taste": vectors[:, 1 : BROAD_RANK + 1],
        "fine_taste": (vectors * strengths**2)[:, 1:],
    }
    if profiles:
        enriched = csr_array(vstack([graph, *(0.35 * p.T for p in profiles)]))
        vectors, strengths = matrices.column_factors(enriched, CONTENT_RANK, seed)
        factors["taste_and_content"] = vectors * strengths
    return {
        name: 2 * rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)
        for name, rows in factors.items()
    }


def _pack(found: _Found, data: TrainingData) -> Signals:
    items, users = data.item_count, data.user_count + 1
    # Each table is scaled to entries of typical size 1, so that one set of weights suits them all.
    tables = {name: found.tables[name] for name in layout.TABLES if name in found.tables}
    for table in tables.values():
        table.data /= np.sqrt(np.square(table.data).sum() / max(table.nnz, 1)) + 1e-20
    vectors = {
        name: found.item_vectors[name] for name in layout.VECTORS if name in found.item_vectors
    }
    rows, numbers = _joined(tables, items, users)
    weights = np.array([layout.TABLES[name][1] for name in tables], np.float32)
    weighted = csr_array((rows.data * weights[numbers], rows.indices, rows.indptr), rows.shape)
    arrays = found.arrays | _shortlisting(found, weighted) | _named("table", rows)
    arrays["table_numbers"] = numbers
    arrays["item_vectors"] = np.hstack([np.zeros((items, 0)), *vectors.values()], dtype=np.float32)
    arrays["user_vectors"] = np.pad(
        np.hstack([np.zeros((users - 1, 0)), *found.user_vectors], dtype=np.float32),
        ((0, 1), (0, 0)),
    )
    arrays["item_facts"] = np.stack([*found.item_facts.values()], 1, dtype=np.float32)
    widths = {name: each.shape[1] for name, each in vectors.items()}
    return Signals(
        arrays,
        found.notes | {"tables": [*tables], "vectors": widths, "item_facts": [*found.item_facts]},
    )


def _shortlisting(found: _Found, weighted: csr_array) -> Arrays:
    """One table and a prior, for a first score of (weighted sum of the tables + 0.3) x demand."""
    counts = np.expm1(found.item_facts["popularity"])
    demand = (1 + counts) ** 0.4 * np.exp(found.arrays["bad_rating"])
    if "trend_medium" in found.item_facts:
        demand *= np.sqrt(
            0.2 + 0.5 * counts / counts.mean() + 0.7 * np.exp(found.item_facts["trend_medium"])
        )
    demand = demand.astype(np.float32)
    item_rows = eye_array(len(counts), weighted.shape[0], format="csr")
    table = exact_product(item_rows, weighted, 3 * found.row_length, worth=demand)
    table.data *= demand[table.indices]
    table.data += LEAST_TERM
    table.resize(weighted.shape)
    return _named("first", table) | {
        "prior": 0.3 * demand,
        "by_prior": np.argsort(-demand, kind="stable").astype(np.int32),
    }


def _joined(
    tables: dict[str, csr_array], items: int, users: int
) -> tuple[csr_array, NDArray[np.uint8]]:
    """A row for each item and then each user, with its entries of all tables, and their tables."""
    stacked = vstack([*tables.values(), csr_array((1, items), dtype=np.float32)], "csr")
    # A table has rows for items or for users. The others get the last row, which is empty.
    rows, first = np.full((items + users, len(tables)), -1, np.int32), 0
    for column, (name, table) in enumerate(tables.items()):
        own = rows[items * (name in layout.USER_TABLES) :, column]
        own[: table.shape[0]] = np.arange(first, first := first + table.shape[0])
    apart = stacked[rows.ravel()]
    numbers = np.tile(np.arange(len(tables), dtype=np.uint8), len(rows))
    joined = csr_array(
        (apart.data, apart.indices, apart.indptr[:: len(tables)]), (len(rows), items)
    )
    return joined, numbers.repeat(np.diff(apart.indptr))


def _named(name: str, table: csr_array) -> Arrays:
    return dict(zip((f"{name}_{part}" for part in Table._fields), parts_of(table), strict=True))

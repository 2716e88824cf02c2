"""Work out every signal that a corpus can give."""

import numpy as np
from scipy.sparse import csr_array, vstack

from whyrec.models.blend import content, matrices
from whyrec.models.blend.packing import Found, Vectors, pack
from whyrec.models.blend.settings import BlendSettings
from whyrec.models.blend.signals import Signals
from whyrec.models.blend.timing import Timeline
from whyrec.models.ease_solver import ease_by_groups, ease_weights, heaviest_columns
from whyrec.models.neighbours import product, strongest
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
EASE_GROUP = 800


def build_signals(
    data: TrainingData, words: csr_array | None, settings: BlendSettings, seed: int
) -> Signals:
    """`words` is `content.review_words` for these rows, or None to leave text out."""
    usual = np.interp(data.item_count, [*ROW_LENGTHS], [*ROW_LENGTHS.values()])
    found = Found(settings.neighbours or int(usual))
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
    return pack(found, data)


def has_times(data: TrainingData) -> bool:
    days = data.row_days[~np.isnan(data.row_days)]
    return len(days) > 1 and bool(days.min() < days.max())


def _add_choices(found: Found, data: TrainingData, chosen: csr_array) -> None:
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


def _add_profile(found: Found, name: str, profile: csr_array) -> None:
    similarity = matrices.row_products(profile, found.row_length)
    nearest = matrices.nearest_share(similarity)
    found.tables[name] = similarity.power(3)
    found.tables[f"{name}_then_together"] = product(
        nearest, strongest(found.tables["together"], 50), found.row_length
    )
    found.profiles.append(profile)


def _add_text(found: Found, data: TrainingData, words: csr_array) -> None:
    items, users = content.text_profiles(data, words)
    if items.nnz:
        _add_profile(found, "text", items)
        length = max(SHORTEST_USER_ROW, USER_TABLE_ENTRIES // data.user_count)
        length = min(length, 2 * found.row_length)
        found.tables["own_words"] = product(users, matrices.flipped(items), length, diagonal=True)


def _add_graph(found: Found, data: TrainingData) -> None:
    profiles, links = content.graph_profiles(data)
    if profiles.nnz:
        _add_profile(found, "attributes", profiles)
    if links.nnz:
        for name, directed in (("links_to", links), ("linked_from", matrices.flipped(links))):
            found.tables[name] = strongest(
                matrices.by_degree(directed, 0.5, 0.25), found.row_length
            )
        near = strongest(matrices.by_degree(csr_array(links + links.T)), 50)
        found.tables["two_links"] = product(near, near, found.row_length)


def _add_aspects(found: Found, data: TrainingData) -> None:
    found.tables["same_aspect"] = content.same_aspect(data, found.row_length)
    found.tables["liked_terms"] = content.liked_terms(data, found.row_length)
    interests, discussed, praised = content.aspect_profiles(data)
    found.item_vectors |= {"aspects_discussed": discussed, "aspects_praised": praised}
    found.user_vectors += [interests, interests]


def _add_times(found: Found, timeline: Timeline) -> None:
    found.tables |= timeline.sequences(found.row_length)
    found.item_facts |= timeline.item_facts()
    found.item_vectors["same_period"] = timeline.activity()
    found.arrays["period_edges"] = timeline.period_edges
    found.notes |= {"present": timeline.present, "median_age": timeline.median_age}
    found.notes["weightings"].append("recent ")


def _add_ease(found: Found, chosen: csr_array, tastes: Vectors, dense_items: int) -> None:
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

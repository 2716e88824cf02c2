"""Item-to-item tables and vectors from who chose what, in which basket, and in which order."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, eye_array, vstack

from whyrec.models.blend import content, demand, matrices
from whyrec.models.blend.actions import is_order_line
from whyrec.models.blend.memo import memoised
from whyrec.models.blend.training_set import TrainingSet, by_owner, chosen, owner_counts, owning
from whyrec.models.ease_solver import ease_by_groups, ease_weights, heaviest_columns
from whyrec.models.neighbours import product, strongest
from whyrec.ranking.histories import CART
from whyrec.text.vectors import directions

Vectors = NDArray[np.float32]
BROAD_RANK, FINE_RANK, CONTENT_RANK = 16, 64, 64
# Beyond `dense_items`, EASE is solved in groups of at most so many similar items.
EASE_GROUP = 800
# A basket follows from so many earlier ones, each counting less than the next by this factor.
LOOK_BACK, STEP_DECAY = 5, 0.6
SAME_DAYS = 2
# Tables from baskets use only so many of the latest rows, which bounds their memory.
MOST_BASKET_ROWS = 3_000_000
_NEAR = 50


def count(training: TrainingSet) -> csr_array:
    return matrices.row_products(matrices.transposed(chosen(training)), training.row_length)


@memoised
def together(training: TrainingSet) -> csr_array:
    """Co-occurrence in histories, in which busy users and popular items count less."""
    graph = matrices.by_degree(chosen(training))
    return matrices.row_products(matrices.transposed(graph), training.row_length)


@memoised
def _nearest(training: TrainingSet) -> csr_array:
    return strongest(together(training), _NEAR)


def two_steps(training: TrainingSet) -> csr_array:
    return product(_nearest(training), _nearest(training), training.row_length)


def then_together(training: TrainingSet, likeness: csr_array) -> csr_array:
    """What goes together with an item's look-alikes."""
    return product(matrices.nearest_share(likeness), _nearest(training), training.row_length)


@memoised
def _lately_chosen(training: TrainingSet) -> csr_array:
    weights = np.exp2(demand.ages(training) / -0.12)
    return csr_array(by_owner(training, owning(training), weights * weights).sqrt())


def lately_together(training: TrainingSet) -> csr_array:
    """What an item's owners have chosen lately."""
    owners = matrices.transposed(matrices.by_degree(chosen(training), 0.5, 0.75))
    lately = matrices.scaled(_lately_chosen(training), columns=(owner_counts(training) + 1) ** -0.2)
    return product(owners, lately, training.row_length)


@memoised
def _basket_rows(training: TrainingSet) -> tuple[csr_array, NDArray[np.int64]]:
    """1 for each basket and each of its items, and the first action of each basket."""
    numbers, items = demand.baskets(training), owning(training).items
    opens = np.flatnonzero(np.diff(numbers, prepend=-1))
    rows = matrices.from_pairs(numbers, items, (len(opens), training.item_count))
    if len(items) > MOST_BASKET_ROWS:
        kept = np.flatnonzero(demand.ages(training)[opens] <= MOST_BASKET_ROWS / len(items))
        rows, opens = rows[kept], opens[kept]
    return csr_array(rows.sign()), opens


def _earlier_baskets(training: TrainingSet, within_days: float = np.inf) -> csr_array:
    """For each basket, the weights of the same user's baskets before it."""
    events = owning(training).at(_basket_rows(training)[1])
    size = len(events.owners)
    links = csr_array((size, size), dtype=np.float32)
    for lag in range(1, LOOK_BACK + 1):
        gaps = events.days[lag:] - events.days[:-lag]
        first = np.flatnonzero(
            (events.owners[lag:] == events.owners[:-lag]) & (gaps < 5 * within_days)
        )
        weights = STEP_DECAY ** (lag - 1) * np.exp(-gaps[first] / within_days)
        links += matrices.from_pairs(first + lag, first, (size, size), weights)
    return links


def _between_baskets(training: TrainingSet, links: csr_array) -> csr_array:
    """From the items of the baskets in the columns of `links`, to those in its rows."""
    rows = matrices.by_degree(_basket_rows(training)[0], 0.35, 0.5)
    return product(matrices.transposed(links @ rows), rows, training.row_length)


@memoised
def soon_after(training: TrainingSet) -> csr_array:
    return _between_baskets(training, _earlier_baskets(training))


def same_day(training: TrainingSet) -> csr_array:
    """Items that one user chose at about the same time."""
    links = _earlier_baskets(training, SAME_DAYS)
    is_dated = ~np.isnan(owning(training).days[_basket_rows(training)[1]])
    own = matrices.scaled(eye_array(len(is_dated), format="csr"), is_dated)
    return _between_baskets(training, csr_array(links + links.T + own))


def then_next(training: TrainingSet) -> csr_array:
    """What follows an item's neighbours."""
    return product(_nearest(training), strongest(soon_after(training), 30), training.row_length)


@memoised
def _orders(training: TrainingSet) -> csr_array:
    """The baskets that are orders. Later ones count for more."""
    rows, opens = _basket_rows(training)
    weights = is_order_line(owning(training).at(opens)) * (np.diff(rows.indptr) > 1)
    return matrices.scaled(
        rows, weights * np.sqrt(0.3 + np.exp2(demand.ages(training)[opens] / -0.15))
    )


def same_order(training: TrainingSet) -> csr_array:
    """About the chance that another line of an order with this item is that item."""
    orders = _orders(training)
    shares = matrices.by_degree(orders, 1, 0)
    shares = matrices.scaled(shares, columns=(shares.sum(axis=0) + 0.5) ** -0.8)
    return product(matrices.transposed(shares), orders, training.row_length)


def order_ease(training: TrainingSet) -> csr_array:
    return _ease(training, _damped(_orders(training)), 0.5 * _penalty(_orders(training)))


def browsed_together(training: TrainingSet) -> csr_array:
    """What those who looked at an item went on to look at, and above all to buy."""
    events = training.actions.events.at(~training.actions.is_owning())
    seen = csr_array(by_owner(training, events, np.where(events.kinds == CART, 3, 1)).log1p())
    wanted = matrices.by_degree(csr_array(chosen(training) + 0.25 * seen))
    return product(matrices.transposed(matrices.by_degree(seen)), wanted, training.row_length)


def _penalty(rows: csr_array) -> float:
    """EASE's penalty grows with the root of the typical row's item's count."""
    counts = np.maximum(rows.sum(axis=0), 1)
    return 24 * float(np.sqrt(counts @ counts / counts.sum()))


def _damped(rows: csr_array) -> csr_array:
    lengths = np.diff(rows.indptr)
    usual = max(rows.nnz, 1) / max(int(np.count_nonzero(lengths)), 1)
    return matrices.scaled(rows, (np.maximum(lengths, 1) / usual) ** -0.35)


def plain_ease(training: TrainingSet) -> csr_array:
    rows = chosen(training)
    most_chosen = heaviest_columns(rows, training.settings.dense_items)
    return ease_weights(rows, _penalty(rows) / 1.5, most_chosen, 2 * training.row_length)


def ease(training: TrainingSet) -> csr_array:
    """EASE, with very active users damped, and words and attributes added as extra users."""
    penalty = _penalty(chosen(training))
    described = (0.5 * penalty**0.5 * profile.T for profile in content.profiles(training))
    return _ease(training, csr_array(vstack([_damped(chosen(training)), *described])), penalty)


def _ease(training: TrainingSet, rows: csr_array, penalty: float) -> csr_array:
    """Solve EASE exactly for the most chosen items, and in groups of similar ones for the rest."""
    dense_items, length = training.settings.dense_items, 2 * training.row_length
    most_chosen = heaviest_columns(chosen(training), dense_items)
    table = ease_weights(rows, penalty, most_chosen, length)
    if len(most_chosen) == training.item_count:
        return table
    grouped = ease_by_groups(rows, penalty, _groups(training), length)
    solved = np.isin(np.arange(training.item_count), most_chosen)
    grouped.data[solved.repeat(np.diff(grouped.indptr)) & solved[grouped.indices]] = 0
    return strongest(csr_array(table + grouped), length)


@memoised
def _groups(training: TrainingSet) -> list[NDArray[np.int64]]:
    tastes = (taste_and_content if content.profiles(training) else fine_taste)(training)
    return matrices.similar_groups(tastes, min(EASE_GROUP, training.settings.dense_items))


@memoised
def _factors(training: TrainingSet) -> tuple[Vectors, Vectors]:
    graph = matrices.by_degree(chosen(training))
    vectors, strengths = matrices.column_factors(graph, FINE_RANK + 1, training.seed)
    # The first direction is only popularity.
    return vectors[:, 1:], strengths[1:]


def broad_taste(training: TrainingSet) -> Vectors:
    return directions(_factors(training)[0][:, :BROAD_RANK])


def fine_taste(training: TrainingSet) -> Vectors:
    vectors, strengths = _factors(training)
    return directions(vectors * strengths**2)


@memoised
def taste_and_content(training: TrainingSet) -> Vectors:
    described = (0.35 * profile.T for profile in content.profiles(training))
    rows = csr_array(vstack([matrices.by_degree(chosen(training)), *described]))
    vectors, strengths = matrices.column_factors(rows, CONTENT_RANK, training.seed)
    return directions(vectors * strengths)


def beyond_chance(training: TrainingSet) -> csr_array:
    """How much more often two items share an owner than their popularity alone would have it.

    An item that everyone buys, such as a carrier bag, is then like no other.
    """
    rows, table = chosen(training), together(training).copy()
    lengths = np.diff(rows.indptr)
    shares = 1 / np.maximum(lengths, 1) * (lengths > 1)
    counts = np.maximum(owner_counts(training), 1)
    reach, weight = rows.T @ (1.0 * (lengths > 1)), rows.T @ shares
    sources, targets = np.repeat(np.arange(len(counts)), np.diff(table.indptr)), table.indices
    expected = weight[sources] * reach[targets] / max(np.count_nonzero(shares), 1)
    table.data -= (expected / np.sqrt(1.0 * counts[sources] * counts[targets])).astype(np.float32)
    table.data *= table.data > 1e-6
    table.eliminate_zeros()
    return table

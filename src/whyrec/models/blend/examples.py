"""A fold's examples: the signals of shortlists that hold a hidden item."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyrec.data.corpus import DISLIKED_BELOW
from whyrec.models.base import Slot
from whyrec.models.blend import demand
from whyrec.models.blend.actions import REVIEW, Actions, basket_numbers, is_order_line
from whyrec.models.blend.folds import Fold
from whyrec.models.blend.kernels import Floats, Ints
from whyrec.models.blend.lookup import Lookup, Shortlists
from whyrec.models.blend.packing import build_index
from whyrec.models.blend.shortlisting import with_rough_demand
from whyrec.models.blend.signals import signals_for
from whyrec.models.blend.training_set import TrainingSet
from whyrec.ranking import Events, Histories, metrics
from whyrec.ranking.histories import pair_keys

# A fold's first score is rougher than the final one, so its shortlists are longer by so many.
MORE_CANDIDATES = 100
# An example keeps a sample of its shortlist, which makes training several times quicker.
SAMPLED_CANDIDATES = 112
# A hidden item is this many times as likely to be sampled as the best of the other candidates.
HIDDEN_PRIORITY = 3.0
CART_SIZES, CARTS_OF_AN_ORDER = (1, 2, 3, 3, 3, 5), 3
_BLOCK, _MOST_TRIES = 512, 3


class Examples(NamedTuple):
    values: Floats
    """`[example, signal, candidate]`."""
    targets: Floats
    """How much each candidate counts as hidden."""
    offsets: Floats
    """The log of how many candidates each sampled one stands for, or -inf for padding."""
    users: Ints
    """Whose example each is."""


class Cases(NamedTuple):
    """For each case, what is known of a user or a cart, and the items that are to be found."""

    known: Actions
    wanted: Histories


def examples_of(
    fold: Fold, whole: TrainingSet, quotas: Mapping[Slot, int], rng: np.random.Generator
) -> dict[Slot, Examples]:
    """At most so many examples for each slot, from signals built of the known actions alone."""
    training = whole.part(fold.known, fold.known_reviews)
    # Hits on badly rated items count less, or the networks would learn to undo their penalty.
    item_worth = np.exp(-2 * demand.stars_short(training))
    index = with_rough_demand(build_index(training, is_final=False), training.row_length)
    size = whole.settings.shortlist + MORE_CANDIDATES
    wanted, found = whole.actions.at(fold.wanted), {}
    for slot, quota in quotas.items():
        lookup = Lookup(index, slot, signals_for(whole.has, slot), size)
        if slot == "together":
            cases = _carts(wanted, _MOST_TRIES * quota // 2, rng)
        else:
            cases = _customers(training.actions, wanted, slot, _MOST_TRIES * quota, rng)
        worth = np.where(cases.wanted.ratings < DISLIKED_BELOW, whole.settings.disliked_weight, 1)
        # One item of a cart is asked for, where a customer's list has room for several hits.
        worth = worth / cases.wanted.lengths[cases.wanted.owners] ** (
            1 if slot == "together" else 0.7
        )
        found[slot] = _examples(lookup, cases, worth * item_worth[cases.wanted.items], quota, rng)
    return found


def _customers(
    known: Actions, wanted: Actions, slot: Slot, most: int, rng: np.random.Generator
) -> Cases:
    users = rng.permutation(np.flatnonzero(known.counts() * wanted.counts()))[:most]
    known, wanted = known.take(users), wanted.take(users)
    if slot == "new":
        owned = pair_keys(*known.events.at(known.is_owning())[:2])
        wanted = wanted.at(~np.isin(pair_keys(*wanted.events[:2]), owned))
    return Cases(known, _as_histories(wanted, users))


def _carts(wanted: Actions, count: int, rng: np.random.Generator) -> Cases:
    """A few items of each of `count` orders, which may repeat, and the rest of that order."""
    lines = wanted.events.at(is_order_line(wanted.events))
    numbers = basket_numbers(lines)
    lines = lines.at(firsts := np.unique(pair_keys(numbers, lines.items), return_index=True)[1])
    sizes = np.bincount(numbers := numbers[firsts])
    baskets = np.tile(rng.permutation(np.flatnonzero(sizes > 1)), CARTS_OF_AN_ORDER)[:count]
    orders = Actions(
        lines._replace(owners=numbers.astype(np.int32)),
        np.full(len(numbers), np.nan, np.float32),
        np.full(len(sizes), -1, np.int32),
    ).take(baskets)
    owners = orders.events.owners
    orders = orders.at(np.lexsort((rng.random(len(owners)), owners)))
    given = np.minimum(rng.choice(CART_SIZES, len(baskets)), sizes[baskets] - 1)
    in_cart = np.arange(len(owners)) - np.searchsorted(owners, owners) < given[owners]
    cart = orders.at(in_cart)
    blank = (np.full(len(cart), value) for value in (REVIEW, np.nan, -1, np.nan))
    cart = Actions(Events.of(*cart.events[:2], *blank), cart.ratings, cart.users)
    buyers = lines.owners[np.searchsorted(numbers, baskets)]
    return Cases(cart, _as_histories(orders.at(~in_cart), buyers))


def _as_histories(actions: Actions, users: NDArray[np.integer]) -> Histories:
    firsts = np.unique(pair_keys(*actions.events[:2]), return_index=True)[1]
    events = actions.events.at(firsts)
    starts = events.starts(np.arange(len(users) + 1))
    return Histories(
        starts, events.items, actions.ratings[firsts], events.days, users.astype(np.int32)
    )


def _examples(
    lookup: Lookup, cases: Cases, worth: NDArray[np.float64], quota: int, rng: np.random.Generator
) -> Examples:
    most, width = min(quota, len(cases.wanted)), min(SAMPLED_CANDIDATES, lookup.size)
    values = np.empty((most, len(lookup.signals), width), np.float32)
    targets, offsets = np.empty((2, most, width), np.float32)
    users, count = np.empty(most, np.int32), 0
    for first in range(0, len(cases.wanted), _BLOCK):
        wanted = cases.wanted.between(first, first + _BLOCK)
        known = cases.known.take(np.arange(first, first + len(wanted)))
        shortlists = lookup.shortlists(lookup.sources(known))
        gains = metrics.gains(shortlists.items, wanted, worth[cases.wanted.starts[first] :])
        useful = np.flatnonzero(gains.any(axis=1))[: most - count]
        shortlists, gains = Shortlists._make(each[useful] for each in shortlists), gains[useful]
        positions, chances = _sample(shortlists, gains > 0, width, rng)
        candidates = np.take_along_axis(shortlists.items, positions, 1)
        rows = slice(count, count := count + len(useful))
        values[rows] = lookup.values(lookup.batch(lookup.sources(known.take(useful))), candidates)
        targets[rows] = np.take_along_axis(gains, positions, 1) / chances
        offsets[rows], users[rows] = (
            np.where(candidates < 0, -np.inf, -np.log(chances)),
            wanted.users[useful],
        )
        if count == most:
            break
    return Examples(values[:count], targets[:count], offsets[:count], users[:count])


def _sample(
    shortlists: Shortlists, is_hidden: NDArray[np.bool_], width: int, rng: np.random.Generator
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Priority sampling (Duffield, Lund and Thorup, 2007), which favours the likelier candidates.

    Gives the chosen positions of each shortlist, and the chance that each had to be chosen.
    """
    shape = shortlists.items.shape
    if shape[1] <= width:
        return np.tile(np.arange(width), (shape[0], 1)), np.ones(shape)
    weights = np.empty(shape)
    by_rank = np.broadcast_to(15 / (15 + np.arange(shape[1])), shape)
    np.put_along_axis(weights, np.argsort(-shortlists.first_scores), by_rank, 1)
    weights = np.where(is_hidden, HIDDEN_PRIORITY, weights)
    priorities = weights / (1 - rng.random(shape)) * (shortlists.items >= 0)
    order = np.argpartition(-priorities, width)
    threshold = np.take_along_axis(priorities, order[:, width, None], 1)
    positions = np.sort(order[:, :width])
    return positions, np.minimum(np.take_along_axis(weights, positions, 1) / (threshold + 1e-12), 1)

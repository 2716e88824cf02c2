"""The loops that score histories, one user at a time so that their numbers stay in the cache.

They share a file because Numba compiles a loop again only when that loop's own file changes.
They copy no slices and reduce along no axis, each of which takes Numba a second to compile.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyrec.models import selection
from whyrec.models.blend.compiling import append_if, compiled_when_busy, dot, each, helper, prefetch

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Starts = NDArray[np.int64]
Room = tuple[NDArray[np.int16], NDArray[np.uint32]]

# Items outside the shortlist score from TAIL to TAIL + 1, and those in it at least LOWEST.
TAIL, LOWEST = -9.0, -7.5
# How far ahead rows are fetched. Waiting for memory would otherwise be a third of the time.
_SOURCES_AHEAD, _ITEMS_AHEAD = 2, 6
_HALF, _ONE, _ZERO = np.float32(0.5), np.float32(1), np.float32(0)

strongest_places = helper(selection.strongest_places)


class Users(NamedTuple):
    """A batch of users. Each has sources (rows to look up): their own, then their items'."""

    starts: Starts
    sources: Ints
    weights: Floats
    """For each source, a column for each of `layout.WEIGHTINGS`."""
    periods: Ints
    """For each source, the dimension of the vectors that stands for its date, or -1."""
    facts: Floats
    """`[fact, user]`."""


class Table(NamedTuple):
    """Compressed rows of items and their values."""

    starts: Starts
    items: Ints
    values: Floats


class Lookups(NamedTuple):
    """Where the signals come from, in their order."""

    tables: Table
    """A row for each source, with its entries of every table."""
    table_numbers: NDArray[np.uint8]
    """Which table each entry is of."""
    signal_of: NDArray[np.uint8]
    """For each weighting and table, its signal or, if it has none, `table_signals`."""
    table_signals: int
    """How many signals the tables give."""
    item_vectors: Floats
    """Several vectors end to end. The first are summed over a history, and the last are users'."""
    user_vectors: Floats
    vector_starts: Starts
    summed_vectors: int
    item_facts: Floats
    """`[item, fact]`."""


@compiled_when_busy
def draw_shortlists(
    users: Users,
    seen_starts: Starts,
    seen: Ints,
    table: Table,
    prior: Floats,
    by_prior: Ints,
    shortlists: Ints,
    cutoffs: Floats,
    tail_scores: Floats,
) -> None:
    """Fill `shortlists` with the unseen items whose prior plus table sum is greatest.

    `cutoffs` gets the least such value, and `tail_scores`, unless it is empty, every item's score
    for the case that it is not shortlisted.
    """
    size, (row_starts, row_items, row_values) = shortlists.shape[1], table
    # Every term is positive, so a sum of 0 means an item that has not been met.
    sums = np.zeros(len(prior), np.float32)
    met, values = np.empty(len(prior) + 1, np.uint32), np.empty(len(prior), np.float32)
    places = np.empty(len(prior) + 1, np.uint32)
    for user in range(len(shortlists)):
        own = seen[seen_starts[user] : seen_starts[user + 1]]
        for item in own:
            sums[item] = 1
        count = 0
        for entry in range(users.starts[user], users.starts[user + 1]):
            weight, source = users.weights[entry, 0], users.sources[entry]
            fetch_ahead(table, users.sources, entry)
            for place in each(row_starts[source], row_starts[source + 1]):
                item = np.uint32(row_items[place])
                before = sums[item]
                count = append_if(met, count, item, before == 0)
                sums[item] = before + weight * row_values[place]
        for place in each(0, min(size + len(own), len(by_prior))):
            item = np.uint32(by_prior[place])
            count = append_if(met, count, item, sums[item] == 0)
        for i in each(0, count):
            values[i], sums[met[i]] = prior[met[i]] + sums[met[i]], 0
        for item in own:
            sums[item] = 0

        cutoff = np.float32(np.inf)
        for slot in range(strongest_places(values[:count], size, places)):
            shortlists[user, slot] = met[places[slot]]
            cutoff = min(cutoff, values[places[slot]])
        cutoffs[user] = cutoff
        if len(tail_scores):
            row, scale = tail_scores[user], _ONE / cutoff
            for i in each(0, len(prior)):
                row[i] = prior[i] * scale + np.float32(TAIL)
            for i in each(0, count):
                row[met[i]] = values[i] * scale + np.float32(TAIL)


@compiled_when_busy
def score_candidates(
    users: Users,
    lookups: Lookups,
    candidates: Ints,
    weights: Floats,
    outputs: Floats,
    values: Floats,
    logits: Floats,
) -> None:
    """Fill `values[user, signal, candidate]`, and each network's `logits[:, user, candidate]`.

    With room in `values` for only one user, it ends with the last one's.
    """
    item_facts, room = lookups.item_facts, working_room(lookups)
    for user in range(len(candidates)):
        own, items = values[user % len(values)], candidates[user]
        first, stop = users.starts[user], users.starts[user + 1]
        vector = source_vectors(users, lookups, first, stop, False)[0]
        own[:] = 0
        personal = sum_sources(users, lookups, first, stop, vector, items, room, own)
        sums = own[:personal].reshape(-1)
        for i in each(0, len(sums)):
            sums[i] *= damping(sums[i])
        for fact in range(item_facts.shape[1]):
            row = own[personal + fact]
            for slot in each(0, len(items)):
                row[slot] = item_facts[items[slot], fact]
        for fact in range(len(users.facts)):
            own[personal + item_facts.shape[1] + fact] = users.facts[fact, user]
        for goal in range(len(weights)):
            np.dot(outputs[goal], unit_values(weights[goal], own), logits[goal, user])


@compiled_when_busy
def split_by_source(users: Users, lookups: Lookups, items: Ints, shares: Floats) -> None:
    """Fill `shares[source, signal, item]` with the terms of one user's sums, before `damping`.

    It needs one spare signal.
    """
    room, vectors = (
        working_room(lookups),
        source_vectors(users, lookups, users.starts[0], users.starts[1], True),
    )
    for entry in range(len(shares)):
        sum_sources(users, lookups, entry, entry + 1, vectors[entry], items, room, shares[entry])


@helper
def damping(total: Any) -> Any:
    """A signal is a sum times this. It tames large sums much as arcsinh does, but more quickly."""
    root = np.sqrt(_ONE + _HALF * np.abs(total))
    return _ONE / (root * np.sqrt(root))


@helper
def unit_values(weights: Floats, values: Floats) -> Floats:
    """A network's linear term, and then its rectifiers, for each column of `values`."""
    units: Floats = np.dot(weights, values)
    rectified = units[1:].reshape(-1)
    np.fmax(rectified, _ZERO, rectified)
    return units


@helper
def source_vectors(
    users: Users, lookups: Lookups, first: int, stop: int, apart: bool
) -> NDArray[np.float64]:
    """One user's vectors, end to end: as one row or, `apart`, as each source's term of that row."""
    items, starts = lookups.item_vectors, lookups.vector_starts
    width, summed = items.shape[1], starts[lookups.summed_vectors]
    total, terms = np.zeros(width), np.zeros((stop - first if apart else 1, width))
    own = lookups.user_vectors[users.sources[first] - len(items)]
    for column in range(len(own)):
        terms[0, width - len(own) + column] = own[column]
    for entry in range(first + 1, stop):
        row, item = terms[(entry - first) * apart], items[users.sources[entry]]
        for column in each(0, summed):
            row[column] += item[column]
            total[column] += item[column]
        if users.periods[entry] >= 0:
            row[users.periods[entry]] += 1 / (stop - first - 1)
    for block in range(lookups.summed_vectors):
        squares = 1e-12
        for column in range(starts[block], starts[block + 1]):
            squares += total[column] * total[column]
        for row in terms:
            for column in each(starts[block], starts[block + 1]):
                row[column] *= 1 / math.sqrt(squares)
    return terms


@helper
def fetch_ahead(table: Table, sources: Ints, entry: int) -> tuple[int, int]:
    """Start to fetch the row of a source that soon follows this one, and say where it lies."""
    soon = sources[min(entry + _SOURCES_AHEAD, len(sources) - 1)]
    first, stop = table.starts[soon], table.starts[soon + 1]
    prefetch(table.items, first, stop)
    prefetch(table.values, first, stop)
    return first, stop


@helper
def working_room(lookups: Lookups) -> Room:
    """Each item's slot among the candidates or -1, and room for the places of a row's entries."""
    size = len(lookups.item_facts) + 1  # the spare place takes the padding item, -1
    return np.full(size, -1, np.int16), np.empty(size * lookups.signal_of.shape[1] + 1, np.uint32)


@helper
def sum_sources(
    users: Users,
    lookups: Lookups,
    first: int,
    stop: int,
    vector: NDArray[np.float64],
    items: Ints,
    room: Room,
    sums: Floats,
) -> int:
    """Add these sources' personal signals to `sums[signal, slot]`, and say how many signals."""
    (row_starts, row_items, row_values), (slot_of, hits) = lookups.tables, room
    numbers, signal_of = lookups.table_numbers, lookups.signal_of
    for slot in each(0, len(items)):
        slot_of[items[slot]] = slot
    for entry in range(first, stop):
        source, count = users.sources[entry], 0
        prefetch(numbers, *fetch_ahead(lookups.tables, users.sources, entry))
        for place in each(row_starts[source], row_starts[source + 1]):
            count = append_if(hits, count, place, slot_of[np.uint32(row_items[place])] >= 0)
        for weighting in range(len(signal_of)):
            weight = users.weights[entry, weighting]
            for hit in each(0, count if weight != 0 else 0):
                at = hits[hit]
                column = np.uint16(slot_of[np.uint32(row_items[at])])
                sums[signal_of[weighting, numbers[at]], column] += weight * row_values[at]
    sums[lookups.table_signals] = 0  # it took the terms that belong to no signal
    starts = lookups.vector_starts
    for slot in each(0, len(items)):
        slot_of[items[slot]] = -1
        soon = items[np.minimum(np.int64(slot) + _ITEMS_AHEAD, len(items) - 1)]
        prefetch(lookups.item_vectors, soon, soon + 1)
        prefetch(lookups.item_facts, soon, soon + 1)
        for block in range(len(starts) - 1):
            sums[lookups.table_signals + block, slot] = dot(
                lookups.item_vectors, items[slot], vector, starts[block], starts[block + 1]
            )
    return lookups.table_signals + len(starts) - 1

"""The two loops that score a history. They do only float32 sums and products."""

import sys
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyrec.models.selection import strongest_places

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Starts = NDArray[np.int64]

# Items outside the shortlist score from TAIL to TAIL + 1, and those in it at least LOWEST.
TAIL, LOWEST = -9.0, -7.5
_INTERPRETED_CALLS, _INTERPRETED_ENTRIES = 2, 60


def compiled_when_busy(function: Callable[..., None]) -> Callable[..., None]:
    """Loading Numba takes longer than one short history does in Python, with the same result."""
    calls = 0

    @cache
    def compiled() -> Callable[..., None]:
        import numba.extending

        numba.extending.register_jitable(strongest_places)
        return numba.njit(cache=True, nogil=True)(function)

    @wraps(function)
    def call(starts: Starts, *arguments: Any) -> None:
        nonlocal calls
        calls += 1
        brief = calls <= _INTERPRETED_CALLS and starts[-1] <= _INTERPRETED_ENTRIES
        (function if brief and "numba" not in sys.modules else compiled())(starts, *arguments)

    return call


@compiled_when_busy
def draw_shortlists(
    starts: Starts,
    sources: Ints,
    weights: Floats,
    seen_starts: Starts,
    seen: Ints,
    row_starts: Starts,
    row_items: Ints,
    row_values: Floats,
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
    size = shortlists.shape[1]
    sums, met_by = np.zeros(len(prior), np.float32), np.full(len(prior), -1, np.int32)
    met, values = np.empty(len(prior) + 1, np.int32), np.empty(len(prior), np.float32)
    places = np.empty(size + 1, np.int32)
    for user in range(len(starts) - 1):
        own = seen[seen_starts[user] : seen_starts[user + 1]]
        for item in own:
            met_by[item] = user
        count = 0
        for entry in range(starts[user], starts[user + 1]):
            weight = weights[entry, 0]
            first, stop = row_starts[sources[entry]], row_starts[sources[entry] + 1]
            # Unsigned indices spare Numba's test for negative ones.
            for place in range(np.uint64(first), np.uint64(stop)):
                item = np.uint32(row_items[place])
                met[np.uint32(count)] = item
                count += 1 if met_by[item] != user else 0
                met_by[item] = user
                sums[item] += weight * row_values[place]
        for item in by_prior[: size + len(own)]:
            met[count] = item
            count += 1 if met_by[item] != user else 0
        for i in range(count):
            values[i] = prior[met[i]] + sums[met[i]]

        cutoff = np.float32(np.inf)
        for slot in range(strongest_places(values[:count], size, places)):
            shortlists[user, slot] = met[places[slot]]
            cutoff = min(cutoff, values[places[slot]])
        cutoffs[user] = cutoff

        if len(tail_scores):
            row, scale = tail_scores[user], np.float32(1) / cutoff
            np.add(np.multiply(prior, scale, row), np.float32(TAIL), row)
            for i in range(count):
                row[met[i]] = values[i] * scale + np.float32(TAIL)
        for i in range(count):
            sums[met[i]] = 0
        for item in own:
            sums[item] = 0


@compiled_when_busy
def sum_tables(
    starts: Starts,
    sources: Ints,
    weights: Floats,
    row_starts: Starts,
    row_items: Ints,
    row_values: Floats,
    signal_of: Ints,
    item_count: int,
    candidates: Ints,
    signals: Floats,
) -> None:
    """Add to `signals[signal, user, candidate]` the table entries of each user's sources.

    A source has one row for each table, and `signal_of[table, weighting]` is a signal or -1.
    """
    tables = len(signal_of)
    slot_of = np.full(item_count + 1, -1, np.int32)  # the spare place takes the padding, -1
    slots, values = np.empty(item_count + 1, np.int32), np.empty(item_count + 1, np.float32)
    for user in range(len(starts) - 1):
        for slot in range(candidates.shape[1]):
            slot_of[candidates[user, slot]] = slot
        for entry in range(starts[user], starts[user + 1]):
            for table in range(tables):
                row, hits = sources[entry] * tables + table, 0
                # Gathered without a branch, since whether an item is a candidate is unpredictable.
                for place in range(np.uint64(row_starts[row]), np.uint64(row_starts[row + 1])):
                    slot = slot_of[np.uint32(row_items[place])]
                    slots[np.uint32(hits)], values[np.uint32(hits)] = slot, row_values[place]
                    hits += 1 if slot >= 0 else 0
                for weighting in range(weights.shape[1]):
                    signal, weight = signal_of[table, weighting], weights[entry, weighting]
                    if signal >= 0 and weight != 0:
                        sums = signals[signal, user]
                        for hit in range(hits):
                            sums[np.uint32(slots[hit])] += weight * values[hit]
        for item in candidates[user]:
            slot_of[item] = -1

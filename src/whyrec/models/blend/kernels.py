"""The compiled loops that score histories, one user at a time so that their numbers stay in cache.

The tests hold a plain NumPy version of each. The loops index with unsigned integers, which spares
Numba's test for negative ones, and they trust those indices: see `Index.check_bounds`.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

from whyrec.compiling import compiled
from whyrec.models.selection import strongest_places

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Starts = NDArray[np.int64]

_CACHE_LINE, _ITEMS_AHEAD = 64, 6
_HALF, _ONE, _ZERO = np.float32(0.5), np.float32(1), np.float32(0)


class Rows(NamedTuple):
    """Compressed rows of items and their values."""

    starts: Starts
    items: Ints
    values: Floats

    def named(self, name: str) -> dict[str, NDArray[Any]]:
        """As arrays of a model, from which `Index.rows` reads them back."""
        return {f"{name}_{part}": array for part, array in self._asdict().items()}


class Batch(NamedTuple):
    """Some users, and their sources in compressed rows."""

    starts: Starts
    items: Ints
    periods: Ints
    """For each source, the period in which it was chosen."""
    weights: Floats
    """`[source, column]`. The columns are the weightings and the own facts."""
    users: Ints
    """Each user's row in the users' tables, or -1."""
    facts: Floats
    """`[user, fact]`."""


class SignalPlan(NamedTuple):
    """Where each signal comes from, in the order of `signals.Form`."""

    tables: Rows
    """Row `item * table_count + table`."""
    user_tables: Rows
    """Row `user * user_table_count + table`. Each such table gives one signal."""
    table_signals: Ints
    """Table `t` gives the signals from `table_signals[t]` up to `table_signals[t + 1]`."""
    user_table_count: int
    """0 if the slot does not use them."""
    columns: Ints
    """For each signal that sums over sources, its column of `Batch.weights`."""
    vectors: Floats
    """Each item's vectors, end to end. The last row is the typical item's."""
    spans: Ints
    """For each signal from vectors: its first column, its end, and 1 if the columns are periods."""
    own_count: int
    item_facts: Floats
    """`[item, fact]`. The last row is the typical item's."""


@compiled()
def draw_shortlists(
    starts: Starts,
    items: Ints,
    weights: Floats,
    bonuses: Floats,
    table: Rows,
    prior: Floats,
    by_prior: Ints,
    shortlists: Ints,
    first_scores: Floats,
    all_scores: Floats,
) -> None:
    """Fill `shortlists` and `first_scores` with each user's best items by the first score.

    That is the prior, plus the weighted rows of the user's sources, plus a source's own bonus. A
    source whose bonus is negative is left out. `all_scores`, unless it is empty, gets every item's.
    """
    size = shortlists.shape[1]
    # Every term is positive, so a sum of 0 marks an item that has not been met.
    sums = np.zeros(len(prior), np.float32)
    met, scores = np.empty(len(prior) + 1, np.uint32), np.empty(len(prior), np.float32)
    places = np.empty(len(prior) + 1, np.uint32)
    for user in range(len(shortlists)):
        first, stop, count = starts[user], starts[user + 1], np.uint64(0)
        for source in range(first, stop):
            met[count], sums[items[source]] = items[source], abs(bonuses[source])
            count += np.uint64(bonuses[source] > 0)
        for source in range(first, stop):
            soon = items[min(source + 2, len(items) - 1)]
            _prefetch_row(table, table.starts[soon], table.starts[soon + 1])
            weight, row = weights[source], items[source]
            if weight > 0:
                for place in range(np.uint64(table.starts[row]), np.uint64(table.starts[row + 1])):
                    item = np.uint32(table.items[place])
                    met[count] = item
                    count += np.uint64(sums[item] == 0)
                    sums[item] += weight * table.values[place]
        for place in range(np.uint64(min(size + stop - first, len(by_prior)))):
            item = np.uint32(by_prior[place])
            met[count] = item
            count += np.uint64(sums[item] == 0)
        for i in range(count):
            scores[i], sums[met[i]] = prior[met[i]] + sums[met[i]], 0
        for source in range(first, stop):
            sums[items[source]] = 0

        for position in range(strongest_places(scores[:count], size, places)):
            shortlists[user, position], first_scores[user, position] = (
                met[places[position]],
                scores[places[position]],
            )
        if len(all_scores):
            for other in range(len(prior)):
                all_scores[user, other] = prior[other]
            for i in range(count):
                all_scores[user, met[i]] = scores[i]


@compiled()
def score_candidates(
    batch: Batch,
    plan: SignalPlan,
    candidates: Ints,
    is_damped: bool,
    weights: Floats,
    outputs: Floats,
    values: Floats,
    logits: Floats,
) -> None:
    """Fill `values[user, signal, candidate]`, and each network's `logits[:, user, candidate]`.

    Candidate -1 is a typical item that nothing ties to the user. If `values` has room for only one
    user, it ends with the last one's.
    """
    position_of = np.full(len(plan.item_facts), -1, np.int16)
    hits = np.empty((2, len(plan.item_facts)), np.uint32)
    first_vector = plan.table_signals[-1] + plan.user_table_count
    first_own = first_vector + len(plan.spans)
    first_fact, fact_count = first_own + plan.own_count, plan.item_facts.shape[1]
    for user in range(len(candidates)):
        signals, items = values[user % len(values)], candidates[user]
        signals[:] = 0
        for position in range(len(items)):
            position_of[items[position]] = position
        _add_tables(batch, plan, user, position_of, hits, signals)
        if is_damped:
            sums = signals[:first_vector].reshape(-1)
            for i in range(np.uint64(len(sums))):
                # This tames large sums much as arcsinh does, in less time.
                root = np.sqrt(_ONE + _HALF * np.abs(sums[i]))
                sums[i] /= root * np.sqrt(root)
        _add_vectors(batch, plan, user, items, first_vector, signals)
        for source in range(batch.starts[user], batch.starts[user + 1]):
            position = position_of[batch.items[source]]
            for signal in range(first_own, first_fact if position >= 0 else 0):
                signals[signal, position] = batch.weights[source, plan.columns[signal]]
        for position in range(len(items)):
            position_of[items[position]], facts = -1, plan.item_facts[items[position]]
            for fact in range(np.uint64(fact_count)):
                signals[np.uint64(first_fact) + fact, np.uint64(position)] = facts[fact]
        for fact in range(batch.facts.shape[1]):
            signals[first_fact + fact_count + fact] = batch.facts[user, fact]
        for network in range(len(weights)):
            np.dot(outputs[network], unit_values(weights[network], signals), logits[network, user])


@register_jitable
def unit_values(weights: Floats, values: Floats) -> Floats:
    """A network's linear term, and then its rectifiers, for each column of `values`."""
    units = np.empty((len(weights), values.shape[1]), np.float32)
    np.dot(weights, values, units)
    rectified = units[1:].reshape(-1)
    np.fmax(rectified, _ZERO, rectified)
    return units


@register_jitable
def _add_tables(
    batch: Batch,
    plan: SignalPlan,
    user: int,
    position_of: NDArray[np.int16],
    hits: NDArray[np.uint32],
    sums: Floats,
) -> None:
    table_count, starts = len(plan.table_signals) - 1, plan.tables.starts
    for source in range(batch.starts[user], batch.starts[user + 1]):
        soon = batch.items[min(source + 1, len(batch.items) - 1)] * np.int64(table_count)
        for table in range(table_count):
            _prefetch_row(plan.tables, starts[soon + table], starts[soon + table + 1])
            count = -1
            for signal in range(plan.table_signals[table], plan.table_signals[table + 1]):
                weight = batch.weights[source, plan.columns[signal]]
                if weight == 0:
                    continue
                if count < 0:
                    row = batch.items[source] * np.int64(table_count) + table
                    count = _find_hits(plan.tables, row, position_of, hits)
                for hit in range(np.uint64(count)):
                    sums[np.uint64(signal), hits[0, hit]] += (
                        weight * plan.tables.values[hits[1, hit]]
                    )
    for table in range(plan.user_table_count if batch.users[user] >= 0 else 0):
        row = batch.users[user] * np.int64(plan.user_table_count) + table
        for hit in range(np.uint64(_find_hits(plan.user_tables, row, position_of, hits))):
            sums[plan.table_signals[-1] + table, hits[0, hit]] = plan.user_tables.values[
                hits[1, hit]
            ]


@register_jitable
def _find_hits(
    rows: Rows, row: int, position_of: NDArray[np.int16], hits: NDArray[np.uint32]
) -> int:
    """Find the entries of a row that are candidates, and say how many there are.

    `hits` gets each one's position among the candidates, and its place in `rows`. Every entry is
    written and only a hit is kept, so that there is no branch to mispredict.
    """
    count = np.uint64(0)
    for place in range(np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])):
        position = position_of[np.uint32(rows.items[place])]
        hits[0, count], hits[1, count] = position, place
        count += np.uint64(position >= 0)
    return int(np.int64(count))


@register_jitable(fastmath={"reassoc", "contract"}, error_model="numpy")
def _add_vectors(
    batch: Batch, plan: SignalPlan, user: int, items: Ints, first_signal: int, sums: Floats
) -> None:
    """Dot each candidate's vector with the user's, a rescaled weighted sum of their items'."""
    vectors, width = plan.vectors, plan.vectors.shape[1]
    tastes, scales = (
        np.zeros((len(plan.spans), width), np.float32),
        np.empty(len(plan.spans), np.float32),
    )
    for n in range(len(plan.spans)):
        first, stop = np.uint64(plan.spans[n, 0]), np.uint64(plan.spans[n, 1])
        wanted = found = _ZERO
        for source in range(batch.starts[user], batch.starts[user + 1]):
            weight, item = (
                batch.weights[source, plan.columns[first_signal + n]],
                batch.items[source],
            )
            wanted += weight * weight
            if plan.spans[n, 2]:
                tastes[n, plan.spans[n, 0] + batch.periods[source]] += weight
            elif weight != 0:
                for column in range(first, stop):
                    tastes[n, column] += weight * vectors[item, column]
        for column in range(first, stop):
            found += tastes[n, column] * tastes[n, column]
        scales[n] = np.sqrt(wanted / found) if found > 1e-12 else 0
    for position in range(len(items)):
        soon, item = items[min(position + _ITEMS_AHEAD, len(items) - 1)], items[position]
        _prefetch(vectors, soon, soon + 1)
        _prefetch(plan.item_facts, soon, soon + 1)
        for n in range(len(plan.spans)):
            if scales[n] != 0:
                total = _ZERO
                for column in range(np.uint64(plan.spans[n, 0]), np.uint64(plan.spans[n, 1])):
                    total += tastes[n, column] * vectors[item, column]
                sums[first_signal + n, position] = total * scales[n]


@register_jitable
def _prefetch_row(rows: Rows, first: int, stop: int) -> None:
    _prefetch(rows.items, first, stop)
    _prefetch(rows.values, first, stop)


@register_jitable
def _prefetch(array: NDArray[Any], first: int, stop: int) -> None:
    """Hint that `array[first:stop]` is soon to be read. It changes no result."""
    for offset in range(first * array.strides[0], stop * array.strides[0], _CACHE_LINE):
        _fetch(np.intp(array.ctypes.data) + offset)


def _fetch_line(_: Any, address: Any) -> Any:
    """LLVM's hint, which never faults, whatever the address."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        function = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        to_read, keep_near, is_data = word(0), word(3), word(1)
        builder.call(function, [builder.inttoptr(values[0], pointer), to_read, keep_near, is_data])

    return types.void(types.intp), generate


_fetch: Any = intrinsic(_fetch_line)

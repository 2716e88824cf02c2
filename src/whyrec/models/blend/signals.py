"""Look up every signal for users and their candidate items, from the arrays that `build` made."""

from itertools import accumulate
from typing import Any

import numpy as np

from whyrec.data.corpus import LIKED_FROM
from whyrec.models.base import Arrays
from whyrec.models.blend import kernels, layout
from whyrec.models.blend.kernels import Floats, Ints, Lookups, Table, Users
from whyrec.ranking import Histories

# Only so many of a history's latest items are looked up, which bounds the cost of one user.
LONGEST_HISTORY = 400
# An item's weight as "recent" falls by e over this share of the median row's age.
RECENCY = 0.15
# The shortlisting table has no entry so small that a weight could round it to 0.
LEAST_TERM = np.float32(1e-20)


class Signals:
    """`notes` names the tables, vectors and facts that this corpus has."""

    def __init__(self, arrays: Arrays, notes: dict[str, Any]) -> None:
        self.arrays, self.notes = arrays, notes
        self.item_count = len(arrays["prior"])
        self.dated = "present" in notes
        pairs = [
            (p, t)
            for t in notes["tables"]
            for p in notes["weightings"]
            if t in layout.WEIGHTINGS[p]
        ]
        signal_of = np.full((len(layout.WEIGHTINGS), len(notes["tables"])), len(pairs), np.uint8)
        for signal, (prefix, table) in enumerate(pairs):
            signal_of[list(layout.WEIGHTINGS).index(prefix), notes["tables"].index(table)] = signal
        widths = notes["vectors"]
        self.first_table = _table(arrays, "first")
        self.lookups = Lookups(
            _table(arrays, "table"),
            arrays["table_numbers"],
            signal_of,
            len(pairs),
            arrays["item_vectors"],
            arrays["user_vectors"],
            np.array([0, *accumulate(widths.values())], np.int64),
            sum(name in layout.HISTORY_VECTORS for name in widths),
            arrays["item_facts"],
        )
        self.names = (
            [p + t for p, t in pairs] + list(widths) + notes["item_facts"] + list(layout.USER_FACTS)
        )
        self.kinds = [layout.TABLES[t][0] for _, t in pairs] + [
            layout.VECTORS[name] for name in widths
        ]
        self.personal_count = len(self.kinds)
        """The first signals are sums over the user's sources."""
        self.kinds += [layout.ITEM_FACTS[name] for name in notes["item_facts"]]

    def check_bounds(self) -> None:
        """The compiled loops trust their indices, so a model from a file is checked first."""
        lookups, count = self.lookups, self.item_count
        sources, width = count + len(lookups.user_vectors), lookups.vector_starts[-1]
        tables = len(self.notes["tables"])
        sound = (
            _holds(self.first_table, sources, count, count)
            and _holds(lookups.tables, sources, count, count * tables)
            and lookups.table_numbers.shape == lookups.tables.items.shape
            and lookups.table_numbers.view(np.uint8).max(initial=0) < tables
            and self.first_table.values.min(initial=1) >= LEAST_TERM
            and np.array_equal(np.sort(self.arrays["by_prior"]), np.arange(count))
            and lookups.item_facts.shape == (count, len(self.notes["item_facts"]))
            and lookups.item_vectors.shape == (count, width)
            and lookups.user_vectors.shape[1] <= width
            and np.diff(lookups.vector_starts).min(initial=0) >= 0
            and len(self.arrays.get("period_edges", ())) + self.dated
            == self.notes["vectors"].get("same_period", 0)
        )
        if not sound:
            raise ValueError("its tables point outside themselves")

    def users(self, histories: Histories) -> Users:
        used, count = _latest(histories), len(histories)
        own = used.starts[:-1] + np.arange(count)
        entries = np.arange(len(used.items)) + used.owners + 1
        lengths = np.maximum(used.lengths, 1).astype(np.float32)
        # Visitors share the last row of the users' tables and vectors, which is empty.
        users = np.where(used.users < 0, len(self.arrays["user_vectors"]) - 1, used.users)
        sources = np.empty(len(entries) + count, np.int32)
        sources[own], sources[entries] = self.item_count + users, used.items
        weights = np.zeros((len(sources), len(layout.WEIGHTINGS)), np.float32)
        weights[own, 0], weights[entries, 0] = 1, (lengths**-0.5)[used.owners]
        weights[entries, 2] = weights[entries, 0] * (used.ratings < LIKED_FROM)

        facts = np.zeros((len(layout.USER_FACTS), count), np.float32)
        popularity = self.arrays["item_facts"][used.items, 0]
        facts[0], facts[1] = np.log(lengths), np.bincount(used.owners, popularity, count) / lengths
        facts[-1] = 1
        periods = np.full(len(sources), -1, np.int32)
        if self.dated:
            weights[entries, 1], facts[2], facts[3] = self._recency(used)
            first = self.lookups.vector_starts[list(self.notes["vectors"]).index("same_period")]
            periods[entries] = first + np.searchsorted(self.arrays["period_edges"], used.days)
        return Users(np.append(own, len(sources)), sources, weights, periods, facts)

    def _recency(self, used: Histories) -> tuple[Floats, Floats, Floats]:
        """Each entry's weight as recent, and the logs of each user's idle time and active span."""
        # What has no date, such as a visitor's like, is taken to be from today.
        ages = np.fmax(self.notes["present"] - used.days, 0) / np.float32(self.notes["median_age"])
        newest, oldest = np.full(len(used), np.inf, np.float32), np.zeros(len(used), np.float32)
        np.minimum.at(newest, used.owners, ages)
        np.maximum.at(oldest, used.owners, ages)
        newest = np.minimum(newest, oldest)
        recent = np.exp((newest[used.owners] - ages) / RECENCY)
        recent /= np.sqrt(np.bincount(used.owners, recent**2))[used.owners]
        return recent, np.log(newest + 0.01), np.log(oldest - newest + 0.01)

    def shortlists(
        self, users: Users, seen: Histories, size: int, tail_scores: Floats | None = None
    ) -> tuple[Ints, Floats]:
        """Each user's candidates, ascending after any -1 padding, and their least first score."""
        chosen = np.full((len(seen), min(size, self.item_count)), -1, np.int32)
        cutoffs = np.empty(len(seen), np.float32)
        kernels.draw_shortlists(
            users,
            seen.starts,
            seen.items,
            self.first_table,
            self.arrays["prior"],
            self.arrays["by_prior"],
            chosen,
            cutoffs,
            np.empty((0, 0), np.float32) if tail_scores is None else tail_scores,
        )
        chosen.sort()
        return chosen, cutoffs

    def fill(self, users: Users, candidates: Ints, values: Floats) -> None:
        """Fill `values[user, signal, candidate]`, as the networks read them."""
        no_network = np.empty((0, 0, 0), np.float32), np.empty((0, 0), np.float32)
        kernels.score_candidates(
            users, self.lookups, candidates, *no_network, values, no_network[0]
        )

    def shares(self, user: Users, items: Ints) -> Floats:
        """`[signal, source, item]`: one user's personal signals, split as their raw sums are."""
        distinct, places = np.unique(items, return_inverse=True)
        shares = np.zeros((len(user.sources), self.personal_count + 1, len(distinct)), np.float32)
        kernels.split_by_source(user, self.lookups, distinct, shares)
        shares *= kernels.damping(shares.sum(axis=0))
        return shares.transpose(1, 0, 2)[:-1, :, places]


def _table(arrays: Arrays, name: str) -> Table:
    return Table(*(arrays[f"{name}_{part}"] for part in Table._fields))


def _holds(table: Table, rows: int, item_count: int, longest: int) -> bool:
    starts, items, values = table
    lengths = np.diff(starts)
    return bool(
        len(lengths) == rows
        and starts[0] == 0
        and starts[-1] == len(items) == len(values)
        and 0 <= lengths.min() <= lengths.max() <= longest
        and items.view(np.uint32).max(initial=0) < item_count
    )


def _latest(histories: Histories) -> Histories:
    if histories.lengths.max(initial=0) <= LONGEST_HISTORY:
        return histories
    # Undated histories are thinned evenly, by a hash of the item.
    scrambled = histories.items.astype(np.uint32) * np.uint32(2654435761)
    order = np.lexsort((scrambled, np.nan_to_num(histories.days, nan=np.inf), histories.owners))
    kept = np.empty(len(order), bool)
    kept[order] = histories.starts[1:][histories.owners] - np.arange(len(order)) <= LONGEST_HISTORY
    return histories.where(kept)

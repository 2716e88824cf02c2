"""Look up every signal for users and their candidate items, from the arrays that `build` made."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from whyrec.data.corpus import LIKED_FROM
from whyrec.models.base import Arrays
from whyrec.models.blend import kernels, layout
from whyrec.models.blend.kernels import Floats, Ints, Starts
from whyrec.ranking import Histories

# Only so many of a history's latest items are looked up, which bounds the cost of one user.
LONGEST_HISTORY = 400
# An item's weight as "recent" falls by e over this share of the median row's age.
RECENCY = 0.15
_TINY = np.float32(1e-12)


@dataclass(frozen=True)
class Query:
    """A batch of users. Each has sources (table rows): their own first, then their items'."""

    histories: Histories
    starts: Starts
    sources: Ints
    weights: Floats
    """A column for each of `layout.WEIGHTINGS`."""
    vectors: Floats
    """For each source, its share of the user's vectors, end to end."""
    facts: Floats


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
        self.signal_of = np.full((len(notes["tables"]), len(layout.WEIGHTINGS)), -1, np.int32)
        for signal, (prefix, table) in enumerate(pairs):
            self.signal_of[notes["tables"].index(table), list(layout.WEIGHTINGS).index(prefix)] = (
                signal
            )
        widths = notes["vectors"]
        self.blocks = {
            name: slice(end - widths[name], end)
            for name, end in zip(widths, accumulate(widths.values()), strict=True)
        }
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
        arrays, sources = self.arrays, self.item_count + len(self.arrays["user_vectors"])
        sound = all(
            arrays[name].view(np.uint32).max(initial=0) < self.item_count
            for name in ("first_items", "table_items", "by_prior")
        )
        for name, rows in (("first", sources), ("table", sources * len(self.notes["tables"]))):
            starts, items, values = (
                arrays[f"{name}_{part}"] for part in ("starts", "items", "values")
            )
            lengths = np.diff(starts)
            sound &= (
                len(lengths) == rows and starts[0] == 0 and starts[-1] == len(items) == len(values)
            )
            sound &= bool(lengths.min() >= 0 and lengths.max() <= self.item_count)
        if not sound:
            raise ValueError("its tables point outside themselves")

    def query(self, histories: Histories) -> Query:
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
        facts[0] = np.log(lengths)
        facts[1] = (
            np.bincount(used.owners, self.arrays["item_facts"][0, used.items], count) / lengths
        )
        vectors = np.zeros((len(sources), self.arrays["item_vectors"].shape[1]), np.float32)
        width = self._history_blocks.shape[0]
        vectors[entries, :width] = self.arrays["item_vectors"][used.items, :width]
        owners = np.repeat(np.arange(count), used.lengths + 1)
        if width:
            sums = np.add.reduceat(vectors[:, :width], own)
            vectors[:, :width] /= np.sqrt(
                (sums**2 @ self._history_blocks) @ self._history_blocks.T + _TINY
            )[owners]
        vectors[own, vectors.shape[1] - self.arrays["user_vectors"].shape[1] :] = self.arrays[
            "user_vectors"
        ][users]

        if self.dated:
            # What has no date, such as a visitor's like, is taken to be from today.
            ages = np.fmax(self.notes["present"] - used.days, 0) / np.float32(
                self.notes["median_age"]
            )
            newest, oldest = np.full(count, np.inf, np.float32), np.zeros(count, np.float32)
            np.minimum.at(newest, used.owners, ages)
            np.maximum.at(oldest, used.owners, ages)
            newest = np.minimum(newest, oldest)
            recent = np.exp((newest[used.owners] - ages) / RECENCY)
            weights[entries, 1] = recent / np.sqrt(np.bincount(used.owners, recent**2))[used.owners]
            facts[2:] = np.log(newest + 0.01), np.log(oldest - newest + 0.01)
            periods = self.blocks["same_period"].start + np.searchsorted(
                self.arrays["period_edges"], used.days
            )
            vectors[entries, periods] = 1 / lengths[used.owners]
        return Query(histories, np.append(own, len(sources)), sources, weights, vectors, facts)

    def shortlists(
        self, query: Query, size: int, tail_scores: Floats | None = None
    ) -> tuple[Ints, Floats]:
        """Each user's candidates, padded with -1, and the least shortlisting value among them."""
        count, arrays = len(query.histories), self.arrays
        chosen, cutoffs = (
            np.full((count, min(size, self.item_count)), -1, np.int32),
            np.empty(count, np.float32),
        )
        kernels.draw_shortlists(
            query.starts,
            query.sources,
            query.weights,
            query.histories.starts,
            query.histories.items,
            arrays["first_starts"],
            arrays["first_items"],
            arrays["first_values"],
            arrays["prior"],
            arrays["by_prior"],
            chosen,
            cutoffs,
            np.empty((0, 0), np.float32) if tail_scores is None else tail_scores,
        )
        return chosen, cutoffs

    def values(self, query: Query, candidates: Ints) -> Floats:
        """`[signal, user, candidate]`, as the network reads them."""
        values = np.zeros((len(self.names), *candidates.shape), np.float32)
        personal = values[: self.personal_count]
        self._sum(
            query.starts,
            query,
            np.add.reduceat(query.vectors, query.starts[:-1]),
            candidates,
            personal,
        )
        np.arcsinh(personal, out=personal)
        self.arrays["item_facts"].take(
            candidates, axis=1, out=values[self.personal_count : len(self.kinds)], mode="wrap"
        )
        values[len(self.kinds) :] = query.facts[:, :, None]
        return values

    def shares(self, query: Query, items: Ints) -> Floats:
        """`[signal, source, item]`: one user's personal `values`, split as their raw sums are."""
        count = len(query.sources)
        raw = np.zeros((self.personal_count, count, len(items)), np.float32)
        self._sum(np.arange(count + 1), query, query.vectors, np.tile(items, (count, 1)), raw)
        sums = raw.sum(axis=1, keepdims=True)
        return np.asarray(
            raw * np.divide(np.arcsinh(sums), sums, out=np.ones_like(sums), where=sums != 0)
        )

    def _sum(
        self, starts: Starts, query: Query, vectors: Floats, candidates: Ints, out: Floats
    ) -> None:
        arrays = self.arrays
        kernels.sum_tables(
            starts,
            query.sources,
            query.weights,
            arrays["table_starts"],
            arrays["table_items"],
            arrays["table_values"],
            self.signal_of,
            self.item_count,
            candidates,
            out,
        )
        # A few users at a time, so that their candidates' vectors stay in the processor's cache.
        products = out[self.personal_count - len(self.blocks) :].transpose(1, 2, 0)
        step = max(1, 800 // max(candidates.shape[1], 1))
        by_block = vectors[:, :, None] * self._all_blocks
        for first in range(0, len(candidates), step):
            rows = slice(first, first + step)
            products[rows] = arrays["item_vectors"].take(candidates[rows], axis=0) @ by_block[rows]

    @cached_property
    def _all_blocks(self) -> Floats:
        """For each dimension, a 1 in the column of the vector that it belongs to."""
        return np.repeat(
            np.eye(len(self.blocks), dtype=np.float32), [*self.notes["vectors"].values()], axis=0
        )

    @cached_property
    def _history_blocks(self) -> Floats:
        width = sum(
            w for name, w in self.notes["vectors"].items() if name in layout.HISTORY_VECTORS
        )
        return self._all_blocks[:width]


def _latest(histories: Histories) -> Histories:
    if histories.lengths.max(initial=0) <= LONGEST_HISTORY:
        return histories
    # Undated histories are thinned evenly, by a hash of the item.
    scrambled = histories.items.astype(np.uint32) * np.uint32(2654435761)
    order = np.lexsort((scrambled, np.nan_to_num(histories.days, nan=np.inf), histories.owners))
    kept = np.empty(len(order), bool)
    kept[order] = histories.starts[1:][histories.owners] - np.arange(len(order)) <= LONGEST_HISTORY
    return histories.where(kept)

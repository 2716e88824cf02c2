"""Split users' scores into parts that name a kind of reason, and an item of their history."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from whyrec.models.base import Contributions, Part
from whyrec.models.blend.kernels import Batch, Floats, Ints
from whyrec.models.blend.scoring import NetworkScorer, Scored
from whyrec.ranking.histories import Histories, pair_keys

# What a new item's reasons become. Its record is borrowed, so nothing may be said of its buyers.
BORROWED = {"similar_item": "related_item", "similar_reviews": "related_item"}
NEW_ITEM = "new_item"
REMEMBERED_PARTS = 100_000


class Attribution:
    def __init__(self, scorer: NetworkScorer) -> None:
        self._scorer, lookup = scorer, scorer.lookup
        self._signals = signals = [each for each in lookup.signals if each.form != "user_fact"]
        by_source = np.array([each.form in ("table", "vectors") for each in signals])
        reasons = np.array([each.reason for each in signals])
        self._pairwise = list(dict.fromkeys([*reasons[by_source].tolist(), "related_item"]))
        opposites = [each.opposite for each in signals if each.opposite]
        self._general = list(
            dict.fromkeys(
                [*reasons[~by_source].tolist(), *opposites, "taste", NEW_ITEM, "long_shot"]
            )
        )
        self._general_parts = [*map(Part, self._general)]
        self._to_pairwise = ((np.array(self._pairwise)[:, None] == reasons) & by_source).astype("f")
        self._to_general = ((np.array(self._general)[:, None] == reasons) & ~by_source).astype("f")
        facts = lookup.plan.item_facts[:-1]
        # Being little known can raise a score too, and must not be worded as being popular.
        self._opposites = [
            (
                self._general.index(each.reason),
                self._general.index(each.opposite),
                fact <= fact.mean(),
            )
            for each, fact in zip(signals[lookup.personal_count :], facts.T, strict=True)
            if each.opposite
        ]
        self._about_buyers = [
            self._general.index(kind)
            for kind in {*opposites, *reasons[lookup.personal_count :].tolist(), "same_period"}
            if kind in self._general
        ]

    def split(self, scored: Scored, items: Ints) -> Contributions:
        """The scores of the one user in `scored`."""
        distinct, places = np.unique(items, return_inverse=True)
        [(parts, values)] = self._split_rows(scored, distinct[None])
        return Contributions(parts, values[places])

    def split_lists(self, histories: Histories, lists: Sequence[Ints]) -> list[Contributions]:
        """Many users' scores at once, each for their own list of distinct items."""
        items = np.full((len(lists), max(map(len, lists))), -1, np.int32)
        for row, own in zip(items, lists, strict=True):
            row[: len(own)] = own
        splits = zip(self._split_rows(self._scorer.work_out(histories), items), lists, strict=True)
        return [Contributions(parts, values[: len(own)]) for (parts, values), own in splits]

    def _split_rows(self, scored: Scored, items: Ints) -> list[Contributions]:
        """`items` has a row of distinct items for each user, which -1 may pad."""
        batch, general = scored.batch, self._general
        used = np.flatnonzero(batch.weights[:, : len(self._scorer.lookup.weightings)].any(axis=1))
        owners, users = scored.sources.owners[used], np.arange(len(items))[:, None]
        keys, wanted = (pair_keys(users, each + 1) for each in (scored.candidates, items))
        slots = np.minimum(np.searchsorted(keys.ravel(), wanted), keys.size - 1)
        listed = keys.take(slots) == wanted
        # These are `[kind, source, item]` and `[kind, user, item]`.
        of_pairs, of_all = self._split_listed(scored, used, np.where(listed, items, -1), slots)
        of_pairs *= listed[owners]
        of_all *= listed
        for user in np.flatnonzero(~listed.all(axis=1)).tolist():
            own, tail = np.flatnonzero(owners == user), ~listed[user]
            related, prior = self._split_tail(scored, user, used[own], items[user, tail])
            of_pairs[self._pairwise.index("related_item")][np.ix_(own, tail)] = related
            of_all[general.index("popular"), user, tail] = prior
            of_all[general.index("long_shot"), user, tail] = scored.floors[user]
        for kind, opposite, is_low in self._opposites:
            _move(of_all, kind, opposite, is_low[items])
        if (is_new := self._scorer.unproven[items] < 0).any():
            for kind in self._about_buyers:
                _move(of_all, kind, general.index(NEW_ITEM), is_new)
            for name in BORROWED.keys() & self._pairwise:
                kind, borrowed = map(self._pairwise.index, (name, BORROWED[name]))
                _move(of_pairs, kind, borrowed, is_new[owners])
        # An item that the user disliked shows their field of interest, but is no reason to name.
        if (is_disliked := scored.sources.is_disliked[used]).any():
            hidden = np.outer(np.array(self._pairwise) != "disliked_item", is_disliked)
            np.add.at(of_all[general.index("taste")], owners[hidden.nonzero()[1]], of_pairs[hidden])
            of_pairs[hidden] = 0

        places, kinds = np.nonzero(of_pairs.any(axis=2).T)
        names = map(self._pairwise.__getitem__, kinds.tolist())
        parts = list(map(_part, names, batch.items[used[places]].tolist()))
        values, ends = (
            of_pairs[kinds, places],
            np.searchsorted(owners[places], np.arange(len(items) + 1)),
        )
        return [
            Contributions(
                parts[first:stop] + self._general_parts,
                np.concatenate([values[first:stop], of_all[:, user]]).T,
            )
            for user, (first, stop) in enumerate(pairwise(ends.tolist()))
        ]

    def _split_listed(
        self, scored: Scored, used: NDArray[np.int64], items: Ints, slots: NDArray[np.int64]
    ) -> tuple[Floats, Floats]:
        """Each signal's effect, from an item that is typical and that nothing ties to the user.

        `slots` are the items' places among all the users' candidates.
        """
        networks, named, owners = (
            self._scorer.networks,
            len(self._signals),
            scored.sources.owners[used],
        )
        typical = np.full((len(items), 1), -1, np.int32)
        found = self._scorer.lookup.values(scored.batch, np.hstack([typical, items])).swapaxes(0, 1)
        values = found[:, :, 1:].reshape(len(found), -1)
        baseline = found[:, :, 0].repeat(items.shape[1], axis=1)
        slopes, unproven = networks[0].slopes(values, baseline), self._scorer.unproven[items]
        if len(networks) > 1:
            # The score lies between the two networks' lifts, and their slopes are mixed to match.
            first, second = (lifts.take(slots) for lifts in scored.lifts)
            moved, gap = scored.scores.take(slots) - unproven - first, second - first
            toward_second = np.divide(moved, gap, out=np.zeros_like(gap), where=gap != 0).clip(0, 1)
            slopes += toward_second.ravel() * (networks[1].slopes(values, baseline) - slopes)
        effects = (slopes * (values - baseline))[:named]
        of_all = (self._to_general @ effects).reshape(-1, *items.shape)
        of_all[self._general.index(NEW_ITEM)] = unproven

        terms = self._terms(scored.batch, used, items[owners])[:, :named]
        totals = np.zeros((len(items), named, items.shape[1]), np.float32)
        present, firsts = np.unique(owners, return_index=True)
        totals[present] = np.add.reduceat(terms, firsts)
        by_user = effects.reshape(named, *items.shape).swapaxes(0, 1)
        scales = np.divide(by_user, totals, out=np.zeros_like(totals), where=np.abs(totals) > 1e-7)
        return (self._to_pairwise @ (terms * scales[owners])).swapaxes(0, 1), of_all

    def _terms(self, batch: Batch, used: NDArray[np.int64], items: Ints) -> Floats:
        """`[source, signal, item]`: each source is scored as a user of its own, before damping."""
        apart = Batch(
            np.arange(len(used) + 1),
            batch.items[used],
            batch.periods[used],
            batch.weights[used],
            np.full(len(used), -1, np.int32),
            np.zeros((len(used), batch.facts.shape[1]), np.float32),
        )
        return self._scorer.lookup.values(apart, items, is_damped=False)

    def _split_tail(
        self, scored: Scored, user: int, used: NDArray[np.int64], items: Ints
    ) -> tuple[Floats, Floats]:
        """The terms of one user's first score, over the cutoff: `[source, item]`, and the prior."""
        lookup, sources = self._scorer.lookup, scored.sources
        table, (weights, bonuses) = lookup.index.rows("first"), lookup.first_weights(sources)
        terms = np.zeros((len(used), len(items)), np.float32)
        for place, source in enumerate(used):
            row = slice(*table.starts[sources.items[source] :][:2])
            terms[place] = weights[source] * (
                (items[:, None] == table.items[row]) @ table.values[row]
            )
        terms *= ~np.isin(items, sources.items[(bonuses < 0) & (sources.owners == user)])
        prior = lookup.index.arrays["prior"][items]
        scales = 1 / np.maximum(terms.sum(axis=0) + prior, scored.cutoffs[user])
        return terms * scales, prior * scales


@lru_cache(REMEMBERED_PARTS)
def _part(kind: str, item: int) -> Part:
    return Part(kind, item)


def _move(values: Floats, source: int, target: int, which: NDArray[np.bool_]) -> None:
    moved = values[source] * which
    values[source] -= moved
    values[target] += moved

"""Split one user's scores into parts that name a kind of reason, and an item of their history."""

import numpy as np
from numpy.typing import NDArray

from whyrec.models.base import Contributions, Part
from whyrec.models.blend.kernels import Batch, Floats, Ints
from whyrec.models.blend.scoring import NetworkScorer, Scored

# What a new item's reasons become. Its record is borrowed, so nothing may be said of its buyers.
BORROWED = {"similar_item": "related_item", "similar_reviews": "related_item"}
NEW_ITEM = "new_item"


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
        batch, general = scored.batch, self._general
        used = np.flatnonzero(batch.weights[:, : len(self._scorer.lookup.weightings)].any(axis=1))
        of_pairs = np.zeros((len(self._pairwise), len(used), len(items)), np.float32)
        of_all = np.zeros((len(general), len(items)), np.float32)
        slots = np.minimum(
            np.searchsorted(scored.candidates[0], items), scored.candidates.shape[1] - 1
        )
        listed = scored.candidates[0, slots] == items
        if listed.any():
            of_pairs[:, :, listed], of_all[:, listed] = self._split_listed(
                scored, used, slots[listed]
            )
        if not listed.all():
            related, prior = self._split_tail(scored, used, items[~listed])
            of_pairs[self._pairwise.index("related_item")][:, ~listed] = related
            of_all[general.index("popular"), ~listed] = prior
            of_all[general.index("long_shot"), ~listed] = scored.floors[0]
        for kind, opposite, is_low in self._opposites:
            _move(of_all, kind, opposite, is_low[items])
        if (is_new := self._scorer.unproven[items] < 0).any():
            for kind in self._about_buyers:
                _move(of_all, kind, general.index(NEW_ITEM), is_new)
            for name in BORROWED.keys() & self._pairwise:
                _move(
                    of_pairs,
                    self._pairwise.index(name),
                    self._pairwise.index(BORROWED[name]),
                    is_new,
                )
        # An item that the user disliked shows their field of interest, but is no reason to name.
        if (is_disliked := scored.sources.is_disliked[used]).any():
            hidden = np.outer(np.array(self._pairwise) != "disliked_item", is_disliked)
            of_all[general.index("taste")] += of_pairs[hidden].sum(axis=0)
            of_pairs[hidden] = 0
        kinds, places = np.nonzero(of_pairs.any(axis=2))
        sources = batch.items[used][places].tolist()
        parts = [
            Part(self._pairwise[kind], item)
            for kind, item in zip(kinds.tolist(), sources, strict=True)
        ]
        return Contributions(
            [*parts, *map(Part, general)], np.vstack([of_pairs[kinds, places], of_all]).T
        )

    def _split_listed(
        self, scored: Scored, used: NDArray[np.int64], slots: Ints
    ) -> tuple[Floats, Floats]:
        """Each signal's effect, from an item that is typical and that nothing ties to the user."""
        networks, named, items = (
            self._scorer.networks,
            len(self._signals),
            scored.candidates[0, slots],
        )
        values, baseline = scored.values[:, slots], scored.values[:, :1]
        slopes, unproven = networks[0].slopes(values, baseline), self._scorer.unproven[items]
        if len(networks) > 1:
            # The score lies between the two networks' lifts, and their slopes are mixed to match.
            first, second = scored.lifts[:, 0, slots]
            moved, gap = scored.scores[0, slots] - unproven - first, second - first
            toward_second = np.divide(moved, gap, out=np.zeros_like(gap), where=gap != 0).clip(0, 1)
            slopes += toward_second * (networks[1].slopes(values, baseline) - slopes)
        effects = (slopes * (values - baseline))[:named]
        terms = self._terms(scored.batch, used, items)[:, :named]
        totals = terms.sum(axis=0)
        terms *= np.divide(effects, totals, out=np.zeros_like(totals), where=np.abs(totals) > 1e-7)
        of_all = self._to_general @ effects
        of_all[self._general.index(NEW_ITEM)] = unproven
        return (self._to_pairwise @ terms).transpose(1, 0, 2), of_all

    def _terms(self, batch: Batch, used: NDArray[np.int64], items: Ints) -> Floats:
        """`[source, signal, item]`: each source is scored as a user of its own, before damping."""
        distinct, places = np.unique(items, return_inverse=True)
        apart = Batch(
            np.arange(len(used) + 1),
            batch.items[used],
            batch.periods[used],
            batch.weights[used],
            np.full(len(used), -1, np.int32),
            batch.facts.repeat(len(used), axis=0),
        )
        candidates = np.tile(distinct, (len(used), 1))
        return self._scorer.lookup.values(apart, candidates, is_damped=False)[:, :, places]

    def _split_tail(
        self, scored: Scored, used: NDArray[np.int64], items: Ints
    ) -> tuple[Floats, Floats]:
        """The terms of the first score, over the cutoff: `[source, item]`, and the prior."""
        lookup, sources = self._scorer.lookup, scored.sources
        table, (weights, bonuses) = lookup.index.rows("first"), lookup.first_weights(sources)
        terms = np.zeros((len(used), len(items)), np.float32)
        for place, source in enumerate(used):
            row = slice(*table.starts[sources.items[source] :][:2])
            terms[place] = weights[source] * (
                (items[:, None] == table.items[row]) @ table.values[row]
            )
        terms *= ~np.isin(items, sources.items[bonuses < 0])
        prior = lookup.index.arrays["prior"][items]
        scales = 1 / np.maximum(terms.sum(axis=0) + prior, scored.cutoffs[0])
        return terms * scales, prior * scales


def _move(values: Floats, source: int, target: int, which: NDArray[np.bool_]) -> None:
    moved = values[source] * which
    values[source] -= moved
    values[target] += moved

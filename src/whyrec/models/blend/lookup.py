"""Draw up users' shortlists, and find one slot's signals for the candidates."""

from collections.abc import Sequence
from typing import NamedTuple, get_args

import numpy as np

from whyrec.models.base import Slot
from whyrec.models.blend import demand, kernels, sources
from whyrec.models.blend.actions import Actions
from whyrec.models.blend.index import LEAST_TERM, Index
from whyrec.models.blend.kernels import Batch, Floats, Ints, SignalPlan
from whyrec.models.blend.signals import DECLARED, WEIGHTINGS, Form, Signal
from whyrec.models.blend.sources import Sources

# A bonus to the first score that no table reaches, for items that are sure to be candidates.
SURE = 1e6
_NO_NETWORKS = np.empty((0, 0, 0), np.float32), np.empty((0, 0), np.float32)


class Shortlists(NamedTuple):
    items: Ints
    """Padded with -1."""
    first_scores: Floats


class Lookup:
    def __init__(self, index: Index, slot: Slot, signals: Sequence[Signal], shortlist: int) -> None:
        self.index, self.slot, self.signals = index, slot, signals
        # The shortlist for buying again is longer, to make room for the customer's own items.
        extra = sources.MOST_OWNED // 2 if slot == "again" else 0
        self.size = min(shortlist + extra, index.item_count)
        self.personal_count = len(signals) - len(self._of("item_fact", "user_fact"))
        """The first signals depend on both the user and the item."""
        self.weightings = list(dict.fromkeys(each.weighting for each in signals if each.weighting))
        builders = {each.name: each.build for each in DECLARED}
        self._columns = [WEIGHTINGS[name].weigh for name in self.weightings]
        self._columns += [builders[each.source] for each in self._of("own_fact")]
        self._user_facts = [builders[each.source] for each in self._of("user_fact")]
        self._has_periods = bool(self._of("period_vectors"))
        self.plan = self._plan()

    def _of(self, *forms: Form) -> list[Signal]:
        return [signal for signal in self.signals if signal.form in forms]

    def _plan(self) -> SignalPlan:
        index, layout = self.index, self.index.layout
        tables = [layout["tables"].index(each.source) for each in self._of("table")]
        spans = [
            (*layout["vectors"][each.source], each.form == "period_vectors")
            for each in self._of("vectors", "period_vectors")
        ]
        forms = [get_args(Form).index(each.form) for each in self.signals]
        user_tables = [each.source for each in self._of("user_table")]
        if (
            forms != sorted(forms)
            or tables != sorted(tables)
            or user_tables not in ([], layout["user_tables"])
            or any(stop - first != demand.PERIODS for first, stop, by_period in spans if by_period)
        ):
            raise ValueError("its signals do not match its tables")
        own = [each.source for each in self._of("own_fact")]
        names = [*self.weightings, *own]
        keys = [each.weighting or each.source for each in self.signals]
        return SignalPlan(
            index.rows("table"),
            index.rows("user_table"),
            np.searchsorted(tables, np.arange(len(layout["tables"]) + 1)).astype(np.int32),
            len(user_tables),
            np.array([names.index(key) if key in names else 0 for key in keys], np.int32),
            index.arrays["vectors"],
            np.array(spans, np.int32).reshape(-1, 3),
            len(own),
            self._item_facts(),
        )

    def _item_facts(self) -> Floats:
        """With a last row for the typical item, which is the average of the most wanted ones."""
        arrays, signals = self.index.arrays, self._of("item_fact")
        columns = [self.index.layout["item_facts"].index(each.source) for each in signals]
        facts = arrays["item_facts"][:, columns]
        typical = facts[arrays["by_prior"][: self.size]].mean(axis=0)
        typical[[each.is_fixed for each in signals]] = 0
        return np.ascontiguousarray(np.vstack([facts, typical]))

    def sources(self, actions: Actions) -> Sources:
        found = Sources(actions, self.index.statistics)
        if found.items.view(np.uint32).max(initial=0) >= self.index.item_count:
            raise IndexError("A history holds an item that the model does not have.")
        return found

    def batch(self, found: Sources) -> Batch:
        weights = np.empty((len(found.items), len(self._columns)), np.float32)
        facts = np.empty((len(found.users), len(self._user_facts)), np.float32)
        for table, builders in ((weights, self._columns), (facts, self._user_facts)):
            for column, build in enumerate(builders):
                table[:, column] = build(found)
        periods = np.zeros(len(found.items), np.int32)
        if self._has_periods:
            periods[found.owning_sources] = demand.periods_of(
                found.statistics.calendar, found.owning.days
            )
        users = np.where(found.users < self.index.user_count, found.users, -1).astype(np.int32)
        return Batch(found.starts, found.items, periods, weights, users, facts)

    def first_weights(self, found: Sources) -> tuple[Floats, Floats]:
        """For the first score: each source's weight, and its own bonus, or -1 to leave it out."""
        weights = sources.whole(found)
        if "recent" in self.weightings:
            weights = 0.5 * weights + 0.6 * sources.recent(found)
        bonuses = np.where(sources.is_looked_up(found), SURE, LEAST_TERM)
        if self.slot != "again":
            bonuses[found.is_owned] = -1
        return weights.astype(np.float32), bonuses.astype(np.float32)

    def shortlists(self, found: Sources, all_scores: Floats | None = None) -> Shortlists:
        shape = len(found.users), self.size
        drawn = Shortlists(np.full(shape, -1, np.int32), np.zeros(shape, np.float32))
        kernels.draw_shortlists(
            found.starts,
            found.items,
            *self.first_weights(found),
            self.index.rows("first"),
            self.index.arrays["prior"],
            self.index.arrays["by_prior"],
            *drawn,
            np.empty((0, 0), np.float32) if all_scores is None else all_scores,
        )
        return drawn

    def values(self, batch: Batch, candidates: Ints, *, is_damped: bool = True) -> Floats:
        """`[user, signal, candidate]`."""
        values = np.empty((len(candidates), len(self.signals), candidates.shape[1]), np.float32)
        kernels.score_candidates(
            batch, self.plan, candidates, is_damped, *_NO_NETWORKS, values, _NO_NETWORKS[0]
        )
        return values

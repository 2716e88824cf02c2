"""The packed tables, vectors and facts, and the lookup of one slot's signals in them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from whyrec.models.base import Arrays, Slot
from whyrec.models.blend import demand, kernels, sources
from whyrec.models.blend.actions import Actions
from whyrec.models.blend.kernels import Batch, Floats, Ints, Plan, Rows
from whyrec.models.blend.signals import DECLARED, WEIGHTINGS, Signal
from whyrec.models.blend.sources import Background, Sources

# The shortlisting table has no entry so small that a weight could round it to 0.
LEAST_TERM = np.float32(1e-20)
# A bonus to the first score that no table reaches, for items that are sure to be candidates.
SURE = 1e6
_NO_NETWORKS = np.empty((0, 0, 0), np.float32), np.empty((0, 0), np.float32)


class Index:
    """`layout` names the tables, vectors and item facts in `arrays`."""

    def __init__(self, arrays: Arrays, layout: dict[str, Any]) -> None:
        self.arrays, self.layout = arrays, layout
        self.item_count = len(arrays["prior"])
        self.background = Background(*(arrays[name] for name in Background._fields))

    def rows(self, name: str) -> Rows:
        return Rows(*(self.arrays[f"{name}_{part}"] for part in Rows._fields))

    @property
    def user_count(self) -> int:
        """How many users have rows of their own."""
        return (len(self.arrays["user_table_starts"]) - 1) // max(
            len(self.layout["user_tables"]), 1
        )

    def check_bounds(self) -> None:
        """The compiled loops trust their indices, so a model from a file is checked first."""
        count, layout, arrays = self.item_count, self.layout, self.arrays
        row_counts = {
            "first": count,
            "likeness": count,
            "table": count * len(layout["tables"]),
            "user_table": self.user_count * len(layout["user_tables"]),
        }
        width = arrays["vectors"].shape[1]
        is_sound = (
            all(_holds(self.rows(name), rows, count) for name, rows in row_counts.items())
            and arrays["first_values"].min(initial=1) >= LEAST_TERM
            and np.array_equal(np.sort(arrays["by_prior"]), np.arange(count))
            and arrays["item_facts"].shape == (count, len(layout["item_facts"]))
            and len(arrays["vectors"]) == count + 1
            and all(0 <= first <= stop <= width for first, stop in layout["vectors"].values())
        )
        if not is_sound:
            raise ValueError("its tables point outside themselves")


class Shortlists(NamedTuple):
    items: Ints
    """Padded with -1."""
    first_scores: Floats


class Lookup:
    """Finds these signals for users and their candidates."""

    def __init__(self, index: Index, slot: Slot, signals: Sequence[Signal], shortlist: int) -> None:
        self.index, self.slot, self.signals = index, slot, signals
        extra = sources.MOST_OWNED // 2 if slot == "again" else 0
        self.size = min(shortlist + extra, index.item_count)
        layout, builders = index.layout, {each.name: each.build for each in DECLARED}

        def of(*forms: str) -> list[Signal]:
            return [signal for signal in signals if signal.form in forms]

        tables, vectors = of("table"), of("vectors", "period_vectors")
        weightings = list(dict.fromkeys(str(each.weighting) for each in tables + vectors))
        own = [each.source for each in of("own_fact")]
        self._columns = [WEIGHTINGS[name].weigh for name in weightings] + [builders[n] for n in own]
        self._user_facts = [builders[each.source] for each in of("user_fact")]
        self.weighting_count = len(weightings)
        self._has_periods = bool(of("period_vectors"))
        self._is_timed = "recent" in weightings
        self.personal_count = len(signals) - len(of("item_fact", "user_fact"))
        """The first signals depend on both the user and the item."""
        columns = [weightings.index(s.weighting) if s.weighting else 0 for s in signals]
        columns[self.personal_count - len(own) : self.personal_count] = range(
            len(weightings), len(self._columns)
        )
        numbers = [layout["tables"].index(each.source) for each in tables]
        spans = [[*layout["vectors"][v.source], v.form == "period_vectors"] for v in vectors]
        facts = [layout["item_facts"].index(each.source) for each in of("item_fact")]
        item_facts = index.arrays["item_facts"][:, facts]
        typical = item_facts[index.arrays["by_prior"][: self.size]].mean(axis=0)
        typical[[each.is_fixed for each in of("item_fact")]] = 0
        is_in_order = of("table", "user_table") + vectors + of("own_fact") + of("item_fact") + of(
            "user_fact"
        ) == list(signals)
        if (
            not is_in_order
            or numbers != sorted(numbers)
            or len(of("user_table")) > len(layout["user_tables"])
            or any(
                is_by_period and stop - first != demand.PERIODS
                for first, stop, is_by_period in spans
            )
        ):
            raise ValueError("its signals do not match its tables")
        self.plan = Plan(
            index.rows("table"),
            index.rows("user_table"),
            np.searchsorted(numbers, np.arange(len(layout["tables"]) + 1)).astype(np.int32),
            len(layout["user_tables"]),
            len(of("user_table")),
            np.array(columns, np.int32),
            index.arrays["vectors"],
            np.array(spans, np.int32).reshape(-1, 3),
            len(own),
            np.ascontiguousarray(np.vstack([item_facts, typical])),
        )

    def sources(self, actions: Actions) -> Sources:
        found = Sources(actions, self.index.background)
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
                found.background.calendar, found.owning.days
            )
        users = np.where(found.users < self.index.user_count, found.users, -1).astype(np.int32)
        return Batch(found.starts, found.items, periods, weights, users, facts)

    def first_weights(self, found: Sources) -> tuple[Floats, Floats]:
        """For the first score: each source's weight, and its own bonus, or -1 to leave it out."""
        weights = sources.whole(found)
        if self._is_timed:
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


def _holds(rows: Rows, row_count: int, item_count: int) -> bool:
    starts, items, values = rows
    lengths = np.diff(starts)
    return bool(
        len(lengths) == row_count
        and starts[0] == 0
        and starts[-1] == len(items) == len(values)
        and 0 <= lengths.min(initial=0) <= lengths.max(initial=0) <= item_count
        and items.view(np.uint32).max(initial=0) < item_count
    )

"""The packed tables, vectors and facts that every slot's signals are looked up in."""

from typing import Any

import numpy as np

from whyrec.models.base import Arrays
from whyrec.models.blend.kernels import Rows
from whyrec.models.blend.sources import ShopStatistics

# The shortlisting table has no entry so small that a weight could round it to 0.
LEAST_TERM = np.float32(1e-20)


class Index:
    """`layout` names the tables, vectors and item facts in `arrays`."""

    def __init__(self, arrays: Arrays, layout: dict[str, Any]) -> None:
        self.arrays, self.layout = arrays, layout
        self.item_count = len(arrays["demand"])
        self.statistics = ShopStatistics(*(arrays[name] for name in ShopStatistics._fields))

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
            and len(arrays["prior"]) == count
            and np.array_equal(np.sort(arrays["by_prior"]), np.arange(count))
            and arrays["item_facts"].shape == (count, len(layout["item_facts"]))
            and len(arrays["vectors"]) == count + 1
            and all(0 <= first <= stop <= width for first, stop in layout["vectors"].values())
        )
        if not is_sound:
            raise ValueError("its tables point outside themselves")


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

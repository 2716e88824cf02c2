"""Pack signals into the few arrays that scoring reads."""

from dataclasses import dataclass, field
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, eye_array

from whyrec.models.base import Arrays
from whyrec.models.blend import layout
from whyrec.models.blend.kernels import Floats, Ints, Starts, Table
from whyrec.models.blend.signals import LEAST_TERM, Signals
from whyrec.models.neighbours import Parts, exact_product, parts_of
from whyrec.models.training_data import TrainingData

Vectors = NDArray[np.floating]
Numbers = NDArray[np.uint8]


@dataclass
class Found:
    """Signals by name, as they are worked out."""

    row_length: int
    tables: dict[str, csr_array] = field(default_factory=dict)
    item_vectors: dict[str, Vectors] = field(default_factory=dict)
    user_vectors: list[Vectors] = field(default_factory=list)
    item_facts: dict[str, Vectors] = field(default_factory=dict)
    profiles: list[csr_array] = field(default_factory=list)
    """Unit vectors of items' text and attributes."""
    arrays: Arrays = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=lambda: {"weightings": [""]})


def pack(found: Found, data: TrainingData) -> Signals:
    items, users = data.item_count, data.user_count + 1
    # Each table is scaled to entries of typical size 1, so that one set of weights suits them all.
    tables = {name: found.tables[name] for name in layout.TABLES if name in found.tables}
    for table in tables.values():
        table.data /= np.sqrt(table.data @ table.data / max(table.nnz, 1)) + 1e-20
    vectors = {
        name: found.item_vectors[name] for name in layout.VECTORS if name in found.item_vectors
    }
    rows, numbers = _joined(tables, items, users)
    weights = np.array([layout.TABLES[name][1] for name in tables], np.float32)
    terms = weights[numbers]
    terms *= rows.values
    weighted = csr_array((terms, rows.items, rows.starts.astype(np.int32)), (items + users, items))
    arrays = found.arrays | _shortlisting(found, weighted) | _named("table", rows)
    arrays["table_numbers"] = numbers
    arrays["item_vectors"] = np.hstack([np.zeros((items, 0)), *vectors.values()], dtype=np.float32)
    arrays["user_vectors"] = np.pad(
        np.hstack([np.zeros((users - 1, 0)), *found.user_vectors], dtype=np.float32),
        ((0, 1), (0, 0)),
    )
    arrays["item_facts"] = np.stack([*found.item_facts.values()], 1, dtype=np.float32)
    widths = {name: each.shape[1] for name, each in vectors.items()}
    return Signals(
        arrays,
        found.notes | {"tables": [*tables], "vectors": widths, "item_facts": [*found.item_facts]},
    )


def _shortlisting(found: Found, weighted: csr_array) -> Arrays:
    """One table and a prior, for a first score of (weighted sum of the tables + 0.3) x demand."""
    counts = np.expm1(found.item_facts["popularity"])
    demand = (1 + counts) ** 0.4 * np.exp(found.arrays["bad_rating"])
    if "trend_medium" in found.item_facts:
        demand *= np.sqrt(
            0.2 + 0.5 * counts / counts.mean() + 0.7 * np.exp(found.item_facts["trend_medium"])
        )
    demand = demand.astype(np.float32)
    item_rows = eye_array(len(counts), weighted.shape[0], format="csr")
    table = exact_product(item_rows, weighted, 3 * found.row_length, worth=demand)
    table.data *= demand[table.indices]
    table.data += LEAST_TERM
    table.resize(weighted.shape)
    return _named("first", Table(*parts_of(table))) | {
        "prior": 0.3 * demand,
        "by_prior": np.argsort(-demand, kind="stable").astype(np.int32),
    }


def _joined(tables: dict[str, csr_array], items: int, users: int) -> tuple[Table, Numbers]:
    """A row for each item and then each user, with its entries of all tables, and their tables."""
    firsts = [items if name in layout.USER_TABLES else 0 for name in tables]
    lengths = np.zeros(items + users, np.int64)
    for first, table in zip(firsts, tables.values(), strict=True):
        lengths[first : first + table.shape[0]] += np.diff(table.indptr)
    starts = np.r_[0, np.cumsum(lengths)]
    columns, values, numbers = (np.empty(starts[-1], t) for t in (np.int32, np.float32, np.uint8))
    ends = starts[:-1].copy()
    for number, (first, table) in enumerate(zip(firsts, tables.values(), strict=True)):
        _append_rows(parts_of(table), number, ends[first:], columns, values, numbers)
    return Table(starts, columns, values), numbers


@numba.njit(cache=True, nogil=True)
def _append_rows(
    table: Parts, number: int, ends: Starts, columns: Ints, values: Floats, numbers: Numbers
) -> None:
    starts, own_columns, own_values = table
    for row in range(len(starts) - 1):
        for entry in range(starts[row], starts[row + 1]):
            at = ends[row] + entry - starts[row]
            columns[at], values[at], numbers[at] = own_columns[entry], own_values[entry], number
        ends[row] += starts[row + 1] - starts[row]


def _named(name: str, table: Table) -> Arrays:
    return {f"{name}_{part}": array for part, array in table._asdict().items()}

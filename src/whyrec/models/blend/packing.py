"""Build the declared signals, and pack them into the few arrays that scoring reads."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from whyrec.compiling import compiled
from whyrec.models.blend import choices, demand
from whyrec.models.blend.index import Index
from whyrec.models.blend.kernels import Floats, Ints, Rows, Starts
from whyrec.models.blend.newcomers import Newcomers
from whyrec.models.blend.signals import Declaration, Form, declared_for
from whyrec.models.blend.training_set import TrainingSet, is_known, owner_counts
from whyrec.models.neighbours import Parts, parts_of, product, strongest

LIKENESS_LENGTH = 100


def build_index(training: TrainingSet, *, is_final: bool) -> Index:
    """Build every signal's data. Only the final index covers new items and item similarity.

    It lacks the table for the first score, which `shortlisting` adds.
    """
    declared, count = declared_for(training.has), training.item_count
    newcomers = Newcomers(training, are_served=is_final)

    def of(*forms: Form) -> list[Declaration]:
        return [each for each in declared if each.form in forms]

    tables = [newcomers.in_table(each.build(training)) for each in of("table")]
    vectors = {
        each.name: newcomers.in_vectors(each.build(training))
        for each in of("vectors", "period_vectors")
    }
    facts = [newcomers.in_fact(each.build(training)) for each in of("item_fact")]
    arrays = demand.statistics(training)._asdict() | {"unproven": newcomers.penalties}
    if is_final:
        arrays |= Rows(*parts_of(_likeness(training, of("table"), tables))).named("likeness")
    user_tables = [each.build(training) for each in of("user_table")]
    arrays |= _interleaved(user_tables).named("user_table")
    arrays["demand"] = _demand(training, newcomers)
    training.memo.clear()
    arrays |= _interleaved(tables).named("table")
    del tables
    arrays["vectors"] = np.pad(
        np.hstack([np.zeros((count, 0)), *vectors.values()], dtype=np.float32), ((0, 1), (0, 0))
    )
    arrays["item_facts"] = np.stack(facts, 1, dtype=np.float32)
    ends = list(accumulate(each.shape[1] for each in vectors.values()))
    layout: dict[str, Any] = {
        form + "s": [each.name for each in of(form)]
        for form in ("table", "user_table", "item_fact")
    }
    layout["vectors"] = {
        name: [end - v.shape[1], end] for (name, v), end in zip(vectors.items(), ends, strict=True)
    }
    return Index(arrays, layout)


def _demand(training: TrainingSet, newcomers: Newcomers) -> Floats:
    """How much each item is wanted. One that a fold has not seen gets 0, and is never drawn."""
    counts = owner_counts(training)
    wanted = (1 + counts) ** (0.4 if "hindsight" in training.has else 0.15)
    if "time" in training.has:
        lately = np.exp(demand.trend(training, 0.015)) + np.exp(demand.trend(training, 0.06))
        ever = 0.5 + counts / max(counts.mean(), 1e-9)
        wanted *= np.sqrt(lately / 2 + ever if "hindsight" in training.has else lately)
    wanted = newcomers.in_fact(wanted * np.exp(-2 * demand.stars_short(training)))
    wanted *= np.exp(newcomers.penalties) if newcomers.are_served else is_known(training)
    return np.asarray(wanted, np.float32)


def _likeness(
    training: TrainingSet, declared: Sequence[Declaration], tables: Iterable[csr_array]
) -> csr_array:
    length = min(LIKENESS_LENGTH, 2 * training.row_length)
    direct = choices.beyond_chance(training)
    near = strongest(direct, 30)
    weighted = [(1.0, direct), (0.7, product(near, near, length))]
    weighted += [
        (each.likeness, t) for each, t in zip(declared, tables, strict=True) if each.likeness
    ]
    total = sum(weight * (table * _scale(table)).arcsinh() for weight, table in weighted)
    return strongest(csr_array(total), length)


def _scale(table: csr_array) -> float:
    """What brings a table's entries to a typical size of 1, so that weights suit every corpus."""
    return float(1 / (np.sqrt(table.data @ table.data / max(table.nnz, 1)) + 1e-20))


def _interleaved(tables: Sequence[csr_array]) -> Rows:
    """The scaled tables' first rows, then their second rows, and so on."""
    lengths = np.array([np.diff(table.indptr) for table in tables], np.int64).T
    starts = np.r_[0, np.cumsum(lengths)]
    rows = Rows(starts, np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32))
    for number, table in enumerate(tables):
        places = starts[number : -1 : len(tables)].copy()
        _copy_rows(parts_of(table), _scale(table), places, rows.items, rows.values)
    return rows


@compiled()
def _copy_rows(table: Parts, scale: float, places: Starts, items: Ints, values: Floats) -> None:
    starts, own_items, own_values = table
    for row in range(len(starts) - 1):
        for entry in range(starts[row], starts[row + 1]):
            place = places[row] + entry - starts[row]
            items[place], values[place] = own_items[entry], scale * own_values[entry]

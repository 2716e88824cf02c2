"""The first score, which draws up shortlists: (a weighted sum of tables + a constant) x demand."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from whyrec.models.blend.index import LEAST_TERM, Index
from whyrec.models.blend.kernels import Floats, Rows
from whyrec.models.blend.network import Network
from whyrec.models.blend.signals import DECLARED, Signal
from whyrec.models.neighbours import exact_product, parts_of

# The constant, beside the rough demand that folds use and beside the learnt demand.
ROUGH_PRIOR, LEARNT_PRIOR = 0.3, 0.55
# The learnt demand is the product of these powers of the network's odds and of the rough demand.
ODDS_POWER, ROUGH_POWER = 0.6, 0.25


def with_rough_demand(index: Index, row_length: int) -> Index:
    return _with_first_table(index, index.arrays["demand"], ROUGH_PRIOR, row_length)


def with_learnt_demand(
    index: Index, network: Network, signals: Sequence[Signal], user_facts: Floats, row_length: int
) -> Index:
    """Take an item's demand from the network's score for a user who has no link to it."""
    values = np.zeros((len(signals), index.item_count), np.float32)
    values[-len(user_facts) :] = user_facts[:, None]
    for row, signal in zip(values, signals, strict=True):
        if signal.form == "item_fact":
            row[:] = index.arrays["item_facts"][:, index.layout["item_facts"].index(signal.source)]
    logits = network(values) + index.arrays["unproven"]
    wanted = np.exp(ODDS_POWER * np.maximum(logits - logits.max(), -20))
    wanted *= index.arrays["demand"] ** ROUGH_POWER
    return _with_first_table(index, wanted, LEARNT_PRIOR, row_length)


def _with_first_table(index: Index, wanted: Floats, prior: float, row_length: int) -> Index:
    by_name, count = {each.name: each.shortlist for each in DECLARED}, index.item_count
    weights = np.array([by_name[name] for name in index.layout["tables"]], np.float32)
    starts, items, values = index.rows("table")
    stacked = csr_array((values, items, starts.astype(np.int32)), (len(starts) - 1, count))
    # Row `i` of this matrix adds up item `i`'s rows of all the tables.
    rows = np.arange(len(starts), dtype=np.int32)
    summing = csr_array((np.tile(weights, count), rows[:-1].copy(), rows[:: len(weights)].copy()))
    summing.eliminate_zeros()
    table = exact_product(summing, stacked, 3 * row_length, worth=wanted)
    table.data *= wanted[table.indices]
    table.data += LEAST_TERM
    arrays = Rows(*parts_of(table)).named("first") | {
        "prior": prior * wanted,
        "by_prior": np.argsort(-wanted, kind="stable").astype(np.int32),
    }
    return Index(index.arrays | arrays, index.layout)

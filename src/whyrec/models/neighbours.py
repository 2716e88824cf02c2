"""Sparse item-to-item tables that keep only each item's strongest entries."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray
from scipy.sparse import csr_array, eye_array, vstack

from whyrec.compiling import compiled
from whyrec.cores import core_count
from whyrec.models.selection import strongest_places

# Multiplications allowed in a product: in all, or for each entry of the result.
_FREE_WORK, _WORK_PER_ENTRY = 150_000_000, 100
_ALWAYS_KEPT = 30

Parts = tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float32]]


def strongest(matrix: csr_array, count: int) -> csr_array:
    """The `count` entries of greatest magnitude in each row."""
    if np.diff(matrix.indptr).max(initial=0) <= count:
        return matrix
    return exact_product(eye_array(matrix.shape[0], format="csr"), matrix, count)


def product(left: csr_array, right: csr_array, count: int, *, diagonal: bool = False) -> csr_array:
    """`strongest(left @ right, count)`, without ever holding the whole product.

    Where a few very long rows of `right` would make the work quadratic, such as a category that
    half the catalogue is in, those rows are first cut to their strongest entries.
    """
    lengths, uses = np.diff(right.indptr), np.bincount(left.indices, minlength=right.shape[0])
    longest = int(lengths.max(initial=0))
    budget = max(_FREE_WORK, _WORK_PER_ENTRY * left.shape[0] * count)
    while longest > _ALWAYS_KEPT and uses @ np.minimum(lengths, longest) > budget:
        longest = longest * 2 // 3
    return exact_product(left, strongest(right, longest), count, diagonal=diagonal)


def exact_product(
    left: csr_array,
    right: csr_array,
    count: int,
    *,
    diagonal: bool = True,
    worth: NDArray[np.float32] | None = None,
) -> csr_array:
    """With a `worth` for each column, the positive entries that are greatest when times it."""
    rows, width = left.shape[0], right.shape[1]
    matrices, count = (parts_of(left), parts_of(right)), min(count, width)
    worth = np.empty(0, np.float32) if worth is None else worth

    def block(first: int) -> csr_array:
        stop = min(first + size, rows)
        parts = _product(*matrices, first, stop, width, count, diagonal, worth)
        return csr_array(parts, (stop - first, width))

    size = max(1024, rows // 16)
    if rows <= size:
        return block(0)
    with ThreadPoolExecutor(core_count()) as pool:
        return csr_array(vstack(list(pool.map(block, range(0, rows, size)))))


def parts_of(matrix: csr_array) -> Parts:
    """Starts, columns and values in fixed types, so that loops over them are compiled once."""
    starts = np.ascontiguousarray(matrix.indptr, np.int64)
    return starts, np.asarray(matrix.indices, np.int32), np.asarray(matrix.data, np.float32)


@compiled()
def _product(
    left: Parts,
    right: Parts,
    first: int,
    stop: int,
    width: int,
    count: int,
    diagonal: bool,
    worth: NDArray[np.float32],
) -> tuple[NDArray[np.float32], NDArray[np.int32], NDArray[np.int32]]:
    (left_starts, middles, _), starts = left, right[0]
    work, most, written = np.zeros(stop - first, np.int64), 0, 0
    for row in range(first, stop):
        for middle in middles[left_starts[row] : left_starts[row + 1]]:
            work[row - first] += starts[middle + 1] - starts[middle]
        most += min(work[row - first], count)
    out_starts = np.zeros(stop - first + 1, np.int32)
    out_columns, out_values = np.empty(most, np.int32), np.empty(most, np.float32)
    sums, sizes = np.zeros(width, np.float32), np.empty(width, np.float32)
    met, places = np.empty(width + 1, np.uint32), np.empty(width + 1, np.uint32)
    met_by = np.full(width, -1, np.int32)
    for row in range(first, stop):
        # Where most columns will be met, looking at all is quicker than noting which were.
        crowded = work[row - first] > width // 2 and not len(worth)
        if crowded:
            add_row(left, right, row, sums)
            found = 0
        else:
            found = _add_and_note_row(left, right, row, sums, met, met_by)
        if not diagonal:
            sums[row] = 0
        for i in range(found):
            sizes[i] = sums[met[i]] * worth[met[i]] if len(worth) else abs(sums[met[i]])
        kept = strongest_places(np.abs(sums, sizes) if crowded else sizes[:found], count, places)
        for place in places[:kept]:
            column = place if crowded else met[place]
            out_columns[written], out_values[written] = column, sums[column]
            written += 1
        if crowded:
            sums[:] = 0
        for column in met[:found]:
            sums[column] = 0
        out_starts[row - first + 1] = written
    return out_values[:written], out_columns[:written], out_starts


@register_jitable
def add_row(left: Parts, right: Parts, row: int, sums: NDArray[np.float32]) -> None:
    """Add a row of `left @ right`. Unsigned indices spare Numba's test for negative ones."""
    (left_starts, middles, weights), (starts, columns, values) = left, right
    for entry in range(left_starts[row], left_starts[row + 1]):
        middle, weight = middles[entry], weights[entry]
        for other in range(np.uint64(starts[middle]), np.uint64(starts[middle + 1])):
            sums[np.uint32(columns[other])] += weight * values[other]


@register_jitable
def _add_and_note_row(
    left: Parts,
    right: Parts,
    row: int,
    sums: NDArray[np.float32],
    met: NDArray[np.uint32],
    met_by: NDArray[np.int32],
) -> int:
    """As `add_row`. It also writes the columns that it meets in `met`, and says how many."""
    (left_starts, middles, weights), (starts, columns, values), found = left, right, 0
    for entry in range(left_starts[row], left_starts[row + 1]):
        middle, weight = middles[entry], weights[entry]
        for other in range(np.uint64(starts[middle]), np.uint64(starts[middle + 1])):
            column = np.uint32(columns[other])
            met[np.uint64(found)] = column
            found += met_by[column] != row
            met_by[column] = row
            sums[column] += weight * values[other]
    return found

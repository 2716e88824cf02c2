"""Sparse item-to-item tables that keep only each item's strongest entries."""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray
from scipy.linalg import lapack
from scipy.sparse import csr_array, eye_array, vstack

from whyrec.cores import core_count
from whyrec.models.selection import strongest_places

# Multiplications allowed in a product: in all, or for each entry of the result.
_FREE_WORK, _WORK_PER_ENTRY = 150_000_000, 100
_ALWAYS_KEPT = 30
_ROWS_AT_ONCE = 500


def strongest(matrix: csr_array, count: int) -> csr_array:
    """The `count` entries of greatest magnitude in each row."""
    if np.diff(matrix.indptr).max(initial=0) <= count:
        return matrix
    return _exact_product(
        eye_array(matrix.shape[0], dtype=np.float32, format="csr"), matrix, count, diagonal=True
    )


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
    return _exact_product(left, strongest(right, longest), count, diagonal=diagonal)


def _exact_product(left: csr_array, right: csr_array, count: int, *, diagonal: bool) -> csr_array:
    rows, width = left.shape[0], right.shape[1]
    matrices = *_arrays(left), *_arrays(right)

    def block(first: int) -> csr_array:
        stop = min(first + size, rows)
        parts = _product(*matrices, first, stop, width, min(count, width), diagonal)
        return csr_array(parts, (stop - first, width))

    size = max(256, rows // 32)
    with ThreadPoolExecutor(core_count()) as pool:
        return csr_array(vstack(list(pool.map(block, range(0, max(rows, 1), size)))))


def _arrays(matrix: csr_array) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float32]]:
    """In fixed types, so that the loop is compiled once."""
    starts, columns = np.asarray(matrix.indptr, np.int64), np.asarray(matrix.indices, np.int32)
    return starts, columns, np.asarray(matrix.data, np.float32)


register_jitable(strongest_places)


@numba.njit(cache=True, nogil=True)
def _product(
    left_starts: NDArray[np.int64],
    left_columns: NDArray[np.int32],
    left_values: NDArray[np.float32],
    starts: NDArray[np.int64],
    columns: NDArray[np.int32],
    values: NDArray[np.float32],
    first: int,
    stop: int,
    width: int,
    count: int,
    diagonal: bool,
) -> tuple[NDArray[np.float32], NDArray[np.int32], NDArray[np.int32]]:
    most = (stop - first) * count
    out_starts = np.zeros(stop - first + 1, np.int32)
    out_columns, out_values = np.empty(most, np.int32), np.empty(most, np.float32)
    sums, sizes = np.zeros(width, np.float32), np.empty(width, np.float32)
    touched, last_row = np.empty(width + 1, np.int32), np.full(width, -1, np.int32)
    places, written = np.empty(count + 1, np.int32), 0
    for row in range(first, stop):
        found = 0
        for entry in range(left_starts[row], left_starts[row + 1]):
            middle, weight = left_columns[entry], left_values[entry]
            # Unsigned indices spare Numba's test for negative ones.
            for other in range(np.uint64(starts[middle]), np.uint64(starts[middle + 1])):
                column = np.uint32(columns[other])
                touched[np.uint32(found)] = column
                found += last_row[column] != row
                last_row[column] = row
                sums[column] += weight * values[other]
        if not diagonal:
            sums[row] = 0
        for i in range(found):
            sizes[i] = abs(sums[touched[i]])
        for place in places[: strongest_places(sizes[:found], count, places)]:
            out_columns[written], out_values[written] = touched[place], sums[touched[place]]
            written += 1
        for i in range(found):
            sums[touched[i]] = 0
        out_starts[row - first + 1] = written
    return out_values[:written].copy(), out_columns[:written].copy(), out_starts


def heaviest_columns(chosen: csr_array, count: int) -> NDArray[np.int64]:
    return np.sort(np.argsort(-chosen.sum(axis=0), kind="stable")[:count])


def ease_weights(
    chosen: csr_array, penalty: float, kept: NDArray[np.int64], count: int
) -> csr_array:
    """EASE's weights among the `kept` columns, cut to `count` in each row."""
    size = chosen.shape[1]
    columns = chosen[:, kept]
    gram = np.empty((len(kept),) * 2, np.float32, order="F")
    by_column = csr_array(columns.T)
    for first in range(0, len(kept), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        gram[:, rows] = (by_column[rows] @ columns).toarray().T
    gram[np.diag_indices_from(gram)] += penalty
    inverse = lapack.spotri(lapack.spotrf(gram, overwrite_a=True)[0], overwrite_c=True)[0].T
    diagonal = inverse.diagonal().copy()
    np.fill_diagonal(inverse, 0)
    blocks = []
    for first in range(0, len(kept), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        # LAPACK fills one triangle of the symmetric inverse.
        weights = (inverse[rows] + inverse[:, rows].T) / -diagonal
        starts = np.arange(len(weights) + 1) * len(kept)
        whole = weights.ravel(), np.tile(kept.astype(np.int32), len(weights)), starts
        blocks.append(strongest(csr_array(whole, (len(weights), size)), count))
    table = vstack(blocks)
    table.eliminate_zeros()
    lengths = np.zeros(size + 1, np.int32)
    lengths[kept + 1] = np.diff(table.indptr)
    return csr_array(
        (table.data, table.indices.astype(np.int32), np.cumsum(lengths, dtype=np.int32)),
        (size, size),
    )

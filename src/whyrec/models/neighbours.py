"""Sparse item-to-item tables that keep only each item's strongest entries."""

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack
from scipy.sparse import csr_array, eye_array, vstack

# Multiplications allowed in a product: in all, or for each entry of the result.
_FREE_WORK, _WORK_PER_ENTRY = 150_000_000, 100
_ALWAYS_KEPT = 30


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
    arrays = [
        part
        for m in (left, right)
        for part in (
            m.indptr.astype(np.int64),
            m.indices.astype(np.int32, copy=False),
            m.data.astype(np.float32, copy=False),
        )
    ]
    shape = left.shape[0], right.shape[1]
    return csr_array(_product(*arrays, shape[1], min(count, shape[1]), diagonal), shape)


@numba.njit(cache=True, nogil=True)
def _product(
    left_starts, left_columns, left_values, starts, columns, values, width, count, diagonal
):  # type: ignore[no-untyped-def]
    rows = len(left_starts) - 1
    out_starts = np.zeros(rows + 1, np.int32)
    out_columns, out_values = np.empty(rows * count, np.int32), np.empty(rows * count, np.float32)
    sums, touched, sizes = (
        np.zeros(width, np.float32),
        np.empty(width + 1, np.int32),
        np.empty(width, np.float32),
    )
    last_row = np.full(width, -1, np.int32)
    written = 0
    for row in range(rows):
        found = 0
        for entry in range(left_starts[row], left_starts[row + 1]):
            middle, weight = left_columns[entry], left_values[entry]
            for other in range(starts[middle], starts[middle + 1]):
                column = columns[other]
                touched[found] = column
                found += last_row[column] != row
                last_row[column] = row
                sums[column] += weight * values[other]
        if not diagonal:
            sums[row] = 0
        floor = np.float32(0)
        if found > count:
            for i in range(found):
                sizes[i] = abs(sums[touched[i]])
            floor = np.partition(sizes[:found], found - count)[found - count]
        ties = count
        for i in range(found):
            ties -= abs(sums[touched[i]]) > floor
        for i in range(found):
            column = touched[i]
            size = abs(sums[column])
            if size > floor or (size == floor and size > 0 and ties > 0):
                ties -= size == floor
                out_columns[written], out_values[written] = column, sums[column]
                written += 1
            sums[column] = 0
        out_starts[row + 1] = written
    return out_values[:written].copy(), out_columns[:written].copy(), out_starts


def heaviest_columns(chosen: csr_array, count: int) -> NDArray[np.int64]:
    return np.sort(np.argsort(-chosen.sum(axis=0), kind="stable")[:count])


def ease_weights(
    chosen: csr_array, penalty: float, kept: NDArray[np.int64], count: int
) -> csr_array:
    """EASE's weights among the `kept` columns, cut to `count` in each row."""
    size = chosen.shape[1]
    columns = chosen[:, kept]
    gram = (columns.T @ columns).astype(np.float32).toarray(order="F")
    gram[np.diag_indices_from(gram)] += penalty
    inverse = lapack.spotri(lapack.spotrf(gram, overwrite_a=True)[0], overwrite_c=True)[0].T
    diagonal = inverse.diagonal().copy()
    np.fill_diagonal(inverse, 0)
    blocks = (
        strongest(csr_array((inverse[i : i + 500] + inverse[:, i : i + 500].T) / -diagonal), count)
        for i in range(0, len(kept), 500)
    )
    weights = vstack(list(blocks)).tocoo()
    return csr_array((weights.data, (kept[weights.row], kept[weights.col])), (size, size))

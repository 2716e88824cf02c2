"""Sparse item-to-item tables that keep only each item's strongest entries."""

import ctypes
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
from numba.extending import get_cython_function_address, register_jitable
from numpy.typing import NDArray
from scipy.sparse import csr_array, eye_array, vstack

from whyrec.cores import core_count
from whyrec.errors import InputError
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
    with ThreadPoolExecutor(core_count()) as pool:
        return csr_array(vstack(list(pool.map(block, range(0, max(rows, 1), size)))))


def parts_of(matrix: csr_array) -> Parts:
    """Starts, columns and values in fixed types, so that loops over them are compiled once."""
    starts, columns = (
        np.ascontiguousarray(matrix.indptr, np.int64),
        np.asarray(matrix.indices, np.int32),
    )
    return starts, columns, np.asarray(matrix.data, np.float32)


register_jitable(strongest_places)


@numba.njit(cache=True, nogil=True)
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
    (left_starts, middles, weights), (starts, columns, values) = left, right
    most = (stop - first) * count
    out_starts = np.zeros(stop - first + 1, np.int32)
    out_columns, out_values = np.empty(most, np.int32), np.empty(most, np.float32)
    sums, sizes = np.zeros(width, np.float32), np.empty(width, np.float32)
    met, last_row = np.empty(width + 1, np.uint32), np.full(width, -1, np.int32)
    places, written = np.empty(width + 1, np.uint32), 0
    for row in range(first, stop):
        work = 0
        for middle in middles[left_starts[row] : left_starts[row + 1]]:
            work += starts[middle + 1] - starts[middle]
        # Where most columns will be met, looking at all is quicker than noting which were.
        crowded, found = work > width // 2 and not len(worth), 0
        if crowded:
            _add_row(left, right, row, sums)
        else:
            for entry in range(left_starts[row], left_starts[row + 1]):
                middle, weight = middles[entry], weights[entry]
                for other in range(np.uint64(starts[middle]), np.uint64(starts[middle + 1])):
                    column = np.uint32(columns[other])
                    met[np.uint64(found)] = column
                    found += last_row[column] != row
                    last_row[column] = row
                    sums[column] += weight * values[other]
        if not diagonal:
            sums[row] = 0
        if crowded:
            np.abs(sums, sizes)
        for i in range(found):
            sizes[i] = sums[met[i]] * worth[met[i]] if len(worth) else abs(sums[met[i]])
        kept = strongest_places(sizes if crowded else sizes[:found], count, places)
        for place in places[:kept]:
            column = place if crowded else met[place]
            out_columns[written], out_values[written] = column, sums[column]
            written += 1
        if crowded:
            sums[:] = 0
        for i in range(found):
            sums[met[i]] = 0
        out_starts[row - first + 1] = written
    return out_values[:written], out_columns[:written], out_starts


@register_jitable
def _add_row(left: Parts, right: Parts, row: int, sums: NDArray[np.float32]) -> None:
    """Add a row of `left @ right`. Unsigned indices spare Numba's test for negative ones."""
    (left_starts, middles, weights), (starts, columns, values) = left, right
    for entry in range(left_starts[row], left_starts[row + 1]):
        middle, weight = middles[entry], weights[entry]
        for other in range(np.uint64(starts[middle]), np.uint64(starts[middle + 1])):
            sums[np.uint32(columns[other])] += weight * values[other]


def heaviest_columns(chosen: csr_array, count: int) -> NDArray[np.int64]:
    return np.sort(np.argsort(-chosen.sum(axis=0), kind="stable")[:count])


def ease_weights(
    chosen: csr_array, penalty: float, kept: NDArray[np.int64], count: int
) -> csr_array:
    """EASE's weights among the `kept` columns, cut to `count` in each row."""
    size, columns = chosen.shape[1], chosen[:, kept]
    gram = _dense_product(parts_of(csr_array(columns.T)), parts_of(columns), len(kept))
    gram[np.diag_indices_from(gram)] += penalty
    _invert_lower(gram)
    values, places, lengths = _weights_of(gram, count)
    starts = np.zeros(size + 1, np.int32)
    starts[kept + 1] = lengths
    items = kept.astype(np.int32)[places]
    return csr_array((values, items, np.cumsum(starts, dtype=np.int32)), (size, size))


def _invert_lower(matrix: NDArray[np.float32]) -> None:
    """Invert a positive definite matrix in place, in its lower triangle alone.

    SciPy's Python wrappers of these routines keep the GIL, which would stop other threads' work.
    """
    size, failed = ctypes.byref(ctypes.c_int(len(matrix))), ctypes.c_int()
    for name in ("spotrf", "spotri"):
        address = get_cython_function_address("scipy.linalg.cython_lapack", name)
        routine = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 5)(address)
        routine(b"U", size, matrix.ctypes.data, size, ctypes.byref(failed))
        if failed:
            raise InputError("EASE has no solution with so small a penalty. Raise it.")


@numba.njit(cache=True, nogil=True)
def _dense_product(left: Parts, right: Parts, size: int) -> NDArray[np.float32]:
    result = np.zeros((size, size), np.float32)
    for row in range(size):
        _add_row(left, right, row, result[row])
    return result


@numba.njit(cache=True, nogil=True)
def _weights_of(
    inverse: NDArray[np.float32], count: int
) -> tuple[NDArray[np.float32], NDArray[np.uint32], NDArray[np.int32]]:
    """Each row's strongest of -inverse[i, j] / inverse[j, j], from the lower triangle alone."""
    size, scales = len(inverse), np.float32(-1) / np.diag(inverse)
    most = size * min(count, size)
    values, columns = np.empty(most, np.float32), np.empty(most, np.uint32)
    weights, places = np.empty(size, np.float32), np.empty(size + 1, np.uint32)
    lengths, written = np.empty(size, np.int32), 0
    for row in range(size):
        for column in range(size):
            weights[column] = inverse[max(row, column), min(row, column)] * scales[column]
        weights[row] = 0
        lengths[row] = strongest_places(np.abs(weights), count, places)
        for column in places[: lengths[row]]:
            values[written], columns[written] = weights[column], column
            written += 1
    return values[:written], columns[:written], lengths

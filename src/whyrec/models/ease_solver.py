"""EASE's closed form, as a sparse table."""

import ctypes
from collections.abc import Sequence

import numpy as np
from numba.extending import get_cython_function_address
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array, vstack

from whyrec.compiling import compiled
from whyrec.errors import InputError
from whyrec.models.neighbours import Parts, add_row, parts_of
from whyrec.models.selection import strongest_places


def heaviest_columns(chosen: csr_array, count: int) -> NDArray[np.int64]:
    return np.sort(np.argsort(-chosen.sum(axis=0), kind="stable")[:count])


def ease_weights(
    chosen: csr_array | csc_array, penalty: float, kept: NDArray[np.int64], count: int
) -> csr_array:
    """EASE's weights among the `kept` columns, cut to `count` in each row."""
    size, columns = chosen.shape[1], chosen[:, kept]
    gram = _dense_product(parts_of(csr_array(columns.T)), parts_of(csr_array(columns)), len(kept))
    gram[np.diag_indices_from(gram)] += penalty
    _invert_lower(gram)
    values, places, lengths = _weights_of(gram, np.reciprocal(-gram.diagonal()), count)
    starts = np.zeros(size + 1, np.int32)
    starts[kept + 1] = lengths
    items = kept.astype(np.int32)[places]
    return csr_array((values, items, np.cumsum(starts, dtype=np.int32)), (size, size))


def ease_by_groups(
    chosen: csr_array, penalty: float, groups: Sequence[NDArray[np.int64]], count: int
) -> csr_array:
    """EASE's weights within each group. Every column is in one group, which is sorted."""
    by_column = csc_array(chosen)
    rows = [ease_weights(by_column, penalty, group, count)[group] for group in groups]
    return csr_array(vstack(rows, "csr")[np.argsort(np.concatenate(groups))])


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


@compiled()
def _dense_product(left: Parts, right: Parts, size: int) -> NDArray[np.float32]:
    result = np.zeros((size, size), np.float32)
    for row in range(size):
        add_row(left, right, row, result[row])
    return result


@compiled()
def _weights_of(
    inverse: NDArray[np.float32], scales: NDArray[np.float32], count: int
) -> tuple[NDArray[np.float32], NDArray[np.uint32], NDArray[np.int32]]:
    """Each row's strongest of inverse[i, j] * scales[j], from the lower triangle alone."""
    size = len(inverse)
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

"""Sparse-matrix steps that several signals share."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from whyrec.models.neighbours import product, strongest

NEAREST = 20
_ITERATIONS = 5


def from_pairs(
    rows: ArrayLike, columns: ArrayLike, shape: tuple[int, int], values: ArrayLike = 1.0
) -> csr_array:
    """Repeated pairs are summed."""
    rows, columns = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
    return csr_array((np.full(len(rows), values, np.float32), (rows, columns)), shape)


def scaled(matrix: csr_array, rows: ArrayLike = 1.0, columns: ArrayLike = 1.0) -> csr_array:
    by_row, by_column = (
        np.full(n, v, np.float32) for n, v in zip(matrix.shape, (rows, columns), strict=True)
    )
    result = csr_array(matrix, dtype=np.float32, copy=True)
    result.data *= np.repeat(by_row, np.diff(result.indptr)) * by_column[result.indices]
    result.eliminate_zeros()
    return result


def by_degree(matrix: csr_array, rows: float = 0.5, columns: float = 0.5) -> csr_array:
    """Each entry over powers of its row's and its column's sums, as in a graph convolution."""
    return scaled(
        matrix,
        np.maximum(matrix.sum(axis=1), 1) ** -rows,
        np.maximum(matrix.sum(axis=0), 1) ** -columns,
    )


def unit_rows(matrix: csr_array) -> csr_array:
    return scaled(matrix, rows=1 / np.sqrt(matrix.power(2).sum(axis=1) + 1e-12))


def transposed(matrix: csr_array) -> csr_array:
    return csr_array(matrix.T)


def row_products(matrix: csr_array, count: int) -> csr_array:
    """Each row's greatest inner products with the other rows."""
    return product(matrix, transposed(matrix), count)


def nearest_share(similarity: csr_array) -> csr_array:
    """Each row's few nearest neighbours, sharpened, with weights that sum to 1."""
    squares = strongest(similarity, NEAREST).power(2)
    return scaled(squares, rows=1 / (squares.sum(axis=1) + 1e-12))


def similar_groups(vectors: NDArray[np.floating], most: int) -> list[NDArray[np.int64]]:
    """Halve the rows, as 2-means would with equal sides, until no group has more than `most`."""
    if len(vectors) <= most:
        return [np.arange(len(vectors))]
    centred, half = vectors - vectors.mean(axis=0), len(vectors) // 2
    order = np.argsort(centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1], kind="stable")
    for _ in range(_ITERATIONS):
        order = np.argsort(centred @ centred[order[half:]].sum(axis=0), kind="stable")
    sides = np.sort(order[:half]), np.sort(order[half:])
    return [side[group] for side in sides for group in similar_groups(vectors[side], most)]


def column_factors(
    matrix: csr_array, rank: int, seed: int
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """A vector for each column, and the singular values, padded with zeros to `rank`.

    It is subspace iteration. scikit-learn's takes three times as long, in factorising tall
    matrices, where the small Gram matrix is exact enough here.
    """
    matrix = matrix[np.flatnonzero(np.diff(matrix.indptr) > 1)]
    basis = np.random.default_rng(seed).standard_normal((matrix.shape[1], rank + 10), np.float32)
    for _ in range(_ITERATIONS):
        basis = matrix.T @ (matrix @ basis)
        turn, lengths = _principal_axes(basis)
        basis = basis @ (turn / lengths)
    turn, lengths = _principal_axes(matrix @ basis)
    vectors, strengths = np.zeros((len(basis), rank), np.float32), np.zeros(rank, np.float32)
    found = min(rank, len(lengths))
    vectors[:, :found], strengths[:found] = basis @ turn[:, :found], lengths[:found]
    return vectors, strengths


def _principal_axes(tall: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Its right singular vectors and values, the greatest first, less those lost in rounding."""
    squares, axes = np.linalg.eigh(tall.T @ tall)
    kept = np.flatnonzero(squares > 1e-6 * squares.max(initial=0))[::-1]
    return axes[:, kept], np.sqrt(squares[kept])

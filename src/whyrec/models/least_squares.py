"""Many small ridge regressions at once: the step that alternating least squares repeats."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from whyrec.compiling import compiled
from whyrec.cores import core_count

Floats = NDArray[np.float32]
MOST_STEPS = 25
# Solving stops when the squared residual falls to this share of its starting value.
TOLERANCE = 1e-6


def solve_rows(targets: csr_array, features: Floats) -> Floats:
    """For each row, the x with the least |x|² + sum over its entries of (x·feature - target)²."""
    features = np.ascontiguousarray(features, np.float32)
    solutions = np.zeros((targets.shape[0], features.shape[1]), np.float32)
    starts, columns = targets.indptr.astype(np.int64), targets.indices.astype(np.int32, copy=False)
    values = targets.data.astype(np.float32, copy=False)

    def solve(block: tuple[int, int]) -> None:
        first, stop = block
        _conjugate_gradients(
            starts[first : stop + 1], columns, values, features, solutions[first:stop]
        )

    edges = np.linspace(0, len(solutions), 4 * core_count() + 1).astype(int).tolist()
    with ThreadPoolExecutor(core_count()) as pool:
        list(pool.map(solve, pairwise(edges)))
    return solutions


@compiled(fastmath=True, inline="always")
def _dot(one: Floats, other: Floats) -> np.float32:
    total = np.float32(0)
    for n in range(len(one)):
        total += one[n] * other[n]
    return total


@compiled(fastmath=True, inline="always")
def _add(total: Floats, weight: np.float32, vector: Floats) -> None:
    for n in range(len(total)):
        total[n] += weight * vector[n]


@compiled(fastmath=True)
def _conjugate_gradients(
    starts: NDArray[np.int64],
    columns: NDArray[np.int32],
    values: Floats,
    features: Floats,
    solutions: Floats,
) -> None:
    """The system is the identity plus a term for each entry, so few steps are needed."""
    width = features.shape[1]
    residual = np.empty(width, np.float32)
    direction, product = np.empty(width, np.float32), np.empty(width, np.float32)
    for row in range(len(solutions)):
        residual[:] = 0
        direction[:] = 0
        for entry in range(starts[row], starts[row + 1]):
            _add(residual, values[entry], features[columns[entry]])
        error = _dot(residual, residual)
        enough, momentum = TOLERANCE * error + 1e-30, np.float32(0)
        for _ in range(MOST_STEPS):
            if error <= enough:
                break
            for n in range(width):
                direction[n] = product[n] = residual[n] + momentum * direction[n]
            for entry in range(starts[row], starts[row + 1]):
                feature = features[columns[entry]]
                _add(product, _dot(feature, direction), feature)
            step = error / _dot(direction, product)
            _add(solutions[row], step, direction)
            _add(residual, -step, product)
            before, error = error, _dot(residual, residual)
            momentum = error / before

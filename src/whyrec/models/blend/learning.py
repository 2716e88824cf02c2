"""Train a network to pick the held-out items out of their shortlists."""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from whyrec.models.blend.compiling import load_compiler
from whyrec.models.blend.kernels import Floats, unit_values
from whyrec.models.blend.network import Network

HIDDEN = 23  # 24 rows with the linear term, which suits vector registers
STEPS, BATCH, RATE = 800, 48, 0.011
_SAMPLED_USERS = 500

load_compiler()


class Examples(NamedTuple):
    values: Floats
    """`[user, signal, candidate]`."""
    targets: Floats
    """How much each candidate counts as held out."""
    padding: Floats
    """0 for a real candidate, and -inf for none."""


def count_of(folds: list[Examples]) -> int:
    return sum(len(fold.targets) for fold in folds)


def thinned(folds: list[Examples], most: int) -> list[Examples]:
    """About `most` examples, evenly from all folds."""
    step = count_of(folds) // most + 1
    return [Examples(*(array[::step] for array in fold)) for fold in folds if len(fold.targets)]


def train(
    folds: list[Examples], guess: Floats, penalty: float, rng: np.random.Generator
) -> tuple[Network, Floats]:
    """Minimise softmax loss with Adam. With few examples, the penalty keeps it near `guess`.

    Also gives each signal's mean among candidates.
    """
    count, width = count_of(folds), len(guess)
    # The weights of standardised signals, whose last is the constant, and then the outputs.
    parameters = np.zeros((HIDDEN + 1, width + 1), np.float32)
    parameters[0, -1] = 1
    mean, standardise = _standardiser(folds, width)

    def network() -> Network:
        weights = parameters[:, :-1] @ standardise
        weights[0] += guess
        return Network(weights, parameters[:, -1].copy())

    if not count:
        return network(), mean
    parameters[1:] = rng.uniform(-1, 1, parameters[1:].shape) / width**0.5
    parameters[1:, -1] *= 0.1
    decay = np.full_like(parameters, 2 * penalty / count)
    decay[:, -2] = 0
    gradient, first, second = (np.zeros_like(parameters) for _ in range(3))
    starts = np.cumsum([0, *(len(fold.targets) for fold in folds)])
    steps = min(STEPS, 50 + count // 4)
    for step, rows in enumerate(np.sort(rng.integers(count, size=(steps, BATCH))), 1):
        now, cuts = network(), np.searchsorted(rows, starts)
        by_unit = np.zeros_like(now.weights)
        for fold, start, a, b in zip(folds, starts, cuts, cuts[1:], strict=False):
            _add_gradient(*now, *fold, rows[a:b] - start, by_unit)
        by_unit /= BATCH
        gradient[:, :-1] = now.outputs[:, None] * (by_unit @ standardise.T)
        gradient[:, -1] = (by_unit * now.weights).sum(axis=1)
        gradient += decay * parameters
        gradient[0, -2:] = 0
        first += 0.1 * (gradient - first)
        second += 0.001 * (gradient**2 - second)
        rate = RATE * min(1, 2 * (1 - step / steps)) * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
        parameters -= rate * first / (np.sqrt(second) + 1e-8)
    return network(), mean


def _standardiser(folds: list[Examples], width: int) -> tuple[Floats, Floats]:
    """The signals' means, and the matrix that takes them to a mean of 0 and a spread near 1."""
    if not count_of(folds):
        return np.zeros(width, np.float32), np.eye(width, dtype=np.float32)
    values, _, padding = map(np.concatenate, zip(*thinned(folds, _SAMPLED_USERS), strict=True))
    sample = values.transpose(1, 0, 2)[:, np.isfinite(padding)]
    mean, scale = sample.mean(axis=1, dtype=float), sample.std(axis=1, dtype=float) + 0.05
    matrix = np.diag(1 / scale)
    matrix[:, -1] = -mean / scale
    matrix[-1, -1] = 1
    return mean.astype(np.float32), matrix.astype(np.float32)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _add_gradient(
    weights: Floats,
    outputs: Floats,
    values: Floats,
    targets: Floats,
    padding: Floats,
    users: NDArray[np.int64],
    by_unit: Floats,
) -> None:
    """Add the loss's gradient by each unit's weights, as if every output were 1."""
    for user in users:
        units = unit_values(weights, values[user])
        logits = outputs @ units + padding[user]
        odds = np.exp(logits - logits.max())
        errors = odds * (targets[user].sum() / odds.sum()) - targets[user]
        for unit in range(len(units)):
            for slot in range(len(errors)):
                units[unit, slot] = errors[slot] * np.float32(unit == 0 or units[unit, slot] > 0)
        by_unit += units @ values[user].T

"""Train a network to pick the hidden items out of their shortlists."""

from collections.abc import Sequence

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from whyrec.compiling import compiled
from whyrec.models.blend.examples import Examples
from whyrec.models.blend.kernels import Floats, unit_values
from whyrec.models.blend.network import Network
from whyrec.models.blend.signals import Signal

HIDDEN = 10
STEPS, BATCH, RATE = 1100, 48, 0.006
_SAMPLED_EXAMPLES = 500


def starting_weights(signals: Sequence[Signal], *, fixed: bool) -> Floats:
    """The starting weights of the fixed signals, or of the learnt ones. The others get 0."""
    return np.array([each.start * (each.is_fixed == fixed) for each in signals], np.float32)


def train(
    folds: Sequence[Examples],
    rows: NDArray[np.int64],
    signals: Sequence[Signal],
    penalty: float,
    rng: np.random.Generator,
) -> Network:
    """Minimise softmax loss with Adam, on these rows of the folds' examples laid end to end.

    With few examples, the penalty keeps the network near the signals' starting weights.
    """
    start, width = starting_weights(signals, fixed=False), len(signals)
    if not len(rows):
        return Network.linear(start)
    standardise = _standardiser(folds)
    standardise[[each.is_fixed for each in signals]] = 0
    # The weights of standardised signals, whose last is the constant, and then the outputs.
    parameters = np.zeros((HIDDEN + 1, width + 1), np.float32)
    parameters[0, -1] = 1
    parameters[1:] = rng.uniform(-1, 1, parameters[1:].shape) / width**0.5
    parameters[1:, -1] *= 0.1

    def network() -> Network:
        weights = parameters[:, :-1] @ standardise
        weights[0] += start
        return Network(weights, parameters[:, -1].copy())

    decay = np.full_like(parameters, 2 * penalty / len(rows))
    decay[:, -2] = 0
    gradient, first, second = (np.zeros_like(parameters) for _ in range(3))
    starts = np.cumsum([0, *(len(fold.targets) for fold in folds)])
    steps = min(STEPS, 80 + len(rows) // 3)
    for step, batch in enumerate(np.sort(rng.choice(rows, (steps, BATCH))), 1):
        now, cuts = network(), np.searchsorted(batch, starts)
        by_unit = np.zeros_like(now.weights)
        for fold, offset, a, b in zip(folds, starts, cuts, cuts[1:], strict=False):
            _add_gradient(
                *now, fold.values, fold.targets, fold.offsets, batch[a:b] - offset, by_unit
            )
        by_unit /= BATCH
        gradient[:, :-1] = now.outputs[:, None] * (by_unit @ standardise.T)
        gradient[:, -1] = (by_unit * now.weights).sum(axis=1)
        gradient += decay * parameters
        gradient[0, -2:] = 0
        first += 0.1 * (gradient - first)
        second += 0.001 * (gradient**2 - second)
        rate = RATE * min(1, 2 * (1 - step / steps)) * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
        parameters -= rate * first / (np.sqrt(second) + 1e-8)
    return network()


def _standardiser(folds: Sequence[Examples]) -> Floats:
    """The matrix that takes the signals to a mean of 0 and a spread near 1."""
    step = sum(len(fold.targets) for fold in folds) // _SAMPLED_EXAMPLES + 1
    sample = np.hstack(
        [
            fold.values[::step].transpose(1, 0, 2)[:, np.isfinite(fold.offsets[::step])]
            for fold in folds
        ]
    )
    mean, scale = sample.mean(axis=1, dtype=float), sample.std(axis=1, dtype=float) + 0.05
    matrix = np.diag(1 / scale)
    matrix[:, -1] = -mean / scale
    matrix[-1, -1] = 1
    return matrix.astype(np.float32)


@compiled()
def _add_gradient(
    weights: Floats,
    outputs: Floats,
    values: Floats,
    targets: Floats,
    offsets: Floats,
    examples: NDArray[np.int64],
    by_unit: Floats,
) -> None:
    """Add the loss's gradient by each unit's weights, as if every output were 1.

    Plain loops compile in a third of the time that NumPy's expressions take, on the first fit.
    """
    errors, gradient = np.empty(values.shape[2], np.float32), np.empty(by_unit.shape, np.float32)
    for example in examples:
        signals = values[example]
        units = unit_values(weights, signals)
        np.dot(outputs, units, errors)
        _softmax_errors(errors, offsets[example], targets[example])
        for unit in range(len(units)):
            for position in range(len(errors)):
                units[unit, position] = errors[position] * np.float32(
                    unit == 0 or units[unit, position] > 0
                )
        np.dot(units, signals.T, gradient)
        for unit in range(len(gradient)):
            for signal in range(len(signals)):
                by_unit[unit, signal] += gradient[unit, signal]


@register_jitable
def _softmax_errors(logits: Floats, offsets: Floats, targets: Floats) -> None:
    """Replace the logits by the gradient of the softmax loss with respect to them."""
    highest, total, wanted = np.float32(-np.inf), np.float32(0), np.float32(0)
    for i in range(len(logits)):
        logits[i] += offsets[i]
        highest = max(highest, logits[i])
    for i in range(len(logits)):
        logits[i] = np.exp(logits[i] - highest)
        total += logits[i]
        wanted += targets[i]
    for i in range(len(logits)):
        logits[i] = logits[i] * (wanted / total) - targets[i]

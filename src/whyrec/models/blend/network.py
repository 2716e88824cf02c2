"""The small network that mixes the signals: a linear term and one layer of rectifiers."""

from typing import NamedTuple

import numpy as np

from whyrec.models.blend.kernels import Floats

HIDDEN = 47  # 48 rows with the linear term, which suits vector registers
_COLUMNS_AT_ONCE = 2400
STEPS, BATCH, RATE = 800, 48, 0.011


class Network(NamedTuple):
    """Row 0 of `weights` is the linear term, and the other rows are the hidden units."""

    weights: Floats
    biases: Floats
    outputs: Floats
    typical: Floats
    """Each signal's mean among candidates."""

    def __call__(self, values: Floats) -> Floats:
        """From `[signal, ...]` to a logit for each `[...]`."""
        columns = values.reshape(len(values), -1)
        logits = np.empty(columns.shape[1], np.float32)
        # relu(x + b) is max(x, -b) + b, which saves a pass. Pieces stay in the processor's cache.
        floors = -self.biases[1:, None]
        for first in range(0, len(logits), _COLUMNS_AT_ONCE):
            units = self.weights @ columns[:, first : first + _COLUMNS_AT_ONCE]
            np.maximum(units[1:], floors, out=units[1:])
            logits[first : first + _COLUMNS_AT_ONCE] = self.outputs @ units
        logits += self.outputs @ self.biases
        return logits.reshape(values.shape[1:])

    def slopes(self, values: Floats, baseline: Floats) -> Floats:
        """The mean gradient on the line from `baseline` to each column of `values`.

        A signal's slope times its change is its Aumann-Shapley value. These sum exactly to the
        change in the logit.
        """
        start, end = self._units(baseline), self._units(values)
        rise = np.maximum(end, 0) - np.maximum(start, 0)
        active = np.divide(rise, end - start, out=(end > 0).astype(np.float32), where=end != start)
        active[0] = 1
        return np.asarray(self.weights.T @ (active * self.outputs[:, None]))

    def _units(self, values: Floats) -> Floats:
        units = self.weights @ values
        units += self.biases[:, None]
        return np.asarray(units)


class Examples(NamedTuple):
    values: Floats
    """`[user, candidate, signal]`."""
    targets: Floats
    """How much each candidate counts as held out."""
    padding: Floats
    """0 for a real candidate, and -inf for none."""


def log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)))


def train(examples: Examples, guess: Floats, penalty: float, rng: np.random.Generator) -> Network:
    """Minimise softmax loss with Adam. With few examples, the penalty keeps it near `guess`.

    The examples' values are standardised in place.
    """
    values, targets, padding = examples
    count, _, width = values.shape
    if not count:
        return Network(
            guess[None],
            np.zeros(1, np.float32),
            np.ones(1, np.float32),
            np.zeros(width, np.float32),
        )
    sample = values[:: count // 500 + 1][np.isfinite(padding[:: count // 500 + 1])]
    mean, scale = sample.mean(axis=0), sample.std(axis=0) + np.float32(0.05)
    values -= mean
    values /= scale
    start = guess * scale

    parameters = np.zeros((HIDDEN + 1, width + 2), np.float32)
    weights, biases, outputs = parameters[:, :-2], parameters[:, -2], parameters[:, -1]
    parameters[1:] = rng.uniform(-1, 1, parameters[1:].shape) / width**0.5
    outputs *= 0.1
    outputs[0] = 1
    decay = np.full_like(parameters, 2 * penalty / count)
    decay[:, -2] = 0
    gradient, first, second = (np.zeros_like(parameters) for _ in range(3))
    steps = min(STEPS, 50 + count // 4)
    for step, rows in enumerate(rng.integers(count, size=(steps, BATCH)), 1):
        inputs, wanted = values[rows].reshape(-1, width), targets[rows]
        units = weights @ inputs.T
        units += biases[:, None]
        np.maximum(units[1:], 0, out=units[1:])
        logits = (outputs @ units + inputs @ start).reshape(wanted.shape) + padding[rows]
        errors = (
            np.exp(log_softmax(logits)) * wanted.sum(axis=1, keepdims=True) - wanted
        ).ravel() / BATCH
        gradient[:, -1] = units @ errors
        np.multiply(units[1:] > 0, errors, out=units[1:])
        units[0] = errors
        gradient[:, :-2], gradient[:, -2] = (
            outputs[:, None] * (units @ inputs),
            outputs * units.sum(axis=1),
        )
        gradient += decay * parameters
        gradient[0, -2:] = 0
        first += 0.1 * (gradient - first)
        second += 0.001 * (gradient**2 - second)
        rate = RATE * min(1, 2 * (1 - step / steps)) * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
        parameters -= rate * first / (np.sqrt(second) + 1e-8)

    weights[0] += start
    unscaled = weights / scale
    return Network(unscaled, biases - unscaled @ mean, outputs.copy(), mean)

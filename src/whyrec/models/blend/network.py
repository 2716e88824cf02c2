"""The small network that mixes the signals: a linear term and one layer of rectifiers."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from whyrec.models.blend.kernels import Floats, unit_values


class Network(NamedTuple):
    """Row 0 of `weights` is the linear term, and the other rows are the hidden units."""

    weights: Floats
    outputs: Floats

    @classmethod
    def linear(cls, weights: Floats) -> Self:
        return cls(weights[None].astype(np.float32), np.ones(1, np.float32))

    @classmethod
    def weighted_sum(cls, networks: Sequence["Network"], shares: Sequence[float]) -> Self:
        """One wide network, whose logit is the weighted sum of theirs."""
        pairs = list(zip(networks, shares, strict=True))
        linear = sum(share * each.outputs[0] * each.weights[0] for each, share in pairs)
        weights = np.vstack([linear, *(each.weights[1:] for each in networks)], dtype=np.float32)
        outputs = np.hstack([1, *(share * each.outputs[1:] for each, share in pairs)])
        return cls(weights, outputs.astype(np.float32))

    def __call__(self, values: Floats) -> Floats:
        """A logit for each column of signals."""
        return self.outputs @ unit_values(self.weights, values)

    def slopes(self, values: Floats, baseline: Floats) -> Floats:
        """The mean gradient on the line from `baseline` to each column of `values`.

        A signal's slope times its change is its Aumann-Shapley value. These sum exactly to the
        change in the logit.
        """
        start, end = self.weights @ baseline, self.weights @ values
        rise = np.maximum(end, 0) - np.maximum(start, 0)
        active = np.divide(rise, end - start, out=(end > 0).astype(np.float32), where=end != start)
        active[0] = 1
        return np.asarray(self.weights.T @ (active * self.outputs[:, None]))

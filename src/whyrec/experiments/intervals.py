"""Intervals over customers. One customer's lists are not independent trials, but customers are."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from whyrec.explain.results import Document

CONFIDENCE = 0.95
# With fewer than these, the normal approximation behind the intervals is not to be trusted.
MIN_CUSTOMERS = 100
MIN_RESPONDERS = 20
_Z = float(ndtri((1 + CONFIDENCE) / 2))


@dataclass(slots=True)
class Interval(Document):
    value: float
    low: float
    high: float

    @classmethod
    def around(cls, value: float, variance: float) -> Self:
        margin = _Z * variance**0.5
        return cls(value, value - margin, value + margin)


class Ratio(NamedTuple):
    """The measure `successes.sum() / trials.sum()`, with an entry in each for every customer."""

    successes: NDArray[np.float64]
    trials: NDArray[np.float64]

    @property
    def customers(self) -> int:
        return int(np.count_nonzero(self.trials))

    @property
    def responders(self) -> int:
        return int(np.count_nonzero(self.successes))

    @property
    def ratio(self) -> float:
        return float(self.successes.sum() / self.trials.sum())

    @property
    def variance(self) -> float:
        """The variance of `ratio`, by the delta method."""
        residuals = self.successes - self.ratio * self.trials
        correction = self.customers / (self.customers - 1)
        return float(correction * np.square(residuals).sum() / self.trials.sum() ** 2)


def estimate(sample: Ratio, at_most: float = np.inf) -> Interval | None:
    """None where too few customers have responded for an interval."""
    if sample.responders < MIN_RESPONDERS or not sample.variance:
        return None
    found = Interval.around(sample.ratio, sample.variance)
    return Interval(found.value, max(found.low, 0.0), min(found.high, at_most))


def difference(first: Ratio, second: Ratio) -> Interval | None:
    """`first` minus `second`, or None where it is too early to tell."""
    smaller = min(first.customers, second.customers)
    if smaller < MIN_CUSTOMERS:
        return None
    # This asks how many responders the smaller arm would have if the arms were equal. Counting
    # its real ones would never give a verdict on an arm in which nobody responds.
    rate = (first.responders + second.responders) / (first.customers + second.customers)
    variance = first.variance + second.variance
    if rate * smaller < MIN_RESPONDERS or not variance:
        return None
    return Interval.around(first.ratio - second.ratio, variance)

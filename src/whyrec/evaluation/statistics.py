"""Intervals and tests over users. NaN marks a user for whom a metric means nothing."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import stats

Values = NDArray[np.float64]


def mean(values: Values) -> float:
    return math.nan if np.isnan(values).all() else float(np.nanmean(values))


def margin(values: Values) -> float:
    """Half the width of Student's 95% interval for the mean."""
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return math.nan
    return float(stats.t.ppf(0.975, len(values) - 1) * values.std(ddof=1) / len(values) ** 0.5)


def paired_p(differences: Values) -> float:
    """The two-sided p-value of a paired t-test."""
    differences = differences[~np.isnan(differences)]
    if len(differences) < 2:
        return math.nan
    if not np.ptp(differences):
        return 0.0 if differences.any() else 1.0
    return float(stats.ttest_1samp(differences, 0).pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    """Raise p-values to allow for there being several tests."""
    given = np.array(p_values, np.float64)
    order = np.argsort(given)
    adjusted = np.empty_like(given)
    adjusted[order] = np.maximum.accumulate(given[order] * np.arange(len(given), 0, -1))
    return [float(p) for p in np.minimum(adjusted, 1)]

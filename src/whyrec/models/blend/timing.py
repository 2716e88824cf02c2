"""Signals from when things were chosen."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from whyrec.models.blend import matrices
from whyrec.models.neighbours import strongest
from whyrec.models.popular import popularity, present_day
from whyrec.models.training_data import TrainingData

PERIODS = 64
# Half-lives, as shares of the median row's age, so that they suit fast and slow shops alike.
TRENDS = {"trend_short": 0.015, "trend_medium": 0.07, "trend_long": 0.35}
LOOK_AHEAD = 11
SAME_DAYS, SOON_DAYS = 2, 120


class Timeline:
    def __init__(self, data: TrainingData) -> None:
        self.data = data
        dated = ~np.isnan(data.row_days)
        self.days, self.items = data.row_days[dated], data.row_items[dated]
        self.present = present_day(self.days)
        self.median_age = max(self.present - float(np.median(self.days)), 1e-3)
        self.period_edges = np.quantile(self.days, np.arange(1, PERIODS) / PERIODS).astype(
            np.float32
        )

    def item_facts(self) -> dict[str, NDArray[np.floating]]:
        facts = {}
        for name, share in TRENDS.items():
            recent = popularity(self.data, share * self.median_age)
            facts[name] = np.log(recent / recent.mean() + 0.1)
        ages = np.maximum(self.present - self.days, 0) / self.median_age
        for name, extreme in (("age", np.fmax), ("quiet_for", np.fmin)):
            found = np.full(self.data.item_count, np.nan, np.float32)
            extreme.at(found, self.items, ages)
            facts[name] = np.log(np.nan_to_num(found, nan=float(np.nanmedian(found))) + 0.01)
        return facts

    def activity(self) -> NDArray[np.floating]:
        """How far each item's share of the demand in each period is above its usual share."""
        periods = np.searchsorted(self.period_edges, self.days)
        counts = matrices.from_pairs(self.items, periods, (self.data.item_count, PERIODS))
        smoothed = counts @ np.exp(-np.abs(np.arange(PERIODS)[:, None] - np.arange(PERIODS)))
        shares = smoothed / smoothed.mean(axis=0) + 0.1
        return np.asarray(shares / shares.mean(axis=1, keepdims=True) - 1)

    def sequences(self, count: int) -> dict[str, csr_array]:
        """Items that one user chose at about the same time, and one soon after the other."""
        histories, shape = self.data.histories, (self.data.item_count,) * 2
        histories = histories.where(~np.isnan(histories.days))
        order = np.lexsort((histories.days, histories.owners))
        items, days, owners = histories.items[order], histories.days[order], histories.owners
        same, soon = csr_array(shape, dtype=np.float32), csr_array(shape, dtype=np.float32)
        for lag in range(1, LOOK_AHEAD + 1):
            first = np.flatnonzero(owners[lag:] == owners[:-lag])
            pairs, gaps = (items[first], items[first + lag]), days[first + lag] - days[first]
            weights = histories.lengths[owners[first]] ** -0.5
            same += matrices.from_pairs(
                *pairs, shape, weights * np.exp(-gaps / SAME_DAYS) * (gaps < 5 * SAME_DAYS)
            )
            soon += matrices.from_pairs(
                *pairs, shape, weights * np.exp(-gaps / SOON_DAYS) * (gaps > 0)
            )
        damping = np.maximum(np.bincount(items, minlength=shape[0]), 1) ** -0.5
        tables = {"same_day": same + same.T, "soon_after": soon}
        return {
            name: strongest(matrices.scaled(table, damping, damping), count)
            for name, table in tables.items()
        }

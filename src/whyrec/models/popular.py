"""`popular` and `trending`: the same list for everyone."""

from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from whyrec.models.base import Contributions, Model, Part, Run, Settings
from whyrec.models.training_data import TrainingData
from whyrec.models.validation import LATEST_SHARE, validate
from whyrec.ranking import Histories
from whyrec.ranking.topk import Scores

if TYPE_CHECKING:
    from optuna import Trial

# An item's rating starts as if it had this many reviews of the shop's average.
PRIOR_REVIEWS = 3.0
# Longest first, so that a tie goes to less decay. 0 is none.
HALF_LIVES = (0.0, 1500.0, 365.0, 90.0, 30.0, 7.0)


def popularity(data: TrainingData, half_life_days: float | None = None) -> Scores:
    """Each item's count of rows, in which one that is `half_life_days` old counts as a half."""
    weights = np.ones(len(data.row_items))
    dated = ~np.isnan(data.row_days)
    if half_life_days and dated.any():
        days = np.where(dated, data.row_days, np.median(data.row_days[dated]))
        ages = present_day(data.row_days) - days
        weights = 0.5 ** (np.maximum(ages, 0) / half_life_days)
    return np.bincount(data.row_items, weights, data.item_count).astype(np.float32)


def present_day(days: NDArray[np.float64]) -> float:
    """The end of the data. A few mistyped dates far in the future do not move it."""
    return float(np.nanquantile(days, 0.999, method="lower"))


def mean_ratings(data: TrainingData) -> Scores:
    """Each item's mean rating, drawn toward the shop's. 4 for all where nothing is rated."""
    return shrunk_means(data.row_items, data.row_ratings, data.item_count)[0]


def shrunk_means(
    items: NDArray[np.int32], ratings: NDArray[np.float32], item_count: int
) -> tuple[Scores, float]:
    """As `mean_ratings`, of some rows, and the mean of them all."""
    rated = ~np.isnan(ratings)
    items, ratings = items[rated], ratings[rated]
    overall = float(ratings.mean()) if len(ratings) else 4.0
    totals = np.bincount(items, ratings, item_count) + PRIOR_REVIEWS * overall
    counts = np.bincount(items, minlength=item_count) + PRIOR_REVIEWS
    return np.asarray(totals / counts, np.float32), overall


def well_liked(data: TrainingData) -> "Popular":
    """What a user with no history is shown: items that many chose lately, and rated well."""
    ratings = mean_ratings(data)
    chosen = np.log1p(popularity(data, 365))
    # Below 3 stars the sum is negative, so more reviews of a badly rated item lower it further.
    return Popular(PopularSettings(), {"popular": chosen / 2, "rating": chosen * (ratings - 4) / 2})


class PopularSettings(Settings):
    half_life_days: float | None = Field(default=0, ge=0)
    """The age at which a row counts as a half. 0 is no decay."""


class TrendingSettings(PopularSettings):
    half_life_days: float | None = Field(default=None, ge=0)
    """Unset, it is the one that best predicts the latest training rows."""


class Popular(Model[PopularSettings]):
    """Each of its arrays is one part of the score."""

    settings_class = PopularSettings

    @classmethod
    def fit(cls, data: TrainingData, settings: PopularSettings, run: Run) -> Self:
        if settings.half_life_days is None:
            settings = settings.model_copy(update={"half_life_days": _best_half_life(data, run)})
        is_decayed = settings.half_life_days and not np.isnan(data.row_days).all()
        part = "trending" if is_decayed else "popular"
        return cls(settings, {part: popularity(data, settings.half_life_days)})

    def score(self, histories: Histories) -> Scores:
        return np.tile(sum(self.arrays.values()), (len(histories), 1))

    def contributions(self, history: Histories, items: NDArray[np.int32]) -> Contributions:
        values = np.stack([part[items] for part in self.arrays.values()], axis=1)
        return Contributions([Part(kind) for kind in self.arrays], values)

    def likeness(self, items: NDArray[np.int32]) -> Scores:
        return np.zeros((len(items), len(next(iter(self.arrays.values())))), np.float32)

    @classmethod
    def suggest(cls, trial: "Trial") -> dict[str, object]:
        return {"half_life_days": trial.suggest_float("half_life_days", 3, 30_000, log=True)}


class Trending(Popular):
    settings_class = TrendingSettings


def _best_half_life(data: TrainingData, run: Run) -> float:
    earlier, held_out = data.hold_out_latest(LATEST_SHARE)

    def ndcg(half_life_days: float) -> float:
        model = Popular.fit(earlier, PopularSettings(half_life_days=half_life_days), run)
        return validate(model.score, earlier.histories, held_out, earlier.item_count)

    return max(HALF_LIVES, key=ndcg)

"""`ease`: a closed-form item-to-item model (Steck, "Embarrassingly Shallow Autoencoders", 2019)."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy.sparse import csr_array

from whyrec.models.base import Contributions, Model, Part, Run, Settings
from whyrec.models.training_data import TrainingData
from whyrec.models.validation import choose_unset
from whyrec.ranking import Histories
from whyrec.ranking.topk import Scores

if TYPE_CHECKING:
    from optuna import Trial

PENALTIES = (4.0, 10.0, 25.0, 60.0, 150.0, 400.0, 1000.0, 2500.0)
KEPT_WEIGHTS = 6_000_000
# The penalty is chosen among fewer items, since each trial costs the cube of their number.
TRIAL_ITEMS = 4000


class EaseSettings(Settings):
    penalty: float | None = Field(None, gt=0)
    """L2 penalty on the weights. Unset, it is chosen on validation rows."""

    dense_items: int = Field(16_000, ge=1)
    """Only this many of the most chosen items get weights. Memory goes with its square."""


class Ease(Model[EaseSettings]):
    settings_class = EaseSettings

    @classmethod
    def fit(cls, data: TrainingData, settings: EaseSettings, run: Run) -> Self:
        def trial(rest: TrainingData, tried: EaseSettings) -> Callable[[Histories], Scores]:
            return cls._solve(rest, tried, min(tried.dense_items, TRIAL_ITEMS)).score

        grid = {"penalty": PENALTIES}
        settings = choose_unset(settings, grid, data, trial, run.seed)
        return cls._solve(data, settings, settings.dense_items)

    @classmethod
    def _solve(cls, data: TrainingData, settings: EaseSettings, dense_items: int) -> Self:
        from whyrec.models.ease_solver import ease_weights, heaviest_columns

        assert settings.penalty is not None
        chosen = data.histories.matrix(data.item_count)
        kept = heaviest_columns(chosen, dense_items)
        table = ease_weights(chosen, settings.penalty, kept, KEPT_WEIGHTS // len(kept))
        return cls(settings, {"values": table.data, "items": table.indices, "starts": table.indptr})

    @cached_property
    def weights(self) -> csr_array:
        size = len(self.arrays["starts"]) - 1
        table = csr_array(
            tuple(self.arrays[n] for n in ("values", "items", "starts")), (size, size)
        )
        table.check_format()
        return table

    def score(self, histories: Histories) -> Scores:
        return np.asarray((histories.matrix(self.weights.shape[0]) @ self.weights).toarray())

    def contributions(self, history: Histories, items: NDArray[np.int32]) -> Contributions:
        parts = [Part("similar_item", item) for item in history.items.tolist()]
        return Contributions(parts, self.weights[history.items][:, items].toarray().T)

    def likeness(self, items: NDArray[np.int32]) -> Scores:
        return np.asarray(self.weights[items].toarray())

    @classmethod
    def suggest(cls, trial: "Trial") -> dict[str, object]:
        return {"penalty": trial.suggest_float("penalty", 1, 10_000, log=True)}

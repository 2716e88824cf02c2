"""`ease`: a closed-form item-to-item model (Steck, "Embarrassingly Shallow Autoencoders", 2019)."""

from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from whyrec.models.base import Contributions, Model, Part, Run, Settings
from whyrec.models.training_data import TrainingData
from whyrec.ranking import Histories
from whyrec.ranking.topk import Scores

if TYPE_CHECKING:
    from optuna import Trial


class EaseSettings(Settings):
    penalty: float = Field(200, gt=0)


class Ease(Model[EaseSettings]):
    settings_class = EaseSettings

    @classmethod
    def fit(cls, data: TrainingData, settings: EaseSettings, run: Run) -> Self:
        chosen = data.histories.matrix(data.item_count)
        inverse = np.linalg.inv(
            (chosen.T @ chosen).toarray() + settings.penalty * np.eye(data.item_count)
        )
        weights = -inverse / inverse.diagonal()
        np.fill_diagonal(weights, 0)
        return cls(settings, {"weights": weights.astype(np.float32)})

    def score(self, histories: Histories) -> Scores:
        return np.asarray(histories.matrix(len(self.arrays["weights"])) @ self.arrays["weights"])

    def contributions(self, history: Histories, items: NDArray[np.int32]) -> Contributions:
        parts = [Part("similar_item", item) for item in history.items.tolist()]
        return Contributions(parts, self.arrays["weights"][history.items][:, items].T)

    def likeness(self, items: NDArray[np.int32]) -> Scores:
        return np.asarray(self.arrays["weights"][items])

    @classmethod
    def suggest(cls, trial: "Trial") -> dict[str, object]:
        return {"penalty": trial.suggest_float("penalty", 1, 10_000, log=True)}

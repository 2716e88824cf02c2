"""`blend`: many simple signals, mixed by networks that learn from held-out rows."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from whyrec.models.base import Arrays, Contributions, Model, Run, Slot
from whyrec.models.blend.attribution import Attribution
from whyrec.models.blend.index import Index
from whyrec.models.blend.kernels import Floats, Ints
from whyrec.models.blend.scoring import NetworkScorer, Scored
from whyrec.models.blend.settings import BlendSettings
from whyrec.models.training_data import TrainingData
from whyrec.ranking import Histories, Lists

if TYPE_CHECKING:
    from optuna import Trial

_PURPOSES = {"new": "New items", "again": "Buying again", "together": "Completing a cart"}


class Blend(Model[BlendSettings]):
    """It scores for the slot `new`, and `for_slot` gives the same model for another slot."""

    settings_class = BlendSettings
    scores_unreviewed_items = True
    _last: Scored | None = None

    def __init__(
        self, settings: BlendSettings, arrays: Arrays, notes: dict[str, Any], slot: Slot = "new"
    ) -> None:
        super().__init__(settings, arrays, notes)
        self.index = Index(arrays, notes["layout"])
        if slot == "new":
            self.index.check_bounds()
        self.scorer = NetworkScorer(self.index, slot, notes["slots"][slot], settings.shortlist)
        self._slots: dict[Slot, Blend] = {slot: self}

    @classmethod
    def fit(cls, data: TrainingData, settings: BlendSettings, run: Run) -> Self:
        from whyrec.models.blend.fitting import fit_blend

        return cls(*fit_blend(data, settings, run.seed))

    def for_slot(self, slot: Slot) -> "Blend":
        """With no orders to learn from, a cart is scored as a visitor's history would be."""
        slot = slot if slot in self.notes["slots"] else "new"
        if slot not in self._slots:
            self._slots[slot] = type(self)(self.settings, self.arrays, self.notes, slot)
        return self._slots[slot]

    def score(self, histories: Histories) -> Floats:
        scores, scored = self.scorer.score_all(histories)
        if len(histories) == 1:
            self._last = scored  # `contributions` usually needs the same work next.
        return scores

    def warm(self) -> None:
        self.scorer.work_out(Histories.of_one([0]))

    def shortlist(self, histories: Histories) -> Lists:
        scored = self.scorer.work_out(histories)
        return Lists(scored.candidates, scored.scores)

    def contributions(self, history: Histories, items: Ints) -> Contributions:
        scored = self._last
        if scored is None or scored.histories is not history:
            scored = self.scorer.work_out(history)
        return self._attribution.split(scored, items)

    def contributions_of_lists(
        self, histories: Histories, lists: Sequence[Ints]
    ) -> list[Contributions]:
        return self._attribution.split_lists(histories, lists)

    @cached_property
    def _attribution(self) -> Attribution:
        return Attribution(self.scorer)

    def likeness(self, items: Ints) -> Floats:
        starts, others, values = self.index.rows("likeness")
        likeness = np.zeros((len(items), self.index.item_count), np.float32)
        for row, item in zip(likeness, items.tolist(), strict=True):
            own = slice(*starts[item : item + 2])
            row[others[own]] = values[own]
        return likeness

    def findings(self) -> list[str]:
        sentences = []
        for slot, notes in self.notes["slots"].items():
            for check in notes["checks"]:
                sentence = (
                    f"{_PURPOSES[slot]}: on {check['examples']:,} held-out cases, the blend ranked "
                    f"{check['ratio']:.2f} times as well as its best single signal, "
                    f"{check['best_signal']}."
                )
                sentences.append(sentence + " Lists go by that signal instead." * check["failed"])
        return sentences or ["There were too few held-out cases to check the blend on."]

    @classmethod
    def suggest(cls, trial: "Trial") -> dict[str, object]:
        return {
            "next_share": trial.suggest_float("next_share", 0, 1),
            "penalty": trial.suggest_float("penalty", 0.5, 30, log=True),
            "neighbours": trial.suggest_int("neighbours", 25, 300, log=True),
        }

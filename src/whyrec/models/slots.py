"""Scorers for the slots of a shop's pages, made from any model's plain scores."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from whyrec.models.scoring import Contributions, Part, SlotScorer
from whyrec.ranking import Histories, Lists
from whyrec.ranking.histories import PURCHASE
from whyrec.ranking.topk import Scores, hide

# What a user only looked at counts for this much, beside what they own.
BROWSING_WEIGHT = 0.3
# A purchase counts half as much after this many days.
REPEAT_HALF_LIFE = 90.0
# In the slot for buying again, the model's own score is scaled to at most this many purchases.
TASTE_WEIGHT = 0.25


class _Wrapper(SlotScorer):
    def __init__(self, model: SlotScorer) -> None:
        self.model = model

    def warm(self) -> None:
        self.model.warm()

    def remarks(self, history: Histories, item: int) -> Sequence[Part]:
        return self.model.remarks(history, item) if len(history.items) else ()

    def topics(self, history: Histories) -> Mapping[str, Sequence[str]]:
        return self.model.topics(history)


class WithBrowsing(_Wrapper):
    """Adds the scores that a visitor would get who owned what the user has only looked at."""

    def score(self, histories: Histories) -> Scores:
        scores = self.model.score(histories)
        if len(histories.events.items):
            browsed = histories.browsed()
            if len(rows := np.flatnonzero(browsed.lengths)):
                scores[rows] *= histories.lengths[rows, None] > 0
                scores[rows] += BROWSING_WEIGHT * self.model.score(browsed.take(rows))
        return scores

    def contributions(self, history: Histories, items: NDArray[np.int32]) -> Contributions:
        if not len(history.events.items) or not len((browsed := history.browsed()).items):
            return self.model.contributions(history, items)
        parts, values = self.model.contributions(browsed, items)
        sides = [Contributions(parts, BROWSING_WEIGHT * values)]
        if len(history.items):
            sides.insert(0, self.model.contributions(history, items))
        return _merged(sides)

    def shortlist(self, histories: Histories) -> Lists:
        if (histories.events.kinds != PURCHASE).any():
            return super().shortlist(histories)
        return self.model.shortlist(histories)


class WithRepeats(_Wrapper):
    """Puts first what the user has bought often and lately, and the model's choices after it."""

    def score(self, histories: Histories) -> Scores:
        scores = self.model.score(histories)
        scores *= _taste_scales(scores, histories)[:, None]
        owners, items, weights = recent_purchases(histories)
        np.add.at(scores, (owners, items), weights)
        return scores

    def contributions(self, history: Histories, items: NDArray[np.int32]) -> Contributions:
        parts, values = self.model.contributions(history, items)
        [scale] = _taste_scales(self.model.score(history), history)
        _, bought, weights = recent_purchases(history)
        repeats = (items[:, None] == bought) @ weights
        return Contributions([*parts, Part("repeat")], np.column_stack([values * scale, repeats]))


def recent_purchases(
    histories: Histories, half_life: float = REPEAT_HALF_LIFE
) -> tuple[NDArray[np.int32], NDArray[np.int32], Scores]:
    """The history, item and weight of each purchase. Each user's latest has a weight of 1."""
    purchases = histories.events.at(histories.events.kinds == PURCHASE)
    latest = np.full(len(histories), np.nan)
    np.fmax.at(latest, purchases.owners, purchases.days)
    ages = np.nan_to_num(latest[purchases.owners] - purchases.days)
    return purchases.owners, purchases.items, np.asarray(0.5 ** (ages / half_life), np.float32)


def _taste_scales(scores: Scores, histories: Histories) -> Scores:
    """The scale of each user's scores, over unowned items only: owned ones can be outliers."""
    sizes = hide(np.abs(scores), histories).max(axis=1, initial=0)
    sizes = np.where(sizes > 0, sizes, np.abs(scores).max(axis=1, initial=0))
    return np.asarray(TASTE_WEIGHT / np.maximum(sizes, 1e-9), np.float32)


def _merged(sides: Sequence[Contributions]) -> Contributions:
    """One column for each distinct part."""
    parts = [part for side in sides for part in side.parts]
    columns = {part: column for column, part in enumerate(dict.fromkeys(parts))}
    values = np.zeros((len(columns), len(sides[0].values)), np.float32)
    np.add.at(values, [columns[part] for part in parts], np.vstack([s.values.T for s in sides]))
    return Contributions(list(columns), values.T)

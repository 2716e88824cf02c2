"""`hrs`: matrix factorisation's candidates, re-ranked by the similarity of features."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from whyrec.errors import WhyrecWarning
from whyrec.models.base import Arrays, Contributions, Model, Part, Run
from whyrec.models.hrs.settings import HrsSettings
from whyrec.models.mf import FactorSettings, MatrixFactorisation
from whyrec.models.training_data import TrainingData
from whyrec.models.validation import choose_unset, is_surely_better, slices
from whyrec.ranking import Histories
from whyrec.ranking.topk import Scores, hide

if TYPE_CHECKING:
    from optuna import Trial

THRESHOLDS = (0.6, 0.7, 0.8, 0.9, 1.0)
WEIGHTS = (0.125, 0.25, 0.5, 1.0, 2.0)
# The most that the factorisation adds where it only breaks ties.
TIE_BREAK = 1e-5
# A sentence is about a feature if it has a noun at least this similar to its label.
QUOTED_SIMILARITY = 0.9
_STARS = FactorSettings(feedback="ratings", dimensions=16)


class _ScoreParts(NamedTuple):
    """The score is `scale` × the factorisation's + `demotion` + `bonus`."""

    factors: Scores
    scale: Scores
    demotion: Scores | float
    bonus: Scores
    is_candidate: NDArray[np.bool_]

    def total(self) -> Scores:
        return np.asarray(self.scale * self.factors + self.demotion + self.bonus, np.float32)


class Hrs(Model[HrsSettings]):
    settings_class = HrsSettings

    @classmethod
    def fit(cls, data: TrainingData, settings: HrsSettings, run: Run) -> Self:
        from whyrec.models.hrs.profiles import Profiler

        settings = MatrixFactorisation.completed(data, settings, run.seed)
        profiler = Profiler(data, settings)
        if not profiler.nouns.words:
            message = "The reviews have no nouns to find features in, so hrs ranks as mf does."
            warnings.warn(message, WhyrecWarning, stacklevel=2)
            settings = settings.model_copy(update={"weight": 0.0, "threshold": 1.0})

        parts = slices(data, run.seed)

        @cache
        def factors(rows: TrainingData) -> Arrays:
            arrays = MatrixFactorisation.fit_exactly(rows, settings, run.seed).arrays
            if settings.min_stars is not None:
                chosen = MatrixFactorisation.completed(data, _STARS, run.seed)
                stars = MatrixFactorisation.fit_exactly(rows, chosen, run.seed)
                arrays |= {f"stars_{name}": array for name, array in stars.arrays.items()}
            return arrays

        @cache
        def profiles(rows: TrainingData, threshold: float) -> Arrays:
            return profiler.for_scoring(rows, settings.model_copy(update={"threshold": threshold}))

        def scorer(rows: TrainingData, tried: HrsSettings) -> Callable[[Histories], Scores]:
            return cls(tried, factors(rows) | profiles(rows, tried.threshold)).score

        # The threshold is chosen with features alone ranking, where it has most effect.
        alone = settings.model_copy(update={"rank_by": "features"})
        alone = choose_unset(alone, {"threshold": THRESHOLDS}, parts, scorer, run.seed)
        chosen = settings.model_copy(update={"threshold": alone.threshold})
        if chosen.rank_by == "mix" and chosen.weight is None:
            # A weight that won by chance would rank worse than the factorisation alone.
            plain = chosen.model_copy(update={"weight": 0.0})
            mixed = choose_unset(chosen, {"weight": WEIGHTS}, parts, scorer, run.seed)
            chosen = mixed if is_surely_better(mixed, plain, parts, scorer) else plain
        return cls(chosen, factors(data) | profiler.for_saving(data, chosen))

    def score(self, histories: Histories) -> Scores:
        return self._score_parts(histories).total()

    def contributions(self, history: Histories, items: NDArray[np.int32]) -> Contributions:
        score = self._score_parts(history)
        parts, values = self._factors.contributions(history, items)
        values = values * score.scale
        # Any two nouns are somewhat alike, so only the bonus above the mean is due to words.
        listed = score.is_candidate[0]
        usual = score.bonus[0, listed].mean() * listed[items] if listed.any() else 0
        values[:, parts.index(Part("taste"))] += usual
        demotion = np.broadcast_to(score.demotion, score.bonus.shape)[0, items]
        return Contributions(
            [*parts, Part("your_words"), Part("rating")],
            np.column_stack([values, score.bonus[0, items] - usual, demotion]),
        )

    def likeness(self, items: NDArray[np.int32]) -> Scores:
        return self._factors.likeness(items)

    def topics(self, history: Histories) -> Mapping[str, Sequence[str]]:
        if (user := int(history.users[0])) < 0:
            return {}
        found = {}
        for label, seed in zip(
            self.arrays["labels"][user], self.arrays["seeds"][user], strict=True
        ):
            if seed >= 0:
                # A label from the synonym lists need not be a word that the reviews use.
                word = label if label < len(self._similarity) else seed
                closeness = self._similarity[word].copy()
                closeness[seed], closeness[word] = 2, 3  # ahead of any similarity
                by_form = closeness[self.arrays["form_words"]]
                near = np.flatnonzero(by_form >= np.float16(QUOTED_SIMILARITY))
                near = near[np.argsort(-by_form[near], kind="stable")]
                found[self._names[label]] = [self._forms[form] for form in near]
        return found

    def feature_similarity(self, users: NDArray[np.int32]) -> Scores:
        """The paper's score: the mean similarity of the user's cluster words to the item's."""
        theirs = self._user_words[users] @ self._similarity
        return np.asarray((self._item_words @ theirs.T).T)

    @classmethod
    def suggest(cls, trial: "Trial") -> dict[str, object]:
        return MatrixFactorisation.suggest(trial) | {
            "weight": trial.suggest_float("weight", 0, 2),
            "threshold": trial.suggest_float("threshold", 0.5, 1),
            "features": trial.suggest_int("features", 1, 8),
        }

    def _score_parts(self, histories: Histories) -> _ScoreParts:
        settings, factors = self.settings, self._factors.score(histories)
        is_low = np.zeros(factors.shape, bool)
        if settings.min_stars is not None:
            is_low = self._stars.score(histories) <= settings.min_stars
        eligible = hide(np.where(is_low, -np.inf, factors), histories)
        # The least score that a candidate has.
        floor = factors.min(axis=1, keepdims=True)
        if 0 < settings.candidates < factors.shape[1]:
            place = -settings.candidates
            floor = np.maximum(floor, np.partition(eligible, place, axis=1)[:, place, None])
        is_candidate = eligible >= floor
        span = np.maximum(eligible.max(axis=1, keepdims=True) - floor, 0)
        full_span = np.ptp(factors, axis=1, keepdims=True) + np.float32(1e-20)

        # The bonus is never negative, so candidates stay ahead of the rest, which keep their order.
        if settings.rank_by == "features":
            scale, weight = TIE_BREAK / full_span, np.ones_like(span)
        else:
            scale, weight = np.ones_like(span), span * (settings.weight or 0)
        bonus = weight * is_candidate
        if weight.any():
            bonus *= self.feature_similarity(histories.users)
        demotion = 0.0 if settings.min_stars is None else -2 * scale * full_span * is_low
        return _ScoreParts(factors, scale, demotion, bonus, is_candidate)

    @cached_property
    def _factors(self) -> MatrixFactorisation:
        return MatrixFactorisation(self.settings, self.arrays)

    @cached_property
    def _stars(self) -> MatrixFactorisation:
        names = [name for name in self.arrays if name.startswith("stars_")]
        return MatrixFactorisation(
            _STARS, {n.removeprefix("stars_"): self.arrays[n] for n in names}
        )

    @cached_property
    def _similarity(self) -> Scores:
        return np.asarray(self.arrays["similarity"], np.float32)

    @cached_property
    def _user_words(self) -> csr_array:
        """Users × words. A visitor's number is -1, which picks an extra, empty row."""
        starts = self.arrays["user_starts"]
        return self._mean_of_words(np.append(starts, starts[-1]), "user")

    @cached_property
    def _item_words(self) -> csr_array:
        return self._mean_of_words(self.arrays["item_starts"], "item")

    def _mean_of_words(self, starts: NDArray[np.int64], side: str) -> csr_array:
        lengths = np.diff(starts)
        shares = 1 / np.repeat(lengths, lengths).astype(np.float32)
        shape = len(lengths), len(self._similarity)
        return csr_array((shares, self.arrays[f"{side}_words"].copy(), starts), shape)

    @cached_property
    def _names(self) -> list[str]:
        return self.arrays["names"].tobytes().decode().split("\n")

    @cached_property
    def _forms(self) -> list[str]:
        return self.arrays["forms"].tobytes().decode().split("\n")

"""`mf`: matrix factorisation by alternating least squares, of choices or of ratings."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Literal, Self, TypeVar

import numpy as np
from pydantic import Field

from whyrec import progress
from whyrec.errors import InputError
from whyrec.models.base import Run, Settings
from whyrec.models.training_data import TrainingData
from whyrec.models.validation import choose_unset
from whyrec.models.vector_model import VectorModel, Vectors, vector_arrays
from whyrec.text.vectors import directions

if TYPE_CHECKING:
    from optuna import Trial
    from scipy.sparse import csr_array

GRID = {
    "penalty": (1.0, 2.0, 3.0, 4.5, 6.0, 8.0, 10.5, 14.0, 20.0, 30.0, 50.0),
    "confidence": (1.0, 4.0, 16.0, 48.0, 128.0, 320.0),
}
RATINGS_PENALTY = 10.0
# More dimensions rank a large catalogue better, but hardly move the best penalty and confidence.
SEARCH_DIMENSIONS, MOST_DIMENSIONS = 128, 512
ITEMS_A_DIMENSION, MOST_NUMBERS = 20, 64_000_000
# The best L2 penalty grows with about this power of the confidence, so each is searched alone.
PENALTY_POWER = 0.75
# From this many multiplications in an epoch's dense products, BLAS may use all its threads.
THREADED_WORK = 2_000_000_000


class FactorSettings(Settings):
    feedback: Literal["implicit", "ratings"] = "implicit"
    """Learn who chose what (Hu, Koren and Volinsky, 2008), or stars with user and item biases."""
    dimensions: int | None = Field(default=None, ge=1, le=2048)
    """Unset, it is from 128 to 512, by the size of the catalogue."""
    epochs: int = Field(default=10, ge=1)
    patience: int = Field(default=0, ge=0, le=0)
    """There is no early stopping: exactly `epochs` are run."""
    penalty: float | None = Field(default=None, ge=1e-3, le=1e6)
    """L2 on each vector, in units of (1 + confidence)^0.75. Unset, it is chosen on validation.

    For ratings it is the plain L2, and 10 if unset.
    """
    confidence: float | None = Field(default=None, ge=1e-3, le=1e4)
    """How much more a chosen item weighs than any other. Unset, it is chosen on validation."""


FactorsT = TypeVar("FactorsT", bound=FactorSettings)


def factors_of_choices(
    data: TrainingData, settings: FactorSettings, seed: int
) -> tuple[Vectors, Vectors]:
    """Minimise the sum over all pairs of (1 + confidence × chosen)(chosen - u·i)², plus L2."""
    from whyrec.models.least_squares import solve_rows

    assert settings.penalty is not None
    assert settings.confidence is not None
    root = settings.confidence**0.5
    ridge = settings.penalty * (1 + settings.confidence) ** PENALTY_POWER

    def best_against(fixed: Vectors, targets: "csr_array") -> Vectors:
        # What all pairs contribute is the same for every row. In this basis it is the identity.
        values, axes = np.linalg.eigh(fixed.T @ fixed)
        basis = (axes / np.sqrt(np.maximum(values, 0) + ridge)).astype(np.float32)
        return np.asarray(solve_rows(targets, fixed @ (root * basis)) @ basis.T)

    by_user = data.histories.matrix(data.item_count, (1 + settings.confidence) / root)
    start = _random_vectors(data.item_count, settings, seed)
    _, items = _alternate(best_against, by_user, start, settings.epochs)
    return best_against(items, by_user), items


def factors_of_ratings(
    data: TrainingData, settings: FactorSettings, seed: int
) -> tuple[Vectors, Vectors]:
    """Vectors whose product is u·i + the mean + both biases, which take the last two places."""
    from whyrec.models.least_squares import solve_rows

    assert settings.penalty is not None
    rated = data.histories.where(~np.isnan(data.histories.ratings))
    mean, root = rated.ratings.mean() if len(rated.items) else 0.0, settings.penalty**0.5

    def best_against(fixed: Vectors, ratings: "csr_array") -> Vectors:
        """The last place of both sides' vectors is the bias."""
        targets, features = ratings.copy(), fixed.copy()
        targets.data -= mean + fixed[ratings.indices, -1]
        features[:, -1] = 1
        return np.asarray(solve_rows(targets, features / root) / root)

    by_user = rated.matrix(data.item_count, rated.ratings)
    start = np.pad(_random_vectors(data.item_count, settings, seed), [(0, 0), (0, 1)])
    users, items = _alternate(best_against, by_user, start, settings.epochs)
    users[:, -1] += mean
    # Each side's bias is multiplied by a constant 1 in the other side's vector.
    return np.insert(users, users.shape[1], 1, axis=1), np.insert(items, -1, 1, axis=1)


def _alternate(
    best_against: Callable[[Vectors, "csr_array"], Vectors],
    by_user: "csr_array",
    items: Vectors,
    epochs: int,
) -> tuple[Vectors, Vectors]:
    """Solve for the users with the items fixed, and then the other way round."""
    from threadpoolctl import threadpool_limits

    by_item = by_user.T.tocsr()
    # BLAS's threads spin as they wait. On a busy machine, small products then take far longer.
    is_small = sum(by_user.shape) * items.shape[1] ** 2 < THREADED_WORK
    with (
        progress.task("Factorising", epochs) as advance,
        threadpool_limits(1 if is_small else None, "blas"),
    ):
        for _ in range(epochs):
            users = best_against(items, by_user)
            items = best_against(users, by_item)
            advance(1)
    return users, items


def _random_vectors(count: int, settings: FactorSettings, seed: int) -> Vectors:
    assert settings.dimensions is not None
    rng = np.random.default_rng(seed)
    return rng.normal(0, 0.1, (count, settings.dimensions)).astype(np.float32)


def _dimensions_for(data: TrainingData) -> int:
    affordable = MOST_NUMBERS // (data.user_count + data.item_count)
    wanted = min(data.item_count // ITEMS_A_DIMENSION, affordable, MOST_DIMENSIONS)
    return max(wanted // 64 * 64, SEARCH_DIMENSIONS)


class MatrixFactorisation(VectorModel[FactorSettings]):
    settings_class = FactorSettings

    @classmethod
    def fit(cls, data: TrainingData, settings: FactorSettings, run: Run) -> Self:
        return cls.fit_exactly(data, cls.completed(data, settings, run.seed), run.seed)

    @classmethod
    def completed(cls, data: TrainingData, settings: FactorsT, seed: int) -> FactorsT:
        """The settings with a value for each one that is needed and unset."""
        width = settings.dimensions or _dimensions_for(data)
        if settings.feedback == "implicit":
            narrow = settings.model_copy(update={"dimensions": min(width, SEARCH_DIMENSIONS)})
            chosen = choose_unset(
                narrow, GRID, data, lambda rows, s: cls.fit_exactly(rows, s, seed).score, seed
            )
            return chosen.model_copy(update={"dimensions": width})
        if np.isnan(data.histories.ratings).all():
            raise InputError("feedback=ratings needs ratings, and no user's review has one.")
        penalty = settings.penalty or RATINGS_PENALTY
        return settings.model_copy(update={"dimensions": width, "penalty": penalty})

    @classmethod
    def fit_exactly(cls, data: TrainingData, settings: FactorSettings, seed: int) -> Self:
        factors = factors_of_choices if settings.feedback == "implicit" else factors_of_ratings
        return cls(settings, vector_arrays(*factors(data, settings, seed), data.histories))

    @classmethod
    def suggest(cls, trial: "Trial") -> dict[str, object]:
        return {
            "dimensions": trial.suggest_categorical("dimensions", [32, 64, 128, 256, 512]),
            "penalty": trial.suggest_float("penalty", 1, 50, log=True),
            "confidence": trial.suggest_float("confidence", 1, 300, log=True),
        }

    @cached_property
    def _directions(self) -> Vectors:
        # A bias says how good an item is, not what it is like.
        return directions(self.arrays["items"][:, : self.settings.dimensions])

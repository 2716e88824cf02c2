"""What models share whose score is the inner product of a user's vector and an item's."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from whyrec.errors import WhyrecError
from whyrec.models.base import Arrays, Contributions, Model, Part, SettingsT
from whyrec.ranking import Histories
from whyrec.ranking.topk import Scores
from whyrec.text.vectors import directions

Vectors = NDArray[np.float32]


def check_finite(*tables: Vectors) -> None:
    """Refuse vectors that hold NaN, or are so long that a score would overflow."""
    if not all(np.isfinite(np.einsum("nd,nd->n", rows, rows)).all() for rows in tables):
        raise WhyrecError("Training diverged: the model holds NaN. Try a lower learning_rate.")


def vector_arrays(users: Vectors, items: Vectors, histories: Histories) -> Arrays:
    """The arrays of a `VectorModel`, with the map that folds in a new history.

    The map is a ridge regression from the mean vector of a user's items to the user's own vector.
    """
    check_finite(users, items)
    shares = histories.matrix(len(items), 1 / histories.lengths[histories.owners])
    means = (shares @ items).astype(np.float64)
    gram = means.T @ means
    gram[np.diag_indices_from(gram)] += 0.01 * gram.trace() / len(gram) + 1e-9
    fold_in = np.linalg.solve(gram, means.T @ users)
    arrays = {"users": users, "items": items, "fold_in": fold_in}
    return {name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()}


class VectorModel(Model[SettingsT]):
    """A model that scores by inner product, with the arrays that `vector_arrays` makes."""

    def user_vectors(self, histories: Histories) -> Vectors:
        if not histories.edited:
            return np.asarray(self.arrays["users"][histories.users])
        sums = np.zeros((len(histories), self.arrays["items"].shape[1]), np.float32)
        np.add.at(sums, histories.owners, self.arrays["items"][histories.items])
        means = sums / np.maximum(histories.lengths, 1, dtype=np.float32)[:, None]
        return np.asarray(means @ self.arrays["fold_in"])

    def score(self, histories: Histories) -> Scores:
        return np.asarray(self.user_vectors(histories) @ self.arrays["items"].T)

    def contributions(self, history: Histories, items: NDArray[np.int32]) -> Contributions:
        """What each item of the history adds through the fold-in, and the user's own remainder."""
        vectors = self.arrays["items"]
        through = (vectors[items] @ self.arrays["fold_in"].T) @ vectors[history.items].T
        through /= max(len(history.items), 1)
        remainder = vectors[items] @ self.user_vectors(history)[0] - through.sum(axis=1)
        parts = [Part("similar_item", item) for item in history.items.tolist()]
        return Contributions([*parts, Part("taste")], np.column_stack([through, remainder]))

    def likeness(self, items: NDArray[np.int32]) -> Scores:
        return np.asarray(self._directions[items] @ self._directions.T)

    @cached_property
    def _directions(self) -> Vectors:
        return directions(self.arrays["items"])

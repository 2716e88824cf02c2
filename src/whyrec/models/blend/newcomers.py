"""An item that nobody has chosen yet borrows the record of the items that it most resembles."""

import numpy as np
from scipy.sparse import csr_array, hstack

from whyrec.models.blend import content, matrices
from whyrec.models.blend.sources import Values
from whyrec.models.blend.training_set import TrainingSet, is_known
from whyrec.models.neighbours import product
from whyrec.text.vectors import directions

STAND_INS = 4
# Where more than this share of the catalogue is unsold, most of that is old stock and not new.
NEW_SHARE = 0.03


class Newcomers:
    """Each method returns what it is given, with the new items' part filled in."""

    def __init__(self, training: TrainingSet, *, are_served: bool) -> None:
        self.are_served = are_served
        known, count = is_known(training), training.item_count
        crowding = np.count_nonzero(~known) / (NEW_SHARE * np.count_nonzero(known) + 3)
        self.penalties = np.where(known, 0, -1e-3 - np.log(max(crowding, 1))).astype(np.float32)
        """What a new item's score loses for having no record. It is 0 for the other items alone."""
        self._stand_ins = csr_array((count, count), dtype=np.float32)
        if are_served and not known.all() and (profiles := content.profiles(training)):
            described = csr_array(hstack(profiles))
            # Among equally near items, a little noise picks evenly, and not the first ids.
            noise = 1 + 1e-3 * np.random.default_rng(training.seed).random(count)
            older = matrices.transposed(matrices.scaled(described, known * noise))
            nearest = product(matrices.scaled(described, ~known), older, STAND_INS).power(2)
            self._stand_ins = matrices.scaled(nearest, 1 / (nearest.sum(axis=1) + 1e-12))
        self._borrows = np.diff(self._stand_ins.indptr) > 0
        self._row_length = max(training.row_length // 4, 1)
        self._lenders = matrices.transposed(self._stand_ins)

    def in_table(self, table: csr_array) -> csr_array:
        if not self._borrows.any():
            return table
        return csr_array(
            table.maximum(product(table, self._lenders, self._row_length)) + table.minimum(0)
        )

    def in_vectors(self, vectors: Values) -> Values:
        if not self._borrows.any():
            return vectors
        return np.where(self._borrows[:, None], directions(self._stand_ins @ vectors), vectors)

    def in_fact(self, values: Values) -> Values:
        """With no look-alike, a new item is taken for one of the least chosen."""
        return np.where(self._borrows, self._stand_ins @ values, values)

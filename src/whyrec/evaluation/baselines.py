"""The simple rules that a shop could write itself for repeat orders and for carts."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from whyrec.data.corpus import positions
from whyrec.errors import InputError
from whyrec.evaluation import splitting
from whyrec.evaluation.entrants import Entrant, FittedEntrant
from whyrec.evaluation.holdout import Holdout
from whyrec.evaluation.measuring import user_metrics
from whyrec.evaluation.tasks import order_lines
from whyrec.models.popular import popularity
from whyrec.models.slots import recent_purchases
from whyrec.models.training_data import TrainingData
from whyrec.ranking import Histories, rank_all
from whyrec.ranking.topk import Scores

Score = Callable[[Histories], Scores]
_NEIGHBOURS = 500


def own_frequency(data: TrainingData, half_life_days: float) -> Score:
    """How often and how lately the customer has bought each item."""
    ties = _tie_breaks(data)

    def score(histories: Histories) -> Scores:
        scores = np.tile(ties, (len(histories), 1))
        owners, items, weights = recent_purchases(histories, half_life_days)
        np.add.at(scores, (owners, items), weights)
        return scores

    return score


def co_occurrence(data: TrainingData, damping: float) -> Score:
    """How often each item shares an order with those of the history, over a power of its count."""
    from whyrec.models.blend import matrices
    from whyrec.models.neighbours import product

    lines = order_lines(data.corpus.events)
    baskets = lines["basket"].rank("dense").to_numpy()
    shape = int(baskets.max(initial=0)) + 1, data.item_count
    orders = matrices.from_pairs(baskets, positions(lines["item"], data.item_ids), shape)
    sources = matrices.transposed(matrices.by_degree(orders, 0, 1 - damping))
    table = product(sources, matrices.by_degree(orders, 0, damping), _NEIGHBOURS)
    ties = _tie_breaks(data)
    return lambda histories: (histories.matrix(data.item_count) @ table).toarray() + ties


def _tie_breaks(data: TrainingData) -> Scores:
    recent = popularity(data, 30)
    return np.asarray(1e-4 * recent / (recent.max() + 1e-9), np.float32)


# Each rule, the name of its one setting, and the values to try, of which the first is the default.
BASELINES: dict[str, tuple[Callable[[TrainingData, float], Score], str, tuple[float, ...]]] = {
    "own-frequency": (own_frequency, "half_life_days", (90.0, 15.0, 45.0, 180.0, 720.0)),
    "co-occurrence": (co_occurrence, "damping", (0.5, 0.35, 0.2, 0.0)),
}


@dataclass(frozen=True)
class Baseline:
    """One of `BASELINES`. Its setting is chosen on the latest training rows, for the same task."""

    label: str

    def ranker(self, holdout: Holdout, seed: int, device: str) -> FittedEntrant:
        started, (_, name, values) = time.perf_counter(), BASELINES[self.label]
        try:
            trial = Holdout.of(splitting.split(holdout.train, seed=seed), holdout.task, seed)
        except InputError:  # The training rows are too few to split again.
            best = values[0]
        else:
            best = max(
                values,
                key=lambda v: user_metrics(self._with(v, trial), trial, [20])["ndcg@20"].mean(),
            )
        ranker = self._with(best, holdout)
        chosen = {name: best}
        ranker.facts.update(
            model=self.label,
            settings=chosen,
            chosen=chosen,
            fit_seconds=time.perf_counter() - started,
        )
        return ranker

    def _with(self, value: float, holdout: Holdout) -> FittedEntrant:
        score, count = BASELINES[self.label][0](holdout.train, value), holdout.train.item_count

        def lists(histories: Histories, k: int) -> NDArray[np.int32]:
            return rank_all(
                score, histories, count, k, holdout.allowed, None, holdout.repeats
            ).items

        return FittedEntrant(self.label, lists, score)


def parse_entrant(given: str) -> Entrant | Baseline:
    return Baseline(given) if given in BASELINES else Entrant.parse(given)

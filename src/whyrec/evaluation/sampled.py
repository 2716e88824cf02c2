"""The sampled protocol: one test item of each user, ranked against a few that they never chose."""

import time

import numpy as np
from numpy.typing import NDArray

from whyrec.errors import InputError
from whyrec.evaluation.entrants import Case, FittedEntrant, RandomOrder, Scorer
from whyrec.evaluation.holdout import Holdout
from whyrec.evaluation.measuring import PerUser
from whyrec.ranking import Histories, metrics, top_k
from whyrec.ranking.topk import BLOCK_SCORES, Scores, hide


class SampledCases:
    """Each user's test item and sampled negatives, drawn once for all entrants."""

    def __init__(self, holdout: Holdout, negatives: int, most_users: int | None, seed: int) -> None:
        self.holdout = holdout
        rng, count = np.random.default_rng(seed), holdout.train.item_count
        held_out = holdout.held_out.where(holdout.held_out.items < count)
        withheld = holdout.withheld.where(holdout.withheld.items < count)
        taken = held_out.lengths
        if holdout.allowed is None:
            taken = taken + withheld.lengths + holdout.known.lengths
        users = np.flatnonzero(
            (held_out.lengths > 0) & (holdout.counts["items"] - taken >= negatives)
        )
        if not len(users):
            raise InputError(
                f"No test user has both a known test item and {negatives} items that they never "
                "chose. Try fewer --negatives."
            )
        self.users = np.sort(rng.permutation(users)[:most_users])
        chosen = np.zeros(len(held_out.items), bool)
        chosen[held_out.starts[self.users] + rng.integers(held_out.lengths[self.users])] = True
        self.positives = held_out.where(chosen).take(self.users)
        self.known = holdout.known.take(self.users)
        drawn = self._negatives([holdout.known, withheld, held_out], negatives, rng)
        self.items = rng.permuted(np.column_stack([self.positives.items, drawn]), axis=1)

    def _negatives(
        self, taken: list[Histories], count: int, rng: np.random.Generator
    ) -> NDArray[np.int32]:
        score = RandomOrder().ranker(self.holdout, int(rng.integers(2**31)), "cpu").score
        assert score is not None
        blocks = []
        for first in range(0, len(self.users), 256):
            users = self.users[first : first + 256]
            scores = score(self.holdout.known.take(users))
            for histories in taken:
                hide(scores, histories.take(users), self.holdout.allowed)
            blocks.append(top_k(scores, count).items)
        return np.concatenate(blocks)

    def scores_of(self, ranker: FittedEntrant) -> Scores:
        assert ranker.score is not None
        size = max(16, BLOCK_SCORES // self.holdout.train.item_count)
        return np.concatenate(
            [
                np.take_along_axis(
                    ranker.score(self.known.between(first, first + size)),
                    self.items[first : first + size],
                    axis=1,
                )
                for first in range(0, len(self.users), size)
            ]
        )

    def ask(self, scorer: Scorer) -> tuple[NDArray[np.float64], float]:
        """The scorer's scores, and the seconds that it took."""
        ids = self.holdout.item_ids.to_list()
        users = self.holdout.user_ids.gather(self.users)
        cases = [
            Case(user, [ids[item] for item in items])
            for user, items in zip(users, self.items.tolist(), strict=True)
        ]
        started = time.perf_counter()
        scores = scorer.score(self.holdout.train, cases)
        if [len(row) for row in scores] != [len(case.items) for case in cases]:
            raise InputError(f"{scorer.label} must give one score for each item of each case.")
        return np.array(scores, np.float64), time.perf_counter() - started

    def lists(self, scores: NDArray[np.floating]) -> tuple[NDArray[np.int32], PerUser]:
        """Each case's items by falling score, and the share of negatives below the positive."""
        lists = np.take_along_axis(self.items, np.argsort(-scores, axis=1, kind="stable"), axis=1)
        ranks = metrics.gains(lists, self.positives).argmax(axis=1)
        return lists, {"auc": 1 - ranks / (lists.shape[1] - 1)}

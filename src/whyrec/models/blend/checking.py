"""A fit's check of itself: does the network rank hidden items better than any single signal?"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyrec.models.blend.examples import Examples
from whyrec.models.blend.kernels import Floats, Ints
from whyrec.models.blend.network import Network
from whyrec.models.blend.signals import Signal

CHECKED_ONE_IN, MOST_CHECKED = 5, 1000
# One of many signals may beat the network by luck, so it must win by this many standard errors.
SURE_LOSS = 2.5
_FEWEST_TO_JUDGE, _K = 30, 20


class Check(NamedTuple):
    examples: int
    best_signal: str
    ratio: float
    """The network's DCG@20 over the best signal's."""
    failed: bool
    """Whether the network is surely worse, so that the model ranks by that signal instead."""


def is_checked(users: Ints) -> NDArray[np.bool_]:
    """Which users the network that is checked must not learn from."""
    return np.asarray(users % CHECKED_ONE_IN == 0)


def check(network: Network, folds: Sequence[Examples], signals: Sequence[Signal]) -> Check | None:
    """None if there are too few examples to judge by."""
    parts = []
    for fold in folds:
        rows = np.flatnonzero(is_checked(fold.users))[: MOST_CHECKED // len(folds)]
        parts.append([array[rows] for array in fold])
    examples = Examples(*map(np.concatenate, zip(*parts, strict=True)))
    if len(examples.targets) < _FEWEST_TO_JUDGE:
        return None
    ours = _gains(np.array([network(each) for each in examples.values]), examples)
    rivals = {
        signal.name: _gains(examples.values[:, place], examples)
        for place, signal in enumerate(signals)
        if signal.form != "user_fact" and not signal.is_fixed
    }
    best = max(rivals, key=lambda name: rivals[name].sum())
    losses = rivals[best] - ours
    failed = not losses.mean() <= SURE_LOSS * losses.std() / len(losses) ** 0.5
    return Check(len(ours), best, float(ours.sum() / max(rivals[best].sum(), 1e-9)), failed)


def _gains(scores: Floats, examples: Examples) -> NDArray[np.float64]:
    """Each example's DCG. A sampled candidate takes the places of all that it stands for."""
    order = np.argsort(np.where(np.isfinite(examples.offsets), -scores, np.inf))
    counts, targets = (
        np.take_along_axis(a, order, 1) for a in (np.exp(examples.offsets), examples.targets)
    )
    ranks = np.cumsum(counts, axis=1) - counts
    return np.asarray((targets * (ranks < _K) / np.log2(ranks + 2)).sum(axis=1), np.float64)

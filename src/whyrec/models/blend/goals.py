"""Serving two goals with one list: what else a user would like, and what they will want next."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from whyrec.models.blend import layout
from whyrec.models.blend.kernels import Floats
from whyrec.models.blend.network import Network
from whyrec.ranking import metrics, top_k

if TYPE_CHECKING:
    from whyrec.models.blend.learning import Examples

# Tried in this order. The first is about the best for the geometric mean of the two goals' NDCG.
NEXT_SHARES = (0.45, 0.35, 0.25, 0.17, 0.1, 0.05)
# Signals that stand in for the simple recommenders which the blend must not fall below.
RIVALS = ("plain_ease", "count", "together", "trend_short", "trend_medium", "popularity")
# The chance of coming back is squared, which measures a little better than taking it as it is.
RETURN_POWER = 2
SAFE_LEAD = 1.06
_K = 20


def return_terms(facts: Floats) -> Floats:
    """What a user's chance of coming back is predicted from: a row for each term."""
    length, _, idle_for, span, _ = facts
    bends = [np.minimum(length, np.log(knot)) for knot in (2, 3, 5, 8)]
    terms = [np.ones_like(length), length, *bends, idle_for, np.maximum(idle_for, -1), span]
    return np.array(terms, np.float32)


def fit_returns(facts: Floats, came_back: NDArray[np.bool_]) -> Floats:
    """Poisson regression for a user's chance of coming back, over the average user's."""
    from sklearn.linear_model import PoissonRegressor

    terms = return_terms(facts).T.astype(float)
    model = PoissonRegressor(alpha=2 / len(terms), fit_intercept=False, solver="newton-cholesky")
    return np.asarray(model.fit(terms, came_back / came_back.mean()).coef_, np.float32)


def mix(lifts: Floats, facts: Floats, return_weights: Floats, next_share: float) -> Floats:
    """From both goals' `[goal, user, candidate]` logits to that of their mixed probabilities."""
    # Those who are likely to come back soon are those for whom "next" matters most.
    likely = np.exp(np.clip(RETURN_POWER * return_weights @ return_terms(facts), -3, 3))
    odds = np.exp(np.clip(lifts, -60, 60))
    weights = np.stack([np.full_like(likely, 1 - next_share), next_share * likely])
    weights /= odds.sum(axis=2)
    odds *= (weights / weights.sum(axis=0))[:, :, None]
    return np.asarray(np.log(odds[0] + odds[1]))


def choose_next_share(
    networks: list[Network],
    samples: list[list["Examples"]],
    names: list[str],
    return_weights: Floats,
) -> float:
    """The largest share that leaves "else" well ahead of its rivals, or as far as "next" is."""
    leads = []
    for folds in samples:
        of_rivals, of_shares = np.zeros(len(RIVALS)), np.zeros(len(NEXT_SHARES))
        for values, targets, padding in folds:
            lifts = np.array([[network(user) for user in values] for network in networks]) + padding
            lifts -= lifts.max(axis=2, keepdims=True)
            facts = values[:, -len(layout.USER_FACTS) :, 0].T
            of_shares += [_gain(mix(lifts, facts, return_weights, s), targets) for s in NEXT_SHARES]
            of_rivals += [
                _gain(values[:, names.index(name)] + padding, targets) if name in names else 0
                for name in RIVALS
            ]
        leads.append(of_shares / (of_rivals.max() + 1e-9))
    for share, lead_else, lead_next in zip(NEXT_SHARES, *leads, strict=True):
        if lead_else >= min(SAFE_LEAD, lead_next):
            return float(share)
    return NEXT_SHARES[-1]


def _gain(scores: Floats, targets: Floats) -> float:
    best = top_k(scores, _K).items
    gains = np.take_along_axis(targets, best, axis=1) * (best >= 0)
    return float((gains @ metrics.discounts(_K)).sum())

"""What a request adds to a model's scores. It is the same for every model, and shows as reasons."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from whyrec.models.base import Part
from whyrec.query.catalogue import Catalogue
from whyrec.query.opinions import Counts, Opinions
from whyrec.ranking import Histories
from whyrec.ranking.topk import Scores, hide, top_k

Push = tuple[Part, Scores]
"""A part of the score, and its value for every item in units of `spread`."""

SPREAD_RANK = 100
COMPLAINT_WEIGHT = 1.5
# These added reviews keep a few remarks from counting as much as a consensus.
PRIOR_REVIEWS = 5
# About this share of a product's reviews is misread as a verdict on any one aspect.
MISREAD = 0.02


def spread(scores: Scores) -> float:
    """The fall in score from the first item to the hundredth: the unit in which requests steer."""
    best = top_k(scores[None], SPREAD_RANK).scores[0]
    best = best[np.isfinite(best)]
    return (float(best[0] - best[-1]) if len(best) else 0.0) or 1.0


def spread_of_unowned(scores: Scores, history: Histories) -> float:
    return spread(hide(scores[None].copy(), history)[0])


def closeness(likeness: Scores, items: NDArray[np.int32]) -> Scores:
    """A model's likeness to each of `items`, from 0 to 1 for the nearest other item."""
    likeness = np.maximum(likeness, 0)
    likeness[np.arange(len(items)), items] = 0
    return np.asarray(likeness / np.maximum(likeness.max(axis=1, keepdims=True), 1e-9))


def dislikes(near: Scores, items: NDArray[np.int32]) -> list[Push]:
    return [
        (Part("disliked_item", item), -row) for item, row in zip(items.tolist(), near, strict=True)
    ]


def preference(part: Part, sign: int, catalogue: Catalogue, opinions: Opinions) -> Push:
    """`part` has an aspect or an attribute's value. `sign` is 1 to seek it, and -1 to avoid it."""
    if part.aspect is None:
        return part, catalogue.attributes.having(part.attribute) * np.float32(sign)
    verdicts = earned(opinions.counts, opinions.names.index(part.aspect), sign)
    return part if sign > 0 else part._replace(kind="avoids"), verdicts[: len(catalogue.attributes)]


def earned(counts: Counts, aspect: int, sign: int) -> Scores:
    """How far each product's reviews speak for it on an aspect, from -1 to 1.

    The balance of the verdicts is scaled by their amount, so 45 praises outweigh 7. With a `sign`
    of -1, only complaints count.
    """
    praise, complaints = counts.praise_weight[:, aspect], counts.complaint_weight[:, aspect]
    verdicts = praise + complaints
    balance = (praise * (sign > 0) - COMPLAINT_WEIGHT * complaints) / (verdicts + PRIOR_REVIEWS)
    amount = np.log1p(np.maximum(verdicts - MISREAD * counts.reviews, 0))
    merit = balance * amount
    # The scale has a floor, so that the best of a shop's thin evidence is not taken for strong.
    return np.asarray(merit / max(float(np.abs(merit).max(initial=0)), 1.0), np.float32)


def diversify(
    scores: Scores, k: int, strength: float, near: Callable[[NDArray[np.int32]], Scores]
) -> Scores:
    """Maximal marginal relevance, as what each item loses for resembling one above it."""
    penalty = np.zeros_like(scores)
    open_scores = scores.copy()
    for _ in range(k):
        [[best]] = top_k((open_scores + penalty)[None], 1).items
        if best < 0:
            break
        open_scores[best] = -np.inf
        penalty = np.where(
            np.isfinite(open_scores),
            np.minimum(penalty, -strength * near(np.array([best]))[0]),
            penalty,
        )
    return penalty

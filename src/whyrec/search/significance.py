"""Fisher's exact test of many small tables at once, and which of them are more than chance."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from whyrec.search.index import Floats, Ints, Mask

# Of the products reported, chance alone is expected to account for no more than this share.
FALSE_DISCOVERY_RATE = 0.1
# With only a few tests, that rule alone would let quite ordinary tables through.
LARGEST_P_VALUE = 0.02
# A change is worth a merchandiser's time from this many complaints, on the side that has more,
# and from this difference in their share.
FEWEST_COMPLAINTS, LEAST_CHANGE = 3, 0.03


class Tables(NamedTuple):
    """For each test: the reviews in all and since the date, and the complaints among each."""

    reviews: Ints
    recent_reviews: Ints
    complaints: Ints
    recent_complaints: Ints


def significant(tables: Tables, groups: Ints, handicaps: Ints) -> tuple[Floats, Mask]:
    """Each table's p-value, and which are discoveries.

    This is Benjamini and Hochberg's rule in Heyse's form for counts. A rare complaint can never
    have a small p-value, so the number of false alarms to expect at a threshold is summed exactly,
    and is far below the threshold times the number of tests. One fault shows in several words, so
    the discoveries in one of the `groups` count once. A table's p-value is ranked as if it were
    `handicaps` times as large, which leaves more power for the likelier ones.
    """
    if not len(groups):
        return np.zeros(0), np.zeros(0, bool)
    margins, kind, repeats = np.unique(
        np.c_[*tables[:3], handicaps], axis=0, return_inverse=True, return_counts=True
    )
    firsts, owners, chances, p_values = _outcomes(*margins.T[:3])
    outcomes = firsts[kind] + tables.recent_complaints
    scores = p_values * margins[owners, 3]
    order, observed = np.argsort(scores), scores[outcomes]
    false_alarms = np.cumsum((chances * repeats[owners])[order])
    ranked = np.argsort(observed)
    expected = false_alarms[np.searchsorted(scores[order], observed[ranked], "right") - 1]
    is_first = np.zeros(len(ranked), bool)
    is_first[np.unique(groups[ranked], return_index=True)[1]] = True
    passing = observed[ranked][expected <= FALSE_DISCOVERY_RATE * np.cumsum(is_first)]
    threshold = passing[passing < 1].max(initial=0)
    return p_values[outcomes], (observed <= threshold) & (p_values[outcomes] <= LARGEST_P_VALUE)


def _outcomes(reviews: Ints, recent: Ints, complaints: Ints) -> tuple[Ints, Ints, Floats, Floats]:
    """Every number of recent complaints that each set of margins could have, end to end.

    Gives where each set's start, and each one's set, chance and p-value. The p-value is 1 for a
    change that is too small to report.
    """
    sizes = np.minimum(recent, complaints) + 1
    firsts, owners = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes)
    after = np.arange(len(owners)) - firsts[owners]
    reviews, recent, before = reviews[owners], recent[owners], complaints[owners] - after
    earlier = reviews - recent
    chances = np.exp(
        _log_choose(recent, after)
        + _log_choose(earlier, before)
        - _log_choose(reviews, before + after)
    )
    change = after / recent - before / earlier
    # A running sum over all the sets would lose the small tails, so each is summed by itself.
    runs = np.split(chances, firsts[1:])
    at_most = np.concatenate([run.cumsum() for run in runs])
    at_least = np.concatenate([run[::-1].cumsum()[::-1] for run in runs])
    matters = (np.abs(change) >= LEAST_CHANGE) & (
        np.where(change > 0, after, before) >= FEWEST_COMPLAINTS
    )
    return firsts, owners, chances, np.where(matters, np.where(change > 0, at_least, at_most), 1)


def _log_choose(n: Ints, k: Ints) -> Floats:
    """Minus infinity where `k` is more than `n`."""
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))

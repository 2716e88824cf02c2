"""What every list is made from: scores for a history, which split into named parts."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyrec.ranking import Histories, Lists
from whyrec.ranking.topk import Scores


class Part(NamedTuple):
    """One source of score. `explain.wording` has the words for each `kind`."""

    kind: str
    item: int = -1
    """The item in the history that it comes from, if any."""
    aspect: str | None = None
    attribute: str | None = None
    sentiment: int = 0


class Contributions(NamedTuple):
    parts: Sequence[Part]
    values: Scores
    """A row for each item and a column for each part. A row sums to the item's score."""


class SlotScorer(ABC):
    """Scores items for one kind of list. It hides nothing: its callers do."""

    @abstractmethod
    def score(self, histories: Histories) -> Scores:
        """A new array with a finite score for every history and item. Safe in threads."""

    @abstractmethod
    def contributions(self, history: Histories, items: NDArray[np.int32]) -> Contributions:
        """Split one history's scores for these items."""

    def contributions_of_lists(
        self, histories: Histories, lists: Sequence[NDArray[np.int32]]
    ) -> list[Contributions]:
        """Split each history's scores for its own list of distinct items."""
        return [self.contributions(histories.between(n, n + 1), own) for n, own in enumerate(lists)]

    def warm(self) -> None:  # noqa: B027
        """Load whatever makes scoring quick, but is not worth loading for one request."""

    def shortlist(self, histories: Histories) -> Lists:
        """Items that outscore all others, in ascending order, with their scores.

        A model that can find them without scoring the whole catalogue makes bulk lists quicker.
        """
        shape = len(histories), 1
        return Lists(np.full(shape, -1, np.int32), np.full(shape, -np.inf, np.float32))

    def remarks(self, history: Histories, item: int) -> Sequence[Part]:
        """Findings that shaped the score without being a term of its sum, such as graph paths."""
        return ()

    def topics(self, history: Histories) -> Mapping[str, Sequence[str]]:
        """What to quote reviewers on, in place of aspects: each label's words, closest first."""
        return {}

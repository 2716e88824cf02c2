"""Keep an index up to date with a shop's changes, at a cost that follows the changes."""

import threading
from collections.abc import Callable, Mapping

import polars as pl

from whyrec.search.index import ReviewIndex

ReviewReader = Callable[[list[str]], tuple[pl.DataFrame, pl.DataFrame]]
"""Gives some items' reviews as they now stand, and their mentions."""


class LiveIndex:
    """The fitted index, with the changes since the fit applied. It is safe in threads.

    Each update adds a segment, and a query visits them all. To keep them few, the second update
    redoes the first with it, the fourth redoes the three before it, and so on. After `n` updates
    there are about log2(n) segments.
    """

    def __init__(self, fitted: Callable[[], ReviewIndex], read: ReviewReader) -> None:
        self._fitted, self._read = fitted, read
        self._states: list[tuple[Mapping[str, object], ReviewIndex]] = []
        self._updates = 0
        self._lock = threading.Lock()

    def current(self, stamps: Callable[[], Mapping[str, object]]) -> ReviewIndex:
        """`stamps` gives each changed item's stamp, and a new mapping after every change."""
        with self._lock:
            if not self._states:
                self._states.append(({}, self._fitted()))
            now = stamps()
            if now and now is not self._states[-1][0]:
                updates = self._updates + 1
                redone = (updates & -updates).bit_length() - 1
                kept = self._states[: len(self._states) - redone]
                seen, index = kept[-1]
                items = [item for item, stamp in now.items() if seen.get(item) != stamp]
                self._states = [*kept, (now, index.updated(items, *self._read(items)))]
                self._updates = updates
            return self._states[-1][1]
